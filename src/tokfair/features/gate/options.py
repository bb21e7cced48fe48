"""The options of `check` and `baseline`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    CountingOptions,
    Flag,
    Languages,
    Names,
    Reference,
    Scheduler,
    UserPath,
)

Limit = Annotated[float, Field(ge=0)]


class SideOptions(CorpusOptions, ConfigOptions, CountingOptions):
    """How to measure a side that is given as a tokenizer."""

    uses = MEASUREMENT_KEYS
    ignores = frozenset({"output"})

    languages: Languages = None
    reference: Reference = None
    scheduler: Scheduler = None


class BaselineOptions(SideOptions):
    command = "baseline"

    file: Annotated[
        UserPath, Flag("The file to write or refresh, and then commit.", "FILE", positional=True)
    ]
    source: Annotated[Any, Flag("A tokenizer, or a result folder.", "SOURCE", positional=True)]


class LanguageLimits(BaseModel):
    """The limits that a policy can also set for one script or language. `inf` lifts a limit."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    max_token_rise: Annotated[
        Limit, Flag("How much a language's token count may rise. Default: 1.", "PERCENT")
    ] = 1
    max_premium_rise: Annotated[
        Limit, Flag("How much a premium may rise. Default: 2.", "PERCENT")
    ] = 2
    max_lost_rise: Annotated[
        Limit, Flag("How much the share of lost text may rise. Default: 0.1.", "POINTS")
    ] = 0.1
    max_round_trip_fall: Annotated[
        Limit,
        Flag("How much the share of segments that round-trip may fall. Default: 0.1.", "POINTS"),
    ] = 0.1
    max_premium: Annotated[Limit | None, Flag("The highest premium allowed.", "NUMBER")] = None


class Limits(LanguageLimits):
    """Each of these is both a key of the policy and an option of `check`."""

    max_gini: Annotated[Limit | None, Flag("The highest Gini allowed.", "NUMBER")] = None
    keep_ids: Annotated[
        bool | None, Flag("Every id must still mean the same token, as a trained model needs.")
    ] = None
    keep_pipeline: Annotated[
        bool | None, Flag("The tokenizer's files, configs and chat templates must not change.")
    ] = None
    same_ids: Annotated[
        Names,
        Flag(
            "This language's segments must keep their ids; * for all.", "LANGUAGE", repeatable=True
        ),
    ] = ()


class CheckOptions(Limits, SideOptions):
    command = "check"

    baseline: Annotated[
        Any, Flag("A baseline file, a result folder or a tokenizer.", "BASELINE", positional=True)
    ]
    candidate: Annotated[
        Any,
        Flag(
            "The tokenizer, result or baseline file after the change.", "CANDIDATE", positional=True
        ),
    ]
    policy: Annotated[
        Any, Flag("A TOML file. Default: [tool.tokfair] in the baseline's project.", "FILE")
    ] = None
    junit: Annotated[UserPath | None, Flag("Write JUnit XML to this file.", "FILE")] = None
    markdown: Annotated[
        UserPath | None, Flag("Write a pull-request comment to this file.", "FILE")
    ] = None
    examples: Annotated[
        bool | None,
        Flag("Quote the segments that changed. Default: only if the corpus's terms allow it."),
    ] = None
