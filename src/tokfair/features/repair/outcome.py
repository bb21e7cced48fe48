"""What a repair did, and the evidence for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import regex

from tokfair.backends import Tokenizer
from tokfair.core.errors import listed
from tokfair.core.languages import names
from tokfair.features.repair.curve import Usage
from tokfair.features.repair.material import Material
from tokfair.result import Result
from tokfair.vocabulary.editable import Editable, Token

_MEASURES = ["tokens", "premium", "low", "high", "lost", "status"]
_NEAR_FLOOR = 0.8  # the share of its tokens that no merge could save
_HIGH_FLOOR = 1.25  # as a premium
_NOTABLE_LOSS = 0.005


@dataclass(frozen=True)
class Facts:
    """The keys of repair.json, beside the tables."""

    tokenizer: str
    family: str
    added: int
    asked: int
    first_id: int
    width: int | None
    learnt_from: str
    learnt_segments: int
    learnt_bytes: int
    judged_on: str
    judged_segments: int
    reference: str
    reference_segments: int
    would_have_changed: int
    protected_files: int
    keep_ascii: bool
    lifted: bool
    target: float | None


@dataclass(frozen=True, eq=False)
class Outcome:
    facts: Facts
    table: pd.DataFrame
    added: pd.DataFrame
    curve: pd.DataFrame
    before: Result
    after: Result
    notes: Sequence[str]

    @property
    def target_met(self) -> bool | None:
        target, others = self.facts.target, self.table.iloc[1:]
        judged = others[(others["tokens_after"] > 0) & ~others["thin"]]
        return None if target is None else bool((judged["premium_after"] < target).all())


def added_table(vocabulary: Editable, tokens: Sequence[Token], usage: Usage) -> pd.DataFrame:
    columns = {
        "id": np.arange(len(tokens)) + vocabulary.size,
        "token": [vocabulary.entry_of(token.text) for token in tokens],
        "text": [vocabulary.with_spaces(t.text).decode(errors="backslashreplace") for t in tokens],
        "replaces": [" ".join(map(str, token.replaces)) for token in tokens],
        "language": [token.language for token in tokens],
        "uses": usage.uses.sum(axis=1),
    }
    return pd.DataFrame(columns)


def before_and_after(
    material: Material,
    results: Sequence[Result],
    base: Tokenizer,
    usage: Usage,
    added: pd.DataFrame,
) -> pd.DataFrame:
    """A row per language: the reference, then the dearest before."""
    old, new = (result.premiums.set_index("language") for result in results)
    table = pd.DataFrame({"name": names(usage.codes)})
    got = added["language"].map(material.judged_as).value_counts()
    table["added"] = got.reindex(table.index, fill_value=0)
    table = table.join([old[_MEASURES].add_suffix("_before"), new[_MEASURES].add_suffix("_after")])
    table["floor_premium"], table["thin"] = new["floor_premium"], new["thin"]
    if not material.is_parallel:
        counts = (base.encode(list(texts)).lengths for texts in material.held_out.values())
        table["tokens_before"] = [int(lengths.sum()) for lengths in counts]
        table["tokens_after"], table["thin"] = usage.tokens, False
    rest = table.iloc[1:].sort_values(
        "premium_before", ascending=False, na_position="first", kind="stable"
    )
    return pd.concat([table.iloc[:1], rest]).rename_axis("language").reset_index()


def floor_notes(table: pd.DataFrame, material: Material, *, can_lift: bool) -> list[str]:
    floors = table["floor_premium"]
    is_held = (floors > _NEAR_FLOOR * table["premium_after"]) & (floors > _HIGH_FLOOR)
    dearest = table["premium_after"] >= table["premium_after"][1:].median()
    held = table[is_held & dearest].sort_values("floor_premium", ascending=False)
    if held.empty:
        return []
    levels = listed(f"{row.name} {row.floor_premium:.2f}" for row in held.itertuples())
    note = f"The pre-tokenizer's floor limits these, whatever is added: {levels}."
    texts = (material.held_out[code].data.decode() for code in held["language"])
    has_marks = (len(regex.findall(r"\p{L}\p{M}", text)) > len(text) / 50 for text in texts)
    if can_lift and any(has_marks):
        note += " It cuts words at combining marks; --lift-floor keeps them whole."
    return [note]


def long_word_notes(table: pd.DataFrame, material: Material, vocabulary: Editable) -> list[str]:
    """WordPiece's own limit, which scripts without spaces run into."""
    longest = vocabulary.spec["model"].get("max_input_chars_per_word")
    if not longest:
        return []
    long_word, held = regex.compile(rf"(?<![^\s\p{{P}}])[^\s\p{{P}}]{{{longest + 1},}}"), []
    for row in table[table["lost_after"] > _NOTABLE_LOSS].itertuples():
        if any(map(long_word.search, material.held_out[str(row.language)])):
            held.append(f"{row.name} {row.lost_after:.1%}")
    cause = f"WordPiece makes a word of over {longest} characters unknown, whatever is added"
    return [f"{cause}. These have such words, and still lose text: {listed(held)}."] if held else []
