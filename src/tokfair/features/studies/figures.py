"""Figures across corpora: how far each premium moves, and each group's median in each corpus."""

import math

from matplotlib.ticker import MaxNLocator

from tokfair.core.display import records
from tokfair.features.studies import agreement
from tokfair.features.studies.runs import Runs
from tokfair.features.studies.tables import sources
from tokfair.output.figures.fonts import label
from tokfair.output.figures.parts import MARKERS, STRIPE, PremiumScale, dot_key, split
from tokfair.output.figures.sheet import BODY, SMALL, STRONG, Pen, Sheet
from tokfair.output.palette import FAINT
from tokfair.output.tables.captions import credit

_LEFT, _GUTTER, _ROW, _NARROWEST = 40, 14, 12, 95


def gaps(runs: Runs, page: Sheet) -> Sheet:
    """A panel for each corpus after the first, and for each run of tokenizers."""
    first, *others = runs.results
    width, top = page.width - _LEFT - 8, 0.0
    height = width * (0.8 if page.columns == 1 else 0.5)
    for other in others:
        both = agreement.paired(runs, first, other)
        for labels in split(runs.rivals, len(MARKERS)):
            cells = records(both[both["tokenizer"].isin(labels)])
            moves = [cell["premium_other"] / cell["premium"] - 1 for cell in cells]
            reach = 1.05 * max([0.01, *map(abs, moves)])
            scale = PremiumScale.around(cells, width)
            dot_key(page, [label(each) for each in labels], _LEFT, width, top - 8)
            scale.rule(page, _LEFT, top, top + height)
            for level in MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(-reach, reach):
                if abs(level) <= reach:
                    y, is_zero = top + height * (1 - level / reach) / 2, abs(level) < 1e-9
                    page.line(Pen(FAINT, 0.7) if is_zero else Pen(), (_LEFT, y), (_LEFT + width, y))
                    page.text(_LEFT - 4, y, "0" if is_zero else f"{100 * level:+.3g}%", SMALL, 1)
            for cell, move in zip(cells, moves, strict=True):
                marker = MARKERS[labels.index(cell["tokenizer"])]
                faded = marker._replace(
                    size=0.9 * marker.size, opacity=0.9 if cell["disjoint"] else 0.3
                )
                page.dot(
                    faded, _LEFT + scale(cell["premium"]), top + height * (1 - move / reach) / 2
                )
            page.text(_LEFT + width / 2, top + height + 18, f"Premium on {label(first)}", align=0.5)
            page.text(5, top + height / 2, f"Change on {label(other)}", align=0.5, angle=90)
            top = page.bottom + 28 + 10 * (len(labels) if page.columns == 1 else 2)
    lead = (
        "A dot is one language under one tokenizer, on a log scale. It is dark where its two 95% "
        "intervals do not overlap. Thin languages are left out."
    )
    page.caption("How far premiums move between corpora", lead, *sources(runs))
    return page


def medians(runs: Runs, kind: str, page: Sheet) -> Sheet:
    """A panel per tokenizer, a row per group, and a dot per corpus."""
    table = agreement.groups(runs, kind)
    rows = records(table[table["tokenizer"].isin(runs.rivals) & table["median"].notna()])
    names = {row["group"]: f"{label(row['group'])} ({row['languages']})" for row in rows}
    corpora, groups = list(runs.results), list(names)
    left = max(map(BODY.width, names.values()), default=0) + 6
    across = max(1, int((page.width - left + _GUTTER) // (_NARROWEST + _GUTTER)))
    if page.columns == 1 and len(runs.rivals) * len(groups) > 30:
        across = 3  # too tall for one column, so let it ask for two
    panels = split(runs.rivals, max(across, math.ceil(math.sqrt(len(runs.rivals))) * (across > 1)))
    room = (page.width - left + _GUTTER - 6) / len(panels[0]) - _GUTTER
    width = max(_NARROWEST, room, *(STRONG.width(label(each)) for each in runs.rivals))
    scale = PremiumScale.around(
        ({"premium": r["median"], "low": 1, "high": 1} for r in rows), width
    )
    dot_key(page, [label(name) for name in corpora], left, page.width - left, -22)
    for line, labels in enumerate(panels):
        top = line * (len(groups) * _ROW + 46)
        for place, name in enumerate(names.values()):
            page.text(left - 6, top + (place + 0.5) * _ROW, name, align=1)
        for column, tokenizer in enumerate(labels):
            x = left + column * (width + _GUTTER)
            page.text(x, top - 18, label(tokenizer), STRONG)
            for place in range(0, len(groups), 2):
                page.box(x, top + place * _ROW, width, _ROW, STRIPE)
            scale.rule(page, x, top, top + len(groups) * _ROW)
            for row in (row for row in rows if row["tokenizer"] == tokenizer):
                which = corpora.index(row["corpus"])
                y = top + (groups.index(row["group"]) + (which + 1) / (len(corpora) + 1)) * _ROW
                page.dot(MARKERS[which % len(MARKERS)], x + scale(row["median"]), y)
    lead = (
        "On the languages that all corpora have, whose number is in brackets; log scale. Lossy "
        f"cells and thin languages are left out. {credit(kind)}"
    )
    page.caption(f"Median token premium by {kind} in each corpus", lead.strip(), *sources(runs))
    return page
