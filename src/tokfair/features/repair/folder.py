"""The folder that a repair writes. Files of the user's own in it are left alone."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import write_atomically
from tokfair.features.repair import model_files
from tokfair.vocabulary.training_text import STAMP_FILE

ADDED, TABLE, SUMMARY, PLOT, VERDICT = (
    "added.csv",
    "before_after.csv",
    "repair.json",
    "premiums.png",
    "verdict.md",
)
_OWN_FORMATS = ("tokenizer.tiktoken", "tiktoken.json", "tekken.json", "tokenizer.model")
_SOMETIMES_WRITTEN = (*_OWN_FORMATS, *model_files.COPIED, TABLE, SUMMARY, PLOT, VERDICT)


def check_target(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a place where a repair may not go."""
    is_repair = (folder / ADDED).is_file() and (folder / STAMP_FILE).is_file()
    if folder.exists() and not is_repair and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not from `tokfair repair`. Choose another with -o."
        )
    if any(file.absolute().parent.resolve() == folder.resolve() for file in inputs):
        raise InputError(f"{folder} holds the tokenizer to repair. Choose another with -o.")
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise UnavailableError(f"Cannot write {folder}: {existing} is read-only, or not a folder.")


def write_tokenizer(folder: Path, files: Mapping[str, bytes]) -> None:
    """Nothing of an earlier repair is left to be mistaken for a part of this one."""
    for name in _SOMETIMES_WRITTEN:
        (folder / name).unlink(missing_ok=True)
    for template in folder.glob(f"{model_files.TEMPLATES}/*.jinja"):
        template.unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)
