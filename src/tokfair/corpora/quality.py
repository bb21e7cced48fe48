"""Signs that a corpus would give misleading premiums."""

import re
from itertools import compress, pairwise, starmap
from operator import eq
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from tokfair.core import languages
from tokfair.core.errors import listed
from tokfair.core.notes import Note
from tokfair.core.texts import Texts
from tokfair.corpora import characters
from tokfair.corpora.corpus import Corpus

_PLAIN_WORD = re.compile(rb" [a-z\x80-\xff]{2,}(?![^ .,!?])|[\x80-\xff]{20}")
# This is low because an app's Chinese can have more Latin letters in its placeholders.
_OWN_SCRIPT_SHARE = 0.25
_UNMATCHED = "Under half of a language's segments have a match in the reference"
_UNMATCHED_ADVICE = (
    " The reference has no text under the other ids or keys, so the premium rests on a small part."
    " Check that the files are of the same version, name the field that matches them with --id,"
    " or choose another --reference."
)
_NOT_NFC = "Text that is not NFC and may cost more tokens (try --normalize NFC)"
_NOTABLE_SHARE = 0.005  # a smaller share of copies is usually quotations and titles
Finding = tuple[float, str]  # its severity, and the detail to show
_SHIFTS = (-3, -2, -1, 1, 2, 3)
_BLOCK = 100
_MIN_SEGMENTS = 20
_CORRELATION = 0.3
_SPREAD = 0.2  # if log lengths vary less than this, they say nothing about alignment
Lengths = NDArray[np.int64]
Logs = NDArray[np.float64]


def warnings(corpus: Corpus, reference: str) -> list[Note]:
    """Return a warning for each kind of problem found, with the worst languages first."""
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
            "Lengths stop tracking the reference's, so lines may be shifted": _misaligned(
                texts, source
            ),
            _UNMATCHED: _unmatched(texts, source),
            "Text not in the script that its label implies": _wrong_script(code, texts),
            _NOT_NFC: _unnormalized(texts),
        }
        for problem, finding in findings.items():
            found.setdefault(problem, [])
            found[problem] += [(-finding[0], languages.named(code, finding[1]))] if finding else []
    return [
        Note(
            f"{problem}: {listed((text for _, text in sorted(cases)), 4)}."
            + (_UNMATCHED_ADVICE if problem == _UNMATCHED else ""),
            "not_nfc" if problem == _NOT_NFC else "text_quality",
        )
        for problem, cases in found.items()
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
    """Whether two sources are too different to share a translation, as singular and plural can."""
    if not (_is_phrase(first) and _is_phrase(second)):
        return False
    words, others = set(first.lower().split()), set(second.lower().split())
    return len(words & others) * 2 < len(words | others)


def _is_phrase(text: bytes) -> bool:
    """Whether the text needs translating, unlike "OK", a name or a format string."""
    return bool(_PLAIN_WORD.search(text))


def _counted(count: int, total: int) -> Finding | None:
    return (count / total, f"{count:,} of {total:,}") if count else None


def _segments(texts: Texts) -> list[bytes]:
    return [texts.data[start:stop] for start, stop in pairwise(texts.offsets.tolist())]


def _misaligned(texts: Texts, source: Texts) -> Finding | None:
    span = misaligned_range(texts.sizes, source.sizes)
    return (len(span), f"about segments {span.start + 1:,} to {span.stop:,}") if span else None


def _unmatched(texts: Texts, source: Texts) -> Finding | None:
    own = int(np.count_nonzero(texts.sizes))
    shared = int(np.count_nonzero((texts.sizes > 0) & (source.sizes > 0)))
    return (1 - shared / own, f"{shared:,} of {own:,}") if shared * 2 < own else None


def _wrong_script(code: str, texts: Texts) -> Finding | None:
    """Check the script that the label states, or the usual one if it is a major language."""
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


def misaligned_range(lengths: Lengths, source_lengths: Lengths) -> range | None:
    """Return the segments whose lengths do not follow the source's, if there are any."""
    shared, target, source = _logarithms(lengths, source_lengths)
    if len(shared) < 8:
        return None
    span = _shifted(target, source) or _unrelated(target, source)
    return range(shared[span.start], shared[span.stop - 1] + 1) if span else None


def is_unrelated(lengths: Lengths, source_lengths: Lengths) -> bool:
    """Whether the lengths are uncorrelated. False if there are too few segments to tell."""
    return _is_unrelated(*_logarithms(lengths, source_lengths)[1:])


def _logarithms(lengths: Lengths, source_lengths: Lengths) -> tuple[NDArray[np.intp], Logs, Logs]:
    """Return the indices of the shared segments, and both sides' log lengths on one scale."""
    shared = np.flatnonzero((lengths > 0) & (source_lengths > 0))
    scale = source_lengths[shared].sum() / max(lengths[shared].sum(), 1)
    # The constant keeps one-word texts, whose lengths say little, from swinging the logarithm.
    return shared, np.log(lengths[shared] * scale + 10), np.log(source_lengths[shared] + 10.0)


def _shifted(target: Logs, source: Logs) -> range | None:
    """Find a run of segments that fits the neighbouring sources much better than its own."""
    misfit = np.abs(target - source).clip(max=0.7)
    # Chance runs grow with the log of the size. None in FLORES or NTREX reaches this threshold.
    best, span = max(1.2, 0.3 * np.log(len(source))), None
    for shift in _SHIFTS:
        gain = misfit - np.abs(target - np.roll(source, shift)).clip(max=0.7) - 0.03
        total = np.append(0, gain.cumsum())
        rise = total - np.minimum.accumulate(total)
        if rise[stop := int(rise.argmax())] > best:
            best, span = rise[stop], range(int(total[:stop].argmin()), stop)
    return span


def _unrelated(target: Logs, source: Logs) -> range | None:
    """Find blocks with no relation to their source, as after a long shift or a reordering."""
    blocks = np.array_split(np.arange(len(source)), max(len(source) // _BLOCK, 1))
    lost = [block for block in blocks if _is_unrelated(target[block], source[block])]
    return range(lost[0][0], lost[-1][-1] + 1) if lost else None


def _is_unrelated(target: Logs, source: Logs) -> bool:
    if len(source) < _MIN_SEGMENTS or source.std() < _SPREAD:
        return False
    target, source = target - target.mean(), source - source.mean()
    return bool(target @ source <= _CORRELATION * np.sqrt((target @ target) * (source @ source)))
