"""A corpus from JSON, YAML or TOML: a file for each language, or all languages in one.

Such a file holds either an app's messages, which are all text, or the records of a data set.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tokfair.core import languages
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError
from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus, require_equal_lengths
from tokfair.corpora.messages import catalogue, trees
from tokfair.corpora.messages.catalogue import Messages
from tokfair.corpora.messages.plurals import Text
from tokfair.corpora.notes import DUPLICATE_KEYS, note
from tokfair.corpora.paths import Place, is_language
from tokfair.corpora.reader import File, NoTranslationsError, ReadRequest, names_fields, tracked
from tokfair.corpora.tabular.build import build
from tokfair.corpora.tabular.layouts import layout_of
from tokfair.corpora.tabular.table import DataTable, from_records, with_lists_expanded
from tokfair.corpora.values import is_identifier, sample, share

_ALL_IN_ONE = re.compile(r"(?i)translations?\b|i18n|l10n|locales?/|messages\.|strings\.")
_SHARE_IN_RECORDS = 0.8
_MIN_DATA_SET = 30  # records


class Locale(NamedTuple):
    file: File
    place: Place
    tree: Any


def read(request: ReadRequest, parse: Callable[[File, list[str]], Any]) -> Corpus:
    """`parse` returns a file's tree, and appends the keys that are given twice to the list."""
    duplicates: list[str] = []
    try:
        corpus = _read(request, lambda file: parse(file, duplicates))
    except RecursionError:
        raise InputError(f"{request.name} has objects nested too deeply for a corpus.") from None
    return replace(corpus, notes=(*corpus.notes, *note(DUPLICATE_KEYS, duplicates)))


def _read(request: ReadRequest, parse: Callable[[File], Any]) -> Corpus:
    files = request.files
    suffixes = {file: file.suffix.replace(".yaml", ".yml") for file in files}
    places = paths.locate_locales({f: f.name.rpartition(".")[0] + suffixes[f] for f in files})
    english = {place.group for place in places.values() if languages.is_english(place.label)}
    places = {f: p for f, p in places.items() if p.label or p.group not in english}
    # A project's JSON and YAML files are seldom translations, unless they are named like them.
    wanted = places or [f for f in files if f.is_alone or _ALL_IN_ONE.search(f.name)]
    wanted = [file for file in files if file in wanted or file.suffix == ".arb"]
    request.using(wanted)
    members = Counter(place.group for place in places.values())
    parsed = {}
    for file in tracked(wanted):
        try:
            parsed[file] = parse(file)
        except InputError:  # a file with no sibling may be a template, or anything
            has_siblings = file in places and members[places[file].group] > 1
            if has_siblings or file.is_alone or file.suffix == ".arb":
                raise
            places.pop(file, None)
    stated = {f: t.get("@@locale") for f, t in parsed.items() if isinstance(t, dict)}
    places = paths.declared(
        places, {f: code for f, code in stated.items() if isinstance(code, str)}
    )
    found = [Locale(f, p, parsed[f]) for f, p in paths.as_one_group(places).items()]
    whole = [each for file, tree in parsed.items() for each in _locales_in(file, tree)]
    if whole and len(places) < 2 and not request.spec.columns:
        found = whole
    elif files[0].is_alone and not places:
        return _as_table(files[0], parsed[files[0]], request.spec)
    if names_fields(request.spec) and not found:
        raise NoTranslationsError(f"{request.name} has no file that is named after a language.")
    if data := _data_sets(request, found):
        return _as_data_set(request, data)
    return _as_messages(request, found)


def _data_sets(request: ReadRequest, found: Sequence[Locale]) -> list[tuple[Locale, DataTable]]:
    """Return the files to read as a data set, or nothing if they are an app's messages."""
    if names_fields(request.spec):
        return [(each, _table(each)) for each in found]
    # A list at the root is go-i18n's or Hugo's list of messages. In JSON it is read as a table.
    sizes = [_sizes(each.tree) if isinstance(each.tree, dict) else (0, 0) for each in found]
    in_all = sum(total for _, total in sizes)
    tables = [
        (each, _table(each), records)
        for each, (records, total) in zip(found, sizes, strict=True)
        if each.place.label and records * 2 > total
    ]
    known = [entry for entry in tables if layout_of(with_lists_expanded(entry[1]))]
    for candidates, least in (known, 0.5), (tables, _SHARE_IN_RECORDS):
        if sum(records for _, _, records in candidates) > least * in_all:
            return [(each, table) for each, table, _ in candidates]
    return []


def _sizes(tree: Any) -> tuple[int, int]:
    """Count the characters in a tree's largest list of records, and in the whole tree."""
    if isinstance(tree, str):
        return 0, len(tree)
    items = (
        list(tree.values()) if isinstance(tree, dict) else tree if isinstance(tree, list) else []
    )
    sizes = [_sizes(item) for item in items]
    total = sum(size for _, size in sizes)
    if isinstance(tree, list) and all(isinstance(item, dict) for item in tree):
        return total, total
    return max((records for records, _ in sizes), default=0), total


