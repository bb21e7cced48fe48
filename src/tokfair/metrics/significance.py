"""Whether a difference is significant. This imports no pandas, so that `rank` starts quickly."""

import math

import numpy as np
from numpy.typing import NDArray

from tokfair.metrics.bootstrap import Floats

SIGNIFICANCE = 0.05


def p_value(difference: float, drawn: Floats) -> float:
    """Two-sided, from the difference in each draw; NaN if nothing could be drawn.

    It uses the normal curve, since 1,000 draws cannot show the small p that Holm's method needs.
    """
    if difference == 0:
        return 1.0
    drawn = drawn[~np.isnan(drawn)]
    if len(drawn) < 2:
        return math.nan
    error = drawn.std(ddof=1)
    return float(f"{math.erfc(abs(difference) / error / math.sqrt(2)):.6g}") if error else 0.0


def holm(p: Floats) -> Floats:
    """Each p, corrected for testing them all."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def stands(p_holm: Floats) -> NDArray[np.bool_]:
    """Which differences are significant. With one document there is no p, and all of them count."""
    return ~(p_holm >= SIGNIFICANCE)
