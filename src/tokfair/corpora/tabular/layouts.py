"""The layouts of published data sets, recognised by the names of their fields."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress

from tokfair.corpora.tabular.table import Column, DataTable
from tokfair.corpora.values import as_name, mostly

_VARIETY = ("iso_639_3", "iso_15924", "glottocode", "variant")
_SQUAD = "data[].paragraphs[]"


@dataclass(frozen=True)
class Layout:
    """A data set with one language in each row. Field names are separated by spaces."""

    name: str
    required: str  # a table has this layout if it has all of these fields
    text: str  # those that the table has are counted
    roles: Mapping[str, str] = field(default_factory=dict)  # as `columns` in a config


def _chat(messages: str, text: str) -> Layout:
    # A message's content is a string, or a list of parts such as text and images.
    return Layout("chat", f"{messages}[].{text}", f"{messages}[].{text} {messages}[].{text}[].text")


LAYOUTS = (
    Layout(
        "SQuAD",
        f"{_SQUAD}.context {_SQUAD}.qas[].question",
        f"{_SQUAD}.context {_SQUAD}.qas[].question",
        {"id": f"{_SQUAD}.qas[].id", "document": "data[].title"},
    ),
    Layout("SQuAD", "context question answers.text[]", "context question", {"document": "context"}),
    _chat("messages", "content"),
    Layout("chat", "messages[].content[].text", "messages[].content[].text"),
    _chat("conversation", "content"),
    _chat("conversations", "content"),
    _chat("conversations", "value"),
    Layout("MASSIVE", "utt annot_utt", "utt", {"id": "id", "split": "partition"}),
    Layout(
        "XNLI",
        "sentence1 sentence2 pairID",
        "sentence1 sentence2",
        {"id": "pairID", "document": "promptID", "domain": "genre"},
    ),
    Layout("XNLI", "premise hypothesis", "premise hypothesis", {"document": "premise"}),
    Layout(
        "Belebele",
        "link question_number flores_passage question",
        "flores_passage question mc_answer1 mc_answer2 mc_answer3 mc_answer4",
        {"id": "link,question_number", "document": "link", "language": "dialect"},
    ),
    Layout(
        "Global-MMLU",
        "sample_id question option_a",
        "question option_a option_b option_c option_d",
        {"id": "sample_id", "domain": "subject"},
    ),
    Layout("XCOPA", "premise choice1 choice2", "premise choice1 choice2", {"id": "idx"}),
    Layout("MGSM", "question answer_number", "question"),
    Layout("SIB-200", "index_id category text", "text", {"id": "index_id"}),
)


def layout_of(table: DataTable) -> Layout | None:
    return next((each for each in LAYOUTS if table.has(*each.required.split())), None)


def adapted(table: DataTable) -> DataTable:
    """Turn the layouts that need more than a choice of fields into long tables or pairs."""
    columns = {column.name: column for column in table.fields}
    if columns.keys() >= {"id", "text", *_VARIETY[:2]}:
        return _flores_plus(table, columns)
    if columns.keys() >= {"lp", "source", "target", "is_bad_source"}:
        return _wmt24pp(table, columns)
    if table.has("sl", "tl"):
        return _smol(table)
    if list(columns) == ["1", "2", "3"] and table.language:
        is_anki = mostly(lambda text: text.upper().startswith("CC-BY"), columns["3"].sample)
        return _tatoeba_for_anki(table, table.language) if is_anki else table
    return table


def shortened(codes: list[str]) -> dict[str, str]:
    """Return FLORES+'s own labels, which show a glottocode only to tell two varieties apart."""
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


def _smol(table: DataTable) -> DataTable:
    """A row has a sentence, a document's sentences, or a word with a list of translations."""
    source = table.column("src") or table.column("srcs[]")
    target = table.column("trg") or table.column("trgs[]")
    sl, tl, ids = table.column("sl"), table.column("tl"), table.column("id")
    if not (source and target and sl and tl):
        return table
    rows, uneven = [], 0
    for at in range(len(table.numbers)):
        sources, targets = source.values(at).values(), target.values(at).values()
        if source.is_nested and len(sources) != len(targets):
            uneven += 1
        else:  # of a word's translations, the first is counted
            rows += [(at, *pair) for pair in zip(sources, targets, strict=False)]
    fields = [
        Column("src", [row[1] for row in rows]),
        Column("trg", [row[2] for row in rows]),
        Column("source_language", [sl.cells[row[0]] for row in rows]),
        Column("target_language", [tl.cells[row[0]] for row in rows]),
    ]
    if ids:
        name = "document" if source.is_nested else "id"
        fields.append(Column(name, [ids.cells[row[0]] for row in rows]))
    notes = list(table.notes)
    if uneven:
        notes.append("Documents with unequal numbers of sentences on the two sides were left out.")
    if target.is_nested and not source.is_nested:
        notes.append("Only the first of each word's translations was counted.")
    numbers = [table.numbers[row[0]] for row in rows]
    return replace(table, fields=fields, numbers=numbers, notes=tuple(notes))


def _tatoeba_for_anki(table: DataTable, language: str) -> DataTable:
    english, translation, credit = (column.cells for column in table.fields)
    fields = [
        Column("source", english),
        Column("target", translation),
        Column("source_language", ["en"] * len(english)),
        Column("target_language", [language] * len(english)),
        Column("credit", credit),
    ]
    remark = "Read as Tatoeba's export for Anki: English, the file's language, and a credit."
    return replace(table, fields=fields, notes=(remark,))
