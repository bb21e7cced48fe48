"""A verdict for a terminal, for a pull request, and as JSON."""

import io
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

from tokfair.core.display import Table, markdown_text, printable
from tokfair.features.gate.judgement import Cause, Judgement
from tokfair.features.gate.rendering.wording import Block, Heading, blocks, headline

COMMENT_LIMIT = 65_536  # GitHub counts characters; bytes are never fewer
_ROWS_TO_TRY = (None, 100, 50, 20, 10, 3, 0)


def print_verdict(verdict: Judgement, *, quote: bool) -> None:
    """The headline comes last, where a terminal or a log stops scrolling."""
    previous: Block | None = None
    for block in blocks(verdict, quote=quote):
        is_apart = isinstance(block, Heading | Table) or isinstance(previous, Table)
        if previous and block and is_apart:
            print()
        if isinstance(block, Table):
            block.print()
        else:
            print(printable(block))
        previous = block
    if verdict.signature:
        print(printable(verdict.signature))
    print(f"\n{printable(headline(verdict))}")


def as_text(verdict: Judgement) -> str:
    with redirect_stdout(io.StringIO()) as text:
        print_verdict(verdict, quote=bool(verdict.quotable))
    return text.getvalue().rstrip()


def as_markdown(verdict: Judgement) -> str:
    """Tables shrink until it fits in a comment. The headline and the signature always stay."""
    head = f"## tokfair: {verdict.status}\n\n{markdown_text(headline(verdict)[:1000])}\n\n"
    foot = f"\n\n<sub>{markdown_text(verdict.signature[:1000])}</sub>" * bool(verdict.signature)
    cut = "\n\nCut short: --json has the rest."
    room = COMMENT_LIMIT - len(f"{head}{cut}{foot}\n".encode())
    for rows in _ROWS_TO_TRY:
        content = blocks(verdict, quote=bool(verdict.quotable), rows=rows)
        body = "\n\n".join(_markdown(block) for block in content if block).encode()
        if len(body) <= room:
            return f"{head}{body.decode()}{foot}\n"
    whole_blocks = body[:room].rpartition(b"\n\n")[0].decode()
    return f"{head}{whole_blocks}{cut}{foot}\n"


def as_json(verdict: Judgement) -> dict[str, Any]:
    return {
        "status": verdict.status,
        "signature": verdict.signature,
        "problems": verdict.problems,
        "failures": verdict.failures,
        "notes": verdict.notes,
        "policy": verdict.policy_origin,
        "changes": verdict.rows(),
        "breaches": [
            {"candidate": pair.candidate, **asdict(breach)}
            for pair in verdict.comparisons
            for breach in pair.breaches
        ],
        "causes": [
            {"candidate": pair.candidate, **_cause(cause, quote=bool(verdict.quotable))}
            for pair in verdict.comparisons
            for cause in pair.causes
        ],
    }


def _markdown(block: Block) -> str:
    if isinstance(block, Table):
        return block.markdown()
    return "### " * isinstance(block, Heading) + markdown_text(block)


def _cause(cause: Cause, *, quote: bool) -> dict[str, Any]:
    hidden = {} if quote else dict.fromkeys(("before_split", "after_split", "decoded"))
    return {
        "language": cause.change.language,
        "subject": cause.change.subject,
        "affected": cause.affected,
        "tokens": [asdict(piece) for piece in cause.shown_pieces(quote=quote)],
        "segments": [asdict(segment) | hidden for segment in cause.segments],
    }
