"""One request as the user describes it, and as each model's tokenizer counts it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokfair.core.errors import InputError, TokfairError, listed
from tokfair.features.advice.framing import Framing, find_framing
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.tariff import Usage
from tokfair.features.advice.totals import Counted, Totals
from tokfair.metrics.bootstrap import Floats


@dataclass(frozen=True)
class Request:
    """Sizes are in the reference language. Words, where given, stand for tokens."""

    input_tokens: float
    output_tokens: float
    input_words: float | None
    output_words: float | None
    system: float | str  # the part that is the same in every language: its tokens, or its text
    cached: bool
    messages: float | None
    tokens_per_message: float | None
    tokens_per_request: float | None
    requests: float | None  # a month


@dataclass(frozen=True)
class Workload:
    """Input and output are in tokens of `sized_by`; the fixed parts, in the model's own."""

    input_tokens: float
    output_tokens: float
    framing: Framing | None
    requests: float | None
    system_tokens: float
    cached: bool
    sized_by: str

    def usage(self, premiums: Floats) -> Usage:
        fixed = self.system_tokens + (self.framing.tokens if self.framing else 0)
        cached = self.system_tokens if self.cached else 0
        return Usage(premiums * self.input_tokens + fixed, premiums * self.output_tokens, cached)


def size_request(
    request: Request, offers: Sequence[Offer], totals: Totals, *, offline: bool
) -> tuple[dict[str, Workload], list[str]]:
    """By offer, the same content, sized once under the first tokenizer; and what to note of it."""
    labels = [offer.tokenizer for offer in offers if offer.tokenizer]
    whole = {label: totals.reference_tokens(label) or 1 for label in labels}
    sound = [label for label in whole if totals.reference not in totals.tokenizers[label].withheld]
    if not (first := next(iter(sound or whole), None)):
        return {}, []
    inputs = _in_tokens(request.input_tokens, request.input_words, whole[first], totals)
    outputs = _in_tokens(request.output_tokens, request.output_words, whole[first], totals)

    system, notes = _system_tokens(request.system, whole, first, totals, offline)
    framing = (request.messages, request.tokens_per_message, request.tokens_per_request)
    workloads = {
        offer.name: Workload(
            inputs,
            outputs,
            find_framing(offer.model, *framing),
            request.requests,
            system[label],
            request.cached,
            first,
        )
        for offer in offers
        if (label := offer.tokenizer)
    }
    return workloads, notes


def caveats(request: Request, work: dict[str, Workload], offers: Sequence[Offer]) -> list[str]:
    """Where the prices of these offers leave out something that the user asked for."""
    notes = []
    if request.messages and (bare := [o.name for o in offers if not work[o.name].framing]):
        notes.append(
            f"No chat framing is counted for {listed(bare)}: tokfair knows no published figure. "
            "--tokens-per-message and --tokens-per-request give one."
        )
    if request.cached:
        notes.append(
            "Every request is taken to hit the cache. Writing and keeping it is not priced."
        )
        if full := [offer.name for offer in offers if not offer.tariff.cached_per_million]:
            notes.append(
                f"No cached rate is known for {listed(full)}, so the system part pays the full "
                "price. --cached-price gives one."
            )
    return notes


def _in_tokens(tokens: float, words: float | None, whole: float, totals: Totals) -> float:
    if words is None:
        return tokens
    if not totals.words:
        reference = totals.names[totals.reference]
        raise InputError(f"{reference} has no spaces between words. Give the size in tokens.")
    return words * whole / totals.words


def _system_tokens(
    system: float | str, whole: dict[str, float], first: str, totals: Totals, offline: bool
) -> tuple[dict[str, float], list[str]]:
    """Where a tokenizer cannot count it, it is scaled as their counts of the reference are."""
    notes = []
    if isinstance(system, str):
        tried = {label: _count(system, totals.tokenizers[label], offline) for label in whole}
        counts = {label: float(count) for label, count in tried.items() if count is not None}
        if guessed := [label for label in whole if label not in counts]:
            notes.append(
                f"The system prompt's tokens are an estimate for {listed(guessed)}, which could "
                "not be loaded. If you know their number, give --system-tokens."
            )
        counts = counts or {first: len(system) * whole[first] / totals.content}
    else:
        counts = {first: system}
    known, count = next(iter(counts.items()))
    return {label: count * whole[label] / whole[known] for label in whole} | counts, notes


def _count(text: str, counted: Counted, offline: bool) -> int | None:
    """None unless the very tokenizer that was measured can be loaded. No service gets the text."""
    from tokfair.backends import locate
    from tokfair.core.config import TokenizerSpec

    if not (counted.catalog or counted.hashes):
        return None
    try:
        source = locate(TokenizerSpec(source=counted.catalog or counted.source), offline=offline)
        same = counted.catalog or list(source.hashes) == list(counted.hashes)
        return int(source.load().encode([text]).lengths[0]) if same else None
    except TokfairError:
        return None
