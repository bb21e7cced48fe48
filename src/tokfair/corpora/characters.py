"""Count the characters and words of segments, and detect their script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core import languages
from tokfair.core.languages import Language
from tokfair.core.texts import Texts, sum_by_segment
from tokfair.corpora.corpus import Corpus

# What str.isspace accepts; nothing above U+3000 is a space.
_IS_SPACE = np.array([chr(point).isspace() for point in range(0x3002)])
_SAMPLE_BYTES = 20_000
# Writing systems that ISO 15924 names but Unicode spreads over one or more of its scripts.
_UNICODE_SCRIPTS = {
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
    "Hans": ("Hani",),
    "Hant": ("Hani",),
}
_DETECTABLE = (  # noqa: SIM905
    "Latn Cyrl Arab Deva Hani Hira Kana Hang Grek Hebr Beng Guru Gujr Orya Taml Telu Knda Mlym "
    "Sinh Thai Laoo Tibt Mymr Geor Armn Ethi Khmr Mong Tfng Olck Thaa Syrc Cher Cans Nkoo Adlm "
    "Mtei Vaii Yiii Java Bali Copt"
).split()


@dataclass(frozen=True, eq=False)
class SegmentSizes:
    """Each array has one item per segment, which is zero for a gap."""

    bytes: NDArray[np.int32]
    characters: NDArray[np.int32]
    non_space: NDArray[np.int32]
    words: NDArray[np.int32]


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def is_space(points: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return _IS_SPACE.take(points, mode="clip")


def measure(texts: Texts) -> SegmentSizes:
    points, bounds = texts.code_points()
    characters = np.diff(bounds)
    solid = ~is_space(points)
    ends_word = solid.copy()
    ends_word[:-1] &= ~solid[1:]
    last = bounds[1:][characters > 0] - 1
    ends_word[last] = solid[last]
    return SegmentSizes(
        bytes=texts.sizes.astype(np.int32),
        characters=characters.astype(np.int32),
        non_space=sum_by_segment(solid, characters),
        words=sum_by_segment(ends_word, characters),
    )


def unicode_scripts(script: str) -> tuple[str, ...]:
    return _UNICODE_SCRIPTS.get(script, (script,))


@cache
def script_of(character: str) -> str | None:
    """Return the script of a letter or mark, or None for digits, punctuation and rare scripts."""
    match = _script_matcher().match(character)
    return match.lastgroup if match else None


@cache
def _script_matcher() -> Any:
    import regex

    return regex.compile("|".join(rf"(?P<{name}>\p{{Script={name}}})" for name in _DETECTABLE))


def letters_by_script(texts: Texts) -> Counter[str]:
    """Count the letters of each Unicode script, in a sample of the segments."""
    present = np.flatnonzero(texts.sizes)
    rows = present[:: 1 + len(texts.data) // _SAMPLE_BYTES].tolist()
    sample = code_points(b"".join(map(texts.bytes_at, rows)).decode())
    letters: Counter[str] = Counter()
    points, counts = np.unique(sample, return_counts=True)
    for point, count in zip(points.tolist(), counts.tolist(), strict=True):
        if script := script_of(chr(point)):
            letters[script] += count
    return letters


def main_script(texts: Texts, expected: str | None) -> str:
    """Return the script of most letters. Use the expected name (such as Jpan) if it fits."""
    letters = letters_by_script(texts)
    if not letters:
        return expected or "Zyyy"
    most = letters.most_common(1)[0][0]
    if expected and most in unicode_scripts(expected):
        return expected
    return "Jpan" if most in ("Hira", "Kana") else most


def is_detectable(script: str) -> bool:
    return set(unicode_scripts(script)) <= set(_DETECTABLE)


def describe_languages(corpus: Corpus, codes: Sequence[str]) -> list[Language]:
    """Names are chosen among all of the corpus's languages, so a selection does not change them."""
    names = languages.names(corpus.texts)

    def script(code: str) -> str:
        tag = languages.parse(code)
        if tag and tag.script:
            return tag.script
        return main_script(corpus.texts[code], languages.usual_script(tag) if tag else None)

    return [Language(code, names[code], script(code)) for code in codes]
