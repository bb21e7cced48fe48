"""What `train` returns and prints."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core.display import NOTHING, Table, number, printable, records
from tokfair.output.answer import Diagnosis
from tokfair.result import Result

TRAINED = "trained"  # the label of the new tokenizer in the held-out result

_TEST_COLUMNS = ["tokenizer", "language", "name", "tokens", "premium", "low", "high", "status"]


@dataclass(frozen=True, eq=False, repr=False)
class Trained(Diagnosis):
    path: Path
    facts: Mapping[str, Any]
    languages: list[dict[str, Any]]
    test: Result | None = None  # the measurement on held-out text
    test_name: str = ""

    @property
    def table(self) -> pd.DataFrame:
        """A row per language: its weight, and the segments that were used."""
        return pd.DataFrame(self.languages)

    def _overview(self) -> pd.DataFrame:
        return self.table if self.test is None else self.test.premiums[_TEST_COLUMNS]

    @property
    def basis(self) -> list[str]:
        held_out = [] if self.test is None else [f"Test: {self.test.signature}"]
        return [*super().basis, *held_out]

    def _json(self) -> dict[str, Any]:
        content = {"path": str(self.path), **self.facts, "languages": self.languages}
        if self.test is not None:
            about = {"corpus": self.test_name, "signature": self.test.signature}
            content["test"] = about | {"rows": records(self.test.premiums[_TEST_COLUMNS])}
        return content

    def _print_body(self) -> None:
        counts = [key for key in ("segments", "merges") if key in self.languages[0]]
        rows = [
            [row["name"], f"{row['weight']:g}", *(f"{row[key]:,}" for key in counts)]
            for row in self.languages
        ]
        print()
        Table(["Language", "Weight", *map(str.title, counts)], rows).print()
        if longest := self.facts["longest_tokens"]:
            tokens = ", ".join(f'"{token}"' for token in longest)
            print(f"\nLongest tokens, to check for private text: {printable(tokens)}")
        if self.test is not None:
            segments = self.test.manifest["corpus"]["segments"]
            print(f"\nTokens on {segments:,} held-out segments of {printable(self.test_name)}:\n")
            _comparison(self.test).print()


def _comparison(test: Result) -> Table:
    """Each language's tokens, and how they differ from each other tokenizer's."""
    cells: dict[str, dict[str, Any]] = {}
    for row in records(test.premiums):
        cells.setdefault(row["language"], {})[row["tokenizer"]] = row
    others = [label for label in next(iter(cells.values())) if label != TRAINED]
    rows = []
    for by_tokenizer in cells.values():
        new = by_tokenizer[TRAINED]
        line = [new["name"], _tokens(new), number(new["premium"])]
        for old in map(by_tokenizer.__getitem__, others):
            is_comparable = new["status"] == old["status"] == "ok"
            change = f"{new['tokens'] / old['tokens'] - 1:+.0%}" if is_comparable else NOTHING
            line += [_tokens(old), change]
        rows.append(line)
    headers = [header for label in others for header in (label, "Change")]
    return Table(["Language", "Trained", "Premium", *headers], rows)


def _tokens(row: Mapping[str, Any]) -> str:
    return f"{row['tokens']:,}" if row["status"] == "ok" else str(row["status"])
