"""`tokfair.train`: a yardstick for what a vocabulary could achieve."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core import progress
from tokfair.core.display import Table
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, write_atomically
from tokfair.core.languages import names
from tokfair.core.version import __version__
from tokfair.features.train.algorithms import Recipe
from tokfair.features.train.options import TrainOptions
from tokfair.features.train.sampling import draw
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis
from tokfair.vocabulary.training_text import is_stamped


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
    """Train a yardstick and write it to `output`, a file that `run` takes as a tokenizer.

    `algorithm` is bpe, unigram or wordpiece, with `size` entries (32,000); or entropy, whose
    patches have a mean of `patch_size` bytes (4.5) under the global or the monotonic `rule`.
    `min_count` is WordPiece's floor on a pair's count.
    `corpus` is as for `run`, or plain text per language. `weights` are as {"English": 2}.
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
    drawn = draw(source, settings, weights)
    progress.say(f"Training on {len(drawn.text):,} segments.")
    model = recipe.train(drawn.text, settings.seed)
    write_atomically(path, model.content)
    progress.say(f"Wrote {path}; measure it on other text with -t {path}")
    digest, named = hashlib.sha256(model.content).hexdigest(), names(source.texts)
    return Trained(
        path,
        {"corpus": source.name, "sha256": digest, "algorithm": recipe.algorithm, **model.facts},
        [
            {"language": code, "name": named[code], "weight": weight, "segments": len(segments)}
            for (code, weight), segments in zip(
                drawn.weights.items(), drawn.segments.values(), strict=True
            )
        ],
        heading=f"From {source.name}: {model.description}",
        signature=f"corpus:{drawn.digest[:12]}|model:{digest[:12]}|seed:{settings.seed}"
        f"|tokfair:{__version__}",
        warnings=[*drawn.notes, *model.notes],
    )


def print_languages(languages: Iterable[Mapping[str, Any]]) -> None:
    rows = [[row["name"], f"{row['weight']:g}", f"{row['segments']:,}"] for row in languages]
    print()
    Table(["Language", "Weight", "Segments"], rows).print()
