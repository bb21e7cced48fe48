"""An algorithm that `train` offers, with its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from tokfair.backends.entropy import RULES
from tokfair.core.errors import InputError, unknown_name
from tokfair.vocabulary import entropy_training, spm_training, wordpiece_training
from tokfair.vocabulary.training_text import Weighted, stamp

# Each one's usual suffix, and the settings that it takes.
_ALGORITHMS = {
    "bpe": (".model", ["size"]),
    "unigram": (".model", ["size"]),
    "wordpiece": (".json", ["size", "min_count"]),
    "entropy": (".entropy", ["patch_size", "rule"]),
}
_NEAR = 0.02  # of the patch size that was asked for


@dataclass(frozen=True)
class Model:
    content: bytes
    description: str
    facts: Mapping[str, Any]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Recipe:
    algorithm: str
    suffix: str
    size: int = 32_000
    min_count: int | None = None
    patch_size: float = 4.5
    rule: str = "global"

    @classmethod
    def of(cls, algorithm: str, **settings: Any) -> Self:
        """A setting that is None keeps its default."""
        if (algorithm := algorithm.lower()) not in _ALGORITHMS:
            hint = f"Give one of: {', '.join(_ALGORITHMS)}."
            raise unknown_name("algorithm", algorithm, _ALGORITHMS, hint)
        suffix, taken = _ALGORITHMS[algorithm]
        given = {name: value for name, value in settings.items() if value is not None}
        if strange := [name.replace("_", "-") for name in given if name not in taken]:
            raise InputError(f"--{strange[0]} does not apply to --algorithm {algorithm}.")
        return cls(algorithm, suffix, **given)

    def __post_init__(self) -> None:
        if self.algorithm != "wordpiece" and self.size < 260:
            raise InputError(f"--size must be at least 260 for {self.algorithm}, not {self.size}.")
        if self.rule.lower() not in RULES:
            raise unknown_name("rule", self.rule, RULES, "Give global or monotonic.")

    def train(self, text: Weighted, seed: int) -> Model:
        if self.algorithm == "entropy":
            return self._patcher(text, seed)
        facts, entries = {"size": int(self.size)}, f"{self.size:,} {self.algorithm} entries"
        if self.algorithm != "wordpiece":
            content = spm_training.train(text, facts["size"], self.algorithm, seed)
            return Model(content, entries, facts)
        content, floor = wordpiece_training.train(text, self.size, self.min_count)
        return Model(
            content,
            f"{entries}, merged from pairs with a count of {floor:,} or more",
            facts | {"min_count": int(floor)},
            ["WordPiece drops spaces, and loses a word that holds a character it never saw."],
        )

    def _patcher(self, text: Weighted, seed: int) -> Model:
        patcher, facts = entropy_training.train(text, self.patch_size, self.rule.lower(), seed)
        notes = ["The model is a byte n-gram, and not Meta's own entropy model.", *patcher.notes]
        if abs(facts["patch_size"] / self.patch_size - 1) > _NEAR:
            notes.append(f"No threshold comes nearer to patches of {self.patch_size:g} bytes.")
        return Model(
            patcher.file(stamp(segment.text for segment in text)),
            f"patches of {facts['patch_size']:.2f} bytes on {facts['held_out_segments']:,} "
            f"held-out segments, at a {patcher.rule} threshold of {patcher.threshold:.3f} nats",
            facts,
            notes,
        )
