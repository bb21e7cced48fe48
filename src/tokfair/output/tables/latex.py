"""Tables and figures as LaTeX to \\input: long tables for one column, floats for a paper."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tokfair.core.display import Table
from tokfair.output.tables.captions import Captioned
from tokfair.output.tables.escaping import escape

# In characters of \footnotesize: a page with margins of an inch, and a paper's one and two columns.
_PAGE, _COLUMNS, _GAP = 106, (56, 104), 1.5
_ROWS_IN_A_FLOAT = 48
_SMALL = r"\footnotesize\setlength{\tabcolsep}{3pt}"


def long_tables(each: Captioned, label: str) -> str:
    lines = [r"% Needs \usepackage{booktabs,longtable}."]
    for part, caption in _captioned(list(_fitting(each, _PAGE)), each.title, label):
        columns, head, body = _tabular(part)
        lines += [
            rf"\begingroup{_SMALL}\setlength{{\LTpost}}{{3pt}}",
            rf"\begin{{longtable}}{columns}",
            rf"{caption} \\",
            *(*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"),
            *body,
            r"\end{longtable}",
            *_notes(each),
            r"\endgroup\bigskip",
        ]
    return "\n".join(lines) + "\n"


def table_floats(each: Captioned, label: str, columns: int | None = None) -> str:
    """As narrow as will do, unless `columns` says. A float cannot break, so a long table splits."""
    columns = columns or (1 if sum(_widths(each.table)) <= _COLUMNS[0] else 2)
    parts = [
        Table(part.headers, part.rows[start : start + _ROWS_IN_A_FLOAT])
        for part in _fitting(each, _COLUMNS[columns - 1])
        for start in range(0, len(part.rows) or 1, _ROWS_IN_A_FLOAT)
    ]
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for part, caption in _captioned(parts, each.title, label):
        layout, head, body = _tabular(part)
        lines += _float(
            "table",
            columns,
            rf"{caption}\smallskip",
            rf"{_SMALL}\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%",
            rf"\begin{{tabular}}{layout}",
            *(*head, *body, r"\bottomrule"),
            r"\end{tabular}}\par\smallskip",
            *_notes(each),
        )
    return "\n".join(lines) + "\n"


def figure_float(file: str, words: Sequence[str], label: str, columns: int) -> str:
    """`words` are the title, then whatever else the figure would have said itself."""
    title, *rest = (escape(text) for text in words)
    lines = _float(
        "figure",
        columns,
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{file}}}",
        rf"\caption[{{{title}}}]{{{title}. {' '.join(rest[:-1])} {{\scriptsize {rest[-1]}}}}}",
        rf"\label{{{label}}}",
    )
    return "\n".join([r"% Needs \usepackage{graphicx}.", *lines]) + "\n"


def _float(kind: str, columns: int, *lines: str) -> list[str]:
    name = kind + "*" * (columns == 2)
    return [rf"\begin{{{name}}}[tp]", r"\centering", *lines, rf"\end{{{name}}}"]


def _captioned(parts: Sequence[Table], title: str, label: str) -> Iterator[tuple[Table, str]]:
    for number, part in enumerate(parts, 1):
        text = title + f" (part {number} of {len(parts)})" * (len(parts) > 1)
        yield part, rf"\caption{{{escape(text)}}}\label{{{label}{f'-{number}' * (number > 1)}}}"


def _notes(each: Captioned) -> list[str]:
    lines = (rf"\noindent {escape(text)}\par" for text in (each.note, *each.sources))
    return [r"\raggedright\scriptsize", *lines]


def _widths(table: Table) -> list[float]:
    return [max(map(len, cells)) + _GAP for cells in zip(table.headers, *table.rows, strict=True)]


def _fitting(each: Captioned, room: int) -> Iterator[Table]:
    """Columns in runs that fit, each beside the columns that name the rows."""
    widths, keys = _widths(each.table), list(range(each.keys))
    runs = [keys.copy()]
    for column in range(each.keys, len(widths)):
        if runs[-1] != keys and sum(widths[c] for c in runs[-1]) + widths[column] > room:
            runs.append(keys.copy())
        runs[-1].append(column)
    for run in runs:
        head, *body = ([row[c] for c in run] for row in (each.table.headers, *each.table.rows))
        yield Table(head, body)


def _tabular(table: Table) -> tuple[str, list[str], list[str]]:
    """The column layout, the head and the body."""
    numeric = [table.is_numeric(column) for column in range(len(table.headers))]
    body = [
        _row(_signed(escape(x)) if n else escape(x) for x, n in zip(row, numeric, strict=True))
        for row in table.rows
    ]
    layout = "{@{}" + "".join("lr"[n] for n in numeric) + "@{}}"
    return layout, [r"\toprule", _row(map(escape, table.headers)), r"\midrule"], body


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _signed(number: str) -> str:
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", number)
