"""`tokfair.cost`: which model is cheapest for a mix of languages, and what one costs in each."""

from collections.abc import Iterable
from datetime import UTC, datetime

from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, read_text, user_path
from tokfair.features.advice import comparison, question
from tokfair.features.advice.bill import make_bill
from tokfair.features.advice.cost_answers import OneModel, Prices, SeveralModels
from tokfair.features.advice.offers import Offer, Terms, find_offers
from tokfair.features.advice.options import CostOptions
from tokfair.features.advice.per_model import Flag, PerModel
from tokfair.features.advice.question import Mix, ResultOrPath
from tokfair.features.advice.request import Request, caveats, size_request
from tokfair.features.advice.totals import Totals

_LONGEST_PROMPT = 10_000_000  # bytes: more than any window holds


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
    _one_of("--input-tokens", input_tokens, "--input-words", input_words)
    _one_of("--output-tokens", output_tokens, "--output-words", output_words)
    _one_of("--system-tokens", system_tokens, "--system-prompt", system_prompt)
    totals, mix = question.ask(options.languages, options.result)
    terms = Terms(
        Flag.parse("-t", tokenizer, whole=totals.tokenizers),
        Flag.parse("--provider", provider),
        Flag.parse("--input-price", input_price),
        Flag.parse("--output-price", output_price),
        Flag.parse("--cached-price", cached_price),
        Flag.parse("--context-window", context_window),
    )
    request = Request(
        1000 if options.input_tokens is None else options.input_tokens,
        500 if options.output_tokens is None else options.output_tokens,
        options.input_words,
        options.output_words,
        (options.system_tokens or 0) if system_prompt is None else _prompt(system_prompt),
        options.cached or bool(terms.cached_price),
        options.messages,
        options.tokens_per_message,
        options.tokens_per_request,
        options.requests,
    )
    if request.cached and not request.system:
        raise InputError("Only a system part is cached. Give --system-tokens or --system-prompt.")
    models, now = list(options.model), datetime.now(UTC)
    offers = find_offers(totals, models, terms, now)
    if len(models or terms.tokenizer.bare) == 1:
        answer: Prices = _one(offers[0], mix, request, totals, offline)
    else:
        answer = _several(offers, mix, request, totals, offline, now)
    if plot is not None:
        answer.plot(plot)
    return answer


def _one(
    offer: Offer, mix: dict[str, float], request: Request, totals: Totals, offline: bool
) -> OneModel:
    if offer.faults or not offer.tokenizer:
        raise InputError("\n".join(offer.faults.values()))
    work, notes = size_request(request, [offer], totals, offline=offline)
    bill = make_bill(totals, offer.tokenizer, mix, work[offer.name], offer.tariff)
    return OneModel(totals.noting(*notes, *caveats(request, work, [offer])), request, offer, bill)


def _several(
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
    notes += [*caveats(request, work, priced), *comparison.price_notes(priced, now)]
    return SeveralModels(totals.noting(*notes), request, found)


def _one_of(flag: str, value: object, other_flag: str, other: object) -> None:
    if value is not None and other is not None:
        raise InputError(f"Give {flag} or {other_flag}, and not both.")


def _prompt(file: StrPath) -> str:
    path = user_path(file)
    if not path.is_file():
        raise InputError(f"The system prompt {path} is not a file.")
    if path.stat().st_size > _LONGEST_PROMPT:
        raise InputError(f"{path} is over {_LONGEST_PROMPT:,} bytes. Give --system-tokens instead.")
    return read_text(path)
