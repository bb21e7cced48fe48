"""An explanation's numbers, put into a few plain sentences."""

from collections.abc import Iterator

from tokfair.core.languages import script_name
from tokfair.features.diagnostics.explanation import Explanation

_NOTABLE = 1.15  # a smaller ratio is not named as a cause
_NOTABLE_SHARE = 0.05
_MARKS_TO_BLAME = 0.2  # of the floor


def diagnose(found: Explanation) -> list[str]:
    cell = found.cell
    if cell["status"] == "lossy":
        return [
            f"{cell['reason']} Text that is lost costs few tokens, so the premium is withheld.",
            "The remedy is byte fallback, or entries for the missing characters, which "
            "`tokfair repair` adds.",
        ]
    if cell["premium"] < _NOTABLE:
        verdict = "less than" if cell["premium"] < 1 / _NOTABLE else "about as much as"
        return [f"{cell['name']} costs {verdict} {found.reference}.", *_loss(found)]
    return [*_text(found), *_vocabulary(found), *_floor(found), *_loss(found)]


def _text(found: Explanation) -> Iterator[str]:
    cell = found.cell
    length, width = cell["characters_factor"], cell["bytes_factor"]
    characters = f"{cell['name']} takes {length:.2f} times the characters of {found.reference}"
    if length >= _NOTABLE:
        yield f"The text itself is longer: {characters}."
    else:
        yield f"Length is not the cause: {characters}."
    if width >= _NOTABLE:
        yield f"UTF-8 spends {width:.2f} times as many bytes on each of them."
    density = cell["tokens_factor"]
    if density >= _NOTABLE:
        yield f"The tokenizer adds to the cost: it takes {density:.2f} times the tokens per byte."
    elif density <= 1 / _NOTABLE:
        yield f"The tokenizer wins some back: it takes {density:.2f} times the tokens per byte."


def _vocabulary(found: Explanation) -> Iterator[str]:
    script, entries = script_name(found.cell["script"]), found.script_entries
    if entries is not None and found.vocabulary:
        served = f"{entries:,} of its {found.vocabulary:,} entries are in {script} script"
        if found.cell["script"] == found.reference_script:
            yield f"{served}, which {found.cell['name']} shares with {found.reference}."
        elif (others := found.reference_script_entries) is not None:
            yield f"{served}, against {others:,} in {script_name(found.reference_script)}."
    if found.evidence and found.evidence.fragments >= _NOTABLE_SHARE:
        yield f"{found.evidence.fragments:.0%} of the tokens are fragments of a character."


def _floor(found: Explanation) -> Iterator[str]:
    cell, floor = found.cell, found.cell["floor_premium"]
    remedy = f"the remedy is more entries for {cell['name']}, which `tokfair repair` adds."
    if floor is None:
        if found.script_entries is not None:
            yield f"No pre-tokenizer sets a floor: {remedy}"
        return
    if floor < _NOTABLE:
        yield f"The pre-tokenizer is not in the way (its floor is {floor:.2f}), so {remedy}"
        return
    marks = found.evidence.cut_at_marks or 0 if found.evidence else 0
    cause = (
        f" It splits words at combining marks, such as vowel signs: {marks:.0%} of its pieces "
        "would go without them."
    )
    yield (
        f"The pre-tokenizer alone cuts the text into {floor:.2f} times as many pieces as "
        f"{found.reference} has tokens.{cause if marks >= _MARKS_TO_BLAME else ''}"
    )
    if cell["premium"] / floor >= _NOTABLE:
        yield (
            f"While that pre-tokenizer stays, more merges can bring the premium from "
            f"{cell['premium']:.2f} down to {floor:.2f} at best. `tokfair repair` adds them."
        )
    else:
        yield "While that pre-tokenizer stays, more merges would hardly help."
    if marks >= _MARKS_TO_BLAME:
        yield "To go lower, `tokfair repair --lift-floor` keeps marks inside words."
    else:
        yield "Going lower needs another pre-tokenizer."


def _loss(found: Explanation) -> Iterator[str]:
    if lost := found.cell["lost"]:
        share = f"{lost:.2%}" if lost >= 0.0001 else "Under 0.01%"
        yield f"{share} of the characters are lost, and lost text costs few tokens."
