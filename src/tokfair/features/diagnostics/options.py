"""The options of `inspect`, `show`, `explain`, `probe`, `sweep`, `align` and `glitch`."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    CountingOptions,
    Flag,
    Joined,
    Languages,
    Offline,
    OneOrMany,
    Reference,
    Tokenizers,
    UserPath,
)

# The config keys that a command without a corpus ignores. `normalize` would change its text, so
# that key is refused instead.
_RUN_ONLY_KEYS = MEASUREMENT_KEYS - {"normalize"} | {"corpora", "output"}


class InspectOptions(CorpusOptions, ConfigOptions):
    command = "inspect"
    uses = frozenset({"corpus", "languages", "groups", "reference"})
    ignores = MEASUREMENT_KEYS | {"output"}

    corpus: Annotated[Any, Flag("A name or a path, as for `run`.", "CORPUS", positional=True)] = (
        None
    )
    languages: Languages = None
    reference: Reference = None
    rows: Annotated[NonNegativeInt, Flag("How many aligned segments to show. Default: 3.", "N")] = 3


class ShowOptions(ConfigOptions):
    command = "show"
    uses = frozenset({"tokenizers"})
    ignores = _RUN_ONLY_KEYS

    text: Annotated[
        Any, Flag("The text. If it is absent or -, standard input.", "TEXT", positional=True)
    ] = None
    file: Annotated[UserPath | None, Flag("Show this file's text.", "FILE", "--file -f")] = None
    tokenizers: Tokenizers = None


class ExplainOptions(CorpusOptions, ConfigOptions, CountingOptions):
    command = "explain"
    uses = MEASUREMENT_KEYS - {"examples"}
    ignores = frozenset({"examples", "output"})

    tokenizers: Tokenizers = None
    languages: Languages = None
    reference: Reference = None
    top: Annotated[
        NonNegativeInt, Flag("How many words and characters to list. Default: 5.", "N")
    ] = 5


class ProbeOptions(ConfigOptions):
    command = "probe"
    uses = frozenset({"tokenizers", "seed"})
    ignores = _RUN_ONLY_KEYS

    tokenizers: Tokenizers = None
    seed: Annotated[int | None, Flag("The seed of the numbers and typos. Default: 0.", "N")] = None


class SweepOptions(CorpusOptions, ConfigOptions, CountingOptions):
    command = "sweep"
    uses = MEASUREMENT_KEYS - {"examples"}
    ignores = frozenset({"examples", "output"})

    tokenizers: Tokenizers = None
    sizes: Annotated[
        Any, Flag("Vocabulary sizes, such as 10000,35k. Default: doubling from 4k.", "SIZES")
    ] = None
    languages: Languages = None
    reference: Reference = None
    width: Annotated[
        int, Field(ge=1, le=10**6), Flag("The model's embedding width. Default: 4096.", "N")
    ] = 4096
    joined: Joined = None
    output: Annotated[
        UserPath | None,
        Flag(
            "The plot: .png, .svg or .pdf. Default: tokfair-sweep.png.",
            "FILE",
            "--output -o",
            default="tokfair-sweep.png",
        ),
    ] = None
    save: Annotated[
        UserPath | None, Flag("Write each smaller vocabulary into this folder.", "DIR")
    ] = None


class AlignOptions(ConfigOptions):
    command = "align"
    uses = frozenset({"tokenizers", "languages", "lossy_above"})
    ignores = _RUN_ONLY_KEYS

    tokenizers: Tokenizers = None
    morphemes: Annotated[
        UserPath | None,
        Flag("MorphScore CSV or SIGMORPHON TSV: a file, folder or archive.", "PATH"),
    ] = None
    code: Annotated[UserPath | None, Flag("Source code: a file, folder or archive.", "PATH")] = None
    languages: Languages = None
    leading_space: Annotated[bool, Flag("Put a space before each word, as in running text.")] = (
        False
    )


class GlitchOptions(CorpusOptions):
    command = "glitch"
    uses = frozenset({"tokenizers", "corpus", "languages"})

    model: Annotated[
        Any, Flag("A model's folder, hf:ORG/REPO, or a tokenizer.", "MODEL", positional=True)
    ]
    top: Annotated[NonNegativeInt, Flag("How many tokens to list. Default: 50.", "N")] = 50
    languages: Languages = None
    tensor: Annotated[
        str | None, Flag("The name of the input embedding, if it is not found.", "NAME")
    ] = None
    unused: Annotated[
        tuple[NonNegativeInt, ...],
        OneOrMany,
        Flag("The id of a row that was never trained.", "ID", repeatable=True),
    ] = ()
    offline: Offline = False

    def tokenizer_argument(self) -> Any:
        return self.model
