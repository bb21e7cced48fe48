"""Write a result's tables, plots and page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tokfair.core import progress
from tokfair.core.files import write_atomically
from tokfair.output import figures
from tokfair.output.figures import Style
from tokfair.output.tables import captions, latex
from tokfair.output.tables.captions import Captioned
from tokfair.result import Result, save

if TYPE_CHECKING:
    from tokfair.output.figures.sheet import Sheet

_SMALLEST_SCALE = 0.7  # below which a figure's type is under 5 points


def write_result(result: Result, folder: Path, *, with_report: bool = True) -> None:
    """The result folder with its tables, and unless told otherwise its plots and page."""
    save(result, folder, lambda draft: write(result, draft, tables_only=not with_report))


def write(
    result: Result,
    folder: Path,
    *,
    tables_only: bool = False,
    style: Style = figures.REPORT,
    title: str | None = None,
) -> None:
    files = Files(folder, result.manifest["corpus"]["name"], style)
    tables = captions.table_names(result)
    as_markdown = {name: captions.captioned(result, name) for name in tables}
    plain_premiums = captions.captioned(result, "premiums", intervals=False)
    files.tables(as_markdown, as_markdown | {"premiums": plain_premiums})
    if tables_only:
        return
    from tokfair.output import page

    names = figures.names(result)
    with progress.track("Drawing the report", 1 + len(names)) as advance:
        files.text("report.html", page.render(result, title))
        advance(1)
        for name in names:
            files.figure(name, figures.laid_out(result, name, style))
            advance(1)


@dataclass(frozen=True)
class Files:
    """Writes a folder's `tables/` and `plots/`."""

    folder: Path
    subject: str  # goes into each \label, so that one paper can hold several reports
    style: Style

    def tables(
        self, as_markdown: Mapping[str, Captioned], as_latex: Mapping[str, Captioned]
    ) -> None:
        for name, each in as_markdown.items():
            self.text(f"tables/{name}.md", captions.markdown(each))
        for name, each in as_latex.items():
            label = self._label("tab", name)
            text = latex.tables(each, label, paper=self.style.paper, columns=self.style.columns)
            self.text(f"tables/{name}.tex", text)

    def figure(self, name: str, sheet: "Sheet") -> None:
        from tokfair.output.figures import render

        render.save(sheet, [self.folder / f"plots/{name}.{kind}" for kind in figures.FORMATS])
        if sheet.columns:
            label = self._label("fig", name)
            float_ = latex.figure_float(f"plots/{name}.pdf", sheet.words, label, sheet.columns)
            self.text(f"plots/{name}.tex", float_)
        if sheet.scale < _SMALLEST_SCALE:
            progress.say(
                f"Note: to fit the page, {name} is drawn at {sheet.scale:.0%} of its size. "
                "Fewer languages or tokenizers (-l, -t) make it legible."
            )

    def text(self, name: str, text: str) -> None:
        write_atomically(self.folder / name, text.encode())

    def _label(self, kind: str, name: str) -> str:
        return f"{kind}:" + "-".join(re.findall("[a-z0-9]+", f"{self.subject} {name}".lower()))
