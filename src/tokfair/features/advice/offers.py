"""The models to price: each one's tokenizer and tariff, from the lists and the user's flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from tokfair.core import progress
from tokfair.core.errors import InputError
from tokfair.features.advice import labels, price_list
from tokfair.features.advice.per_model import Flag
from tokfair.features.advice.tariff import Rate, Tariff
from tokfair.features.advice.totals import Totals
from tokfair.sources import catalog


@dataclass(frozen=True)
class Terms:
    """What the user says of the models. It stands before what the lists say."""

    tokenizer: Flag
    provider: Flag
    input_price: Flag
    output_price: Flag
    cached_price: Flag
    context_window: Flag


@dataclass(frozen=True)
class Offer:
    name: str
    model: str | None  # None for a tokenizer that is priced by itself
    tokenizer: str | None
    tariff: Tariff
    known_by: str | None = None  # how the model is known to use that tokenizer
    faults: Mapping[str, str] = field(default_factory=dict)  # by what is missing, how to supply it


def find_offers(totals: Totals, models: Sequence[str], terms: Terms, now: datetime) -> list[Offer]:
    """Those of `models`; else of the tokenizers that were named; else of the current models."""
    if not models and terms.tokenizer.bare:
        if terms.provider or terms.tokenizer.named:
            raise InputError(
                f"{'--provider' if terms.provider else '-t MODEL=NAME'} needs a --model."
            )
        names = _distinct(terms.tokenizer.bare)
        tariffs = _with_own_figures(dict.fromkeys(names, Tariff()), terms)
        return [Offer(name, None, labels.find_label(name, totals), tariffs[name]) for name in names]

    sellers = (
        {} if models else price_list.current_models(next(iter(terms.provider.bare), None), now)
    )
    if not (names := _distinct(models) or list(sellers)):
        raise InputError(f"genai-prices lists no current chat model at {terms.provider.bare[0]}.")
    sellers |= terms.provider.values(names, names)
    listed = {name: price_list.listed(name, sellers.get(name), now) for name in names}
    tariffs = _with_own_figures({name: listed[name] or Tariff() for name in names}, terms)
    known = {name: labels.label_of_model(name, totals) for name in names}
    given = terms.tokenizer.values(names, [name for name in names if not known[name]])

    def offer(name: str) -> Offer:
        whose = f"{name}=" if len(names) > 1 else ""
        label, known_by, faults = known[name], catalog.how_known(name), {}
        if name in given:
            label, known_by = labels.find_label(given[name], totals), "Your flags"
            own = catalog.find_tokenizer(name)
            if own and own.name != totals.tokenizers[label].catalog:
                progress.say(f"Note: {name}'s own tokenizer is {own.name}; -t takes its place.")
        elif label is None:
            faults["tokenizer"] = str(labels.unmeasured(name, totals, f"-t {whose}TOKENIZER"))
        elif totals.tokenizers[label].served_model:
            known_by = "Its own service counted"
        if not (listed[name] or tariffs[name].input_per_million):
            faults["price"] = str(price_list.unlisted(name, sellers.get(name), whose))
        return Offer(name, name, label, tariffs[name], known_by, faults)

    return [offer(name) for name in names]


def _distinct(names: Sequence[str]) -> list[str]:
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"{twice[0]} is given twice.")
    return list(names)


def _with_own_figures(tariffs: dict[str, Tariff], terms: Terms) -> dict[str, Tariff]:
    said: dict[str, list[str]] = {name: [] for name in tariffs}
    for flag, figure, wording in (
        (terms.input_price, "input_per_million", "the input price"),
        (terms.output_price, "output_per_million", "the output price"),
        (terms.cached_price, "cached_per_million", "the cached price"),
        (terms.context_window, "context_window", "the window"),
    ):
        window = flag is terms.context_window
        lacking = [name for name, tariff in tariffs.items() if getattr(tariff, figure) is None]
        for name, amount in flag.amounts(tariffs, lacking, least=int(window)).items():
            # A listed cached rate is a discount on the listed price, and not on the user's.
            changes = {"cached_per_million": None} if flag is terms.input_price else {}
            value = int(amount) if window else Rate(amount)
            tariffs[name] = replace(tariffs[name], **changes | {figure: value})  # type: ignore[arg-type]
            said[name].append(wording)
    for name, figures in said.items():
        if figures:
            sources = (*tariffs[name].sources, f"your flags, for {' and '.join(figures)}")
            tariffs[name] = replace(tariffs[name], sources=sources)
    return tariffs
