"""A tokenizer with its files inside, for a worker that has none of the client's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tokfair.backends.base import Source
from tokfair.backends.gguf import metadata
from tokfair.backends.model_folder import MAIN_FILES, SIDE_FILES
from tokfair.core.folders import scratch_folder


@dataclass(frozen=True)
class Parcel:
    source: Source
    contents: dict[str, bytes]  # by file name

    @classmethod
    def of(cls, source: Source) -> Self:
        files = list(source.files)
        if files and files[0].name in MAIN_FILES:  # its config bears on the notes
            files += filter(Path.is_file, map(files[0].with_name, SIDE_FILES))
        contents = {}
        for file in files:
            with file.open("rb") as stream:  # of a GGUF file, not the weights
                size = metadata.read(file, lists=False).size if source.backend == "gguf" else -1
                contents[file.name] = stream.read(size)
        return cls(source, contents)

    @contextmanager
    def unpacked(self) -> Iterator[Source]:
        with scratch_folder() as folder:
            for name, content in self.contents.items():
                (folder / name).write_bytes(content)
            yield replace(self.source, files=tuple(folder / f.name for f in self.source.files))
