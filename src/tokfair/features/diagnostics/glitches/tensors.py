"""A matrix in a safetensors file, read some rows at a time.

The safetensors library gives numpy no bfloat16, so the header is read here.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core.errors import InputError
from tokfair.core.files import refuse_lfs_pointer

_KINDS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_MOST_HEADER_BYTES = 100_000_000  # the format's own limit


@dataclass(frozen=True)
class Matrix:
    path: Path
    kind: str
    height: int
    width: int
    offset: int

    def rows(self, start: int, stop: int) -> NDArray[np.float64]:
        kind, count = np.dtype(_KINDS[self.kind]), (min(stop, self.height) - start) * self.width
        offset = self.offset + start * self.width * kind.itemsize
        values = np.fromfile(self.path, kind, count, offset=offset)
        if self.kind == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float64).reshape(-1, self.width)


def names_in(path: Path) -> list[str]:
    return [name for name in _header(path)[0] if name != "__metadata__"]


def matrix(path: Path, name: str) -> Matrix:
    header, data_start = _header(path)
    try:
        kind, shape, (start, end) = (header[name][k] for k in ("dtype", "shape", "data_offsets"))
        if kind not in _KINDS or len(shape) != 2:
            raise InputError(
                f"{name} is a {kind} tensor of shape {shape}, and not a matrix of "
                f"{', '.join(_KINDS)}. Give the model as it was before it was quantised."
            )
        fits = end - start == shape[0] * shape[1] * np.dtype(_KINDS[kind]).itemsize
        if fits and min(shape) > 0 and 0 <= start < end <= path.stat().st_size - data_start:
            return Matrix(path, kind, shape[0], shape[1], data_start + start)
    except (KeyError, TypeError, ValueError):
        pass
    raise _damaged(path)


def _header(path: Path) -> tuple[dict[str, Any], int]:
    refuse_lfs_pointer(path)
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            header = json.loads(file.read(length)) if length <= _MOST_HEADER_BYTES else None
        except ValueError:
            header = None
    if not isinstance(header, dict):
        raise _damaged(path)
    return header, 8 + length


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is a safetensors file that is cut short or damaged.")
