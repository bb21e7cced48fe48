"""`tokfair.repair`: add tokens where the premium is highest, and check the result with the gate."""

import json
import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokfair import Verdict, check
from tokfair.core import progress
from tokfair.core.display import printable, records
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.core.folders import OutputFolder
from tokfair.features.repair import summary
from tokfair.features.repair.data import split_data
from tokfair.features.repair.job import RepairJob
from tokfair.features.repair.model_files import MODEL_CONFIG
from tokfair.features.repair.options import RepairOptions
from tokfair.features.repair.outcome import Outcome
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Answer
from tokfair.result import Result
from tokfair.result.csv_tables import escaped
from tokfair.vocabulary.training_text import STAMP_FILE, Weights, parse_weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RECOVERED = "It needs more tokens because text that the base lost is now encoded."
# What counts as tokfair's in a folder of the first release, which kept no list of its files.
_UNLISTED_FILES = f"""tokenizer.json tokenizer_config.json special_tokens_map.json added_tokens.json
tokenizer.tiktoken tiktoken.json tekken.json tokenizer.model added.csv added.json before_after.csv
repair.json premiums.png verdict.md {STAMP_FILE}"""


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
        """A row per new token, with the columns of added.csv."""
        return self._outcome.added.drop(columns="bytes")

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
        runtimes = self._outcome.facts.runtimes
        rows = [f"{each.runtime}: {each.status}. {each.detail}" for each in runtimes]
        return [*self._text_lines(), *rows, self.after.signature]

    @property
    def exit_status(self) -> int:
        return self.verdict.exit_status

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from tokfair.features.repair import figure

        return figure.draw(self._outcome, ax)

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
        summary.print_repair(self._outcome, self._text_lines())

    def _text_lines(self) -> list[str]:
        outcome = self._outcome
        return [*summary.findings(outcome), *self._verdict_lines(), *summary.footer(outcome)]

    def _verdict_lines(self) -> list[str]:
        verdict = self.verdict
        headline = f"`check --keep-ids` against the base: {verdict.status}."
        waived = [
            f"The rise for {row['name']} was waived; your own check needs that too. {_RECOVERED}"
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
    protect_probe: bool = True,
    min_documents: int = 2,
    min_gain: float = 0.00001,
    reference: str | None = None,
    seed: int | None = None,
    config: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Repaired:
    """Add at most `add` tokens to `tokenizer`, and write it to the folder `output`.

    `corpus` is as for `run`, or plain text per language; `plain` says so where its files happen to
    be of equal length. The test text is `test`, `test_split`, or else a seeded fifth of `corpus`.
    With `weights={"Hindi": 2}`, that language's premium counts double. Every old id keeps
    its meaning, and the reference language and the files under `protect` keep their ids.
    """
    options = RepairOptions.of(locals())
    inputs = Inputs.resolve(options)
    if len(inputs.config.tokenizers) != 1 or not inputs.has_corpus:
        raise InputError("A repair takes one tokenizer (-t) and a corpus to train on (--corpus).")

    job = RepairJob(inputs, options)
    folder = _output_folder(options.output, job.model.contents)
    folder.check(options.output, job.source.files)
    training = inputs.training_text(plain=options.plain)
    test_corpus = inputs.second_corpus(options.test, options.test_split)
    data = split_data(training, test_corpus, inputs.config)
    weights = parse_weights(options.weights, training.find)
    if unused := weights.keys() - {*data.languages}:
        raise InputError(f"{min(unused)} has a weight, but is not among the languages to repair.")

    with folder.write(options.output) as draft:
        outcome = job.run(data, weights, draft)
        verdict = check(
            outcome.before,
            outcome.after,
            policy={"waivers": _waivers_for_recovered_text(outcome)},
            keep_ids=True,
            same_ids=data.reference,
            offline=options.offline,
        )
        outcome = replace(outcome, after=_moved(outcome.after, options.output))
        repaired = Repaired(options.output, verdict, outcome)
        _write_reports(repaired, outcome, draft)
    progress.say(f"Wrote {options.output}; use it with -t {options.output}")
    return repaired


def _output_folder(path: Path, base_files: Mapping[str, bytes]) -> OutputFolder:
    """Without a list of files, a chat template is the user's unless it is a copy of the base's."""
    present = (name for name in base_files if name != MODEL_CONFIG and (path / name).is_file())
    copies = [name for name in present if (path / name).read_bytes() == base_files[name]]
    return OutputFolder(
        "from `tokfair repair`",
        lambda folder: (folder / "added.csv").is_file() and (folder / STAMP_FILE).is_file(),
        marker="added.csv",
        unlisted="|".join(map(re.escape, [*_UNLISTED_FILES.split(), *copies])),
    )


def _waivers_for_recovered_text(outcome: Outcome) -> list[dict[str, Any]]:
    """The gate accepts more tokens for recovered text only if the language was lossy."""
    rows = outcome.table.query("lost_after < lost_before and tokens_after > tokens_before")
    rules = ["max_token_rise", "max_premium_rise"]
    codes = rows.loc[rows["status_before"] == "ok", "language"]
    return [{"languages": [code], "rules": rules, "reason": _RECOVERED} for code in codes]


def _moved(result: Result, folder: Path) -> Result:
    """Point a result at the final folder, so that `check` can find its tokenizer later."""
    manifest = deepcopy(result.manifest)
    for tokenizer in (*manifest["tokenizers"].values(), *manifest["config"]["tokenizers"]):
        tokenizer["source"] = str(folder.absolute())
    return replace(result, manifest=manifest)


def _write_reports(repaired: Repaired, outcome: Outcome, folder: Path) -> None:
    tokens = [
        row | {"replaces": [int(index) for index in row["replaces"].split()]}
        for row in records(outcome.added)
    ]
    reports = {
        "added.csv": _as_csv(repaired.added),
        "added.json": json.dumps(tokens, ensure_ascii=False),
        "before_after.csv": _as_csv(repaired.table),
        "repair.json": json.dumps(repaired.as_json(), indent=1, ensure_ascii=False),
        "verdict.md": repaired.verdict.as_markdown(),
    }
    for name, text in reports.items():
        (folder / name).write_bytes(text.encode())
    if repaired.curve["worst"].notna().any():
        repaired.plot().savefig(folder / "premiums.png")


def _as_csv(table: pd.DataFrame) -> str:
    """With control characters spelled out, and no cell that a spreadsheet would run."""
    safe = table.astype(object).map(lambda c: escaped(printable(c)) if isinstance(c, str) else c)
    return safe.to_csv(index=False, lineterminator="\n")
