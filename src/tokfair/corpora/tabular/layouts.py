"""The columns of FLORES+ and WMT24++, made into ordinary long tables and pairs."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress

from tokfair.corpora.tabular.table import Column, DataTable
from tokfair.corpora.values import as_name

_VARIETY = ("iso_639_3", "iso_15924", "glottocode", "variant")


def adapted(table: DataTable) -> DataTable:
    columns = {column.name: column for column in table.fields}
    if columns.keys() >= {"id", "text", *_VARIETY[:2]}:
        return _flores_plus(table, columns)
    if columns.keys() >= {"lp", "source", "target", "is_bad_source"}:
        return _wmt24pp(table, columns)
    return table


def shortened(codes: list[str]) -> dict[str, str]:
    """FLORES+'s own names: a glottocode is only shown where it tells two varieties apart."""
    glottocodes = defaultdict(set)
    parts = {code: code.split("/")[:4] for code in codes if code.count("/") == 4}
    for language, script, glottocode, variant in parts.values():
        glottocodes[language, script, variant].add(glottocode)
    names = {code: code for code in codes}
    for code, (language, script, glottocode, variant) in parts.items():
        shown = glottocode if len(glottocodes[language, script, variant]) > 1 else ""
        names[code] = "_".join(filter(None, [language, script, shown, variant]))
    return names


def _flores_plus(table: DataTable, columns: dict[str, Column]) -> DataTable:
    """Labels carry all four parts of a variety, until `shortened` has seen every table."""
    blank = Column("", [None] * len(table.numbers))
    varieties = list(zip(*(columns.get(name, blank).cells for name in _VARIETY), strict=True))
    labels = {v: "".join(f"{as_name(part)}/" for part in v) for v in set(varieties)}
    kept = [columns[name] for name in ("id", "text", "url", "domain", "split") if name in columns]
    return replace(table, fields=[*kept, Column("language", [labels[v] for v in varieties])])


def _wmt24pp(table: DataTable, columns: dict[str, Column]) -> DataTable:
    good = [as_name(flag).lower() not in ("true", "1") for flag in columns["is_bad_source"].cells]
    names = [n for n in ("lp", "source", "target", "document_id", "domain") if n in columns]
    return replace(
        table,
        fields=[Column(name, list(compress(columns[name].cells, good))) for name in names],
        numbers=list(compress(table.numbers, good)),
        notes=() if all(good) else ("Rows marked is_bad_source were left out.",),
    )
