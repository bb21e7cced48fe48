"""Find the language in a file's path: `de.txt`, `news.de`, `de/app.json`, `news.en-de.de`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from tokfair.core import languages
from tokfair.corpora.reader import File
from tokfair.sources import archive

Key = TypeVar("Key")
# A column or a file with one of these words in its name holds metadata, not a language.
_METADATA = frozenset(
    """author authors bad category changelog char chars citation comment comments context contexts
    count created date description descriptions doc docs document documents domain domains file
    filename hint hints ids index key keys label labels lang language languages len length licence
    license link location max meta metadata min name note notes path readme ref reference references
    remark remarks requirements reviewer schema score section source sources speaker state status
    tag tags time timestamp title topic translator type unnamed updated url urls version
    vref""".split()  # noqa: SIM905
)
ORIGINAL = ""  # the label of source text whose language is not stated
# Notes for translators (qqq), and the test locales of Android, Windows, Firefox and others.
_PSEUDO = re.compile(
    r"qq[qxz]|qps(-.*)?|x[xz](-.*)?|zxx|dbl|rtl|.*pseudo.*|.*-r?(x[abcl]|zz)"
    r"|(.*-)?x-(ps)?(accent|bidi|testing)"
)
_CODE = re.compile(r"[a-z]{2,3}([-_@+].*)?|x-.*|[A-Z].*")
_ORIGINALS = ("base", "default", "messages", "root", "template")
_HELPERS = re.compile(r"all|api|app|dev|env|ios|lib|mac|map|old|raw|src|tmp|web|win|config|strings")
_PROJECT_FILES = re.compile(
    r"(?:^|/)(package(-lock)?|composer|[jt]sconfig|manifest|mkdocs)\.(json|yml)$"
)
_PAIR_CODE = r"[a-z]{2,3}(?:_[A-Z]{2}|_[A-Z][a-z]{3})?"
_PAIR = re.compile(
    rf"(?<![A-Za-z])(?=(?:({_PAIR_CODE})[-_2]({_PAIR_CODE})|([a-z]{{2}})([a-z]{{2}}))(?![A-Za-z]))"
)
_ENGLISH_PAIR = re.compile(r"(?<![A-Za-z])(?:en-([a-z]{2})|([a-z]{2})-en)(?![A-Za-z])")
_SIDE = re.compile(r"(?<![A-Za-z])(src|sources?|tgt|trg|references?|ref(\.ref)?(\.?[A-Z])?)[-_./]")
_LAST_PART = re.compile(rf"(?<![A-Za-z])({_PAIR_CODE})(?=(\.txt)?$)")

TEXT_SUFFIXES = (".txt", ".text", ".dev", ".devtest", ".test", ".train")
# These file types have a suffix that is also the code of a common language.
_NO_LANGUAGE = (".arb", ".bak", ".bat", ".bin", ".man", ".mo", ".new", ".sh", ".so", ".ts")
_SPLITS = ("train", "dev", "devtest", "test", "validation", "valid", "val")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(-[0-9a-f]+)?")
# These language codes are far more likely to be ordinary words in a path.
WORDS = frozenset(
    "add arg as bar bin bug can cat div ext fan fat kit lab len log man men min my new or run "  # noqa: SIM905
    "sh so sum tag ten the to ts war was".split()
)
# In source code, most short codes are something else: io, os, es, pt, cs, ml. These seldom are.
_CLEAR_IN_CODE = re.compile(r"(?i:en|de|fr|ja|zh|ko|ru|eng|english)|[a-z]{2,3}[-_][A-Z]\w+")


class Place(NamedTuple):
    label: str
    group: str  # the path with * for the label: the files of one group translate each other


def words(name: str) -> list[str]:
    """`segmentId` and `Segment ID` both give segment, id."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_language(label: str) -> bool:
    """Whether the label is a common language and nothing more, unlike `en_notes` or `key`."""
    tag = languages.parse(label)
    return bool(tag and not tag.variant and languages.is_common(label))


def is_metadata(name: str) -> bool:
    parts = words(name)
    return not is_language(name) and (not _METADATA.isdisjoint(parts) or parts[-1:] == ["id"])


