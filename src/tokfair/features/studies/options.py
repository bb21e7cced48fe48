"""The options of `compare` and `reproduce`."""

from typing import Annotated, Any

from tokfair.core.options import (
    MEASUREMENT_KEYS,
    Columns,
    CorpusOptions,
    CountingOptions,
    Flag,
    Languages,
    Offline,
    OneOrMany,
    Options,
    Paper,
    UserPath,
)


class CompareOptions(Options):
    results: Annotated[
        Any,
        Flag("Two or more runs on different corpora.", "RESULT", positional=True, repeatable=True),
    ]
    output: Annotated[
        UserPath | None, Flag("Write the tables and figures here.", "DIR", "--output -o")
    ] = None
    paper: Paper = False
    columns: Columns = None


class ReproduceOptions(CorpusOptions, CountingOptions):
    command = "reproduce"
    uses = MEASUREMENT_KEYS | {"output"}

    config: Annotated[
        Any, Flag("A TOML file that points columns at local files.", "CONFIG", positional=True)
    ] = None
    corpus: Annotated[
        Any, Flag("FLORES-200's folder or archive. Default: download it.", "CORPUS")
    ] = None
    tables: Annotated[
        UserPath | None, Flag("The authors' own files, in place of tokfair's copy.", "DIR")
    ] = None
    tokenizers: Annotated[
        tuple[Any, ...],
        OneOrMany,
        Flag(
            "Count only this column of the paper, with your own file if you give one.",
            "COLUMN[=TOKENIZER]",
            "--tokenizer -t",
            repeatable=True,
        ),
    ] = ()
    languages: Languages = None
    output: Annotated[Any, Flag("Also write a result folder here.", "DIR", "--output -o")] = None
    offline: Offline = False

    def tokenizer_argument(self) -> None:
        """`tokenizers` picks columns, and does not replace the config's list."""
