"""The models to price, each with its tokenizer and prices, from the lists and the user's flags."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeAlias, TypeVar

from tokfair.core import progress
from tokfair.core.errors import InputError, listed
from tokfair.features.advice import price_list
from tokfair.features.advice.options import MAX_AMOUNT, CostOptions
from tokfair.features.advice.price_list import Pricing, Rate
from tokfair.features.advice.question import find_label, label_of_model, unmeasured
from tokfair.features.advice.totals import Totals
from tokfair.sources import catalog

T = TypeVar("T")
PerModel: TypeAlias = T | Mapping[str, T] | Iterable[str] | None


@dataclass(frozen=True)
class PerModelFlag:
    """A flag that takes `VALUE`, or `MODEL=VALUE` once for each model."""

    name: str
    bare: list[str]
    named: list[tuple[str, str]]

    @classmethod
    def parse(cls, name: str, given: PerModel[Any], whole: Collection[str] = ()) -> "PerModelFlag":
        """A word in `whole` is taken as a plain value even if it contains `=`."""
        if isinstance(given, Mapping):
            return cls(name, [], [(model, str(value)) for model, value in given.items()])
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        words = [str(item) for item in items if item is not None]
        bare = [word for word in words if "=" not in word or word in whole]
        return cls(name, bare, [w.partition("=")[::2] for w in words if w not in bare])

    def __bool__(self) -> bool:
        return bool(self.bare or self.named)

    def values(self, models: Collection[str], lacking: Collection[str]) -> dict[str, str]:
        """By model. With several models, a plain value applies to those in `lacking`."""
        if len(self.bare) > 1:
            raise InputError(f"{self.name} is given twice. Name each value's model: MODEL=VALUE.")
        spellings, found = {model.casefold(): model for model in models}, {}
        for name, value in self.named:
            if (model := spellings.get(name.casefold())) is None:
                raise InputError(
                    f"In {self.name} {name}={value}, the model must be one of: {listed(models)}."
                )
            if model in found:
                raise InputError(f"{self.name} is given twice for {model}.")
            found[model] = value
        targets = [
            model for model in (lacking if len(models) > 1 else models) if model not in found
        ]
        if self.bare and not targets:
            raise InputError(
                f"Every model already has a value for {self.name}. To replace one, name the model: "
                f"{self.name} {next(iter(models))}={self.bare[0]}."
            )
        return {model: value for model in targets for value in self.bare} | found

    def amounts(
        self, models: Collection[str], lacking: Collection[str], least: int = 0
    ) -> dict[str, float]:
        amounts = {}
        for model, text in self.values(models, lacking).items():
            try:
                amounts[model] = float(text)
            except ValueError:
                raise InputError(f"{self.name} takes a number, not {text!r}.") from None
            if not least <= amounts[model] <= MAX_AMOUNT:
                raise InputError(f"{self.name} must be from {least} to {MAX_AMOUNT:,}.")
        return amounts


@dataclass(frozen=True)
class ModelFlags:
    """What the user specified per model. It overrides the catalogue and the price list."""

    tokenizer: PerModelFlag
    provider: PerModelFlag
    input_price: PerModelFlag
    output_price: PerModelFlag
    cached_price: PerModelFlag
    context_window: PerModelFlag

    @classmethod
    def of(cls, options: CostOptions, totals: Totals) -> "ModelFlags":
        return cls(
            PerModelFlag.parse("-t", options.tokenizer, whole=totals.tokenizers),
            PerModelFlag.parse("--provider", options.provider),
            PerModelFlag.parse("--input-price", options.input_price),
            PerModelFlag.parse("--output-price", options.output_price),
            PerModelFlag.parse("--cached-price", options.cached_price),
            PerModelFlag.parse("--context-window", options.context_window),
        )


@dataclass(frozen=True)
class Offer:
    """A model to price, with its tokenizer and its prices."""

    name: str
    model: str | None  # None for a tokenizer that is priced by itself
    tokenizer: str | None
    tariff: Pricing
    known_by: str | None = None  # how the model is known to use that tokenizer
    missing: Mapping[str, str] = field(default_factory=dict)  # an error for each missing thing


def find_offers(
    totals: Totals, models: Sequence[str], flags: ModelFlags, now: datetime
) -> list[Offer]:
    """Offers for `models`, or else for the named tokenizers, or else for the current models."""
    if not models and flags.tokenizer.bare:
        if flags.provider or flags.tokenizer.named:
            raise InputError(
                f"{'--provider' if flags.provider else '-t MODEL=NAME'} needs a --model."
            )
        names = _distinct(flags.tokenizer.bare)
        tariffs = _with_user_values(dict.fromkeys(names, Pricing()), flags)
        return [Offer(name, None, find_label(name, totals), tariffs[name]) for name in names]

    sellers = (
        {} if models else price_list.current_models(next(iter(flags.provider.bare), None), now)
    )
    if not (names := _distinct(models) or list(sellers)):
        raise InputError(f"genai-prices lists no current chat model at {flags.provider.bare[0]}.")
    sellers |= flags.provider.values(names, names)
    listed = {name: price_list.find_pricing(name, sellers.get(name), now) for name in names}
    tariffs = _with_user_values({name: listed[name] or Pricing() for name in names}, flags)
    known = {name: label_of_model(name, totals) for name in names}
    given = flags.tokenizer.values(names, [name for name in names if not known[name]])

    def offer(name: str) -> Offer:
        prefix = f"{name}=" if len(names) > 1 else ""
        label, known_by, missing = known[name], catalog.how_known(name), {}
        if name in given:
            label, known_by = find_label(given[name], totals), "Your flags"
            own = catalog.find_tokenizer(name)
            if own and own.name != totals.tokenizers[label].catalog:
                progress.say(f"Note: {name}'s own tokenizer is {own.name}; -t replaces it.")
        elif label is None:
            missing["tokenizer"] = str(unmeasured(name, totals, f"-t {prefix}TOKENIZER"))
        elif totals.tokenizers[label].served_model:
            known_by = "The model's own service counted the tokens"
        if not (listed[name] or tariffs[name].input_per_million):
            missing["price"] = str(price_list.no_price_error(name, sellers.get(name), prefix))
        return Offer(name, name, label, tariffs[name], known_by, missing)

    return [offer(name) for name in names]


def _distinct(names: Sequence[str]) -> list[str]:
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"{twice[0]} is given twice.")
    return list(names)


def _with_user_values(tariffs: dict[str, Pricing], flags: ModelFlags) -> dict[str, Pricing]:
    given: dict[str, list[str]] = {name: [] for name in tariffs}
    for flag, figure, wording in (
        (flags.input_price, "input_per_million", "the input price"),
        (flags.output_price, "output_per_million", "the output price"),
        (flags.cached_price, "cached_per_million", "the cached price"),
        (flags.context_window, "context_window", "the window"),
    ):
        window = flag is flags.context_window
        lacking = [name for name, tariff in tariffs.items() if getattr(tariff, figure) is None]
        for name, amount in flag.amounts(tariffs, lacking, least=int(window)).items():
            # A listed cached rate is a discount on the listed price, and not on the user's.
            changes = {"cached_per_million": None} if flag is flags.input_price else {}
            value = int(amount) if window else Rate(amount)
            tariffs[name] = replace(tariffs[name], **changes | {figure: value})  # type: ignore[arg-type]
            given[name].append(wording)
    for name, figures in given.items():
        if figures:
            sources = (*tariffs[name].sources, f"your flags, for {' and '.join(figures)}")
            tariffs[name] = replace(tariffs[name], sources=sources)
    return tariffs


def listing_notes(offers: Sequence[Offer], now: datetime) -> list[str]:
    """Warnings about models that the price list says are rerouted or deprecated."""
    source = price_list.version_and_date(now)
    notes = [
        f"Another model may now answer for {offer.name}, and its tokenizer may not be "
        f'{offer.tokenizer}. {source} says: "{offer.tariff.rerouted}"'
        for offer in offers
        if offer.tariff.rerouted
    ]
    if deprecated := [offer.name for offer in offers if offer.tariff.deprecated]:
        notes.append(f"{source} marks {', '.join(deprecated)} as deprecated.")
    return notes