def locate(paths: Mapping[Key, str]) -> dict[Key, Place]:
    """Label each file with the part of its path that is a language in it or in its siblings.

    A file is left out if neither it nor any sibling has a language.
    """
    choices = {file: list(_choices(path)) for file, path in paths.items()}
    siblings = defaultdict(set)
    for place in chain.from_iterable(choices.values()):
        if languages.is_common(place.label):
            siblings[place.group].add(place.label)
    scores = {group: _score(group, found) for group, found in siblings.items()}
    places = {}
    for file, candidates in choices.items():
        best = max(candidates, key=lambda place: scores.get(place.group, _GroupScore()))
        if best.group in scores and not is_metadata(best.label):
            places[file] = best
    if any(scores[place.group].languages > 1 for place in places.values()):
        # Next to real translations, prepare.pl is Perl and model.pt is not Portuguese.
        lone = {g for g, merit in scores.items() if g.endswith(".*") and merit.languages == 1}
        return {file: place for file, place in places.items() if place.group not in lone}
    return places


def as_one_group(places: Mapping[Key, Place]) -> dict[Key, Place]:
    """If each language has one file, match them even if the names differ: a.en.txt, b.de.txt."""
    if len({place.label for place in places.values()}) < len(places):
        return dict(places)
    return {file: Place(place.label, "") for file, place in places.items()}


class _GroupScore(NamedTuple):
    """How likely it is that a group's * stands for the language. Fields are compared in order."""

    by_suffix: bool = False  # in de-fr/corpus.de, the suffix is the language and the folder is not
    languages: int = 0
    certain_labels: int = 0


def _score(group: str, labels: set[str]) -> _GroupScore:
    count = len({tag.language for label in labels if (tag := languages.parse(label))})
    return _GroupScore(group.endswith(".*") and count > 1, count, sum(map(is_language, labels)))


def _choices(path: str) -> Iterator[Place]:
    """Yield the possible labels in order of preference: folders, the stem, its ends, the suffix."""
    start = path.rfind("/") + 1
    stop = path.rfind(".") if "." in path[start:] else len(path)
    cuts = [start + mark.start() for mark in re.finditer(r"[-_. ]", path[start:stop])]
    spans = [
        *(folder.span() for folder in re.finditer(r"[^/]+(?=/)", path)),
        (start, stop),
        *((cut + 1, stop) for cut in cuts),
        *((start, cut) for cut in reversed(cuts)),
        (stop + 1, len(path)),
    ]
    return (Place(path[a:b], f"{path[:a]}*{path[b:]}") for a, b in spans if a < b)


def is_pseudo(label: str) -> bool:
    return bool(_PSEUDO.fullmatch(label.lower().replace("_", "-")))


def locate_locales(paths: Mapping[File, str]) -> dict[File, Place]:
    """Like `locate`, for an app's files. It also finds the unlabelled file of source texts."""
    paths = {file: path for file, path in paths.items() if not _PROJECT_FILES.search(path)}
    found = locate(paths)
    places = {file: place for file, place in found.items() if may_be_language(place.label)}
    originals = {path: group for _, group in places.values() for path in _without_label(group)}
    for file, path in paths.items():
        if path in originals:
            places[file] = Place(ORIGINAL, originals[path])
        elif file in found and found[file].label.lower() in _ORIGINALS:
            places[file] = Place(ORIGINAL, found[file].group)
    return {file: places[file] for file in paths if file in places}


def declared(places: Mapping[File, Place], stated: Mapping[File, str]) -> dict[File, Place]:
    """Apply the language that each file declares inside.

    The label from the path stays if it is the same language, or if a sibling has the declared one.
    """
    taken, result = set(places.values()), dict(places)
    for file, label in stated.items():
        named, group = places.get(file, Place(ORIGINAL, f"{file.name.rpartition('/')[0]}/*"))
        is_as_good = named and languages.same_language(named, label)
        if languages.parse(label) and not is_as_good and Place(label, group) not in taken:
            result[file] = Place(label, group)
    return result


def isolated_groups(places: Collection[Place]) -> set[str]:
    """Find groups with one language that are in another folder than the translations.

    An example is src/it/setup.json, which is not Italian.
    """
    members = defaultdict(set)
    for label, group in places:
        members[group].add(label)
    homes = {group.partition("*")[0] for group, found in members.items() if len(found) > 1}
    return {group for group in members if homes and group.partition("*")[0] not in homes}


def unify_spellings(groups: Iterable[Collection[str]]) -> dict[str, str]:
    """Map labels such as `pt-rBR` and `pt_BR` to one spelling, unless one group has both."""
    tags = [{label: languages.parse(label) or label for label in group} for group in groups]
    repeated = {
        tag for group in tags for tag, count in Counter(group.values()).items() if count > 1
    }
    first: dict[object, str] = {}
    return {
        label: label if tag in repeated else first.setdefault(tag, label)
        for group in tags
        for label, tag in group.items()
    }


