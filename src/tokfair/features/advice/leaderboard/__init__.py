"""The leaderboard's totals, which ship in the wheel. scripts/leaderboard.py writes them."""

import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tokfair.features.advice.totals import TokenizerInfo, Totals, Unsigned
from tokfair.metrics.bootstrap import Bootstrap

FOLDER = Path(__file__).parent


def save(totals: Totals, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    about = asdict(replace(totals, by_segment=None))
    arrays = {"characters": about.pop("characters")}
    arrays |= {f"tokens.{label}": array for label, array in about.pop("tokens").items()}
    halves: dict[str, Any] = {name: _split(array) for name, array in arrays.items()}
    np.savez_compressed(folder / "totals.npz", **halves)
    text = json.dumps(about, ensure_ascii=False, indent=1)
    (folder / "totals.json").write_text(text + "\n", encoding="utf-8", newline="\n")


@cache
def load(folder: Path = FOLDER) -> Totals:
    about = json.loads((folder / "totals.json").read_bytes())
    about["bootstrap"] = Bootstrap(**about["bootstrap"])
    about["tokenizers"] = {
        label: TokenizerInfo(**one) for label, one in about["tokenizers"].items()
    }
    with np.load(folder / "totals.npz") as file:
        arrays = {name.removeprefix("tokens."): _joined(array) for name, array in file.items()}
    return Totals(**about, characters=arrays.pop("characters"), tokens=arrays)


def _split(array: Unsigned) -> Unsigned:
    """Store the high and low bytes separately, which makes the file a fifth smaller."""
    return np.array(np.divmod(array.astype(np.uint16, casting="safe"), 256), np.uint8)


def _joined(halves: Unsigned) -> Unsigned:
    array: Unsigned = halves[0].astype(np.uint16) * 256 + halves[1]
    return array
