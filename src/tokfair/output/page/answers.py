"""What the page opens with: the most even tokenizer, the cheapest, and who is served worst."""

from collections.abc import Iterator

from tokfair.core.display import counted, number
from tokfair.metrics.comparisons import survives_languages
from tokfair.output.page.findings import Finding, listed
from tokfair.output.tables import headlines, pairs
from tokfair.output.tables.summary_tables import Row
from tokfair.result import Result


def answers(result: Result) -> list[Finding]:
    if found := [*_most_even(result), *_cheapest(result), *_worst_served(result)]:
        return found
    if len(result.manifest["languages"]) > 1:
        sentence = "No premium could be measured: every cell is lossy, failed or thin."
    else:
        sentence = "A premium needs a second language. The ranking has this one's tokens."
    return [Finding("none", "Premiums", sentence)]


def _most_even(result: Result) -> Iterator[Finding]:
    if not (tied := headlines.most_even(result)):
        return
    leaders = [row["tokenizer"] for row in tied]
    best, rivals = tied[0], _rivals(result, leaders[0])
    dearer = [
        f"But {rival} needs fewer tokens in every language."
        for rival, pair in rivals.items()
        if pairs.cheaper_everywhere(pair) == rival
    ]
    fragile = [
        rival
        for rival, pair in rivals.items()
        if pair["fairer"] == leaders[0] and not survives_languages(pair)
    ]
    sentences = [
        *dearer[:1],
        f"{leaders[0]} has a Gini of {number(best['gini'], '.3f')} over "
        f"{counted(best['coverage'], 'language')} (0 is even), and takes {_cost(best)}.",
        *([f"It ties with {listed(leaders[1:])}."] if leaders[1:] else []),
        *([f"With other languages, {listed(fragile)} could lead."] if fragile else []),
    ]
    yield Finding(leaders[0], "Most even" if rivals else "Evenness", " ".join(sentences))


def _cheapest(result: Result) -> Iterator[Finding]:
    if (best := headlines.cheapest(result)) and (rivals := _rivals(result, best["tokenizer"])):
        nearest = min(rivals.values(), key=lambda p: max(p["tokens_ratio"], 1 / p["tokens_ratio"]))
        sentence = f"It takes {_cost(best)}. {pairs.sentence(nearest)}"
        yield Finding(best["tokenizer"], "Cheapest", sentence)


def _worst_served(result: Result) -> Iterator[Finding]:
    unserved, worst = headlines.unserved(result), headlines.worst_served(result)
    sentences = [f"Too much of {listed(unserved)} is lost to give a premium."] if unserved else []
    if worst:
        figures = listed([f"{cell['premium']:.2f} for {cell['name']}" for cell in worst])
        sentences.append(f"The lowest premium on offer is {figures}.")
    if sentences:
        first = unserved[0] if unserved else worst[0]["name"]
        yield Finding(first, "Worst served", " ".join(sentences + headlines.encoders_aside(result)))


def _rivals(result: Result, label: str) -> dict[str, Row]:
    """The other contenders, each with its comparison against this one."""
    others = {row["tokenizer"] for row in headlines.contenders(result)} - {label}
    return {
        rival: pair
        for pair in pairs.ranked_pairs(result)
        if label in (sides := {pair["tokenizer"], pair["other"]})
        for rival in sides & others
    }


def _cost(row: Row) -> str:
    return f"{row['mean_tokens']:,.0f} tokens for this corpus in an average language"
