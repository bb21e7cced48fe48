"""`tokfair.check`: load the policy, open both sides, apply the rules and explain the changes."""

import io
import os
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core.errors import InputError, TokfairError, UnavailableError, describe
from tokfair.core.files import StrPath, user_path
from tokfair.features.gate import causes, reports, rules, sides
from tokfair.features.gate.changes import Breach
from tokfair.features.gate.options import CheckOptions
from tokfair.features.gate.policy import Policy, load_policy
from tokfair.features.gate.sides import NotComparableError, Setup, Side, UnloadableError
from tokfair.features.gate.text import as_markdown, footnotes, headline, print_verdict
from tokfair.output.answer import Answer

_EXIT_STATUS = {"passed": 0, "failed": 1, "not comparable": 3}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Answer):
    """The answer of a check. It is true only if the check passed, and prints like the command."""

    problems: tuple[str, ...] = ()  # why the sides are not comparable
    notes: tuple[str, ...] = ()
    signature: str = ""
    pairs: tuple[rules.TokenizerPair, ...] = ()
    text_measured: str = ""
    policy: Policy | None = None
    policy_origin: str = ""
    quotable: bool | None = None  # None: the user did not say, and the corpus's terms forbid it

    @property
    def status(self) -> str:
        """`passed`, `failed` or `not comparable`."""
        return "not comparable" if self.problems else "failed" if self.failures else "passed"

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    @property
    def failures(self) -> tuple[str, ...]:
        """A line for each broken rule that is not waived."""
        return tuple(f"{pair.candidate}: {line}" for pair in self.pairs for line in pair.failures)

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer and language. docs/gate.md describes the columns."""
        return pd.DataFrame(reports.change_rows(self))

    changes = table

    @property
    def basis(self) -> list[str]:
        return [headline(self), *self.problems, *footnotes(self), self.signature]

    def as_json(self) -> dict[str, Any]:
        return reports.as_json(self)

    def as_markdown(self) -> str:
        """A pull-request comment."""
        return as_markdown(self)

    def as_junit(self) -> str:
        return reports.as_junit(self)

    def print(self) -> None:
        # The user's own terminal may show any corpus, but a CI log can be public.
        quote = not os.environ.get("CI") if self.quotable is None else self.quotable
        print_verdict(self, quote=quote)

    def __repr__(self) -> str:
        with redirect_stdout(io.StringIO()) as text:
            print_verdict(self, quote=bool(self.quotable))
        return text.getvalue().rstrip()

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
    """Check that a change of tokenizer makes no language worse.

    Each side is a Result, a result folder, a baseline file, or whatever `run` takes as
    `tokenizers`. A tokenizer is measured as the other side was, unless the arguments say
    otherwise. `policy` is a TOML file or its keys; by default, the `[tool.tokfair]` nearest to
    the baseline, or else to the working folder. The arguments after it override its keys.
    """
    arguments = dict(locals())
    _refuse_overwriting([junit, markdown], [baseline, candidate, policy, config, corpus])
    files = [user_path(path) if path else None for path in (junit, markdown)]
    void_reports("The check did not finish.", *files)  # in case this process is killed
    try:
        verdict = _check(CheckOptions.of(arguments))
        reports.write(verdict, *files)
    except Exception as error:
        with suppress(OSError):
            reports.write(Verdict((describe(error),)), *files)
        raise
    return verdict


def assert_no_regression(baseline: Any, candidate: Any, **options: Any) -> None:
    """`check` for a test: unless it passes, raise an AssertionError that shows its tables."""
    __tracebackhide__ = True  # pytest then points at the test's own line
    verdict = check(baseline, candidate, **options)
    if not verdict.passed:
        raise AssertionError(f"tokfair: {verdict.status}\n{verdict}")


def void_reports(why: str, junit: Path | None = None, markdown: Path | None = None) -> None:
    """Overwrite an earlier check's reports, but no other file, with the reason for no verdict."""
    earlier = (path if path and reports.is_report(path) else None for path in (junit, markdown))
    reports.write(Verdict((why,)), *earlier)


def _check(options: CheckOptions) -> Verdict:
    saved = sides.saved_at(options.baseline)
    policy, origin = load_policy(options, saved and saved.absolute().parent)
    try:
        old, new, setup = sides.open_sides(options)
    except UnloadableError as error:
        pairs = tuple(
            rules.TokenizerPair(label, label, (), tuple(Breach("loads", line) for line in lines))
            for label, lines in error.errors.items()
        )
        return Verdict(notes=error.problems, pairs=pairs, policy_origin=origin)
    except UnavailableError as error:
        problems = error.problems if isinstance(error, NotComparableError) else (str(error),)
        return Verdict(problems, policy_origin=origin)
    verdict = _with_causes(judge(old, new, policy), old, new, setup)
    warnings = [note for note in new.result.warnings if note.tokenizer] if new.result else []
    return replace(verdict, notes=(*verdict.notes, *warnings), policy_origin=origin)


def judge(old: Side, new: Side, policy: Policy) -> Verdict:
    saved, now = old.snapshot, new.snapshot
    if obstacles := tuple(sides.obstacles(saved, now)):
        return Verdict(obstacles, signature=now.signature)
    policy = policy.resolved(now)
    labels = sides.paired_labels(saved, now).items()
    pairs = tuple(rules.compare(old, new, each, policy) for each in labels)
    if problems := tuple(f"{pair.title}: {line}" for pair in pairs for line in pair.problems):
        return Verdict(problems, signature=now.signature)
    notes = (
        *sides.cautions(saved, now),
        *(f"{pair.title}: {line}" for pair in pairs for line in pair.notes),
        *rules.unused_waivers(pairs, policy),
    )
    return Verdict((), notes, now.signature, pairs, now.text_measured, policy)


def _with_causes(verdict: Verdict, old: Side, new: Side, setup: Setup) -> Verdict:
    """If a tokenizer or the corpus is not available, add a note. The status never changes."""
    config, quotable = new.snapshot.config, setup.inputs.config.examples
    pairs, notes = [], list(verdict.notes)
    for pair in verdict.pairs:
        found: tuple[causes.Cause, ...] = ()
        if changes := causes.worth_explaining(pair.changes, config.reference):
            try:
                before, after = old.tokenizer(pair.baseline), new.tokenizer(pair.candidate)
                setup.require_same_text(old.snapshot)
                found = tuple(causes.find_causes(changes, before, after, setup.corpus, config))
                quotable = True if quotable is None and setup.corpus.quotable else quotable
            except (TokfairError, OSError) as error:
                notes.append(f"{pair.title}: cannot list the tokens that changed. {error}")
        pairs.append(replace(pair, causes=found))
    return replace(verdict, notes=tuple(notes), pairs=tuple(pairs), quotable=quotable)


def _refuse_overwriting(written: list[StrPath | None], read: list[Any]) -> None:
    inputs = {user_path(each).resolve() for each in read if isinstance(each, str | os.PathLike)}
    for path in filter(None, written):
        if user_path(path).is_file() and user_path(path).resolve() in inputs:
            raise InputError(f"{path} is an input of this check. Write the report elsewhere.")
