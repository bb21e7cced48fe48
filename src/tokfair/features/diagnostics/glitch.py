"""`tokfair.glitch`: the tokens that a model may never have learnt."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from tokfair.core.display import Table, number, printable
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.core.languages import script_name
from tokfair.features.diagnostics.glitches.survey import Survey, survey
from tokfair.features.diagnostics.glitches.suspects import Row
from tokfair.features.diagnostics.options import GlitchOptions
from tokfair.features.diagnostics.show import visible
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis

_COLUMNS = ["id", "text", "indicator", "suspect", "kind", "reachable"]


@dataclass(frozen=True, eq=False, repr=False)
class Glitches(Diagnosis):
    _survey: Survey

    @property
    def table(self) -> pd.DataFrame:
        """A row per token, most suspect first."""
        return pd.DataFrame(self._survey.tokens, columns=_COLUMNS)

    @property
    def scripts(self) -> pd.DataFrame:
        """The share of each script's tokens that are suspect."""
        return pd.DataFrame(self._survey.scripts)

    @property
    def languages(self) -> pd.DataFrame:
        """The share of each language's text that falls on suspect tokens, given a corpus."""
        return pd.DataFrame(self._survey.languages)

    def _json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self._survey).items() if key != "notes"}

    def _print_body(self) -> None:
        print_survey(self._survey)


def glitch(
    model: Any,
    *,
    top: int = 50,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    tensor: str | None = None,
    unused: Iterable[int] = (),
    offline: bool = False,
) -> Glitches:
    """List the `top` most suspect tokens of `model`, a folder or hf:ORG/REPO with safetensors.

    For any other tokenizer that `run` takes, list the tokens that no text encodes to. `tensor`
    names the input embedding, and `unused` the ids of rows that were surely never trained.
    """
    options = GlitchOptions.of(locals())
    inputs = Inputs.resolve(options)
    if len(inputs.config.tokenizers) != 1:
        raise InputError("Give one model: a folder, hf:ORG/REPO or a tokenizer.")
    with_corpus = inputs.has_corpus or bool(inputs.config.languages)
    found = survey(inputs, options.top, options.tensor, options.unused, with_corpus)
    return Glitches(
        found,
        heading=heading(found),
        signature=found.signature,
        warnings=[caution(found), *found.notes],
    )


_KINDS = {
    "other": "Digits, signs, rare scripts",
    "fragment": "Parts of characters",
    "byte": "Lone bytes",
    "special": "Special tokens",
    "placeholder": "Placeholders",
}
_COUNTS = {"suspect_tokens": "Suspect tokens", "unknown_tokens": "Unknown", "tokens": "All"}
_LONGEST = 48  # characters of a token
_LARGE = 0.01  # of the vocabulary: such a script is shown even if it has no suspect


def heading(found: Survey) -> str:
    some = f"{found.model}: {found.suspect:,} of {found.vocabulary:,} tokens"
    if found.weights is None:
        return f"{some} came from none of the texts that were tried."
    return (
        f"{some} are suspect: under {found.weights['threshold']:.3g} by {found.weights['method']}."
    )


def caution(found: Survey) -> str:
    if found.weights is None:
        return (
            "No weights were read. For under-trained tokens, give a model's folder or hf:ORG/REPO."
        )
    return "Suspect is not proven: only the embeddings were read, and the model was not run."


def print_survey(found: Survey) -> None:
    tokens = [
        [str(row["id"]), _text(row["text"]), number(row["indicator"], ".5f"), _remark(row)]
        for row in found.tokens
    ]
    if found.weights is None:
        _print(Table(["Id", "Token"], [row[:2] for row in tokens]))
    else:
        _print(Table(["Id", "Token", "Indicator", ""], tokens))
    scripts = [
        [
            _KINDS.get(row["script"]) or script_name(row["script"]),
            *(f"{row['tokens']:,}", f"{row['suspect']:,}", f"{row['share']:.2%}"),
        ]
        for row in found.scripts
        if row["suspect"] or row["tokens"] >= _LARGE * found.vocabulary
    ]
    _print(
        Table(["Script", "Tokens", "Suspect" if found.weights else "Not found", "Share"], scripts)
    )
    if found.corpus:
        print(f"\n{printable(found.corpus)}. What falls on suspect tokens:")
        rows = [
            [r["name"], f"{r['share']:.3%}", *(f"{r[key]:,}" for key in _COUNTS)]
            for r in found.languages
        ]
        _print(Table(["Language", "Share of bytes", *_COUNTS.values()], rows))


def _print(table: Table) -> None:
    if table.rows:
        print()
        table.print()


def _text(text: str) -> str:
    return visible(text[:_LONGEST]) + "…" * (len(text) > _LONGEST)


def _remark(row: Row) -> str:
    remarks = {
        "suspect": row["suspect"],
        "special": row["kind"] == "special",
        "no text found for it": row["reachable"] is False,
    }
    return ", ".join(remark for remark, due in remarks.items() if due)
