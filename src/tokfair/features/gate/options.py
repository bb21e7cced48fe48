"""The options of `check` and `baseline`."""

from typing import Annotated, Any

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    CountingOptions,
    Flag,
    Languages,
    Names,
    Options,
    Reference,
    Scheduler,
    UserPath,
)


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


class PolicyOptions(Options):
    """The keys of a policy that one check can override."""

    max_token_rise: Annotated[
        float | None, Flag("How far a language's tokens may rise. Default: 1.", "PERCENT")
    ] = None
    max_premium_rise: Annotated[
        float | None, Flag("How far a premium may rise. Default: 2.", "PERCENT")
    ] = None
    max_lost_rise: Annotated[
        float | None, Flag("How far the share of lost text may rise. Default: 0.1.", "POINTS")
    ] = None
    max_round_trip_fall: Annotated[
        float | None,
        Flag("How far the share of segments that decode back may fall. Default: 0.1.", "POINTS"),
    ] = None
    max_premium: Annotated[float | None, Flag("The highest premium allowed.", "NUMBER")] = None
    max_gini: Annotated[float | None, Flag("The highest Gini allowed.", "NUMBER")] = None
    keep_ids: Annotated[
        bool | None, Flag("Every id must still mean the same token, as a trained model needs.")
    ] = None
    keep_pipeline: Annotated[
        bool | None, Flag("The normalizer, splitting, old merges and decoder must not change.")
    ] = None
    same_ids: Annotated[
        Names | None,
        Flag(
            "This language's segments must keep their ids; * for all.", "LANGUAGE", repeatable=True
        ),
    ] = None


class CheckOptions(PolicyOptions, SideOptions):
    command = "check"

    baseline: Annotated[
        Any, Flag("A baseline file, a result folder or a tokenizer.", "BASELINE", positional=True)
    ]
    candidate: Annotated[Any, Flag("The same, after the change.", "CANDIDATE", positional=True)]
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
