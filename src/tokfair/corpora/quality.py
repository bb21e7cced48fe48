"""Signs that a corpus would give misleading premiums."""

import re
from itertools import compress, pairwise, starmap
from operator import eq
from unicodedata import is_normalized

import numpy as np

from tokfair.core import languages
from tokfair.core.errors import listed
from tokfair.core.notes import Note
from tokfair.core.texts import Texts
from tokfair.corpora import characters, drift
from tokfair.corpora.corpus import Corpus

_PLAIN_WORD = re.compile(rb" [a-z\x80-\xff]{2,}(?![^ .,!?])|[\x80-\xff]{20}")
# Low, because an application's Chinese can have more Latin letters in its placeholders.
_OWN_SCRIPT_SHARE = 0.25
_NOT_NFC = "Text that is not NFC and may cost more tokens (try --normalize NFC)"
_NOTABLE_SHARE = 0.005  # fewer copies are quotations and titles

Finding = tuple[float, str]  # how bad it is, and what to say of it


def warnings(corpus: Corpus, reference: str) -> list[Note]:
    """A line for each kind of flaw found, worst languages first."""
    source = corpus.texts[reference]
    sources = _segments(source)
    first_with = {texts.data: code for code, texts in reversed(list(corpus.texts.items()))}
    found: dict[str, list[tuple[float, str]]] = {}
    for code, texts in corpus.texts.items():
        segments, twin = _segments(texts), first_with[texts.data]
        is_twin = texts.data and texts.data != source.data and twin != code
        findings = {
            "Segments left untranslated": None
            if code == reference or languages.same_language(code, reference)
            else _untranslated(segments, sources),
            "One translation repeated for different sources": _repeated(segments, sources),
            "The same text throughout in two languages": (0, f"as {twin}") if is_twin else None,
            "Lengths stop tracking the reference's, as after a shifted line": _adrift(
                texts, source
            ),
            "Text not in the script that its label implies": _wrong_script(code, texts),
            _NOT_NFC: _unnormalized(texts),
        }
        for flaw, finding in findings.items():
            found.setdefault(flaw, [])
            found[flaw] += [(-finding[0], languages.named(code, finding[1]))] if finding else []
    return [
        Note(
            f"{flaw}: {listed((said for _, said in sorted(cases)), 4)}.",
            "not_nfc" if flaw == _NOT_NFC else "text_quality",
        )
        for flaw, cases in found.items()
        if cases
    ]


def _untranslated(texts: list[bytes], sources: list[bytes]) -> Finding | None:
    copies = [text for text in compress(texts, map(eq, texts, sources)) if text]
    total = len(texts) - texts.count(b"")
    count = len(copies) if len(copies) * 2 > total else sum(map(_is_phrase, copies))
    return _counted(count, total) if count > total * _NOTABLE_SHARE else None


def _repeated(texts: list[bytes], sources: list[bytes]) -> Finding | None:
    first_sources = dict(zip(reversed(texts), reversed(sources), strict=True))
    pairs = [
        (first_sources[text], source)
        for text, source in zip(texts, sources, strict=True)
        if text and source and first_sources[text] != source
    ]
    total = len(texts) - texts.count(b"")
    count = len(pairs) if len(pairs) * 2 > total else sum(starmap(_differ, pairs))
    return _counted(count, total)


def _differ(first: bytes, second: bytes) -> bool:
    """Whether two sources are too unlike to share a translation, as a singular and plural may."""
    if not (_is_phrase(first) and _is_phrase(second)):
        return False
    words, others = set(first.lower().split()), set(second.lower().split())
    return len(words & others) * 2 < len(words | others)


def _is_phrase(text: bytes) -> bool:
    """Not "OK", a name or a format string, which may rightly stay as they are."""
    return bool(_PLAIN_WORD.search(text))


def _counted(count: int, total: int) -> Finding | None:
    return (count / total, f"{count:,} of {total:,}") if count else None


def _segments(texts: Texts) -> list[bytes]:
    return [texts.data[start:stop] for start, stop in pairwise(texts.offsets.tolist())]


def _adrift(texts: Texts, source: Texts) -> Finding | None:
    span = drift.find(texts.sizes, source.sizes)
    return (len(span), f"about segments {span.start + 1:,} to {span.stop:,}") if span else None


def _wrong_script(code: str, texts: Texts) -> Finding | None:
    """A label without a script implies one only for a major language; CLDR guesses the others'."""
    tag = languages.parse(code)
    if not tag or not (tag.script or len(languages.spoken_code(tag.language)) == 2):
        return None
    script = languages.usual_script(tag)
    if not script or not characters.is_detectable(script):
        return None
    letters = characters.letters_by_script(texts)
    own = sum(letters[part] for part in characters.unicode_scripts(script))
    if own >= letters.total() * _OWN_SCRIPT_SHARE:
        return None
    found = languages.script_name(letters.most_common(1)[0][0])
    return -own / letters.total(), f"{found}, not {languages.script_name(script)}"


def _unnormalized(texts: Texts) -> Finding | None:
    count = sum(not is_normalized("NFC", segment) for segment in texts)
    return _counted(count, int(np.count_nonzero(texts.sizes)))
