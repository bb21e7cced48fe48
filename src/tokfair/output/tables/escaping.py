"""Any text as LaTeX in ASCII, so that every engine compiles it."""

import re
import unicodedata

from tokfair.core.display import printable

_SYMBOLS = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}\allowbreak{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",  # this and the next would be read as options of the \\ before them
    "*": "{*}",
    "–": "--",
    "—": "---",
    "‘": "{`}",
    "’": "{'}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """A character that pdflatex has no font for is spelled as its code point."""
    escaped = []
    for character in unicodedata.normalize("NFC", printable(text)):
        apart = unicodedata.normalize("NFD", character)
        base, mark = apart[0], apart[1:]
        if character in _SYMBOLS or character.isascii():
            escaped.append(_SYMBOLS.get(character, character))
        elif base.isascii() and base.isalpha() and mark in _ACCENTS:
            escaped.append(f"\\{_ACCENTS[mark]}{{{base}}}")
        else:
            escaped.append(escape(ascii(character)[1:-1]))
        if character in "-'":
            escaped.append("\0")
    # TeX would join two of the user's hyphens into a dash, and two apostrophes into a quote.
    return re.sub("\0(?=[-'])", r"\\kern0pt", "".join(escaped)).replace("\0", "")
