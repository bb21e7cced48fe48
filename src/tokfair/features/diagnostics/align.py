"""`tokfair.align`: whether tokens part where morphemes, or the leaves of a syntax tree, do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tokfair.core.display import Table, number
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.features.diagnostics.alignment.rows import Row, of_code, of_morphemes
from tokfair.features.diagnostics.options import AlignOptions
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis


@dataclass(frozen=True, eq=False, repr=False)
class Aligned(Diagnosis):
    _rows: list[Row]

    @property
    def table(self) -> pd.DataFrame:
        """A row per language and tokenizer."""
        return pd.DataFrame(self._rows)

    def _json(self) -> dict[str, Any]:
        return {"rows": self._rows}

    def _print_body(self) -> None:
        print_rows(self._rows)


def align(
    tokenizers: Any = None,
    *,
    morphemes: StrPath | None = None,
    code: StrPath | None = None,
    languages: str | Iterable[str] | None = None,
    leading_space: bool = False,
    config: StrPath | None = None,
    offline: bool = False,
) -> Aligned:
    """Score the boundaries of `tokenizers`, which are as for `run`, on one of two things.

    `morphemes` is a file, folder or archive of MorphScore's CSV or SIGMORPHON's TSV; with
    `leading_space` each word follows a space, as in running text. `code` holds source files.
    """
    options = AlignOptions.of(locals())
    inputs = Inputs.resolve(options)
    if options.morphemes and not options.code:
        scores = of_morphemes(inputs, options.morphemes, options.leading_space)
    elif options.code and not (options.morphemes or options.leading_space):
        scores = of_code(inputs, options.code)
    else:
        raise InputError(
            "Give either --morphemes PATH, which takes --leading-space, or --code PATH."
        )
    return Aligned(
        scores.rows,
        heading=scores.subject,
        signature=scores.signature,
        warnings=[*scores.notes, *cautions(scores.rows)],
        failures=scores.failures,
    )


_MORPHEMES = {
    "recall": ("Recall", ".1%"),
    "precision": ("Precision", ".1%"),
    "words": ("Words scored", ","),
    "one_token": ("One token", ".1%"),
    "lost": ("Words lost", ","),
    "skipped": ("Rows skipped", ","),
}
_CODE = {
    "aligned": ("Leaves aligned", ".1%"),
    "tokens_per_line": ("Tokens per line", ".2f"),
    "indentation_per_line": ("On indentation", ".2f"),
    "indentation": ("Its share", ".1%"),
    "leaves": ("Leaves", ","),
    "files": ("Files", ","),
    "lost": ("Files lost", ","),
}


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    columns = _MORPHEMES if "recall" in rows[0] else _CODE
    cells = [
        [row["name"], row["tokenizer"] + " (lossy)" * (row["status"] == "lossy")]
        + [number(row[key], form) for key, (_, form) in columns.items()]
        for row in rows
    ]
    print()
    Table(["Language", "Tokenizer", *(title for title, _ in columns.values())], cells).print()


def cautions(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    scored = [row for row in rows if row["status"] == "ok"]
    flat = dict.fromkeys(row["tokenizer"] for row in scored if row.get("indentation", 0) is None)
    notes = [f"{label} does not keep indentation, which flatters its counts." for label in flat]
    if any(row["lost"] for row in rows):
        notes.append(
            "What loses characters is left out. Where that is too much, scores are withheld."
        )
    return notes
