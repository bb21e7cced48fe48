"""How little each row of an embedding matrix was trained, after Land and Bartolo (2024)."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokfair.core import progress
from tokfair.core.errors import InputError
from tokfair.features.diagnostics.glitches.embeddings import Embeddings
from tokfair.features.diagnostics.glitches.tensors import Matrix

_BLOCK_VALUES = 1 << 21
_APART = 0.8  # of the median: where unused rows lie above it, the indicator tells little

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Indicator:
    values: Values  # by id; the lower, the less trained
    method: str
    threshold: float  # below which a token is suspect
    digest: str  # of the matrix
    notes: tuple[str, ...]


def measure(embeddings: Embeddings, size: int, unused: Mapping[str, NDArray[np.intp]]) -> Indicator:
    """Of the first `size` rows. `unused` has sets of rows that were never trained, best first."""
    matrix, digest = embeddings.matrix, hashlib.sha256()
    norms, sums = np.zeros(matrix.height), np.zeros((len(unused) + 1, matrix.width))
    for ids, block in _blocks(matrix):
        if not np.isfinite(block).all():
            raise InputError(f"{embeddings.name} holds values that are not finite numbers.")
        digest.update(block.astype("<f4").tobytes())
        norms[ids] = np.linalg.norm(block, axis=1)
        sums += np.array([*(np.isin(ids, rows) for rows in unused.values()), ids < size]) @ block
    # Rows of zeros point nowhere, and are only padding.
    usable = [(name, total) for name, total in zip(unused, sums, strict=False) if total.any()]
    name, direction = usable[0] if usable else ("", sums[-1])

    values, method, notes = norms, "the norm of the input row (untied)", []
    if embeddings.tied:
        products = np.concatenate([block @ direction for _, block in _blocks(matrix)])
        scale = norms * np.linalg.norm(direction)
        values = 1 - np.divide(products, scale, out=np.ones(len(scale)), where=scale > 0).clip(
            -1, 1
        )
        method = f"the cosine distance to the mean of {name or 'all rows'} (tied)"
        if not name:
            notes.append(
                "No row is known to be unused, so the mean of all rows stands in for them, which "
                "is weaker evidence. --unused names such rows."
            )
    typical = float(np.median(values[:size]))
    untrained = float(np.median(values[unused[name]])) if name else 0.0
    if untrained > _APART * typical:
        notes.append(
            f"The unused rows ({name}) score {untrained:.3g} against a median of {typical:.3g}, "
            "so this indicator hardly tells trained rows from untrained ones here."
        )
        untrained = 0
    threshold = (untrained + typical) / 2
    return Indicator(values[:size], method, threshold, digest.hexdigest(), tuple(notes))


def _blocks(matrix: Matrix) -> Iterator[tuple[NDArray[np.intp], Values]]:
    step = max(1, _BLOCK_VALUES // matrix.width)
    with progress.track("Rows read", matrix.height) as advance:
        for start in range(0, matrix.height, step):
            block = matrix.rows(start, start + step)
            yield np.arange(start, start + len(block)), block
            advance(len(block))
