"""Measure and fit text: in matplotlib's own font, and in an installed one for what that lacks."""

import textwrap
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import (
    FontEntry,
    FontProperties,
    findfont,
    findSystemFonts,
    fontManager,
    get_font,
)
from matplotlib.textpath import TextPath, text_to_path

from tokfair.core.display import printable

_LONGEST_LABEL = 44


def font(text: str, size: float, bold: bool = False) -> FontProperties:
    return _font(size, bold, *_other_families(text))


@lru_cache(maxsize=10_000)
def width(text: str, size: float, bold: bool = False) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font(text, size, bold), False)[0])


@cache
def glyph(character: str, size: float, bold: bool) -> tuple[TextPath, float]:
    """Its outline, and how far it moves the pen."""
    advance = width(f"|{character}|", size, bold) - width("||", size, bold)
    return TextPath((0, 0), character, prop=font(character, size, bold)), advance


def drawable(text: str) -> str:
    """A character that no font has is spelled as its code point, never as an empty box."""
    return "".join(
        c if ord(c) in _repertoire() or _family_with(c) else ascii(c)[1:-1] for c in printable(text)
    )


def is_truetype(text: str) -> bool:
    """Whether every font that it needs can go into a PDF as TrueType. Noto's CJK cannot."""
    return all(_path(family).endswith(".ttf") for family in _other_families(text))


def label(text: str) -> str:
    """Long names mostly differ at their ends, so the middle goes."""
    text, half = drawable(text), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    text = drawable(text)
    columns = int(len(text) * room / max(width(text, size, bold), 1)) + 1
    while True:
        lines = textwrap.wrap(text, columns, break_on_hyphens=False)
        if all(width(line, size, bold) <= room for line in lines):
            return lines
        columns -= 1


@cache
def _font(size: float, bold: bool, *others: str) -> FontProperties:
    if not others:
        return FontProperties(fname=_file(bold), size=size)
    weight = "bold" if bold else "normal"
    return FontProperties(family=["DejaVu Sans", *others], weight=weight, size=size)


def _file(bold: bool) -> Path:
    return Path(matplotlib.get_data_path(), f"fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf")


@cache
def _repertoire() -> set[int]:
    regular, bold = (set(get_font(_file(bold)).get_charmap()) for bold in (False, True))
    return regular & bold


def _other_families(text: str) -> list[str]:
    lacking = () if text.isascii() else (c for c in text if ord(c) not in _repertoire())
    return list(dict.fromkeys(filter(None, map(_family_with, lacking))))


@cache
def _family_with(character: str) -> str | None:
    return next((family for family in _families() if ord(character) in _characters(family)), None)


@cache
def _families() -> list[str]:
    """Sans-serif first. matplotlib's own are for mathematics, or draw a box for everything."""

    def is_usable(entry: FontEntry) -> bool:
        is_own = Path(entry.fname).is_relative_to(matplotlib.get_data_path())
        return not is_own and entry.style == "normal" and entry.weight == 400

    # matplotlib lists fonts once, and misses those that were installed since.
    for file in sorted(set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):
            fontManager.addfont(file)
    installed = {entry.name for entry in fontManager.ttflist if is_usable(entry)}
    return sorted(installed, key=lambda name: (not name.startswith("Noto Sans"), name))


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(get_font(_path(family)).get_charmap())


def _path(family: str) -> str:
    return findfont(FontProperties(family=[family]))
