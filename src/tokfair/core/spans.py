"""A segment split at its token boundaries, for showing to a person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from tokfair.core.unknown_text import unknown_texts


@dataclass(frozen=True)
class Span:
    text: str
    tokens: int = 1  # more than one where token boundaries fall inside a character
    unknown: bool = False


def spans(text: str, pieces: Sequence[bytes]) -> list[Span]:
    """Group the tokens of `text` into whole characters. An empty piece is the unknown token."""
    cut: list[Span] = []
    for unknown, group in groupby(_whole_characters(pieces), lambda span: span.unknown):
        run = list(group)
        cut += [Span("", len(run), unknown=True)] if unknown else run
    holes = [index for index, span in enumerate(cut) if span.unknown]
    if not holes:
        return cut
    known = [
        "".join(span.text for span in cut[after + 1 : before])
        for after, before in zip([-1, *holes], [*holes, len(cut)], strict=True)
    ]
    for hole, missing in zip(holes, unknown_texts(text, known), strict=True):
        follows_space = hole > 0 and cut[hole - 1].text[-1:].isspace()
        cut[hole] = replace(cut[hole], text=missing.lstrip() if follows_space else missing)
    return cut


def _whole_characters(pieces: Sequence[bytes]) -> Iterator[Span]:
    pending, tokens = b"", 0
    for piece in pieces:
        pending, tokens = pending + piece, tokens + 1
        try:
            yield Span(pending.decode(), tokens, unknown=not pending)
        except UnicodeDecodeError:
            continue
        pending, tokens = b"", 0
    if pending:
        yield Span(pending.decode(errors="replace"), tokens)
