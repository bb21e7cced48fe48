"""`tokfair.rank`: the tokenizers that need the fewest tokens for a mix of languages."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tokfair.core.display import Table, number
from tokfair.core.errors import listed
from tokfair.features.advice import question
from tokfair.features.advice.answer import Advice, excess, flat_table, mix_text, place, say, winners
from tokfair.features.advice.labels import find_label
from tokfair.features.advice.options import RankOptions
from tokfair.features.advice.question import Mix, ResultOrPath
from tokfair.features.advice.recommend import Candidate, Recommendation, recommend
from tokfair.features.advice.totals import Totals
from tokfair.sources import catalog

if TYPE_CHECKING:
    import pandas as pd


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
        print_recommendation(self._found, self._totals)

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
    totals, mix = question.ask(options.languages, options.result)
    among = [find_label(name, totals) for name in options.tokenizers]
    return Ranking(totals, recommend(totals, mix, among, encoders=options.encoders))


_HEADERS = ["Tokenizer", "Tokens", "Over the best", "Premium", "Lost", "Used by"]


def print_recommendation(advice: Recommendation, totals: Totals) -> None:
    say(_headline(advice, totals))
    ranks = [row.rank for row in advice.ranking]
    ranked = [[place(r.rank, ranks), *_cells(r, totals)] for r in advice.ranking if r.rank]
    yardsticks = [_cells(row, totals) for row in advice.ranking if not row.rank]
    if ranked:
        say("")
        Table(["Rank", *_HEADERS], ranked).print()
    if yardsticks:
        say("")
        Table(["Yardstick, not ranked", *_HEADERS[1:]], yardsticks).print()
    if advice.ranking:
        say(
            "",
            f"Tokens: for all the content of {totals.corpus}. In brackets: 95% interval. "
            "= marks a tie.",
            f"Premium: over the same tokenizer's {totals.names[totals.reference]}. "
            "Lost: text that it drops, which lowers its count.",
        )
    if any(row.encoder for row in advice.ranking):
        say("An encoder writes no text from a prompt: it comes last, unless -t or --encoders asks.")
    if twins := [[row.tokenizer, *row.same_counts] for row in advice.ranking if row.same_counts]:
        say(f"Same counts: {'; '.join(' = '.join(group) for group in twins)}.")
    causes: dict[str, list[str]] = {}
    for label, faults in advice.left_out.items():
        cause = " or ".join(sorted(set(faults.values())))
        where = listed(totals.names[code] for code in faults)
        causes.setdefault(f"{cause} for {where}", []).append(label)
    say(*(f"Left out, {cause}: {', '.join(labels)}." for cause, labels in causes.items()))
    if advice.unranked_baselines and not yardsticks:
        say(f"Yardsticks, shown if named with -t: {', '.join(advice.unranked_baselines)}.")
    say(*totals.basis())


def _headline(advice: Recommendation, totals: Totals) -> str:
    mix = mix_text(advice.mix, totals)
    if not advice.best:
        kind = "generative " if any(row.encoder for row in advice.ranking) else ""
        return f"No {kind}tokenizer here covers {mix}."
    if advice.thin:
        thin = listed(totals.names[code] for code in advice.thin)
        return f"Tokens for {mix}. No best is named: the evidence on {thin} is thin."
    return f"Fewest tokens for {mix}: {winners(advice.best)}."


def _cells(row: Candidate, totals: Totals) -> list[str]:
    entry = catalog.tokenizers().get(totals.tokenizers[row.tokenizer].catalog or "")
    return [
        row.tokenizer + (" (encoder)" if row.encoder else " (baseline)" if row.baseline else ""),
        f"{row.tokens:,.0f}",
        excess(row.percent_over_best),
        number(row.premium),
        "<0.1%" if row.lost and row.lost < 0.001 else number(row.lost, ".1%"),
        entry.about if entry else "",
    ]
