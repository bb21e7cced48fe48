"""`tokfair.size`: token budgets and chunk sizes that hold most texts in each language."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tokfair.core.display import NOTHING, Table, number
from tokfair.core.errors import InputError, listed
from tokfair.features.advice import limits, question
from tokfair.features.advice.answer import Advice, flat_table, language_text, say
from tokfair.features.advice.labels import find_label
from tokfair.features.advice.limits import Limit, Limits
from tokfair.features.advice.options import SizeOptions
from tokfair.features.advice.question import Mix, ResultOrPath
from tokfair.features.advice.totals import Totals

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sizes(Advice):
    _limits: limits.Limits
    _needed: list[str]

    @property
    def table(self) -> "pd.DataFrame":
        """A row per language, with its `premium`, `budget` and `characters`."""
        return flat_table(self._limits.languages)

    def as_json(self) -> dict[str, Any]:
        return self._totals.provenance() | asdict(self._limits)

    def print(self) -> None:
        print_limits(self._limits, self._totals)

    @property
    def exit_status(self) -> int:
        withheld = self._totals.tokenizers[self._limits.tokenizer].withheld
        return 3 if withheld.keys() & self._needed else 0


def size(
    languages: Mix = (),
    *,
    tokenizer: str | None = None,
    model: str | None = None,
    tokens: float = 500,
    percentile: float = 99,
    result: ResultOrPath = None,
) -> Sizes:
    """Limits that hold `percentile` percent of texts, in these languages or by default all.

    A `budget` is the tokens for a text that takes `tokens` in the reference language, and
    `characters` is how many fit in `tokens`. `tokenizer` and `model` are one choice. The counts
    are the leaderboard's, unless `result` is a run of your own or its folder.
    """
    options = SizeOptions.of(locals())
    if options.tokenizer and options.model:
        raise InputError("Give a tokenizer or a model, not both.")
    tokenizer = options.tokenizer or options.model
    totals, mix = question.ask(options.languages, options.result)
    if tokenizer is None and len(totals.tokenizers) > 1:
        raise InputError("Name a model or a tokenizer, as in -t gpt-4o.")
    label = find_label(tokenizer or next(iter(totals.tokenizers)), totals)
    found = limits.find_limits(
        totals, label, list(mix or totals.names), options.tokens, options.percentile
    )
    return Sizes(totals.noting(*limits.caveats(found, totals)), found, [*mix, totals.reference])


def print_limits(limits: Limits, totals: Totals) -> None:
    size, share, reference = (
        limits.tokens,
        f"{limits.percentile:g}%",
        totals.names[totals.reference],
    )
    say(f"Limits under {limits.tokenizer} that hold {share} of texts like the corpus's.", "")
    Table(
        ["Language", "Premium", "Average", "Budget", "Characters"],
        [_cells(limit, size, totals) for limit in limits.languages],
    ).print()
    say(
        "",
        f"Average: tokens for a text that takes {size:,} in {reference}. About half need more.",
        f"Budget: tokens that hold {share} of those texts. Set max_tokens from this.",
        f"Characters: so many fit in {size:,} tokens, in {share} of texts. Cut chunks by this.",
    )
    if faulty := [limit.name for limit in limits.languages if limit.status != "ok"]:
        say(f"No figures for {listed(faulty)}: {limits.tokenizer} loses their text, or failed.")
    say(*totals.basis())


def _cells(limit: Limit, size: int, totals: Totals) -> list[str]:
    mark = "*" if limit.too_few else ""
    figures = [NOTHING if n is None else f"{n:,}{mark}" for n in (limit.budget, limit.characters)]
    return [
        language_text(limit.language, totals),
        number(limit.premium) if limit.premium else limit.status,
        number(limit.premium and limit.premium * size, ",.0f"),
        *figures,
    ]
