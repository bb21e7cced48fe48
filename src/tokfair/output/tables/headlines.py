"""The findings of a result, in the sentences that the terminal, the page and the tables share.

They are about the first kind of tokenizer in the ranking, and about languages with enough text.
The last one says what that leaves out.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tokfair.core.display import counted, records
from tokfair.core.errors import listed
from tokfair.metrics.comparisons import survives_languages
from tokfair.output.tables import pairs, summary_tables
from tokfair.output.tables.summary_tables import Row
from tokfair.result import Result

_MOST_REVERSALS = 2
_WITHHELD = {"lossy": ("lost text", "text is lost"), "failed": ("failures", "counting failed")}


class Headline(NamedTuple):
    kind: Literal["most_even", "cheapest", "most_expensive", "left_out"]
    topic: str  # a heading
    subject: str  # the answer in a word or two
    text: str


def statements(result: Result) -> list[Headline]:
    """The first is about the first row of the ranking, if there is anything to rank."""
    return [*_most_even(result), *_cheapest(result), _most_expensive(result), _left_out(result)]


def most_even(result: Result) -> list[Row]:
    """The tokenizers that share first place."""
    rows = _contenders(result)
    return [row for row in rows if row["rank"] == rows[0]["rank"]]


def cheapest(result: Result) -> Row | None:
    """Decided pair by pair, since two that cover as many languages may not cover the same ones."""
    if len(result.manifest["languages"]) == 1:
        rows = summary_tables.contenders(result)
        return min(rows, key=lambda row: row["reference_tokens"], default=None)
    rows = _contenders(result)
    losses = {row["tokenizer"]: 0 for row in rows}
    for pair in records(result.comparisons):
        if {pair["tokenizer"], pair["other"]} <= losses.keys() and pair["tokens_ratio"] != 1:
            losses[pair["tokenizer" if pair["tokens_ratio"] > 1 else "other"]] += 1
    return min(rows, key=lambda row: (losses[row["tokenizer"]], row["mean_tokens"]), default=None)


def _contenders(result: Result) -> list[Row]:
    """Without those that have no reliable premium at all."""
    return [row for row in summary_tables.contenders(result) if row["worst"] is not None]


def _rivals(result: Result, label: str) -> dict[str, Row]:
    """The other contenders, each with its comparison against this one."""
    others = {row["tokenizer"] for row in _contenders(result)} - {label}
    return {
        rival: pair
        for pair in records(result.comparisons)
        if label in (sides := {pair["tokenizer"], pair["other"]})
        for rival in sides & others
    }


def _noun(result: Result) -> str:
    """What to call a leader, so that an encoder further down does not contradict the sentence."""
    kinds = {row["kind"] for row in summary_tables.standings(result) if row["rank"]}
    return "generative tokenizer" if len(kinds) > 1 else "tokenizer"


def _most_even(result: Result) -> Iterator[Headline]:
    if not (tied := most_even(result)):
        return
    first, rows = tied[0], _contenders(result)
    label, rivals = first["tokenizer"], _rivals(result, first["tokenizer"])
    gini = f"a Gini of {first['gini']:.3f}"
    covered = counted(first["coverage"], "language")
    some_cover_less = len(summary_tables.leaders(result)) > len(rows)
    if len(rows) == 1:
        reason = "ranks first because it covers the most languages. It " * some_cover_less
        yield Headline("most_even", "Evenness", label, f"{label} {reason}has {gini} on {covered}.")
        return

    field = counted(len(rows), _noun(result)) + f" that cover {covered}" * some_cover_less
    sentences = [f"{label} is the most even of the {field}, with {gini}."]
    if others := [row["tokenizer"] for row in tied[1:]]:
        sentences.append(f"It is tied with {listed(others)}.")
    if cheaper := [x for x, pair in rivals.items() if pairs.cheaper_everywhere(pair) == x]:
        sentences.append(f"But it needs more tokens than {listed(cheaper)} in every language.")
    if close := [
        x for x, p in rivals.items() if p["fairer"] == label and not survives_languages(p)
    ]:
        sentences.append(
            f"Its lead over {listed(close)} is not significant when languages are resampled."
        )
    yield Headline("most_even", "Most even", label, " ".join(sentences))


def _cheapest(result: Result) -> Iterator[Headline]:
    if not (best := cheapest(result)):
        return
    label = best["tokenizer"]
    if len(result.manifest["languages"]) == 1:
        if len(summary_tables.contenders(result)) > 1:
            text = f"{label} is the cheapest, at {best['reference_tokens']:,} tokens."
            yield Headline("cheapest", "Cheapest", label, text)
        return

    cost = f"{best['mean_tokens']:,.0f} tokens for the average language"
    rows, rivals = _contenders(result), _rivals(result, label)
    if not rivals:
        yield Headline("cheapest", "Cost", label, f"{label} needs {cost}.")
        return

    def strength(rival: str) -> tuple[int, float]:
        ratio = rivals[rival]["tokens_ratio"]
        return pairs.languages_won(rivals[rival], rival), min(ratio, 1 / ratio)

    first = rows[0]["tokenizer"]
    sentences = [f"{label} is {'also ' * (label == first)}the cheapest, at {cost}."]
    compared = dict.fromkeys(x for x in (first, max(rivals, key=strength)) if x in rivals)
    sentences += [pairs.sentence(rivals[rival]) for rival in compared]
    if best["mean_tokens"] > min(row["mean_tokens"] for row in rows):
        sentences.append(
            "Totals compare only the text that both tokenizers cover, so the ranking's mean "
            "tokens are in another order."
        )
    sentences += _reversals(result, first)[:_MOST_REVERSALS]
    yield Headline("cheapest", "Cheapest", label, " ".join(sentences))


def _reversals(result: Result, first: str) -> list[str]:
    """Below the first row too, the more even of two tokenizers can cost more in every language."""
    others = {row["tokenizer"] for row in _contenders(result)} - {first}
    return [
        f"{pair['fairer']} is more even than {cheaper}, but needs more tokens in all "
        f"{pair['languages']} languages."
        for pair in records(result.comparisons)
        if pair["fairer"] and {pair["tokenizer"], pair["other"]} <= others
        if (cheaper := pairs.cheaper_everywhere(pair)) not in ("", pair["fairer"])
    ]


def _most_expensive(result: Result) -> Headline:
    names, leaders = summary_tables.language_names(result), summary_tables.leaders(result)
    every = summary_tables.cells(result).values()
    cells = [cell for cell in every if cell["language"] != result.reference]
    reliable = [cell for cell in cells if cell["tokenizer"] in leaders and not cell["thin"]]
    measured: dict[str, list[Row]] = {}
    for cell in reliable:
        if cell["status"] == "ok":
            measured.setdefault(cell["language"], []).append(cell)
    lossy = (cell["language"] for cell in reliable if cell["status"] == "lossy")
    lost = [names[code] for code in dict.fromkeys(lossy) if code not in measured]

    subjects, sentences = lost[:1], []
    if measured:
        worst = max(measured.values(), key=lambda each: min(cell["premium"] for cell in each))
        subject, sentence = _at_its_best(result, worst)
        subjects.append(subject)
        sentences.append(sentence)
        first = summary_tables.standings(result)[0]
        if (first["worst"] or 0) > 1 and first["worst_language"] != worst[0]["language"]:
            sentences.append(
                f"Under {first['tokenizer']} alone, {names[first['worst_language']]} pays most "
                f"({first['worst']:.2f}×)."
            )
        sentences += _highest(result, cells, min(cell["premium"] for cell in worst))
    if lost:
        who = leaders[0] if len(leaders) == 1 else f"Every {_noun(result)}"
        sentences.append(f"{who} loses too much of the text to give a premium for {listed(lost)}.")
    if sentences:
        return Headline("most_expensive", "Pays most", subjects[-1], " ".join(sentences))
    if len(names) == 1:
        text = f"{names[result.reference]} is the only language, so there is a cost but no premium."
    else:
        text = "There is no reliable premium: every language is lossy, failed or has a low sample."
    return Headline("most_expensive", "Premiums", "none", text)


def _at_its_best(result: Result, cells: Sequence[Row]) -> tuple[str, str]:
    """The name of the language whose lowest premium is the highest, and a sentence on it."""
    names, leaders = summary_tables.language_names(result), summary_tables.leaders(result)
    lowest = min(cells, key=lambda cell: (cell["premium"], leaders.index(cell["tokenizer"])))
    fewest = min(cells, key=lambda cell: cell["tokens"])
    label, name, reference = lowest["tokenizer"], names[lowest["language"]], names[result.reference]
    takes = f"{name} takes {lowest['premium']:.2f}× the tokens of {reference}"
    if lowest["premium"] <= 1:
        under = f"Under {label}" if len(leaders) == 1 else "At its lowest premium"
        return "none", f"{under}, no language takes more tokens than {reference}."
    if len(leaders) == 1:
        return name, f"{name} pays most: under {label}, {takes.replace(name, 'it', 1)}."
    if fewest["tokens"] == lowest["tokens"]:
        return name, f"Even with its best {_noun(result)} ({label}), {takes}."
    # A tokenizer that is bad at the reference has low premiums, and must not be called the best.
    return name, (
        f"Even at its lowest premium (under {label}), {takes}. "
        f"It needs the fewest tokens under {fewest['tokenizer']}."
    )


def _highest(result: Result, cells: Sequence[Row], already_said: float) -> Iterator[str]:
    ranked = {row["tokenizer"] for row in summary_tables.standings(result) if row["rank"]}
    measured = [cell for cell in cells if cell["status"] == "ok"]
    reliable = [cell for cell in measured if cell["tokenizer"] in ranked and not cell["thin"]]
    top = max(reliable, key=lambda cell: cell["premium"])
    if top["premium"] > max(already_said, 1):
        is_top = top["premium"] == max(cell["premium"] for cell in measured)
        where = "anywhere" if is_top else "apart from baselines and low samples"
        name = summary_tables.language_names(result)[top["language"]]
        yield f"The highest {where} is {name}, {top['premium']:.2f}× under {top['tokenizer']}."


def _left_out(result: Result) -> Headline:
    rows, leaders = summary_tables.standings(result), summary_tables.leaders(result)
    names = summary_tables.language_names(result)
    parts: dict[str, str] = {}  # by a short name for each
    others = [row for row in rows if row["tokenizer"] not in leaders and row["coverage"]]
    for kind, why in (("encoder", ", whose models generate no text"), ("baseline", "")):
        if labels := [row["tokenizer"] for row in others if row["kind"] == kind]:
            parts[f"{kind}s"] = f"the {kind}s ({listed(labels)}){why}"
    for status, (subject, cause) in _WITHHELD.items():
        struck = [
            f"{row['tokenizer']} in {row[status]} of {counted(len(names), 'language')}"
            for row in rows
            if row[status] and row not in others
        ]
        if struck:
            parts[subject] = f"{listed(struck, 3)}, where {cause}"
    if low := summary_tables.low_sample_languages(result):
        parts["low samples"] = f"languages with a low sample ({listed(names[c] for c in low)})"

    sentences = [f"Left out of these findings: {'; '.join(parts.values())}."] if parts else []
    skipped = [note for note in result.warnings if note.kind == "skipped_tokenizer"]
    subject = ", ".join([*parts, *["skipped tokenizers"] * bool(skipped)]) or "nothing"
    text = " ".join([*sentences, *skipped]) or "No tokenizer or language was left out."
    return Headline("left_out", "Left out", subject, text)
