"""Keep private strings out of a vocabulary, which is usually published."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_NAME = r"[\pL\pM\pN_%+\-]+"
# In RE2's syntax, which pyarrow runs in linear time.
_PRIVATE = {
    "e-mail address": rf"{_NAME}(?:[.']{_NAME})*[@＠]{_NAME}(?:\.{_NAME})+",
    "URL": r"[A-Za-z]+://\S+|(?i:www)\.\S+|(?:[A-Za-z0-9\-]+\.)+[a-z]{2,}/\S+",
    "six or more digits, in any script": r"\p{Nd}(?:[\p{Zs}\p{Pd}()./]{0,2}\p{Nd}){5,}",
    "key or hash": r"[\w\-]*(?:[A-Za-z]+[0-9]+){3}[\w\-]*",
    "labelled secret": r"""(?i:pass(?:word|wd|phrase)|secret|api[ _\-]?key)["']? *[:=] *\S+""",
}
_ANY_PRIVATE = f" ?(?:{'|'.join(_PRIVATE.values())})"


def public_parts(lines: Sequence[str]) -> list[list[str]]:
    """For each line, the parts between its addresses, URLs, long numbers and keys.

    Nothing stands in for a removed string, since a tokenizer would learn that too.
    """
    parts = pc.split_pattern_regex(pa.array(lines, pa.large_string()), _ANY_PRIVATE)
    return [[part for part in each if part] for each in parts.to_pylist()]
