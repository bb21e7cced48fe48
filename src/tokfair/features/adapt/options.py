"""The options of `adapt`."""

from typing import Annotated, Any

from pydantic import Field

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    Flag,
    Languages,
    Plain,
    Reference,
    UserPath,
)

DEFAULT_MINUTES = 15


class AdaptOptions(CorpusOptions, ConfigOptions):
    command = "adapt"
    uses = MEASUREMENT_KEYS - {"tokenizers", "normalize", "joined", "examples"}
    ignores = frozenset({"tokenizers", "examples", "output"})

    model: Annotated[
        Any, Flag("A causal language model: a folder, or ORG/REPO.", "MODEL", positional=True)
    ]
    repair: Annotated[UserPath, Flag("The folder that `tokfair repair` wrote.", "DIR")]
    output: Annotated[UserPath, Flag("The model folder to write.", "DIR", "--output -o")]
    minutes: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False),
        Flag(f"Train for at most this long. Default: {DEFAULT_MINUTES}.", "N"),
    ] = None
    steps: Annotated[
        int | None,
        Field(ge=0),
        Flag("Train for exactly this many steps. 0 only initialises the new rows.", "N"),
    ] = None
    languages: Languages = None
    test: Annotated[
        Any, Flag("Parallel text to evaluate on. Default: a fifth of --corpus.", "CORPUS")
    ] = None
    test_split: Annotated[
        str | None, Flag("The split to evaluate on: of --test, or else of --corpus.", "NAME")
    ] = None
    test_segments: Annotated[
        int, Field(ge=2), Flag("Measure bits on at most this many segments. Default: 128.", "N")
    ] = 128
    plain: Plain = False
    max_bits_rise: Annotated[
        float,
        Field(ge=0, allow_inf_nan=False),
        Flag("Exit 1 if a language's bits per byte rise by more. Default: 5.", "PERCENT"),
    ] = 5
    reference: Reference = None
    seed: Annotated[
        int | None, Flag("The seed of the training order, the held-out fifth and intervals.", "N")
    ] = None
