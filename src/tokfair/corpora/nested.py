"""A corpus from JSON, YAML or TOML: a file for each locale, or all locales in one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tokfair.core import languages
from tokfair.core.errors import InputError
from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus, require_equal_lengths
from tokfair.corpora.messages import catalogue, trees
from tokfair.corpora.messages.catalogue import Messages
from tokfair.corpora.messages.plurals import Text
from tokfair.corpora.notes import note
from tokfair.corpora.paths import Place, is_language
from tokfair.corpora.reader import File, NoTranslationsError, ReadRequest, tracked
from tokfair.corpora.tabular.build import build
from tokfair.corpora.tabular.table import from_records
from tokfair.corpora.values import is_identifier, sample, share

_ALL_IN_ONE = re.compile(r"(?i)translations?\b|i18n|l10n|locales?/|messages\.|strings\.")


class Locale(NamedTuple):
    file: File
    place: Place
    tree: Any


def read(request: ReadRequest, parse: Callable[[File], Any]) -> Corpus:
    try:
        return _read(request, parse)
    except RecursionError:
        raise InputError(f"{request.name} has objects nested too deeply for a corpus.") from None


def _read(request: ReadRequest, parse: Callable[[File], Any]) -> Corpus:
    files = request.files
    places = paths.locate_locales({file: re.sub(r"\.yaml$", ".yml", file.name) for file in files})
    english = {place.group for place in places.values() if languages.is_english(place.label)}
    places = {f: p for f, p in places.items() if p.label or p.group not in english}
    # Unless it has a locale's name, a project's JSON and YAML is mostly about other things.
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
        return _aligned(request, whole)
    if files[0].is_alone and not places:
        return _as_table(files[0], parsed[files[0]], request.spec.columns)
    return _aligned(request, found)


def _aligned(request: ReadRequest, found: Sequence[Locale]) -> Corpus:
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
    for file, place, _ in found:
        if (file, place) in flat:
            messages.add(place, flat[file, place].items())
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
    """Of `{"en": {…}, "de": {…}}`."""
    items = tree.items() if isinstance(tree, dict) else ()
    nested = {str(key): value for key, value in items if isinstance(value, dict | list)}
    inner = {str(key) for value in nested.values() if isinstance(value, dict) for key in value}
    if sum(map(is_language, nested)) > max(1, sum(map(is_language, inner))):
        for label, value in nested.items():
            yield Locale(file, Place(label, file.name), value)


def _as_table(file: File, tree: Any, mapping: Mapping[str, str]) -> Corpus:
    """Of `{"save": {"en": …, "de": …}}`, or of an object around a list of rows."""
    lists = [
        v for v in (tree.values() if isinstance(tree, dict) else [tree]) if isinstance(v, list)
    ]
    lists = [items for items in lists if items and isinstance(items[0], dict)]
    if len(lists) != 1 and not isinstance(tree, dict):
        raise NoTranslationsError(f"{file.name} holds no languages. Give all locales' folder.")
    records = lists[0] if len(lists) == 1 else list(_translated_objects(tree, mapping)) or [tree]
    rows = ((n, record) for n, record in enumerate(records, 1) if isinstance(record, dict))
    return build(file.name, [from_records(str(file.path), rows)], mapping)


def _translated_objects(tree: dict[Any, Any], mapping: Mapping[str, str]) -> Iterator[object]:
    texts = [str(key) for key, value in tree.items() if isinstance(value, str)]
    inner = [value for value in tree.values() if isinstance(value, dict)]
    if not inner and any(is_language(key) or key in mapping.values() for key in texts):
        yield tree
    for branch in inner:
        yield from _translated_objects(branch, mapping)
