"""The options of `train`, and which of them apply to each algorithm."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from tokfair.core.errors import InputError, unknown_name
from tokfair.core.options import (
    MEASUREMENT_KEYS,
    ConfigOptions,
    CorpusOptions,
    Flag,
    Languages,
    MinDocuments,
    Names,
    OneOrMany,
    Plain,
    Reference,
    UserPath,
)


class Algorithm(NamedTuple):
    suffix: str
    writes: str
    options: tuple[str, ...]  # those that do not apply to every algorithm


ALGORITHMS = {
    "bpe": Algorithm(".model", "a SentencePiece model", ("size",)),
    "unigram": Algorithm(".model", "a SentencePiece model", ("size",)),
    "wordpiece": Algorithm(".json", "a tokenizer.json", ("size", "min_count")),
    "entropy": Algorithm(".entropy", "an entropy model", ("patch_size", "rule")),
    "parity": Algorithm(
        "",
        "a folder",
        (
            *("size", "special", "reserve", "pattern", "digits"),
            *("balance_on", "balance_split", "also", "also_share"),
        ),
    ),
}
_FORMAT_SUFFIXES = (".model", ".json", ".entropy", ".tiktoken", ".gguf", ".txt")
_MIN_SIZE = 260  # for a vocabulary that holds all 256 bytes


class TrainOptions(CorpusOptions, ConfigOptions):
    command = "train"
    uses = frozenset(
        {"corpus", "languages", "groups", "normalize", "seed", "tokenizers", "reference"}
    )
    ignores = MEASUREMENT_KEYS | {"output"}

    algorithm: Annotated[
        str,
        Flag(
            "parity (a byte-level BPE that balances the languages), bpe, unigram, wordpiece or "
            "entropy. Default: bpe.",
            "NAME",
        ),
    ] = "bpe"
    size: Annotated[
        int,
        Field(ge=2, le=2_000_000),
        Flag("The number of entries, special tokens included. Default: 32000.", "N"),
    ] = 32_000
    output: Annotated[
        UserPath | None, Flag("The file to write, or for parity the folder.", "PATH", "--output -o")
    ] = None
    languages: Languages = None
    weights: Annotated[
        Any,
        Flag(
            "Count this language's text N times. For parity, count its premium N times.",
            "LANGUAGE=N",
            "--weight -w",
            repeatable=True,
        ),
    ] = ()
    plain: Plain = False
    min_documents: MinDocuments = 2
    test: Annotated[
        Any, Flag("Parallel text to measure the result on. It is not trained on.", "CORPUS")
    ] = None
    test_split: Annotated[
        str | None, Flag("The split to measure on: of --test, or else of --corpus.", "NAME")
    ] = None
    tokenizers: Annotated[
        Any,
        Flag(
            "A tokenizer to compare with on --test.", "TOKENIZER", "--tokenizer -t", repeatable=True
        ),
    ] = None
    reference: Reference = None
    special: Annotated[
        Names,
        Flag(
            "For parity: a special token, with or without a role, as in 'eos=<|end|>'.",
            "TOKEN",
            repeatable=True,
        ),
    ] = ()
    reserve: Annotated[
        int, Field(ge=0, le=100_000), Flag("For parity: the number of spare special tokens.", "N")
    ] = 0
    pattern: Annotated[
        str | None,
        Flag(
            "For parity: the split pattern, as a regular expression or one of qwen35 (the "
            "default), o200k, llama3, qwen, cl100k and gpt2.",
            "PATTERN",
        ),
    ] = None
    digits: Annotated[
        int | None,
        Flag("For parity: the most digits in a token. 3 makes o200k the default pattern.", "1|3"),
    ] = None
    balance_on: Annotated[
        Any,
        Flag(
            "For parity: parallel text that shows how many bytes each language needs for the same "
            "content. Default: --corpus, if it is parallel.",
            "CORPUS",
        ),
    ] = None
    balance_split: Annotated[
        str | None,
        Flag("For parity: the split to balance on: of --balance-on, or else of --corpus.", "NAME"),
    ] = None
    also: Annotated[
        tuple[UserPath, ...],
        OneOrMany,
        Flag(
            "For parity: a file or folder of code, or of other text that has no translation.",
            "PATH",
            repeatable=True,
        ),
    ] = ()
    also_share: Annotated[
        float,
        Field(gt=0, lt=1),
        Flag("For parity: the share of the merges that --also gets. Default: 0.1.", "SHARE"),
    ] = 0.1
    min_count: Annotated[
        int | None,
        Field(ge=1),
        Flag(
            "For wordpiece: the lowest count of a merged pair. Default: the highest that fits.", "N"
        ),
    ] = None
    patch_size: Annotated[
        float,
        Field(ge=1, le=1000),
        Flag("For entropy: the mean size of a patch. Default: 4.5.", "BYTES"),
    ] = 4.5
    rule: Annotated[str, Flag("For entropy: global (the default) or monotonic.", "NAME")] = "global"
    seed: Annotated[int | None, Flag("The seed of all random choices.", "N")] = None

    @property
    def kind(self) -> str:
        """The algorithm's name in lower case."""
        return self.algorithm.lower()

    @property
    def path(self) -> Path:
        return self.output or Path(f"tokfair-trained{ALGORITHMS[self.kind].suffix}")

    def check(self) -> None:
        """Refuse options that do not fit the algorithm or each other."""
        if self.kind not in ALGORITHMS:
            hint = f"Give one of: {', '.join(ALGORITHMS)}."
            raise unknown_name("algorithm", self.kind, ALGORITHMS, hint)
        own, given = ALGORITHMS[self.kind], self.model_fields_set
        for name in (name for each in ALGORITHMS.values() for name in each.options):
            if name in given and name not in own.options:
                raise InputError(f"{self.spelled(name)} does not apply to --algorithm {self.kind}.")
        if self.kind != "wordpiece" and self.size < _MIN_SIZE:
            raise InputError(
                f"--size must be at least {_MIN_SIZE} for {self.kind}, not {self.size}."
            )
        if "also_share" in given and not self.also:
            raise InputError("--also-share needs --also.")
        for name in ("tokenizers", "reference"):
            if name in given and given.isdisjoint({"test", "test_split"}):
                raise InputError(f"{self.spelled(name)} needs held-out text. Add --test.")
        suffix = self.path.suffix.lower().replace(".spm", ".model")
        if suffix in _FORMAT_SUFFIXES and suffix != own.suffix:
            advice = " For a BPE tokenizer.json, use --algorithm parity -o FOLDER."
            raise InputError(
                f"--algorithm {self.kind} writes {own.writes}, but {self.path.name} names another "
                f"format. Use -o {self.path.with_suffix(own.suffix)}."
                + advice
                * (suffix == ".json" and self.kind != "parity")
            )
