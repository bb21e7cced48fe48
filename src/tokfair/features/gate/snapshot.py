"""The totals that a verdict rests on: the same from a result as from a baseline file."""

from fractions import Fraction
from typing import Any, Self

from pydantic import Field, model_validator

from tokfair.core.config import Config, Settings, TokenizerSpec
from tokfair.core.counts import Cell
from tokfair.core.display import counted, records
from tokfair.core.errors import InputError
from tokfair.result import Result

HASH_DIGITS = 16
COUNTING_OPTIONS = ("reference", "normalize", "joined", "lossy_above")

_MOST_IDS = 100_000_000


class Text(Settings):
    """A language's side of the corpus."""

    name: str
    script: str
    digest: str
    characters: int = Field(gt=0)  # other than spaces, in the segments shared with the reference
    segments: int | None = Field(None, gt=0)  # of those; format 1 lacks it


class Origin(TokenizerSpec):
    """Where a tokenizer came from, and how to know it again."""

    fingerprint: str | None = None

    def spec(self, label: str) -> TokenizerSpec:
        return TokenizerSpec(label=label, **self.model_dump(exclude={"fingerprint", "label"}))


class Identity(Settings):
    """What a trained model relies on. backends/identity makes it, and docs/gate.md explains it."""

    format: str = ""
    ids: tuple[tuple[int, int], ...]  # runs, each from its first id to its last
    vocabulary: str
    merges: int = Field(0, ge=0)
    template: str | None = None
    names_roles: bool = False
    returns: tuple[str, ...] = ()
    spells: tuple[str, ...] = ()
    pipeline: dict[str, str] = Field(default_factory=dict)
    settings: dict[str, str] = Field(default_factory=dict)
    roles: dict[str, str] = Field(default_factory=dict)
    folder_roles: dict[str, str] | None = None
    folder_tokens: dict[str, int] = Field(default_factory=dict)  # which only its config lists
    special: dict[str, int] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_sound_ids(self) -> Self:
        if not all(0 <= first <= last for first, last in self.ids) or self.size > _MOST_IDS:
            raise InputError("Its runs of ids are out of range.")
        return self

    @property
    def size(self) -> int:
        return sum(last - first + 1 for first, last in self.ids)

    def has_ids(self, first: int, last: int) -> bool:
        return any(low <= first and last <= high for low, high in self.ids)


class Tally(Settings):
    """A cell in whole numbers, so that a budget can be compared exactly."""

    tokens: int = Field(ge=0)
    reference_tokens: int = Field(ge=0)
    lost: int | None = Field(None, ge=0)  # characters; None where the tokenizer cannot tell
    lossy: bool = False
    round_trips: int | None = Field(None, ge=0)  # segments that its decoder gives back
    ids: str | None = None  # a digest of every segment's

    @model_validator(mode="after")
    def _has_tokens(self) -> Self:
        if not (self.lossy or (self.tokens and self.reference_tokens)):
            raise InputError("A count of no tokens is not marked lossy.")
        return self

    @property
    def premium(self) -> Fraction | None:
        return None if self.lossy else Fraction(self.tokens, self.reference_tokens)


class Snapshot(Settings):
    signature: str
    metric_version: int
    corpus_name: str
    config: Config  # the corpus and the counting options
    languages: dict[str, Text]
    tokenizers: dict[str, Origin]
    counts: dict[str, dict[str, Tally]]  # by tokenizer, then language
    identities: dict[str, Identity] = Field(default_factory=dict)  # of those with fixed ids

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.tokenizers or self.config.reference not in self.languages:
            raise InputError("It lacks its tokenizers or its reference language.")
        for label in sorted({*self.tokenizers, *self.counts}):
            if label not in self.tokenizers or {*self.counts.get(label, ())} != {*self.languages}:
                raise InputError(f"The counts of {label} do not match its lists.")
            for code, tally in self.counts[label].items():
                if (tally.round_trips or 0) > (self.languages[code].segments or 0):
                    raise InputError(f"{label} has more round trips than {code} has segments.")
        return self

    @property
    def text_measured(self) -> str:
        count, segments = len(self.languages), self.languages[self.config.reference].segments
        size = f", {counted(segments, 'segment')}" if segments else ""
        return f"{counted(count, 'language')} of {self.corpus_name}{size}"

    def only_counts(self, label: str) -> bool:
        return any(tally.lost is None for tally in self.counts[label].values())

    def why_unknown(self, label: str) -> str:
        """Why it may lack a tokenizer's identity, ids or round trips."""
        if self.only_counts(label):
            return "gives only counts"
        if self.metric_version < 2:
            return "is in format 1, which does not record that; measure it again"
        return "has no fixed vocabulary to tell it by"

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"tokenizer": label, "language": code, "name": self.languages[code].name}
            | tally.model_dump()
            | {"premium": None if tally.premium is None else float(tally.premium)}
            for label, tallies in self.counts.items()
            for code, tally in tallies.items()
        ]

    @classmethod
    def of(cls, result: Result) -> Self:
        """Of a result in which no cell failed."""
        manifest, arrays = result.manifest, result.arrays
        shared = {code: arrays.shared(code, result.reference) for code in manifest["languages"]}
        counts: dict[str, dict[str, Tally]] = {label: {} for label in manifest["tokenizers"]}
        for row in records(result.premiums):
            label, code = row["tokenizer"], row["language"]
            cell = arrays.cells[label][code]
            assert isinstance(cell, Cell)
            # Metric 1 did not ask the tokenizer's own decoder.
            intact = cell.round_trip if manifest["metric_version"] > 1 else None
            ids = manifest["tokenizers"][label].get("ids_digests", {}).get(code)
            counts[label][code] = Tally(
                tokens=row["tokens"],
                reference_tokens=row["reference_tokens"],
                lost=None if cell.lost is None else int(cell.lost[shared[code]].sum()),
                lossy=row["status"] == "lossy",
                round_trips=None if intact is None else int(intact[shared[code]].sum()),
                ids=ids and ids[:HASH_DIGITS],
            )
        specs = {spec["label"]: spec for spec in manifest["config"]["tokenizers"]}
        return cls(
            signature=result.signature,
            metric_version=manifest["metric_version"],
            corpus_name=manifest["corpus"]["name"],
            config=Config(**{k: manifest["config"][k] for k in ("corpus", *COUNTING_OPTIONS)}),
            languages={
                code: Text(
                    name=language["name"],
                    script=language["script"],
                    digest=language["digest"][:HASH_DIGITS],
                    characters=int(arrays.sizes[code]["non_space"][shared[code]].sum()),
                    segments=int(shared[code].sum()),
                )
                for code, language in manifest["languages"].items()
            },
            tokenizers={
                label: Origin(
                    **specs[label] | {"label": None},
                    fingerprint=(column["fingerprint"] or "")[:HASH_DIGITS] or None,
                )
                for label, column in manifest["tokenizers"].items()
            },
            counts=counts,
            identities={
                label: Identity(**identity)
                for label, column in manifest["tokenizers"].items()
                if (identity := column.get("identity"))
            },
        )
