"""Notes on what a reader skipped or assumed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from tokfair.core import languages
from tokfair.core.errors import listed
from tokfair.core.notes import Note

LEFT_OUT = "Files left out because no translations could be read from them"
DUPLICATE_KEYS = "Keys given twice (the last text is counted)"

_MAX_LISTED = 8


class ListNote(Note):
    """A note that shows the first few items of a list, and keeps all of them for `inspect`."""

    opening: str
    items: Sequence[str]
    by_language: Mapping[str, str]  # empty unless the items are languages


def note(opening: str, items: Iterable[object]) -> tuple[ListNote, ...]:
    """Return a note that lists the items, or no note if there are none."""
    names = list(dict.fromkeys(map(str, items)))
    rest = " (`tokfair inspect` lists all)" if len(names) > _MAX_LISTED else ""
    sentence = ListNote(f"{opening}: {listed(names, _MAX_LISTED)}{rest}.", "reading")
    sentence.opening, sentence.items, sentence.by_language = opening, names, {}
    return (sentence,) if names else ()


def language_note(opening: str, details: Mapping[str, object]) -> tuple[ListNote, ...]:
    """Return a note that lists languages, each with a detail that may be empty."""
    by_language = {code: str(detail) for code, detail in details.items()}
    sentences = note(opening, (languages.named(*item) for item in by_language.items()))
    for sentence in sentences:
        sentence.by_language = by_language
    return sentences


def about(codes: Collection[str], notes: Iterable[str]) -> tuple[str, ...]:
    """Remove every mention of other languages from the notes."""
    kept: list[str] = []
    for each in notes:
        if isinstance(each, ListNote) and each.by_language:
            kept += language_note(
                each.opening, {c: d for c, d in each.by_language.items() if c in codes}
            )
        else:
            kept.append(each)
    return tuple(kept)


def merged(notes: Iterable[str], spelled: Mapping[str, str]) -> tuple[str, ...]:
    """Merge the notes that have the same opening. `spelled` renames languages."""
    by_opening: dict[str, list[ListNote]] = {}
    for each in notes:
        if isinstance(each, ListNote):
            by_opening.setdefault(each.opening, []).append(each)
        else:
            by_opening[each] = []
    result: list[str] = []
    for opening, lists in by_opening.items():
        details: dict[str, list[str]] = defaultdict(list)
        for code, detail in (item for each in lists for item in each.by_language.items()):
            details[spelled.get(code, code)] += [detail] if detail else []
        items = [item for each in lists if not each.by_language for item in each.items]
        by_language = {code: ", ".join(found) for code, found in details.items()}
        result += (*language_note(opening, by_language), *note(opening, items)) or [opening]
    return tuple(result)


def in_full(sentence: str) -> str:
    if isinstance(sentence, ListNote):
        return f"{sentence.opening}: {', '.join(sentence.items)}."
    return sentence
