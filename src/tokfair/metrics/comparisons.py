"""Two tokenizers on the languages that both cover: which is more even, and which cheaper."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from tokfair.metrics.bootstrap import Bootstrap, Floats, holm, interval, p_value, stands
from tokfair.metrics.premiums import Row
from tokfair.metrics.profile import Profile
from tokfair.metrics.ranking import gini, gini_draws


def comparison_rows(
    profiles: Mapping[str, Profile], draws: Mapping[str, Floats], bootstrap: Bootstrap
) -> list[Row]:
    """A row for every pair of tokenizers, compared on the same bootstrap draws."""
    rows = []
    for one, other in combinations(profiles, 2):
        both = profiles[one].counted & profiles[other].counted
        if both.sum() < 2:
            continue
        ours, theirs = profiles[one].premiums[both], profiles[other].premiums[both]
        difference = gini(ours) - gini(theirs)
        drawn = gini_draws(ours, draws[one][:, both]) - gini_draws(theirs, draws[other][:, both])
        low, high = interval(drawn)
        rows.append(
            {"tokenizer": one, "other": other, "languages": both.sum()}
            | {"gini_difference": difference, "low": low, "high": high}
            | {"p": p_value(difference, drawn)}
            | across_languages(profiles[one], profiles[other], bootstrap)
        )
    adjusted = holm(np.array([row["p"] for row in rows], np.float64))
    for row, p_holm, is_significant in zip(rows, adjusted, stands(adjusted), strict=True):
        row["fairer"] = row["tokenizer" if row["gini_difference"] < 0 else "other"] * bool(
            is_significant
        )
        # The verdict uses the normal curve, but report no p below what the draws can show.
        row["p"], row["p_holm"] = np.maximum([row["p"], p_holm], 1 / bootstrap.resamples)
    return rows


def across_languages(one: Profile, other: Profile, bootstrap: Bootstrap) -> Row:
    """Compare the costs, and resample the languages for an interval of the Gini difference."""
    both = one.counted & other.counted
    ours, theirs = one.tokens[both], other.tokens[both]
    chosen = bootstrap.choices(len(ours))
    low, high = interval(gini(one.premiums[both][chosen]) - gini(other.premiums[both][chosen]))
    return {
        "cheaper_in": (ours < theirs).sum(),
        "dearer_in": (ours > theirs).sum(),
        "tokens_ratio": ours.sum() / theirs.sum(),
        "low_languages": low,
        "high_languages": high,
    }


def survives_languages(pair: Mapping[str, Any]) -> bool:
    """Whether the difference in Gini keeps its sign when the languages are resampled."""
    if pair["gini_difference"] < 0:
        return bool(pair["high_languages"] < 0)
    return bool(pair["low_languages"] > 0)
