"""A model's files, in a folder or on the Hub. Nothing is downloaded before its size is said."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokfair.backends.files import parse_json
from tokfair.core import progress
from tokfair.core.errors import InputError, UnavailableError, listed
from tokfair.features.diagnostics.glitches.tensors import names_in
from tokfair.sources import hub

_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
_PICKLES = ("pytorch_model.bin", "pytorch_model.bin.index.json", "consolidated.00.pth")


@dataclass(frozen=True)
class Folder:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def get(self, name: str) -> Path:
        return self.path / name

    def other_weights(self) -> list[str]:
        return sorted(path.name for path in self.path.glob("[!.]*.safetensors"))


@dataclass(frozen=True)
class Repository:
    repo: str
    revision: str | None
    offline: bool

    def __str__(self) -> str:
        return f"hf:{self.repo}"

    def has(self, name: str) -> bool:
        return bool(self._cached(name)) or self._size(name) is not None

    def get(self, name: str) -> Path:
        if name.endswith(".safetensors") and not self._cached(name):
            megabytes = (self._size(name) or 0) / 1e6
            progress.say(f"Downloading {name} of {self}, for its embeddings: {megabytes:,.1f} MB.")
        path = self._cached(name) or hub.file(self.repo, name, self.revision, offline=self.offline)
        assert path is not None
        return path

    def other_weights(self) -> list[str]:
        if self.offline:
            raise UnavailableError(f"No weights of {self} are cached. Run once with a network.")
        return []

    def _cached(self, name: str) -> Path | None:
        return hub.file(self.repo, name, self.revision, offline=True)

    def _size(self, name: str) -> int | None:
        try:
            return None if self.offline else hub.size(self.repo, name, self.revision)
        except hub.UnreachableError as error:
            if error.cause != "HTTP 404":  # a mirror says no more than that of a missing file
                raise
        return None


Files = Folder | Repository


def table(files: Files, name: str) -> dict[str, Any]:
    """A JSON file, which may be absent."""
    found = parse_json((path := files.get(name)).read_bytes(), path) if files.has(name) else {}
    if not isinstance(found, dict):
        raise InputError(f"{name} of {files} is not a JSON object.")
    return found


def shards(files: Files) -> Mapping[str, str]:
    """The file that holds each tensor. Empty for a bare tokenizer."""
    if not files.has(_WHOLE) and (index := table(files, _INDEX).get("weight_map")):
        return {tensor: Path(str(name)).name for tensor, name in dict(index).items()}
    names = [_WHOLE] if files.has(_WHOLE) else files.other_weights()
    found = {tensor: name for name in names for tensor in names_in(files.get(name))}
    if not found and (pickles := list(filter(files.has, _PICKLES))):
        raise InputError(
            f"{files} has its weights only as {listed(pickles)}. A pickle can run code, so only "
            "safetensors are read. Convert them, or give the tokenizer's file alone."
        )
    return found


def shard(files: Files, name: str) -> Path:
    if not files.has(name):
        raise InputError(f"{name} of {files} holds the embeddings, and is not to be had.")
    return files.get(name)
