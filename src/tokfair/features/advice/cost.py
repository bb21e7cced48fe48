"""`tokfair.cost`: which model is cheapest for a mix of languages, and what one costs in each."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, read_text, user_path
from tokfair.features.advice import comparison, question
from tokfair.features.advice.answer import Advice, flat_table
from tokfair.features.advice.bill import Bill, make_bill, print_bill
from tokfair.features.advice.comparison import ModelComparison, comparison_basis, print_comparison
from tokfair.features.advice.offers import ModelFlags, Offer, PerModel, find_offers, listing_notes
from tokfair.features.advice.options import CostOptions
from tokfair.features.advice.question import Mix, ResultOrPath
from tokfair.features.advice.request import Request, request_notes, size_request
from tokfair.features.advice.totals import Totals

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_LONGEST_PROMPT = 10_000_000  # in bytes, which is more than any context window holds


@dataclass(frozen=True, eq=False, repr=False)
class Prices(Advice):
    _request: Request

    def plot(self, file: StrPath | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the prices as bars, and save them if `file` (.png, .svg or .pdf) is given."""
        from tokfair.output.figures import charts

        figure = self._draw(ax)
        if file is not None:
            charts.save(figure, [user_path(file)])
        return figure

    @abstractmethod
    def _draw(self, ax: "Axes | None") -> "Figure": ...


@dataclass(frozen=True, eq=False, repr=False)
class SeveralModels(Prices):
    _found: ModelComparison

    @property
    def table(self) -> "pd.DataFrame":
        """A row per model, cheapest first."""
        return flat_table(self._found.models, without=("workload", "tariff"))

    @property
    def basis(self) -> list[str]:
        return comparison_basis(self._found, self._request, self._totals)

    def as_json(self) -> dict[str, Any]:
        return self._totals.provenance() | asdict(self._found)

    def print(self) -> None:
        print_comparison(self._found, self._request, self._totals)

    @property
    def exit_status(self) -> int:
        return 0 if self._found.models else 3

    def _draw(self, ax: "Axes | None") -> "Figure":
        from tokfair.features.advice.figures import draw_models

        return draw_models(self._found, self._request, self._totals, ax)


@dataclass(frozen=True, eq=False, repr=False)
class OneModel(Prices):
    _offer: Offer
    _bill: Bill

    @property
    def table(self) -> "pd.DataFrame":
        """A row per language."""
        return flat_table(self._bill.languages)

    def as_json(self) -> dict[str, Any]:
        about = {"model": self._offer.model, "tokenizer_known_by": self._offer.known_by}
        return self._totals.provenance() | about | asdict(self._bill)

    def print(self) -> None:
        print_bill(self._bill, self._offer, self._request, self._totals)

    @property
    def exit_status(self) -> int:
        reference, *others = self._bill.languages
        needed = [reference, *(line for line in others if line.share)]
        return 0 if all(line.status == "ok" for line in needed) else 3

    def _draw(self, ax: "Axes | None") -> "Figure":
        from tokfair.features.advice.figures import draw_bill

        return draw_bill(self._bill, self._offer, self._request, self._totals, ax)


def cost(
    languages: Mix = (),
    *,
    model: str | Iterable[str] | None = None,
    provider: PerModel[str] = None,
    tokenizer: PerModel[str] = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    input_words: int | None = None,
    output_words: int | None = None,
    system_tokens: int | None = None,
    system_prompt: StrPath | None = None,
    cached: bool = False,
    requests: int | None = None,
    messages: int | None = None,
    tokens_per_message: int | None = None,
    tokens_per_request: int | None = None,
    input_price: PerModel[float] = None,
    output_price: PerModel[float] = None,
    cached_price: PerModel[float] = None,
    context_window: PerModel[int] = None,
    result: ResultOrPath = None,
    plot: StrPath | None = None,
    offline: bool = False,
) -> Prices:
    """Price the same requests under several models, or under one in each language.

    `languages` is `{"hi": 60, "en": 40}`, or a list for equal shares. `model` is one or a list;
    with neither it nor `tokenizer`, the current models are compared. A request's size is in the
    reference language, under the first model's tokenizer: 1,000 tokens in and 500 out by default.
    `provider`, `tokenizer`, the prices (US dollars a million tokens) and the window each take a
    value or `{model: value}`. docs/cost.md describes every argument, as its flag.
    """
    options = CostOptions.of(locals())
    _refuse_both(options, "input_tokens", "input_words")
    _refuse_both(options, "output_tokens", "output_words")
    _refuse_both(options, "system_tokens", "system_prompt")
    totals, mix = question.resolve(options.languages, options.result)
    flags = ModelFlags.of(options, totals)
    request = Request(
        1000 if options.input_tokens is None else options.input_tokens,
        500 if options.output_tokens is None else options.output_tokens,
        options.input_words,
        options.output_words,
        _prompt(options.system_prompt) if options.system_prompt else options.system_tokens or 0,
        options.cached or bool(flags.cached_price),
        options.messages,
        options.tokens_per_message,
        options.tokens_per_request,
        options.requests,
    )
    if request.cached and not request.system:
        raise InputError("Only a system prompt is cached. Give --system-tokens or --system-prompt.")
    models, now = list(options.model), datetime.now(UTC)
    offers = find_offers(totals, models, flags, now)
    if len(models or flags.tokenizer.bare) == 1:
        answer: Prices = _one_model(offers[0], mix, request, totals, options.offline, now)
    else:
        answer = _several_models(offers, mix, request, totals, options.offline, now)
    if options.plot:
        answer.plot(options.plot)
    return answer


def _one_model(
    offer: Offer,
    mix: dict[str, float],
    request: Request,
    totals: Totals,
    offline: bool,
    now: datetime,
) -> OneModel:
    if offer.missing or not offer.tokenizer:
        raise InputError("\n".join(offer.missing.values()))
    work, notes = size_request(request, [offer], totals, offline=offline)
    bill = make_bill(totals, offer.tokenizer, mix, work[offer.name], offer.tariff)
    notes += [*listing_notes([offer], now), *request_notes(request, work, [offer])]
    return OneModel(totals.with_notes(*notes), request, offer, bill)


def _several_models(
    offers: list[Offer],
    mix: dict[str, float],
    request: Request,
    totals: Totals,
    offline: bool,
    now: datetime,
) -> SeveralModels:
    work, notes = size_request(request, offers, totals, offline=offline)
    found = comparison.compare(totals, offers, mix, work)
    priced = [offer for offer in offers if any(offer.name == row.model for row in found.models)]
    notes += [*listing_notes(priced, now), *request_notes(request, work, priced)]
    notes += comparison.price_notes(priced, now)
    return SeveralModels(totals.with_notes(*notes), request, found)


def _refuse_both(options: CostOptions, first: str, second: str) -> None:
    if {first, second} <= options.model_fields_set:
        raise InputError(f"Give {options.spelled(first)} or {options.spelled(second)}, not both.")


def _prompt(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"The system prompt {path} is not a file.")
    if path.stat().st_size > _LONGEST_PROMPT:
        raise InputError(f"{path} is over {_LONGEST_PROMPT:,} bytes. Give --system-tokens instead.")
    return read_text(path)
