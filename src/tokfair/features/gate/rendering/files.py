"""The JUnit and Markdown files of a check. None may outlive the run that wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tokfair.core.errors import describe
from tokfair.features.gate.judgement import Judgement
from tokfair.features.gate.rendering.junit import as_junit
from tokfair.features.gate.rendering.outputs import as_markdown

_MARKS = (b'<testsuites name="tokfair"', b"## tokfair: ")


@dataclass(frozen=True)
class Files:
    junit: Path | None = None
    markdown: Path | None = None

    def write(self, judgement: Judgement) -> None:
        try:
            if self.junit:
                _write(self.junit, as_junit(judgement))
        finally:
            if self.markdown:
                _write(self.markdown, as_markdown(judgement))

    def void_earlier(self, why: str) -> None:
        """Overwrite an earlier check's files, and no others: a flag may have taken a wrong word."""
        ours = (path if path and _is_ours(path) else None for path in (self.junit, self.markdown))
        Files(*ours).write(Judgement((why,)))

    @contextmanager
    def voided_on_failure(self) -> Iterator[None]:
        self.void_earlier("The check did not finish.")  # in case it is killed
        try:
            yield
        except Exception as error:
            with suppress(OSError):
                self.write(Judgement((describe(error),)))
            raise


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(100)
    return any(mark in head for mark in _MARKS)
