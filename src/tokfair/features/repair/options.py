"""The options of `repair`."""

from typing import Annotated, Any

from pydantic import Field

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    CountingOptions,
    Flag,
    Languages,
    MinDocuments,
    OneOrMany,
    Plain,
    Reference,
    UserPath,
)

MAX_ADDED = 1_000_000


class RepairOptions(CorpusOptions, ConfigOptions, CountingOptions):
    command = "repair"
    uses = MEASUREMENT_KEYS - {"normalize", "joined", "examples"}
    ignores = frozenset({"examples", "output"})

    tokenizer: Annotated[
        Any, Flag("The base: a name, hf:ORG/REPO or a path.", "TOKENIZER", "--tokenizer -t")
    ] = None
    add: Annotated[int, Field(ge=1, le=MAX_ADDED), Flag("The most tokens to add.", "N")]
    output: Annotated[UserPath, Flag("The folder to write.", "DIR", "--output -o")]
    languages: Languages = None
    weights: Annotated[
        Any,
        Flag(
            "Count this language's premium N times.", "LANGUAGE=N", "--weight -w", repeatable=True
        ),
    ] = ()
    test: Annotated[
        Any, Flag("Parallel text to evaluate on. Default: a fifth of --corpus.", "CORPUS")
    ] = None
    test_split: Annotated[
        str | None, Flag("The split to evaluate on: of --test, or else of --corpus.", "NAME")
    ] = None
    plain: Plain = False
    target: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False),
        Flag("Stop once every language's premium is below this.", "NUMBER"),
    ] = None
    protect: Annotated[
        tuple[UserPath, ...],
        OneOrMany,
        Flag("A file or folder whose text must keep its ids.", "PATH", repeatable=True),
    ] = ()
    keep_ascii: Annotated[bool, Flag("Add no token that ASCII text could use.")] = False
    lift_floor: Annotated[bool, Flag("Keep combining marks inside words.")] = False
    protect_probe: Annotated[
        bool, Flag("Allow tokens after which llama.cpp's converter will not know the tokenizer.")
    ] = True
    min_documents: MinDocuments = 2
    min_gain: Annotated[
        float,
        Field(ge=0, le=1),
        Flag("Add only tokens that save at least this share of a language's tokens.", "SHARE"),
    ] = 0.00001
    reference: Reference = None
    seed: Annotated[int | None, Flag("The seed of the held-out fifth and the intervals.", "N")] = (
        None
    )

    def tokenizer_argument(self) -> Any:
        return self.tokenizer
