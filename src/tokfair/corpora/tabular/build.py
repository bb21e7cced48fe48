"""Tables as a corpus: wide (a column per language), long (a row per text) or pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tokfair.core.errors import InputError
from tokfair.corpora.alignment import Alignment
from tokfair.corpora.corpus import Corpus, require_equal_lengths
from tokfair.corpora.messages import inline_plurals
from tokfair.corpora.notes import note
from tokfair.corpora.reader import NoTranslationsError
from tokfair.corpora.tabular import layouts
from tokfair.corpora.tabular.roles import Roles
from tokfair.corpora.tabular.table import Column, DataTable
from tokfair.corpora.values import as_name, as_text

_FACTS = ("document", "domain", "split")

KeyedRow = tuple[Hashable, dict[str, str]]  # the key that it lines up by, and its texts by language


def build(name: str, tables: Iterable[DataTable], mapping: Mapping[str, str]) -> Corpus:
    alignment = Alignment()
    counted: dict[str, Counter[str]] = defaultdict(Counter)  # rows without ids, by split
    read: list[str] = []
    refused: dict[str, NoTranslationsError] = {}
    for serial, table in enumerate(map(layouts.adapted, tables)):
        try:
            rows = _Rows(table, roles := Roles(table, mapping))
        except NoTranslationsError as error:
            if not table.file:
                raise
            refused[table.file] = error
            continue
        read += [table.file] if table.file else []
        if not roles.is_long:
            shaped = rows.wide(serial)
        else:
            shaped = rows.pairs(alignment) if "source" in roles.of else rows.long(counted)
        for at, (key, texts) in enumerate(shaped):
            for code, text in texts.items():
                if not alignment.add(code, key, text):
                    raise rows.error(at, f"{code} already has another text with this id. Keep one")
            alignment.describe(key, **{kind: facts[at] for kind, facts in rows.facts.items()})
        alignment.notes += [*roles.notes, *rows.notes()]
    if refused and not read:
        raise next(iter(refused.values()))
    alignment.notes[:0] = (
        *note("Tables read", read),
        *note("Tables left out because they name no languages", refused),
    )
    for counts in counted.values():
        require_equal_lengths({f"{name}, {code}": count for code, count in counts.items()})
        alignment.notes.append("Without an id column, each language's rows were paired in order.")
    corpus = alignment.corpus(name)
    short = layouts.shortened(list(corpus.texts))
    renamed = {short[code]: corpus.texts[code] for code in short}
    return inline_plurals.expand_plurals(replace(corpus, texts=renamed))


class _Rows:
    def __init__(self, table: DataTable, roles: Roles) -> None:
        self.table, self.roles = table, roles
        self.used = {roles.of.get("id")}
        self.untyped: list[str] = []
        self.facts = {kind: self.names(kind) for kind in _FACTS}
        self.facts["split"] = [split or table.split for split in self.facts["split"]]

    def wide(self, serial: int) -> Iterator[KeyedRow]:
        texts = {code: self.texts(field) for code, field in self.roles.languages.items()}
        for at in range(len(self.table.numbers)):
            yield (serial, at), {code: column[at] for code, column in texts.items()}

    def long(self, counted: dict[str, Counter[str]]) -> Iterator[KeyedRow]:
        texts = self.texts(self.roles.of["text"])
        codes, splits = self.labels("language", texts), self.facts["split"]
        keys: list[Hashable] = []
        if "id" in self.roles.of:
            # pandas writes a column of whole numbers as 1.0 once any is missing.
            keys += zip(
                splits, (n.removesuffix(".0") for n in self.names("id", texts)), strict=True
            )
            if len(set(zip(codes, keys, strict=True))) < len(keys):  # ids restart in each document
                keys = list(zip(keys, self.facts["document"], strict=True))
        else:
            for code, split in zip(codes, splits, strict=True):
                counted[split].update([code] if code else [])
                keys.append((split, counted[split][code]))
        for code, key, text in zip(codes, keys, texts, strict=True):
            yield key, {code: text} if code else {}

    def pairs(self, alignment: Alignment) -> Iterator[KeyedRow]:
        """Rows with the same source are one segment, so a shared source is counted once."""
        sources, texts = (self.texts(self.roles.of[role]) for role in ("source", "text"))
        if "pair" in self.roles.of and "source_language" not in self.roles.of:
            pairs = [self.sides(at, name) for at, name in enumerate(self.labels("pair", texts))]
        else:
            sides = self.labels("source_language", texts), self.labels("language", texts)
            pairs = list(zip(*sides, strict=True))
        repeats: Counter[Hashable] = Counter()
        for at, (source_code, code) in enumerate(pairs):
            source = (self.facts["split"][at], source_code, sources[at])
            while not alignment.is_free(code, key := (source, repeats[source, code])):
                repeats[source, code] += 1
            yield key, {code: texts[at], source_code: sources[at]} if code and source_code else {}

    def names(self, role: str, needed_for: Sequence[str] = ()) -> list[str]:
        self.used.add(field := self.roles.of.get(role))
        names = list(map(as_name, field.cells)) if field else [""] * len(self.table.numbers)
        for at, text in enumerate(needed_for):
            if not names[at] and text.strip():
                raise self.error(at, f"the text has no {role.replace('_', ' ')}. Fill it in")
        return names

    def labels(self, role: str, needed_for: Sequence[str]) -> list[str]:
        """In their commonest letter case. Two texts that this brings under one id are an error."""
        labels = self.names(role, needed_for)
        usual = {label.casefold(): label for label, _ in reversed(Counter(labels).most_common())}
        return [usual[label.casefold()] for label in labels]

    def texts(self, field: Column) -> list[str]:
        self.used.add(field)
        texts = list(map(as_text, field.cells))
        rows = zip(self.table.numbers, texts, strict=True)
        self.untyped += [f"{field.name} in row {number}" for number, text in rows if text is None]
        return [text or "" for text in texts]

    def sides(self, at: int, pair: str) -> tuple[str, str]:
        sides = re.split("-" if "-" in pair else "_", pair) if pair else ["", ""]
        if len(sides) != 2:
            raise self.error(at, f"{pair!r} is not a pair of languages. Write it like en-pt_BR")
        return sides[0], sides[1]

    def notes(self) -> tuple[str, ...]:
        ignored = [field for field in self.table.fields if field not in self.used and field.sample]
        return (
            *note("Columns ignored", (field.name or "(unnamed)" for field in ignored)),
            *note(
                "Cells left out because they hold a date, a formatted number or an error",
                self.untyped,
            ),
        )

    def error(self, at: int, problem: str) -> InputError:
        return InputError(f"{self.table.origin}, row {self.table.numbers[at]}: {problem}.")
