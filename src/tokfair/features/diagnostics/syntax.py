"""Score token boundaries in source code against the leaves of tree-sitter's syntax trees."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from tokfair.backends import Tokenizer
from tokfair.core.errors import UnavailableError
from tokfair.features.diagnostics.token_boundaries import Boundaries, Offsets, find_boundaries

# Each grammar comes from the package tree-sitter-NAME.
GRAMMARS = {
    "C": "c",
    "C++": "cpp",
    "Go": "go",
    "Java": "java",
    "JavaScript": "javascript",
    "Python": "python",
    "Rust": "rust",
    "TypeScript": "typescript",
}
_INDENT = re.compile(rb"(?<=\n)[ \t]+")
_SPACES = np.frombuffer(b" \t\r\n", np.uint8)


@dataclass(frozen=True)
class ParsedFile:
    """The arrays have a byte offset for each leaf."""

    text: str
    margins: Offsets  # where the white space before it begins
    starts: Offsets
    ends: Offsets
    has_error: bool


def parse(text: str, language: str, name: str) -> ParsedFile:
    data = text.encode()
    tree = _parser(language, name.lower().endswith(".tsx")).parse(data)
    leaves = [(start, end) for start, end in _leaves(tree.walk()) if data[start:end].strip()]
    starts, ends = np.array(leaves, np.int32).reshape(-1, 2).T
    after_text = np.flatnonzero(np.append(True, ~np.isin(np.frombuffer(data, np.uint8), _SPACES)))
    margins = after_text[after_text.searchsorted(starts, side="right") - 1].astype(np.int32)
    return ParsedFile(text, margins, starts, ends, tree.root_node.has_error)


def score_syntax(
    tokenizer: Tokenizer,
    files: Sequence[ParsedFile],
    lossy_above: float,
    advance: Callable[[int], None],
) -> dict[str, Any]:
    """A file that loses characters is left out."""
    sums: Counter[str] = Counter()
    for file in files:
        advance(1)
        if (boundaries := find_boundaries(tokenizer, [file.text])[0]) is None:
            continue
        aligned = boundaries.between(file.margins, file.starts) & boundaries.between(
            file.ends, file.ends
        )
        sums.update(
            files=1,
            leaves=len(aligned),
            aligned=int(aligned.sum()),
            lines=len(file.text.removesuffix("\n").split("\n")),
            tokens=len(boundaries.offsets) - 1,
            indentation=_indentation_tokens(boundaries),
            flattened=_INDENT.findall(boundaries.spelled) != _INDENT.findall(file.text.encode()),
        )
    lost = len(files) - sums["files"]
    ok = lost <= lossy_above * len(files) and lost < len(files)
    indented = ok and not sums["flattened"]
    return {
        "aligned": sums["aligned"] / sums["leaves"] if ok and sums["leaves"] else None,
        "tokens_per_line": sums["tokens"] / sums["lines"] if ok else None,
        "indentation_per_line": sums["indentation"] / sums["lines"] if indented else None,
        "indentation": sums["indentation"] / sums["tokens"] if indented else None,
        **{name: sums[name] for name in ("leaves", "lines", "tokens", "files")},
        "lost": lost,
        "status": "ok" if ok else "lossy",
    }


def _indentation_tokens(boundaries: Boundaries) -> int:
    """Count tokens with only indentation. One that includes the line break is needed anyway."""
    indents = [indent.span() for indent in _INDENT.finditer(boundaries.spelled)]
    starts, ends = np.array(indents, np.int64).reshape(-1, 2).T
    offsets = boundaries.offsets
    inside = offsets.searchsorted(ends, side="right") - offsets.searchsorted(starts)
    return int(np.maximum(inside - 1, 0).sum())


def _leaves(cursor: Any) -> Iterator[tuple[int, int]]:
    while True:
        while cursor.goto_first_child():
            pass
        yield cursor.node.byte_range
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return


@cache
def _parser(language: str, tsx: bool) -> Any:
    try:
        library = import_module("tree_sitter")
        package = import_module(f"tree_sitter_{GRAMMARS[language]}")
    except ImportError as error:
        raise UnavailableError(
            f"Parsing code needs {error.name}. Install tokfair's `code` extra: "
            "pip install 'tokfair[code]'."
        ) from None
    if language == "TypeScript":
        grammar = package.language_tsx() if tsx else package.language_typescript()
    else:
        grammar = package.language()
    return library.Parser(library.Language(grammar))
