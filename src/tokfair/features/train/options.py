"""The options of `train`."""

from typing import Annotated, Any

from pydantic import Field

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    Flag,
    Languages,
    UserPath,
)


class TrainOptions(CorpusOptions, ConfigOptions):
    command = "train"
    uses = frozenset({"corpus", "languages", "groups", "normalize", "seed"})
    ignores = MEASUREMENT_KEYS | {"output"}

    algorithm: Annotated[str, Flag("bpe (the default), unigram, wordpiece or entropy.", "NAME")] = (
        "bpe"
    )
    size: Annotated[
        int | None, Field(ge=2, le=2_000_000), Flag("Vocabulary entries. Default: 32000.", "N")
    ] = None
    min_count: Annotated[
        int | None,
        Field(ge=1),
        Flag(
            "For wordpiece: the lowest count of a merged pair. Default: the highest that fits.", "N"
        ),
    ] = None
    patch_size: Annotated[
        float | None,
        Field(ge=1, le=1000),
        Flag("For entropy: the mean size of a patch. Default: 4.5.", "BYTES"),
    ] = None
    rule: Annotated[str | None, Flag("For entropy: global (the default) or monotonic.", "NAME")] = (
        None
    )
    languages: Languages = None
    weights: Annotated[
        Any,
        Flag("Count this language's text N times.", "LANGUAGE=N", "--weight -w", repeatable=True),
    ] = ()
    seed: Annotated[int | None, Flag("The seed of all random choices.", "N")] = None
    output: Annotated[UserPath | None, Flag("The file to write.", "PATH", "--output -o")] = None
