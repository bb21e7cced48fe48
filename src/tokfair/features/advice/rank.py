"""`tokfair.rank`: the tokenizers that need the fewest tokens for a mix of languages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tokfair.core.display import Table, number
from tokfair.core.errors import InputError, listed
from tokfair.features.advice import question
from tokfair.features.advice.answer import (
    Advice,
    Estimate,
    excess_text,
    flat_table,
    mix_text,
    rank_text,
    rank_with_ties,
    say,
    winners_text,
)
from tokfair.features.advice.options import RankOptions
from tokfair.features.advice.question import Mix, ResultOrPath, find_label
from tokfair.features.advice.totals import Totals
from tokfair.sources import catalog

if TYPE_CHECKING:
    import pandas as pd


_ELIGIBLE, _ENCODER, _BASELINE = range(3)  # the sections of a ranking, in order


_HEADERS = ["Tokenizer", "Tokens", "Over the best", "Premium", "Lost", "Used by"]


@dataclass(frozen=True)
class Candidate:
    rank: int | None  # None for a baseline, unless there are only baselines
    tokenizer: str
    same_counts: list[str]
    tokens: float
    percent_over_best: Estimate
    premium: float
    lost: float | None  # the highest share among the mix's languages
    vocabulary: int | None
    encoder: bool
    baseline: bool


@dataclass(frozen=True)
class Recommendation:
    mix: Mapping[str, float]
    thin: list[str]
    best: list[str]  # several if they tie; empty if no eligible tokenizer covers the mix
    ranking: list[Candidate]
    left_out: dict[str, dict[str, str]]  # by tokenizer, then language: lossy or failed
    unranked_baselines: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Advice):
    _found: Recommendation

    @property
    def table(self) -> "pd.DataFrame":
        """A row per tokenizer, fewest tokens first."""
        return flat_table(self._found.ranking)

    def as_json(self) -> dict[str, Any]:
        return self._totals.provenance() | asdict(self._found)

    def print(self) -> None:
        _print_ranking(self._found, self._totals)

    @property
    def exit_status(self) -> int:
        return 0 if self._found.best else 3


def rank(
    languages: Mix,
    *,
    tokenizers: str | Iterable[str] | None = None,
    encoders: bool = False,
    result: ResultOrPath = None,
) -> Ranking:
    """Order tokenizers by the tokens that they need for the same content in these languages.

    `languages` is `{"hi": 60, "en": 40}`, or a list for equal shares. The counts are the
    leaderboard's, unless `result` is a run of your own or its folder. Encoders such as XLM-R
    come last, unless `encoders` is true or `tokenizers` names them.
    """
    options = RankOptions.of(locals())
    totals, mix = question.resolve(options.languages, options.result)
    among = [find_label(name, totals) for name in options.tokenizers]
    return Ranking(totals, _recommend(totals, mix, among, encoders=options.encoders))


def _recommend(
    totals: Totals, mix: Mapping[str, float], among: Sequence[str] = (), *, encoders: bool = False
) -> Recommendation:
    """An encoder can win only if `encoders` or `among` asks for it, or if there is nothing else."""
    if not mix:
        raise InputError("Name the languages of the traffic, as in hi=60 en=40.")
    sections = _sections(totals, among or list(totals.tokenizers), encoders=encoders or bool(among))
    baselines = [label for label, section in sections.items() if section == _BASELINE]
    groups: dict[str, list[str]] = {}
    left_out = {}
    for label in sorted(sections, key=sections.__getitem__):
        counted = totals.tokenizers[label]
        if label in baselines and not among:
            continue
        if withheld := {code: counted.withheld[code] for code in mix if code in counted.withheld}:
            left_out[label] = withheld
        else:
            groups.setdefault(counted.same_as, []).append(label)
    identical = {first: rest for first, *rest in groups.values()}
    if not identical:
        return Recommendation(mix, totals.low_sample(mix), [], [], left_out, baselines)

    codes, shares = list(mix), np.array(list(mix.values()))
    tokens = dict(
        zip(identical, (totals.whole_corpus(list(identical), codes) @ shares).T, strict=True)
    )
    ranks: dict[str, int] = {}
    for section in (_ELIGIBLE, _ENCODER, _BASELINE):
        within = rank_with_ties(
            {label: rows for label, rows in tokens.items() if sections[label] == section}
        )
        ranks |= {label: len(ranks) + place for label, place in within.items()}
    fewest = tokens[next(iter(ranks))]

    def candidate(label: str) -> Candidate:
        counted = totals.tokenizers[label]
        return Candidate(
            None if label in baselines else ranks[label],
            label,
            identical[label],
            float(tokens[label][0]),
            Estimate.of(100 * (tokens[label] / fewest - 1)),
            float(np.array([totals.premium(label, code) for code in codes]) @ shares),
            None if counted.lost is None else max(counted.lost.get(code, 0) for code in codes),
            counted.vocabulary,
            counted.encoder,
            counted.baseline,
        )

    best = [label for label, rank in ranks.items() if (rank, sections[label]) == (1, _ELIGIBLE)]
    ranking = list(map(candidate, ranks))
    return Recommendation(mix, totals.low_sample(mix), best, ranking, left_out, baselines)


def _sections(totals: Totals, labels: Sequence[str], *, encoders: bool) -> dict[str, int]:
    # Baselines come last: splitting on spaces needs the fewest tokens, but no model can use it.
    kinds = {
        label: _BASELINE
        if one.baseline
        else _ENCODER
        if one.encoder and not encoders
        else _ELIGIBLE
        for label in labels
        if (one := totals.tokenizers[label])
    }
    first = min(kinds.values())
    return {label: _ELIGIBLE if kind == first else kind for label, kind in kinds.items()}


def _print_ranking(advice: Recommendation, totals: Totals) -> None:
    say(_headline(advice, totals))
    ranks = [row.rank for row in advice.ranking]
    ranked = [[rank_text(r.rank, ranks), *_cells(r, totals)] for r in advice.ranking if r.rank]
    baselines = [_cells(row, totals) for row in advice.ranking if not row.rank]
    if ranked:
        say("")
        Table(["Rank", *_HEADERS], ranked).print()
    if baselines:
        say("")
        Table(["Baseline (not ranked)", *_HEADERS[1:]], baselines).print()
    if advice.ranking:
        say(
            "",
            f"Tokens are for the whole of {totals.corpus}. Brackets give the 95% interval, and = "
            "marks a tie.",
            f"Premium is relative to {totals.names[totals.reference]} under the same tokenizer. "
            "Lost is the share of text that it drops, which lowers its count.",
        )
    if any(row.encoder for row in advice.ranking):
        say("Encoders are listed last. To rank them with the others, use -t or --encoders.")
    if identical := [
        [row.tokenizer, *row.same_counts] for row in advice.ranking if row.same_counts
    ]:
        say(f"Same counts: {'; '.join(' = '.join(group) for group in identical)}.")
    causes: dict[str, list[str]] = {}
    for label, withheld in advice.left_out.items():
        cause = " or ".join(sorted(set(withheld.values())))
        where = listed(totals.names[code] for code in withheld)
        causes.setdefault(f"{cause} for {where}", []).append(label)
    say(*(f"Left out, {cause}: {', '.join(labels)}." for cause, labels in causes.items()))
    if advice.unranked_baselines and not baselines:
        say(f"Baselines are shown only if named with -t: {', '.join(advice.unranked_baselines)}.")
    say(*totals.basis())


def _headline(advice: Recommendation, totals: Totals) -> str:
    mix = mix_text(advice.mix, totals)
    if not advice.best:
        kind = "generative " if any(row.encoder for row in advice.ranking) else ""
        return f"No {kind}tokenizer here covers {mix}."
    if advice.thin:
        names = listed(totals.names[code] for code in advice.thin)
        return f"Tokens for {mix}. No winner is named, because the sample of {names} is too small."
    return f"Fewest tokens for {mix}: {winners_text(advice.best)}."


def _cells(row: Candidate, totals: Totals) -> list[str]:
    entry = catalog.tokenizers().get(totals.tokenizers[row.tokenizer].catalog or "")
    return [
        row.tokenizer + (" (encoder)" if row.encoder else " (baseline)" if row.baseline else ""),
        f"{row.tokens:,.0f}",
        excess_text(row.percent_over_best),
        number(row.premium),
        "<0.1%" if row.lost and row.lost < 0.001 else number(row.lost, ".1%"),
        entry.about if entry else "",
    ]