def _table(locale: Locale) -> DataTable:
    file, place, tree = locale
    if trees.is_keyed_records(tree):
        records = [{"key": key, **record} for key, record in tree.items()]
    else:
        records = tree if isinstance(tree, list) else [tree]
    rows = ((n, record) for n, record in enumerate(records, 1) if isinstance(record, dict))
    return replace(
        from_records(str(file.path), rows),
        language=place.label or None,
        group=paths.data_group(place),
        split="" if file.is_alone else paths.split_in(file.name),
        file="" if file.is_alone else file.name,
    )


def _as_data_set(request: ReadRequest, data: Sequence[tuple[Locale, DataTable]]) -> Corpus:
    if request.spec.subsets:
        request.refuse_table_keys()
    tables = [table for _, table in data]
    # A short list of questions and answers is as likely to be an app's help page.
    is_small = all(_longest_list(each.tree) < _MIN_DATA_SET for each, _ in data)
    corpus = build(request.name, tables, request.spec, count_all=is_small)
    return replace(corpus, notes=(*corpus.notes, *request.using(each.file for each, _ in data)))


def _longest_list(tree: Any) -> int:
    if isinstance(tree, dict):
        return max(map(_longest_list, tree.values()), default=0)
    return max(len(tree), sum(map(_longest_list, tree))) if isinstance(tree, list) else 0


def _as_messages(request: ReadRequest, found: Sequence[Locale]) -> Corpus:
    original = catalogue.source_language(request)
    groups: dict[str, list[tuple[Locale, dict[str, Text]]]] = defaultdict(list)
    fields: set[str] = set()
    for each in found:
        is_extension = each.file.name.endswith("messages.json")
        leaves = trees.leaves_of(each.tree, each.place.label or original, is_extension=is_extension)
        groups[each.place.group].append((each, {leaf.key: leaf.text for leaf in leaves}))
        fields.update(*(leaf.beside or () for leaf in leaves))
    prose = {group: members for group, members in groups.items() if not _are_settings(members)}
    if prose or request.files[0].suffix not in (".json", ".arb"):
        groups = prose
    flat = {}
    for members in groups.values():
        lists = [each for each, _ in members if _is_list_of_texts(each.tree)]
        require_equal_lengths({f"{e.file.name}, {e.place.label}": len(e.tree) for e in lists})
        stems = set().union(*(trees.plural_stems(texts) for _, texts in members))
        for (file, place, _), texts in members:
            flat[file, place] = trees.with_plurals(texts, stems, place.label or original)
    messages = Messages(request, (file for file, _ in flat))
    for file, place, tree in found:
        if (file, place) in flat:
            messages.add(place, flat[file, place].items())
            for key, field in trees.fields_of(tree, place.label or original).items():
                messages.fields[place.group, key] = field
    messages.notes += note("Fields left out as notes beside a message", sorted(fields))
    messages.take_keys_as_source()
    return messages.corpus()


def _are_settings(members: Sequence[tuple[Locale, Mapping[str, Text]]]) -> bool:
    """A site may keep a config for each language, full of paths and addresses."""
    texts = [text for _, found in members for text in found.values() if isinstance(text, str)]
    return share(is_identifier, sample(texts)) > 0.6


def _is_list_of_texts(tree: Any) -> bool:
    return isinstance(tree, list) and not any(isinstance(item, dict) for item in tree)


def _locales_in(file: File, tree: Any) -> Iterator[Locale]:
    """Find the languages of `{"en": {…}, "de": {…}}`."""
    items = tree.items() if isinstance(tree, dict) else ()
    nested = {str(key): value for key, value in items if isinstance(value, dict | list)}
    inner = {str(key) for value in nested.values() if isinstance(value, dict) for key in value}
    if sum(map(is_language, nested)) > max(1, sum(map(is_language, inner))):
        for label, value in nested.items():
            yield Locale(file, Place(label, file.name), value)


def _as_table(file: File, tree: Any, spec: CorpusSpec) -> Corpus:
    """Read `{"save": {"en": …, "de": …}}`, or an object that wraps a list of rows."""
    members = tree if isinstance(tree, dict) else {"": tree}
    lists = {
        k: v for k, v in members.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    }
    if len(lists) == 1:
        ((key, records),) = lists.items()
        prefix = f"{key}[]."  # a path may start at the root, or at a row
        text = tuple(name.replace(prefix, "", 1) for name in spec.text)
        spec = spec.model_copy(update={"text": text, "id": spec.id and spec.id.replace(prefix, "")})
    elif isinstance(tree, dict):
        records = list(_translated_objects(tree, spec.columns)) or [tree]
    else:
        raise NoTranslationsError(f"{file.name} holds no languages. Give all locales' folder.")
    rows = ((n, record) for n, record in enumerate(records, 1) if isinstance(record, dict))
    return build(file.name, [from_records(str(file.path), rows)], spec)


def _translated_objects(tree: dict[Any, Any], mapping: Mapping[str, str]) -> Iterator[object]:
    texts = [str(key) for key, value in tree.items() if isinstance(value, str)]
    inner = [value for value in tree.values() if isinstance(value, dict)]
    if not inner and any(is_language(key) or key in mapping.values() for key in texts):
        yield tree
    for branch in inner:
        yield from _translated_objects(branch, mapping)