def may_be_language(label: str) -> bool:
    """Accept anything that looks like a code, since people write jp for Japanese."""
    if _HELPERS.fullmatch(label.lower()) or label.lower() in _ORIGINALS:
        return False
    return bool(languages.parse(label) or _CODE.fullmatch(label)) or is_pseudo(label)


def _without_label(group: str) -> Iterator[str]:
    """Yield the paths where the original of app_de.properties or docs/de/a.md could be."""
    for label in (r"[-_.]\*", r"\*/", r"(?:i18n|l10n|lang|locales?|translations)/\*/"):
        if (path := re.sub(label, "", group)) != group:
            yield path


def pair_in_name(name: str) -> tuple[str, str] | None:
    """Return the pair of languages that a file's name ends with, as in `train.en-de.tsv`."""
    stem = name.rpartition("/")[2].rpartition(".")[0]
    stem = stem.lower() if stem.isupper() else stem
    if names := re.search(r"(?i)pairs in (.+?)-(.+?)( - [\d-]+)?$", stem):  # as Tatoeba writes it
        return (names[1], names[2]) if all(map(languages.parse, names.groups()[:2])) else None
    return next((p for p in _pairs(stem) if re.search(f"{p[0]}[-_2]{p[1]}$", stem)), None)


def locate_data(files: Sequence[File]) -> dict[File, Place]:
    """Like `locate`, for the files of a data set. One without a language gets an empty label."""
    found = locate({f: f.name[: len(f.name) - len(f.suffix)] + f.suffix for f in files})
    found = {f: p for f, p in found.items() if not f.is_alone or is_language(p.label)}
    if len({split_in(file.name) for file in found}) == 1:
        found = as_one_group(found)
    places = {file: found.get(file, Place("", file.name)) for file in files}
    return {file: Place(place.label, data_group(place)) for file, place in places.items()}


def data_group(place: Place) -> str:
    """Remove shard numbers from a group, and a second mention of the language: it/test.it.jsonl."""
    group = _SHARD.sub("", place.group)
    label = re.escape(place.label)
    return re.sub(rf"(?<![^\W_]){label}(?![^\W_])", "*", group) if label else group


def split_in(name: str) -> str:
    return next((word for word in words(name) if word in _SPLITS), "")


def named_by_language(files: Sequence[File], is_code: Callable[[File], bool]) -> list[File]:
    """Find the files whose paths differ only by a language, or name a pair such as en-de."""
    groups: dict[str, dict[File, str]] = defaultdict(dict)
    for file in files:
        name = archive.without_suffix(file.name)
        for label, group in _choices(name):
            if not group.endswith(".*") or not is_code(file):
                groups[group.lower()][file] = label
    named = {file for file in files if not is_code(file) and _names_a_pair(file.name)}
    for members in (members for members in groups.values() if len(members) > 1):
        labels = {each for each in members.values() if is_language(each)} - WORDS
        count = len({tag.language for tag in map(languages.parse, labels) if tag})
        is_clear = not all(map(is_code, members)) or any(map(_CLEAR_IN_CODE.fullmatch, labels))
        if count > 1 and len(labels) * 2 >= len(members) and is_clear:
            named.update(members)
    return [file for file in files if file in named]


def _names_a_pair(name: str) -> bool:
    other = (match[1] or match[2] for match in _ENGLISH_PAIR.finditer(name))
    return any(is_language(code) and code not in WORDS for code in other)


def is_text_file(file: File) -> bool:
    """Whether the name is like en.txt, news.de or test.en-ksw.ksw."""
    is_coded = file.suffix not in _NO_LANGUAGE and is_language(file.suffix[1:])
    return is_coded or file.suffix in TEXT_SUFFIXES or bool(side_of_pair(file.name))


def side_of_pair(name: str) -> Place | None:
    """Label a text file that holds one side of a pair, even if its language is rare."""
    if not (last := _LAST_PART.search(name.removesuffix(".txt"))):
        return None
    start = name[: last.start()]
    for pair in _pairs(start):
        label = {"src": pair[0], "ref": pair[1], "tgt": pair[1], "trg": pair[1]}.get(
            last[1], last[1]
        )
        if label in pair:
            return Place(label, f"{without_side(start)}*{name[last.end() :]}")
    return None


def without_side(name: str) -> str:
    """Remove words like `src` and `ref`, so that a source and its translation are in one group."""
    return _SIDE.sub("", name)


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for match in _PAIR.finditer(text):
        first, second = filter(None, match.groups())
        # dev and all are codes of languages too, but not in yo_dev.tsv.
        is_known = all(
            languages.parse(code) and code not in (*_SPLITS, "all", "raw")
            for code in (first, second)
        )
        if is_known and first != second and any(map(languages.is_common, (first, second))):
            yield first, second
