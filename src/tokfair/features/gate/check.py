"""`tokfair.check`: did a change of tokenizer make any language worse?"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.features.gate.checking import check_sides
from tokfair.features.gate.judgement import Judgement
from tokfair.features.gate.options import CheckOptions, PolicyOptions
from tokfair.features.gate.policy_file import load_policy
from tokfair.features.gate.rendering import outputs, wording
from tokfair.features.gate.rendering.files import Files
from tokfair.features.gate.rendering.junit import as_junit
from tokfair.features.gate.sides import saved_at
from tokfair.output.answer import Answer

_EXIT_STATUS = {"passed": 0, "failed": 1, "not comparable": 3}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Answer):
    """True only if it passed. Printing it shows the tables of `tokfair check`."""

    _judgement: Judgement

    @property
    def status(self) -> str:
        """`passed`, `failed` or `not comparable`."""
        return self._judgement.status

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    @property
    def failures(self) -> tuple[str, ...]:
        """A line for each broken rule that is not waived."""
        return self._judgement.failures

    @property
    def problems(self) -> tuple[str, ...]:
        """Why the sides are not comparable."""
        return self._judgement.problems

    @property
    def notes(self) -> tuple[str, ...]:
        return self._judgement.notes

    @property
    def signature(self) -> str:
        return self._judgement.signature

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer and language. docs/gate.md describes the columns."""
        return pd.DataFrame(self._judgement.rows())

    changes = table

    @property
    def basis(self) -> list[str]:
        judgement = self._judgement
        lines = [wording.headline(judgement), *self.problems, *wording.grounds(judgement)]
        return [*lines, self.signature]

    def as_json(self) -> dict[str, Any]:
        return outputs.as_json(self._judgement)

    def as_markdown(self) -> str:
        """A pull-request comment."""
        return outputs.as_markdown(self._judgement)

    def as_junit(self) -> str:
        return as_junit(self._judgement)

    def print(self) -> None:
        allowed = self._judgement.quotable
        # One's own terminal may show any corpus; a CI log can be public.
        quote = not os.environ.get("CI") if allowed is None else allowed
        outputs.print_verdict(self._judgement, quote=quote)

    def __repr__(self) -> str:
        return outputs.as_text(self._judgement)

    def __bool__(self) -> bool:
        return self.passed


def check(
    baseline: Any,
    candidate: Any,
    *,
    policy: StrPath | Mapping[str, Any] | None = None,
    max_token_rise: float | None = None,
    max_premium_rise: float | None = None,
    max_lost_rise: float | None = None,
    max_round_trip_fall: float | None = None,
    max_premium: float | None = None,
    max_gini: float | None = None,
    keep_ids: bool | None = None,
    keep_pipeline: bool | None = None,
    same_ids: str | Iterable[str] | None = None,
    config: StrPath | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    reference: str | None = None,
    examples: bool | None = None,
    junit: StrPath | None = None,
    markdown: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Verdict:
    """Did any language get worse?

    Each side is a Result, a result folder, a baseline file, or whatever `run` takes as
    `tokenizers`. A tokenizer is measured as the other side was, unless the arguments say
    otherwise. `policy` is a TOML file or its keys; by default, the `[tool.tokfair]` nearest to
    the baseline, or else to the working folder. The arguments after it override its keys.
    """
    arguments = dict(locals())
    _refuse_overwriting([junit, markdown], [baseline, candidate, policy, config, corpus])
    files = Files(*(user_path(path) if path else None for path in (junit, markdown)))
    with files.voided_on_failure():
        options = CheckOptions.of(arguments)
        overrides = {key: getattr(options, key) for key in PolicyOptions.model_fields}
        saved = saved_at(baseline)
        rules, origin = load_policy(policy, saved and saved.absolute().parent, overrides)
        judgement = replace(check_sides(baseline, candidate, rules, options), policy_origin=origin)
        files.write(judgement)
    return Verdict(judgement)


def void_reports(why: str, junit: Path | None = None, markdown: Path | None = None) -> None:
    """Overwrite an earlier check's reports with the reason why this one did not run."""
    Files(junit, markdown).void_earlier(why)


def assert_no_regression(baseline: Any, candidate: Any, **options: Any) -> None:
    """`check` for a test: unless it passes, raise an AssertionError that shows its tables."""
    __tracebackhide__ = True  # pytest then points at the test's own line
    verdict = check(baseline, candidate, **options)
    if not verdict.passed:
        raise AssertionError(f"tokfair: {verdict.status}\n{verdict}")


def _refuse_overwriting(written: list[StrPath | None], read: list[Any]) -> None:
    inputs = {user_path(each).resolve() for each in read if isinstance(each, str | os.PathLike)}
    for path in filter(None, written):
        if user_path(path).is_file() and user_path(path).resolve() in inputs:
            raise InputError(f"{path} is an input of this check. Write the report elsewhere.")
