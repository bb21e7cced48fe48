"""Build a typer command from a feature's options, and turn its failures into exit statuses."""

import inspect
import traceback
from collections import Counter
from importlib import import_module
from typing import Annotated, Any

from typer import Abort, Argument, BadParameter, Exit, Option, Typer
from typer.core import TyperCommand, TyperOption
from typer.main import get_command

from tokfair.cli import handlers
from tokfair.cli.commands import Command
from tokfair.core import progress
from tokfair.core.errors import TokfairError, UnavailableError, describe
from tokfair.core.options import Flag, Options


def options_of(command: Command) -> type[Options]:
    module = import_module(f"tokfair.features.{command.feature}.options")
    model: type[Options] = getattr(module, f"{command.name.title()}Options")
    return model


def build(command: Command) -> Any:
    model = options_of(command)
    # The command's own options come first, and those that it shares with others after them.
    declared = dict.fromkeys(name for cls in model.__mro__ for name in inspect.get_annotations(cls))
    flags = {name: flag for name in declared if (flag := model.flag(name))}

    def call(as_json: bool, **values: Any) -> None:
        """Values are passed on as text: the command's function validates them with its model."""
        arguments = {}
        for name, value in values.items():
            if value is not None and value != []:
                arguments[name] = not value if model.model_fields[name].default is True else value
        handlers.handle(command.name, arguments, as_json)

    json_flag = Annotated[bool, Option("--json", help="Print JSON in place of text.")]
    parameters = [_parameter(model, name, flag) for name, flag in flags.items()]
    parameters.append(_keyword("as_json", json_flag, False))
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in parameters}

    app = Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        command.name,
        cls=_GuardedCommand,
        help=f"{command.summary}\n\n{command.details}",
        epilog=f"\b\nExample:\n  tokfair {command.name} {command.example}",  # \b stops wrapping
    )(call)
    return get_command(app)


def _parameter(model: type[Options], name: str, flag: Flag) -> inspect.Parameter:
    field = model.model_fields[name]
    default = inspect.Parameter.empty if field.is_required() else flag.default
    kind: Any = list[str] | None if flag.repeatable else str | None
    if flag.positional:
        metavar = flag.metavar + "..." * flag.repeatable
        metavar = metavar if field.is_required() else f"[{metavar}]"
        return _keyword(name, Annotated[kind, Argument(metavar=metavar, help=flag.help)], default)

    names = flag.names.split() or [model.spelled(name)]
    if field.annotation in (bool, bool | None):
        on, off = names[0], f"--no-{names[0].removeprefix('--')}"
        kind, names = bool | None, [{False: on, True: off, None: f"{on}/{off}"}[field.default]]
    text = flag.help + " Repeatable." * flag.repeatable
    option = Option(*names, metavar=flag.metavar or None, help=text, show_default=False)
    return _keyword(name, Annotated[kind, option], default)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, annotation=annotation, default=default)


class _GuardedCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Arguments by their metavars, which typer would wrap in braces."""
        return ["[OPTIONS]", *(each.metavar for each in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Arguments without the Python types that typer would show."""
        options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
        if arguments := self._arguments():
            with formatter.section("Arguments"):
                formatter.write_dl([(each.metavar, each.help) for each in arguments])
        with formatter.section("Options"):
            formatter.write_dl([each.get_help_record(ctx) for each in options])

    def _arguments(self) -> list[Any]:
        return [each for each in self.params if not isinstance(each, TyperOption)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(args)
        try:
            self._refuse_repeated_flags(ctx, list(args))
            return super().parse_args(ctx, args)
        except Exit:  # --help
            raise
        except Exception as error:
            handlers.on_wrong_usage(str(self.name), words, error)
            raise

    def _refuse_repeated_flags(self, ctx: Any, args: list[str]) -> None:
        """typer would keep the last value and drop the first."""
        _, _, given = self.make_parser(ctx).parse_args(args=args)
        for option, times in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and times > 1:
                ctx.fail(f"{option.opts[0]} takes one value, and is given {times} times.")

    def invoke(self, ctx: Any) -> Any:
        """Exit status 1 means a regression, so no failure of ours may end with it."""
        try:
            return super().invoke(ctx)
        except (Exit, Abort, BadParameter, KeyboardInterrupt, SystemExit):
            raise
        except BrokenPipeError:
            raise Exit(UnavailableError.exit_status) from None
        except (TokfairError, OSError) as error:
            progress.say(f"tokfair: {error}")
            raise Exit(getattr(error, "exit_status", UnavailableError.exit_status)) from None
        except BaseException as error:  # noqa: BLE001  (a Rust panic is not an Exception)
            progress.say(traceback.format_exc())
            progress.say(f"tokfair: stopped by an unexpected error ({describe(error)}).")
            raise Exit(UnavailableError.exit_status) from None
