"""`tokfair.train`: train a tokenizer from scratch."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tokfair.backends.entropy import RULES
from tokfair.core import progress
from tokfair.core.display import Table
from tokfair.core.errors import InputError, unknown_name
from tokfair.core.files import StrPath, write_atomically
from tokfair.core.languages import names
from tokfair.core.version import __version__
from tokfair.features.train import entropy, spm, wordpiece
from tokfair.features.train.options import TrainOptions
from tokfair.features.train.sampling import Segments, sample_text
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis
from tokfair.vocabulary.training_text import is_stamped, stamp

# Each algorithm's usual suffix, and the options that apply to it.
_ALGORITHMS = {
    "bpe": (".model", ["size"]),
    "unigram": (".model", ["size"]),
    "wordpiece": (".json", ["size", "min_count"]),
    "entropy": (".entropy", ["patch_size", "rule"]),
}
_PATCH_TOLERANCE = 0.02  # relative to the requested patch size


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
        if unused := [name.replace("_", "-") for name in given if name not in taken]:
            raise InputError(f"--{unused[0]} does not apply to --algorithm {algorithm}.")
        return cls(algorithm, suffix, **given)

    def __post_init__(self) -> None:
        if self.algorithm != "wordpiece" and self.size < 260:
            raise InputError(f"--size must be at least 260 for {self.algorithm}, not {self.size}.")
        if self.rule.lower() not in RULES:
            raise unknown_name("rule", self.rule, RULES, "Give global or monotonic.")

    def train(self, text: Segments, seed: int) -> Model:
        if self.algorithm == "entropy":
            return self._patcher(text, seed)
        facts, entries = {"size": int(self.size)}, f"{self.size:,} {self.algorithm} entries"
        if self.algorithm != "wordpiece":
            content = spm.train(text, facts["size"], self.algorithm, seed)
            return Model(content, entries, facts)
        content, min_count = wordpiece.train(text, self.size, self.min_count)
        return Model(
            content,
            f"{entries}, merged from pairs with a count of {min_count:,} or more",
            facts | {"min_count": int(min_count)},
            ["WordPiece drops spaces, and loses a word that holds a character it never saw."],
        )

    def _patcher(self, text: Segments, seed: int) -> Model:
        patcher, facts = entropy.train(text, self.patch_size, self.rule.lower(), seed)
        notes = ["The model is a byte n-gram, and not Meta's own entropy model.", *patcher.notes]
        if abs(facts["patch_size"] / self.patch_size - 1) > _PATCH_TOLERANCE:
            notes.append(f"No threshold comes nearer to patches of {self.patch_size:g} bytes.")
        return Model(
            patcher.file(stamp(segment.text for segment in text)),
            f"patches of {facts['patch_size']:.2f} bytes on {facts['held_out_segments']:,} "
            f"held-out segments, at a {patcher.rule} threshold of {patcher.threshold:.3f} nats",
            facts,
            notes,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Trained(Diagnosis):
    path: Path
    facts: Mapping[str, Any]
    languages: list[dict[str, Any]]

    @property
    def table(self) -> pd.DataFrame:
        """A row per language: its weight, and the segments that were used."""
        return pd.DataFrame(self.languages)

    def _json(self) -> dict[str, Any]:
        return {"path": str(self.path), **self.facts, "languages": self.languages}

    def _print_body(self) -> None:
        print_languages(self.languages)


def train(
    *,
    algorithm: str = "bpe",
    size: int | None = None,
    min_count: int | None = None,
    patch_size: float | None = None,
    rule: str | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | Iterable[str] = (),
    seed: int | None = None,
    output: StrPath | None = None,
    config: StrPath | None = None,
    offline: bool = False,
) -> Trained:
    """Train a tokenizer and write it to `output`, a file that `run` takes as a tokenizer.

    `algorithm` is bpe, unigram or wordpiece, with `size` entries (32,000); or entropy, whose
    patches have a mean of `patch_size` bytes (4.5) under the global or the monotonic `rule`.
    `min_count` is the lowest count of a pair that WordPiece merges.
    `corpus` is as for `run`, or plain text per language. `weights` look like {"English": 2}.
    """
    options = TrainOptions.of(locals())
    inputs = Inputs.resolve(options)
    settings_of_algorithm = options.model_dump(include={"size", "min_count", "patch_size", "rule"})
    recipe = Recipe.of(options.algorithm, **settings_of_algorithm)
    path = options.output or Path(f"tokfair-trained{recipe.suffix}")
    if path.exists() and not is_stamped(path):
        raise InputError(f"{path} exists and is not from `tokfair train`. Give another --output.")
    path.parent.mkdir(parents=True, exist_ok=True)  # to fail now, and not after the training
    settings = inputs.config
    source = inputs.training_text()
    sample = sample_text(source, settings, options.weights)
    progress.say(f"Training on {len(sample.text):,} segments.")
    model = recipe.train(sample.text, settings.seed)
    write_atomically(path, model.content)
    progress.say(f"Wrote {path}; measure it on other text with -t {path}")
    digest, named = hashlib.sha256(model.content).hexdigest(), names(source.texts)
    return Trained(
        path,
        {"corpus": source.name, "sha256": digest, "algorithm": recipe.algorithm, **model.facts},
        [
            {"language": code, "name": named[code], "weight": weight, "segments": len(segments)}
            for (code, weight), segments in zip(
                sample.weights.items(), sample.segments.values(), strict=True
            )
        ],
        heading=f"From {source.name}: {model.description}",
        signature=f"corpus:{sample.digest[:12]}|model:{digest[:12]}|seed:{settings.seed}"
        f"|tokfair:{__version__}",
        warnings=[*sample.notes, *model.notes],
    )


def print_languages(languages: Iterable[Mapping[str, Any]]) -> None:
    rows = [[row["name"], f"{row['weight']:g}", f"{row['segments']:,}"] for row in languages]
    print()
    Table(["Language", "Weight", "Segments"], rows).print()
