"""`tokfair.repair`: add tokens where the premium is highest, and let the gate judge the result."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokfair import Verdict, check
from tokfair.core import progress
from tokfair.core.display import records
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, write_atomically
from tokfair.features.repair import folder
from tokfair.features.repair import summary as view
from tokfair.features.repair.job import Job, Plan
from tokfair.features.repair.material import gather
from tokfair.features.repair.options import RepairOptions
from tokfair.features.repair.outcome import Outcome
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Answer
from tokfair.result import Result
from tokfair.vocabulary.training_text import Weights, parse_weights

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REGAINED = "It needs more tokens because text that the base lost is now spelled."


@dataclass(frozen=True, eq=False, repr=False)
class Repaired(Answer):
    path: Path
    verdict: Verdict  # of `check --keep-ids` against the base
    _outcome: Outcome

    @property
    def table(self) -> pd.DataFrame:
        """A row per language, before and after, on the held-out text."""
        return self._outcome.table

    @property
    def added(self) -> pd.DataFrame:
        """A row per new token, as in added.csv."""
        return self._outcome.added

    @property
    def curve(self) -> pd.DataFrame:
        """The worst and the median premium against the number of tokens added."""
        return self._outcome.curve

    @property
    def before(self) -> Result:
        return self._outcome.before

    @property
    def after(self) -> Result:
        return self._outcome.after

    @property
    def basis(self) -> list[str]:
        return [*view.findings(self._outcome), *self._judged(), *view.footer(self._outcome)]

    @property
    def exit_status(self) -> int:
        return self.verdict.exit_status

    def plot(self) -> "Figure":
        from tokfair.features.repair import figure
        from tokfair.output.figures import render

        return render.figure(figure.draw(self._outcome))

    def as_json(self) -> dict[str, Any]:
        outcome = self._outcome
        return {
            **asdict(outcome.facts),
            "target_met": outcome.target_met,
            "verdict": self.verdict.status,
            "failures": [*self.verdict.problems, *self.verdict.failures],
            "languages": records(outcome.table),
            "curve": records(outcome.curve),
            "warnings": list(outcome.notes),
            "signature": outcome.after.signature,
        }

    def print(self) -> None:
        view.print_repair(self._outcome, self.basis)

    def _judged(self) -> list[str]:
        verdict = self.verdict
        headline = f"`check --keep-ids` against the base: {verdict.status}."
        waived = [
            f"Waived, as your own check would need: {row['name']}. {_REGAINED}"
            for row in records(verdict.table)
            if row["waived"]
        ]
        return [headline, *verdict.problems, *verdict.failures, *waived]


def repair(
    *,
    tokenizer: Any = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    add: int,
    output: StrPath,
    languages: str | Iterable[str] | None = None,
    weights: Weights = (),
    test: StrPath | Mapping[str, Any] | None = None,
    test_split: str | None = None,
    plain: bool = False,
    target: float | None = None,
    protect: StrPath | Iterable[StrPath] = (),
    keep_ascii: bool = False,
    lift_floor: bool = False,
    reference: str | None = None,
    seed: int | None = None,
    config: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Repaired:
    """Add at most `add` tokens to `tokenizer`, and write it to the folder `output`.

    `corpus` is as for `run`, or plain text per language; `plain` says so where its files happen to
    be of equal length. It is judged on `test`, or `test_split`, or else a seeded fifth of it.
    `weights` are as {"Hindi": 2}: that language's premium then counts double. Every old id keeps
    its meaning, and the reference language and the files under `protect` keep their ids.
    """
    options = RepairOptions.of(locals())
    inputs = Inputs.resolve(options)
    if len(inputs.config.tokenizers) != 1 or not inputs.has_corpus:
        raise InputError("A repair takes one tokenizer (-t) and a corpus to train on (--corpus).")

    path, live = options.output, next(iter(inputs.live.values()), None)
    job = Job(inputs.config, inputs.execution, live, options.lift_floor)
    folder.check_target(path, job.source.files)
    source = inputs.training_text(plain=options.plain)
    material = gather(source, inputs.second_corpus(options.test, options.test_split), inputs.config)

    weighted = parse_weights(weights, source.find)
    if stray := weighted.keys() - {*material.languages}:
        raise InputError(f"{min(stray)} has a weight, but is not among the languages to repair.")
    outcome = job.run(
        material,
        Plan(
            options.add,
            path,
            weighted,
            options.target,
            options.protect,
            options.keep_ascii,
            options.lift_floor,
        ),
    )

    verdict = check(
        outcome.before,
        outcome.after,
        policy={"waivers": _for_regained_text(outcome)},
        keep_ids=True,
        same_ids=material.reference,
        offline=offline,
    )
    repaired = Repaired(path, verdict, outcome)
    summary = json.dumps(repaired.as_json(), indent=1, ensure_ascii=False)
    write_atomically(path / folder.SUMMARY, summary.encode())
    write_atomically(path / folder.TABLE, outcome.table.to_csv(index=False).encode())
    write_atomically(path / folder.VERDICT, verdict.as_markdown().encode())
    if outcome.curve["worst"].notna().any():
        repaired.plot().savefig(path / folder.PLOT)
    progress.say(f"Wrote {path}; use it with -t {path}")
    return repaired


def _for_regained_text(outcome: Outcome) -> list[dict[str, Any]]:
    """The gate itself excuses only a language that was lossy."""
    rows = outcome.table.query("lost_after < lost_before and tokens_after > tokens_before")
    rules = ["max_token_rise", "max_premium_rise"]
    dearer = rows.loc[rows["status_before"] == "ok", "language"]
    return [{"languages": [code], "rules": rules, "reason": _REGAINED} for code in dearer]
