"""A model's prices and context window."""

from dataclasses import dataclass, field

import numpy as np

from tokfair.metrics.bootstrap import Floats


@dataclass(frozen=True)
class Rate:
    """US dollars. Once a request's input is above a tier's start, all of it pays that tier."""

    base: float
    tiers: dict[int, float] = field(default_factory=dict)

    def at(self, input_tokens: Floats) -> Floats:
        prices = np.array([self.base, *self.tiers.values()])
        return prices[np.searchsorted(list(self.tiers), input_tokens)]


@dataclass(frozen=True)
class Usage:
    """The tokens of one request."""

    input: Floats
    output: Floats
    cached: float = 0  # of the input


@dataclass(frozen=True)
class Tariff:
    input_per_million: Rate | None = None
    output_per_million: Rate | None = None
    per_thousand_requests: Rate | None = None
    context_window: int | None = None
    sources: tuple[str, ...] = ()
    cached_per_million: Rate | None = None
    provider: str | None = None
    varies_by_hour: bool = False

    def price(self, usage: Usage) -> Floats:
        parts = (
            (self.input_per_million, (usage.input - usage.cached) / 1e6),
            (self.cached_per_million or self.input_per_million, usage.cached / 1e6),
            (self.output_per_million, usage.output / 1e6),
            (self.per_thousand_requests, 1e-3),
        )
        prices = (rate.at(usage.input) * amount for rate, amount in parts if rate)
        return sum(prices, np.zeros_like(usage.input))
