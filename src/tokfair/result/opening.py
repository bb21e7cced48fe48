"""Read a result folder of any released format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tokfair.core.counts import Counts
from tokfair.core.errors import InputError, describe, listed
from tokfair.core.files import StrPath, user_path
from tokfair.result import csv_tables, integrity, parquet, schema
from tokfair.result.migrations import upgraded
from tokfair.result.model import Result

_CONFIG_KEYS = "corpus reference normalize joined lossy_above seed resamples examples"
_TOKENIZER_KEYS = "source catalog backend sha256 revision fingerprint engine vocabulary notes"


def is_result(folder: Path) -> bool:
    try:
        return bool(_json(folder / "manifest.json")["format"] == "tokfair-result")
    except (OSError, ValueError, KeyError, TypeError):
        return False


def load(folder: StrPath) -> Result:
    path = user_path(folder).absolute()
    if not is_result(path):
        state = "has no readable manifest.json of tokfair's" if path.exists() else "does not exist"
        raise InputError(f"{folder} is not a tokfair result: it {state}.")
    refuse_if_newer(path)
    with _reading(folder):
        stored = _json(path / "manifest.json")
        manifest = {key: value for key, value in stored.items() if key != "files"}
        _require_keys(manifest)
        if manifest["format_version"] not in range(1, schema.FORMAT_VERSION + 1):
            raise ValueError(f"there is no format {manifest['format_version']!r}")
        has_hashes = manifest["format_version"] > 1
        if has_hashes:
            _refuse_mixture(folder, integrity.unlike_their_hashes(path, stored["files"]))
        tables = {
            name: csv_tables.read(path / f"{name}.csv", columns)
            for name, columns in schema.tables(manifest["format_version"]).items()
        }

        def read_counts() -> Counts:
            with _reading(folder):
                if _json(path / "manifest.json") != stored:
                    raise InputError(f"{folder} was replaced by another run. Load it again.")
                return parquet.read(path, manifest, tables["premiums"])

        examples = _json(path / "examples.json")
        result = Result(manifest, **tables, examples=examples, read_counts=cache(read_counts))
        if not has_hashes:
            _refuse_mixture(folder, integrity.unlike_the_rest(path, result))
    return upgraded(result)


def refuse_if_newer(folder: Path) -> None:
    found = _json(folder / "manifest.json").get("format_version")
    if isinstance(found, int) and found > schema.FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {found}, newer than this tokfair's "
            f"{schema.FORMAT_VERSION}. Upgrade tokfair."
        )


@contextmanager
def _reading(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"The result in {folder} is damaged ({describe(error)}). Run it again."
        ) from None


def _require_keys(manifest: Mapping[str, Any]) -> None:
    """Those that every format has, so that no later step stumbles over a missing one."""
    parts = [
        ([manifest], "signature metric_version reference versions warnings"),
        ([manifest["config"]], _CONFIG_KEYS),
        ([manifest["corpus"]], "name credit digest segments documents"),
        (manifest["languages"].values(), "name script digest speakers"),
        (manifest["tokenizers"].values(), _TOKENIZER_KEYS),
    ]
    if manifest["format_version"] == schema.FORMAT_VERSION:
        schema.notes(manifest)
    for tables, keys in parts:
        for table in tables:
            if missing := [key for key in keys.split() if key not in table]:
                raise ValueError(f"manifest.json lacks {listed(missing)}")


def _refuse_mixture(folder: StrPath, names: list[str]) -> None:
    if names:
        raise InputError(
            f"The result in {folder} is damaged: its files were edited, or come from different "
            f"runs (see {listed(names)}). Run it again."
        )


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
