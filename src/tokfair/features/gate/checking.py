"""A check from end to end: count what is not yet counted, judge it, and find out why it moved."""

from dataclasses import replace
from typing import Any

from tokfair.core.errors import UnavailableError
from tokfair.features.gate.causes import with_causes
from tokfair.features.gate.comparable import NotComparableError
from tokfair.features.gate.judge import judge
from tokfair.features.gate.judgement import Judgement
from tokfair.features.gate.measurer import Measurer, refuse_measuring_options
from tokfair.features.gate.options import CheckOptions
from tokfair.features.gate.policy import Policy
from tokfair.features.gate.sides import Side, open_saved, require_baseline


def check_sides(baseline: Any, candidate: Any, policy: Policy, options: CheckOptions) -> Judgement:
    try:
        old, new, measurer = _measured(baseline, candidate, options)
    except NotComparableError as error:
        return Judgement(error.problems)
    except UnavailableError as error:
        return Judgement((str(error),))
    judgement = with_causes(judge(old, new, policy), old, new, measurer)
    return replace(judgement, notes=(*judgement.notes, *_warnings_on_tokenizers(new)))


def _measured(baseline: Any, candidate: Any, options: CheckOptions) -> tuple[Side, Side, Measurer]:
    offline = options.offline
    old = open_saved(baseline, "baseline", offline=offline)
    new = open_saved(candidate, "candidate", offline=offline)
    saved = old or new
    measurer = Measurer(options, saved.snapshot if saved else None)
    if not old:
        require_baseline(baseline)
    elif new:
        refuse_measuring_options(options)
    else:
        measurer.require_same_text(old.snapshot)
    old = old or measurer.measure(baseline, "baseline")
    return old, new or measurer.measure(candidate, "candidate"), measurer


def _warnings_on_tokenizers(side: Side) -> list[str]:
    """That one was trained on this very text, say. The run's other warnings are on the corpus."""
    return [note for note in side.result.warnings if note.tokenizer] if side.result else []
