"""Hand a sheet to matplotlib, as a few artists, and save it with no date in the file."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, Bbox

from tokfair.core.display import printable
from tokfair.core.files import write_atomically
from tokfair.output.figures import fonts
from tokfair.output.figures.sheet import Point, Sheet, Text, Type

_DPI, _MOST_PIXELS = (110, 220), 7_000_000
_STYLE: Any = {"svg.hashsalt": "tokfair", "text.hinting": "no_hinting"}
_METADATA: dict[str, tuple[str, dict[str, None]]] = {  # the caption's key, and the date's
    "png": ("Description", {}),
    "svg": ("Description", {"Date": None}),
    "pdf": ("Subject", {"CreationDate": None}),
}


class _Texts(Artist):
    """Straight to the renderer: already laid out, and never read as mathtext."""

    def __init__(self, texts: Sequence[Text]) -> None:
        super().__init__()
        self._texts = texts

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        """The whole sheet, or `bbox_inches="tight"` would cut the words off."""
        return Bbox(self.figure.bbox.get_points())

    def draw(self, renderer: RendererBase) -> None:
        points = np.reshape([(text.x, text.y) for text in self._texts], (-1, 2))
        places = self.get_transform().transform(points)
        height = renderer.get_canvas_width_height()[1]
        context = renderer.new_gc()
        for (x, y), (_, _, text, type, angle) in zip(places, self._texts, strict=True):
            context.set_foreground(type.colour)
            font = fonts.font(text, type.size, type.bold)
            renderer.draw_text(context, x, height - y if renderer.flipy() else y, text, font, angle)
        context.restore()


class _Numbers(_Texts):
    """Each digit is outlined once and stamped: a heat map's thousands are too slow to typeset."""

    def draw(self, renderer: RendererBase) -> None:
        stamps: dict[tuple[str, Type], list[Point]] = defaultdict(list)
        for x, y, text, type, _ in self._texts:
            for digit in text:
                stamps[digit, type].append((x, y))
                x += fonts.glyph(digit, type.size, type.bold)[1]
        scale = Affine2D().scale(np.asarray(renderer.points_to_pixels(1)).item())
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        for (digit, type), points in stamps.items():
            outline, fill = fonts.glyph(digit, type.size, type.bold)[0], to_rgba(type.colour)
            renderer.draw_markers(
                context, outline, scale, Outline(points), self.get_transform(), fill
            )
        context.restore()


class _Plot(Figure):
    """Saved with its caption in the file's metadata, and shown by Jupyter without pyplot."""

    words: Sequence[str] = ()
    pdf_font_type = 42

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = (options.get("format") or Path(str(fname)).suffix[1:] or "png").lower()
        title, *rest = map(printable, self.words or [""])
        if kind in _METADATA:
            about, undated = _METADATA[kind]
            metadata = {"Title": title, about: " ".join(rest)} | undated
            options["metadata"] = metadata | (options.get("metadata") or {})
        affordable = math.sqrt(_MOST_PIXELS / self.get_figwidth() / self.get_figheight())
        options.setdefault("dpi", int(np.clip(affordable, *_DPI)))
        with _own_style({"pdf.fonttype": self.pdf_font_type}):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png", dpi=_DPI[0])
        return content.getvalue()


def save(sheet: Sheet, files: Iterable[Path]) -> None:
    for file in files:
        kind, content = file.suffix[1:].lower(), io.BytesIO()
        quickly: Any = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
        # Only a PDF keeps text as text, which a reader can search.
        figure(sheet, stamp_numbers=kind != "pdf").savefig(content, format=kind, **quickly)
        write_atomically(file, content.getvalue())


def figure(sheet: Sheet, *, stamp_numbers: bool = False) -> Figure:
    scale, margin = sheet.scale, sheet.margin
    drawn = (sheet.right - sheet.left) * scale
    width = (sheet.width if sheet.columns else drawn) + 2 * margin
    height = (sheet.bottom - sheet.top) * scale + 2 * margin
    place = Affine2D().translate(-sheet.left, -sheet.bottom).scale(scale, -scale)
    place.translate((width - drawn) / 2, margin).scale(1 / width, 1 / height)
    texts: dict[bool, list[Text]] = {False: [], True: []}
    for text in sheet.texts:
        is_number = stamp_numbers and not text.angle and not text.text.strip("0123456789.")
        texts[is_number].append(text._replace(type=text.type._replace(size=text.type.size * scale)))
    with _own_style():
        plot = _Plot(figsize=(width / 72, height / 72))
        plot.words = sheet.words
        if not all(fonts.is_truetype(text.text) for text in sheet.texts):
            plot.pdf_font_type = 3
        artists = [*_shapes(sheet), _Texts(texts[False]), _Numbers(texts[True])]
        for order, artist in enumerate(artists):
            artist.set(transform=place + plot.transFigure, zorder=order)
            plot.add_artist(artist)
    return plot


def _own_style(*more: Any) -> AbstractContextManager[None]:
    """From the defaults, so that a user's matplotlibrc changes nothing."""
    return matplotlib.style.context(["default", _STYLE, *more])


def _shapes(sheet: Sheet) -> Iterable[Artist]:
    for colour, boxes in sheet.boxes.items():
        yield PathPatch(_outline(boxes), facecolor=colour, linewidth=0)
    for pen, lines in sheet.lines.items():
        yield PathPatch(_outline(lines), fill=False, ec=pen.colour, lw=pen.width, ls=pen.dashes)
    for marker, points in sheet.dots.items():
        yield Line2D(
            *zip(*points, strict=True),
            linestyle="none",
            color=marker.colour,
            alpha=marker.opacity,
            marker=marker.shape,
            markersize=marker.size * sheet.scale,
            markerfacecolor="white" if marker.hollow else marker.colour,
            markeredgewidth=1.1 if marker.hollow else 0,
        )


def _outline(lines: Sequence[Sequence[Point]]) -> Outline:
    codes = [Outline.LINETO if i else Outline.MOVETO for line in lines for i in range(len(line))]
    return Outline([point for line in lines for point in line], codes)
