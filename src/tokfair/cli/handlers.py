"""Call a command's function and print its answer. A few commands add steps of their own here."""

import os
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from typer import Exit

import tokfair
from tokfair.core import progress
from tokfair.core.display import print_json
from tokfair.core.errors import InputError
from tokfair.core.files import user_path
from tokfair.output.answer import Answer


def handle(name: str, arguments: dict[str, Any], as_json: bool) -> NoReturn:
    def show(answer: Answer) -> None:
        if as_json:
            print_json(answer.as_json())
        else:
            answer.print()
        sys.stdout.flush()

    if name == "run":
        answer = _run(arguments, show)
    else:
        function = globals().get(f"{name}_command") or getattr(tokfair, name)
        show(answer := function(**arguments))
    raise Exit(answer.exit_status)


def on_wrong_usage(name: str, args: list[str], error: Exception) -> None:
    """A check with wrong flags must not leave the reports of an earlier, passing one in place."""
    if name != "check":
        return
    from tokfair.features.gate.check import void_reports

    words = [part for word in args for part in word.split("=", word.startswith("--"))]
    for flag, path in pairwise(words):
        if flag in ("--junit", "--markdown"):
            void_reports(f"Wrong usage: {error}", **{flag[2:]: user_path(path)})


def _run(arguments: dict[str, Any], show: Callable[[Answer], None]) -> Answer:
    """Unlike the function, the command always writes a folder. It prints before it draws."""
    from tokfair.features.run.options import DEFAULT_OUTPUT, RunOptions
    from tokfair.features.run.run import execute
    from tokfair.sources.config_file import load_config

    folder = (
        arguments.get("output") or load_config(arguments.get("config")).output or DEFAULT_OUTPUT
    )
    options = RunOptions.of(arguments | {"output": folder})

    def announce(answer: Answer) -> None:
        show(answer)
        if not isinstance(answer, tokfair.Result):
            progress.say(f"Wrote {folder}")
        elif not answer.is_empty:
            progress.say(
                f"Wrote {folder}" + f"; open {Path(folder, 'report.html')}" * options.report
            )

    return execute(options, announce)


def check_command(**arguments: Any) -> Answer:
    """In GitHub Actions, the verdict also goes into the job's summary."""
    verdict = tokfair.check(**arguments)
    summary, markdown = os.environ.get("GITHUB_STEP_SUMMARY"), arguments.get("markdown")
    if summary and not (markdown and Path(summary) == Path(markdown)):
        with Path(summary).open("a", encoding="utf-8", newline="\n") as file:
            file.write(f"\n{verdict.as_markdown()}")
    return verdict


def compare_command(results: list[str], **arguments: Any) -> Answer:
    comparison = tokfair.compare(results, **arguments)
    if "output" in arguments:
        progress.say(f"Wrote {arguments['output']}")
    return comparison


def show_command(text: str | None = None, **arguments: Any) -> Answer:
    from tokfair.features.diagnostics.show import MAX_BYTES, as_text

    if "file" not in arguments:
        if text is None and sys.stdin.isatty():
            raise InputError("Give TEXT, --file or standard input.")
        if text is None or text == "-":
            text = as_text(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input")
        elif os.path.isfile(text):  # noqa: PTH113  (Path's raises on a long text)
            progress.say("Showing the name itself. For the file's text, put --file before it.")
    return tokfair.show(text, **arguments)


def list_command() -> Answer:
    from tokfair.features.run import inventory

    return inventory.list_available()


def fetch_command(**arguments: Any) -> Answer:
    from tokfair.features.run import inventory

    return inventory.fetch(**arguments)


def cache_command(**arguments: Any) -> Answer:
    from tokfair.features.run import inventory

    return inventory.cache(**arguments)
