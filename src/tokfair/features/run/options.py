"""The options of `run`, `report`, `fetch`, `list` and `cache`."""

from concurrent.futures import Executor
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    Columns,
    CorpusOptions,
    CountingOptions,
    Flag,
    Joined,
    Languages,
    Names,
    Offline,
    Options,
    Paper,
    Reference,
    Scheduler,
    Tokenizers,
    UserPath,
)

DEFAULT_OUTPUT = "tokfair-result"

ConfigArgument = Annotated[
    Any,
    Flag(
        "A TOML file, or a built-in config: flores200, leaderboard, petrov2023.",
        "CONFIG",
        positional=True,
    ),
]
RelativeTo = Annotated[
    Any,
    Flag("Also show each language's tokens relative to those of this tokenizer.", "LABEL"),
]
Figures = Annotated[
    Names | None,
    Flag("Draw only these figures, such as heatmap,lorenz, or none.", "NAMES", repeatable=True),
]
Formats = Annotated[
    Names | None,
    Flag("Save figures only in these formats. Default: png,svg,pdf.", "FORMATS", repeatable=True),
]


class RunOptions(CorpusOptions, CountingOptions):
    model_config = ConfigDict(extra="allow")  # in Python, any other config key
    command = "run"
    uses = MEASUREMENT_KEYS | {"corpora", "output"}

    config: ConfigArgument = None
    tokenizers: Tokenizers = None
    languages: Languages = None
    reference: Reference = None
    output: Annotated[
        Any, Flag(f"The result folder. Default: {DEFAULT_OUTPUT}.", "DIR", "--output -o")
    ] = None
    normalize: Annotated[
        str | None,
        BeforeValidator(lambda form: str(form).upper()),
        Flag("Normalize the text to NFC, NFD, NFKC or NFKD first.", "FORM"),
    ] = None
    joined: Joined = None
    examples: Annotated[
        bool | None,
        Flag("Quote one sentence per language. Default: only if the corpus's terms allow it."),
    ] = None
    engine: Annotated[
        str | None, Flag("auto, or reference to turn the faster engines off.", "NAME")
    ] = None
    report: Annotated[bool, Flag("Do not write the plots or report.html.")] = True
    relative_to: RelativeTo = None
    figures: Figures = None
    formats: Formats = None
    scheduler: Scheduler = None
    executor: Executor | None = None
    offline: Offline = False


class ReportOptions(Options):
    result: Annotated[Any, Flag("A folder that `tokfair run` wrote.", "RESULT", positional=True)]
    languages: Languages = None
    tokenizers: Annotated[
        Names,
        Flag("Show only this tokenizer of the result.", "LABEL", "--tokenizer -t", repeatable=True),
    ] = ()
    title: Annotated[str | None, Flag("The heading of report.html.", "TEXT")] = None
    output: Annotated[
        UserPath | None, Flag("Write here, and leave RESULT as it is.", "DIR", "--output -o")
    ] = None
    paper: Paper = False
    columns: Columns = None
    relative_to: RelativeTo = None
    figures: Figures = None
    formats: Formats = None


class FetchOptions(CorpusOptions):
    command = "fetch"
    uses = frozenset({"corpus", "corpora", "tokenizers"})
    ignores = MEASUREMENT_KEYS | {"output"}

    config: ConfigArgument = None
    tokenizers: Tokenizers = None


class ListOptions(Options):
    pass


class CacheOptions(Options):
    clear: Annotated[bool, Flag("Remove cached counts and unpacked archives.")] = False
    clear_all: Annotated[bool, Flag("Remove the downloads too.")] = False
