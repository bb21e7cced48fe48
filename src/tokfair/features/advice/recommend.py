"""Order tokenizers by the tokens that they need for the same content in a mix of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tokfair.core.errors import InputError
from tokfair.features.advice.estimate import Estimate, places
from tokfair.features.advice.totals import Totals

_CHOICE, _ENCODER, _YARDSTICK = range(3)  # the parts of a ranking, in order


@dataclass(frozen=True)
class Candidate:
    rank: int | None  # None for a baseline beside real tokenizers
    tokenizer: str
    same_counts: list[str]
    tokens: float
    percent_over_best: Estimate
    premium: float
    lost: float | None  # in the mix's worst language
    vocabulary: int | None
    encoder: bool
    baseline: bool


@dataclass(frozen=True)
class Recommendation:
    mix: Mapping[str, float]
    thin: list[str]
    best: list[str]  # several if they tie; none if no tokenizer to choose from covers the mix
    ranking: list[Candidate]
    left_out: dict[str, dict[str, str]]  # by tokenizer, then language: lossy or failed
    unranked_baselines: list[str]


def recommend(
    totals: Totals, mix: Mapping[str, float], among: Sequence[str] = (), *, encoders: bool = False
) -> Recommendation:
    """An encoder competes only if `encoders` or `among` asks for it, or there is nothing else."""
    if not mix:
        raise InputError("Name the languages of the traffic, as in hi=60 en=40.")
    parts = _parts(totals, among or list(totals.tokenizers), encoders=encoders or bool(among))
    baselines = [label for label, part in parts.items() if part == _YARDSTICK]
    groups: dict[str, list[str]] = {}
    left_out = {}
    for label in sorted(parts, key=parts.__getitem__):
        counted = totals.tokenizers[label]
        if label in baselines and not among:
            continue
        if faults := {code: counted.withheld[code] for code in mix if code in counted.withheld}:
            left_out[label] = faults
        else:
            groups.setdefault(counted.same_as, []).append(label)
    twins = {first: rest for first, *rest in groups.values()}
    if not twins:
        return Recommendation(mix, totals.thin(mix), [], [], left_out, baselines)

    codes, shares = list(mix), np.array(list(mix.values()))
    tokens = dict(zip(twins, (totals.whole_corpus(list(twins), codes) @ shares).T, strict=True))
    ranks: dict[str, int] = {}
    for part in (_CHOICE, _ENCODER, _YARDSTICK):
        within = places({label: rows for label, rows in tokens.items() if parts[label] == part})
        ranks |= {label: len(ranks) + place for label, place in within.items()}
    fewest = tokens[next(iter(ranks))]

    def candidate(label: str) -> Candidate:
        counted = totals.tokenizers[label]
        return Candidate(
            None if label in baselines else ranks[label],
            label,
            twins[label],
            float(tokens[label][0]),
            Estimate.of(100 * (tokens[label] / fewest - 1)),
            float(np.array([totals.premium(label, code) for code in codes]) @ shares),
            None if counted.lost is None else max(counted.lost.get(code, 0) for code in codes),
            counted.vocabulary,
            counted.encoder,
            counted.baseline,
        )

    best = [label for label, rank in ranks.items() if (rank, parts[label]) == (1, _CHOICE)]
    ranking = list(map(candidate, ranks))
    return Recommendation(mix, totals.thin(mix), best, ranking, left_out, baselines)


def _parts(totals: Totals, labels: Sequence[str], *, encoders: bool) -> dict[str, int]:
    # Splitting on spaces needs the fewest tokens of all, and no model can be built on it.
    kinds = {
        label: _YARDSTICK if one.baseline else _ENCODER if one.encoder and not encoders else _CHOICE
        for label in labels
        if (one := totals.tokenizers[label])
    }
    first = min(kinds.values())
    return {label: _CHOICE if kind == first else kind for label, kind in kinds.items()}
