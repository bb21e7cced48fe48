"""The report's figures, by name. matplotlib is imported only when one is drawn."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tokfair.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tokfair.output.figures.sheet import Sheet
    from tokfair.result import Result

# Each names a module of this package, whose `sheet` function lays the figure out. The groupings
# of languages, such as `families`, are figures too, and share `strips`.
_MODULES = ("heatmap", "premiums", "evenness", "lorenz", "vocabulary")
FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Style:
    paper: bool = False  # a column's width, and no title or footer
    columns: int | None = None  # by default one, if that is enough

    def __post_init__(self) -> None:
        if self.columns not in (None, 1, 2):
            raise InputError(f"A paper's figure spans 1 or 2 columns, not {self.columns!r}.")
        if self.columns:
            object.__setattr__(self, "paper", True)

    def lay_out(self, draw: "Callable[[Sheet], Sheet]") -> "Sheet":
        from tokfair.output.figures.sheet import Sheet

        if self.paper and not self.columns:
            narrow = draw(Sheet(1))
            return narrow if narrow.scale > 0.9 else draw(Sheet(2))
        return draw(Sheet(self.columns))


REPORT = Style()


def names(result: "Result") -> list[str]:
    return [*_MODULES, *_groupings(result)]


def laid_out(result: "Result", name: str, style: Style = REPORT) -> "Sheet":
    if name not in (known := names(result)):
        raise unknown_name("figure", name, known, f"The figures are: {', '.join(known)}.")
    if kind := _groupings(result).get(name):
        return style.lay_out(partial(import_module(f"{__name__}.strips").sheet, result, kind))
    return style.lay_out(partial(import_module(f"{__name__}.{name}").sheet, result))


def figure(
    result: "Result", name: str, *, paper: bool = False, columns: int | None = None
) -> "Figure":
    """Any figure of the report, to show or to save."""
    from tokfair.output.figures import render

    return render.figure(laid_out(result, name, Style(paper, columns)))


def draw(result: "Result", name: str, *files: Path) -> None:
    """Draw one figure to each file, in the format of the file's suffix."""
    check_files(files)
    from tokfair.output.figures import render

    render.save(laid_out(result, name), files)


def check_files(files: Iterable[Path]) -> None:
    for file in files:
        if file.suffix[1:].lower() not in FORMATS:
            raise InputError(f"Cannot draw {file}: its name must end in .png, .svg or .pdf.")


def _groupings(result: "Result") -> dict[str, str]:
    from tokfair.output.tables.captions import GROUPINGS
    from tokfair.result.groups import kinds

    return {GROUPINGS[kind]: kind for kind in kinds(result)}
