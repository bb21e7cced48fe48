"""The command line. A command's code is imported only when it runs, so that it starts quickly."""

import atexit
import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tokfair.cli.commands import COMMANDS, GROUPS
from tokfair.core.errors import unknown_name
from tokfair.core.version import __version__
from tokfair.counting.execution import in_processes


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        from tokfair.cli.flags import build

        if cmd_name not in COMMANDS:
            ctx.fail(str(unknown_name("command", cmd_name, COMMANDS)))
        return build(COMMANDS[cmd_name])

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in commands])


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts several times sooner
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`tokfair COMMAND --help` shows a command's flags and an example.",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tokfair {__version__}")
        raise typer.Exit


@app.callback()
def _tokfair(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how many more tokens the same content costs in one language than in another."""


def main() -> None:
    gc.set_threshold(100_000)  # imports and tables make many objects and few cycles
    atexit.register(gc.freeze)  # or the last collection walks all of pandas
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would refuse most scripts
    with in_processes():
        app(prog_name="tokfair")
