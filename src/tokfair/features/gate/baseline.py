"""`tokfair.baseline`: save a tokenizer's counts, so that `check` can compare with them later."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core.display import printable, records
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.features.gate import baseline_file
from tokfair.features.gate.options import BaselineOptions
from tokfair.features.gate.sides import Setup, open_saved, refuse_measuring_options
from tokfair.features.gate.snapshot import Snapshot
from tokfair.output.answer import Answer


@dataclass(frozen=True, eq=False, repr=False)
class Baseline(Answer):
    """A baseline file that was just written. It can be given wherever its path can."""

    path: Path
    notes: tuple[str, ...]
    _snapshot: Snapshot

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer and language."""
        return pd.DataFrame(self._snapshot.rows())

    @property
    def basis(self) -> list[str]:
        saved = self._snapshot
        what = f"{', '.join(saved.tokenizers)} on {saved.text_measured}"
        return [f"Wrote {self.path}: {what}.", *self.notes, saved.signature]

    def as_json(self) -> dict[str, Any]:
        head = {"file": str(self.path), "signature": self._snapshot.signature, "notes": self.notes}
        return head | {"counts": records(self.table)}

    def print(self) -> None:
        print(*map(printable, self.basis), sep="\n")

    def __fspath__(self) -> str:
        return str(self.path)


def baseline(
    file: StrPath,
    source: Any,
    *,
    config: StrPath | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    reference: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Baseline:
    """Write or refresh a baseline file.

    `source` is a Result, a result folder, or whatever `run` takes as `tokenizers`. A file that
    exists keeps its corpus, languages and options, unless the arguments change them.
    """
    options = BaselineOptions.of(locals())
    path = options.file
    if path.exists() and not baseline_file.is_baseline(path):
        raise InputError(
            f"{path} exists and is not a baseline file, so it was not overwritten. "
            "The order is: tokfair baseline FILE TOKENIZER."
        )
    earlier = baseline_file.read(path) if path.exists() else None
    notes: tuple[str, ...] = ()
    if side := open_saved(options.source, "result", offline=options.offline):
        refuse_measuring_options(options)
        if options.corpus is not None:
            raise InputError("Leave out --corpus: a result is already measured.")
    else:
        inherits = earlier is not None and not options.config
        try:
            side = Setup(options, earlier).measure(options.source, "tokenizer")
        except InputError as error:
            hint = f" The rest of the settings come from {path}; delete it to start again."
            raise InputError(f"{error}{hint * inherits}") from None
        if inherits and options.corpus is not None and not options.languages:
            notes = ("The old file's languages were kept. To measure all, delete the file first.",)
    baseline_file.write(side.snapshot, path)
    return Baseline(path, notes, side.snapshot)
