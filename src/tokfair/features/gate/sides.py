"""Open or measure the two sides of a check, and tell whether they can be compared."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tokfair.backends import Source, Tokenizer, label_of, locate
from tokfair.backends.identity import Definition, definition_of
from tokfair.backends.identity.loading import load_errors
from tokfair.backends.model_folder import MAIN_FILES
from tokfair.core.config import TokenizerSpec, looks_like_path
from tokfair.core.errors import InputError, TokfairError, UnavailableError, listed
from tokfair.core.files import as_source, refuse_lfs_pointer, user_path
from tokfair.corpora.corpus import Corpus
from tokfair.counting import encoder
from tokfair.features.gate import baseline_file
from tokfair.features.gate.options import CheckOptions, SideOptions
from tokfair.features.gate.snapshot import COUNTING_OPTIONS, HASH_DIGITS, Snapshot
from tokfair.measure import runner
from tokfair.measure.inputs import Inputs, tokenizer_specs
from tokfair.result import Result, is_result, load

MOST_NAMED = 8
_COMPARABLE_METRICS = {1, 2, 3}  # they share their definitions, and only correct a few counts
_REFRESH = "If that is intended, write a new baseline."


class NotComparableError(UnavailableError):
    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


class UnloadableError(NotComparableError):
    """The candidate could not be measured, and its own library refuses it too."""

    def __init__(self, errors: Mapping[str, list[str]], *problems: str) -> None:
        super().__init__(*problems)
        self.errors = errors  # by label


@dataclass(frozen=True)
class Side:
    """The counts of one side, and access to its tokenizers if their files still exist."""

    snapshot: Snapshot
    role: str  # baseline or candidate
    result: Result | None = None  # a baseline file has none
    live: Mapping[str, Source] = field(default_factory=dict)
    offline: bool = False
    _latest: dict[str, tuple[Tokenizer, Source]] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, role: str, live: Mapping[str, Source], *, offline: bool) -> Self:
        if result.failures:
            raise NotComparableError(*_failure_lines(result, role))
        return cls(Snapshot.of(result), role, result, live, offline)

    def tokenizer(self, label: str) -> Tokenizer:
        """The tokenizer that was measured. Raises UnavailableError if it is gone or changed."""
        return self._loaded(label)[0]

    def definition(self, label: str) -> Definition:
        if (definition := definition_of(*self._loaded(label))) is None:
            raise UnavailableError(f"The {self.role} has no fixed ids.")
        return definition

    def _loaded(self, label: str) -> tuple[Tokenizer, Source]:
        if label not in self._latest:
            source = self.source(label)
            self._latest.clear()
            self._latest[label] = encoder.load(source), source
        return self._latest[label]

    def source(self, label: str, *, download: bool = True) -> Source:
        """The files that were measured. Raises UnavailableError if they are gone or changed."""
        role, origin = self.role, self.snapshot.tokenizers[label]
        if self.snapshot.only_counts(label):
            raise UnavailableError(f"The {role} gives only counts.")
        if label in self.live:
            return self.live[label]
        advice = f"For the details, pass that tokenizer's file in place of the saved {role}."
        try:
            source = locate(origin.spec(label), offline=self.offline or not download)
        except TokfairError:
            missing = f"The {role}'s {origin.source} cannot be found."
            raise UnavailableError(f"{missing} {advice}") from None
        if origin.fingerprint and not source.fingerprint.startswith(origin.fingerprint):
            changed = f"{origin.source} has changed since the {role} measured it."
            raise UnavailableError(f"{changed} {advice}")
        return source


@dataclass(frozen=True)
class Setup:
    """How to measure a tokenizer: as the options say, and otherwise like the `saved` side."""

    options: SideOptions
    saved: Snapshot | None = None

    @cached_property
    def inputs(self) -> Inputs:
        options, saved = self.options, self.saved
        if not saved or options.config:
            return Inputs.resolve(options)
        specs = [origin.spec(label) for label, origin in saved.tokenizers.items()]
        remembered = saved.config.override(languages=list(saved.languages), tokenizers=specs)
        changes: dict[str, Any] = {"languages": options.languages or None}
        if isinstance(options.corpus, str | os.PathLike):
            # The corpus has moved, and keeps its splits and columns.
            given = options.corpus
            source = given if isinstance(given, str) else as_source(given)
            changes["corpus"] = dict(remembered.corpus) | {"source": source}
        return Inputs.resolve(options.model_copy(update=changes), remembered)

    @cached_property
    def corpus(self) -> Corpus:
        inputs, options = self.inputs, self.options
        try:
            return inputs.corpus
        except InputError as error:
            if options.corpus is not None or _measuring_flags(options):
                raise
            raise NotComparableError(
                f"The saved counts are of {inputs.config.corpus.source}, which cannot be read. "
                f"Say where it is with --corpus. {error}"
            ) from None

    def require_same_text(self, old: Snapshot) -> None:
        digests = {code: texts.digest for code, texts in self.corpus.texts.items()}
        if problems := list(_corpus_differences(old, self.corpus.name, digests)):
            raise NotComparableError(*problems)

    def measure(self, tokenizers: Any, role: str) -> Side:
        given, live = tokenizer_specs(tokenizers)
        if not given:
            raise InputError(f"The {role} is empty. Give a tokenizer, a result or a baseline file.")
        specs = [self._completed(spec) for spec in given]
        config = self.inputs.config.override(tokenizers=specs)
        execution = self.inputs.execution
        result = runner.measure(config, execution, self.corpus, live)
        if role == "candidate" and result.failures:
            _raise_if_unloadable(result, live)
        return Side.of(result, role, live, offline=execution.offline)

    def _completed(self, spec: TokenizerSpec) -> TokenizerSpec:
        """If the config or the saved side lists this file, reuse its label and its options."""
        for known in self.inputs.config.tokenizers:
            if (
                Path(spec.source).exists()
                and Path(known.source).resolve() == Path(spec.source).resolve()
            ):
                return known.model_copy(update=spec.model_dump(exclude_none=True))
        return spec


def open_sides(options: CheckOptions) -> tuple[Side, Side, Setup]:
    """The baseline and the candidate. A side that was given as a tokenizer is measured."""
    old = open_saved(options.baseline, "baseline", offline=options.offline)
    new = open_saved(options.candidate, "candidate", offline=options.offline)
    saved = old or new
    setup = Setup(options, saved.snapshot if saved else None)
    if not old:
        _require_baseline(options.baseline)
    elif new:
        refuse_measuring_options(options)
    else:
        setup.require_same_text(old.snapshot)  # first, because counting would be wasted
    old = old or setup.measure(options.baseline, "baseline")
    return old, new or setup.measure(options.candidate, "candidate"), setup


def saved_at(given: Any) -> Path | None:
    """The path of a result folder or of a baseline file, if that is what was given."""
    if not isinstance(given, str | os.PathLike):
        return None
    path = user_path(given)
    return path if is_result(path) or baseline_file.is_baseline(path) else None


def open_saved(given: Any, role: str, *, offline: bool) -> Side | None:
    """None if `given` is neither a result nor a baseline file, and so has to be measured."""
    if (path := saved_at(given)) and path.is_file():
        return Side(baseline_file.read(path), role, offline=offline)
    result = load(path) if path else given
    return Side.of(result, role, {}, offline=offline) if isinstance(result, Result) else None


def _require_baseline(given: Any) -> None:
    """A missing baseline is "not comparable" (exit 3), and not wrong usage (exit 2)."""
    if not isinstance(given, str | os.PathLike):
        return
    (spec,), _ = tokenizer_specs(given)
    missing = f"The baseline {given} does not exist. Write it with `tokfair baseline`."
    try:
        label = label_of(spec.model_copy(update={"label": None}))
    except InputError as error:
        raise NotComparableError(f"{missing} {error}") from None
    is_name = label == spec.source.lower()
    if not is_name and looks_like_path(spec.source) and not user_path(spec.source).exists():
        raise NotComparableError(missing)


def _failure_lines(result: Result, role: str) -> Iterator[str]:
    failed = result.premiums[result.premiums["status"] == "failed"]
    for (label, reason), cells in failed.groupby(["tokenizer", "reason"], sort=False):
        source = result.manifest["tokenizers"][label]["source"]
        name = label if source.startswith("<") else source  # an object has only a label
        is_everywhere = len(cells) == len(result.manifest["languages"])
        where = "" if is_everywhere else f" on {listed(cells['name'])}"
        yield f"The {role} {name!r} could not be measured{where}: {reason}"


def _raise_if_unloadable(result: Result, live: Mapping[str, Source]) -> None:
    """A missing file or a Git LFS pointer is a fault of the checkout, and not a regression."""
    errors = {}
    failed = set(result.premiums["tokenizer"][result.premiums["status"] == "failed"])
    for label in sorted(failed - live.keys()):
        measured = result.manifest["tokenizers"][label]
        path = user_path(measured["source"])
        files = (file for file in (path, *(path / name for name in MAIN_FILES)) if file.is_file())
        if file := next(files, None):
            with suppress(InputError):
                refuse_lfs_pointer(file)
                is_unrecognised = not measured["backend"] and file.name == "tokenizer.json"
                backend = "huggingface" if is_unrecognised else measured["backend"]
                errors[label] = list(load_errors(file, backend))
    if any(errors.values()):
        raise UnloadableError(errors, *_failure_lines(result, "candidate"))


def refuse_measuring_options(options: SideOptions) -> None:
    """Call this when every side is a result or a baseline file, so that nothing is measured."""
    if flags := _measuring_flags(options):
        raise InputError(
            f"Leave out {', '.join(flags)}: a result or a baseline file is already measured."
        )


def _measuring_flags(options: SideOptions) -> list[str]:
    names = ("config", "languages", "reference", "split", "text", "id")
    return [options.spelled(name) for name in names if getattr(options, name)]


def paired_labels(old: Snapshot, new: Snapshot) -> dict[str, str]:
    """Map each of the baseline's tokenizers to the candidate's, if it has one."""
    if len(old.tokenizers) == len(new.tokenizers) == 1:
        return dict(zip(old.tokenizers, new.tokenizers, strict=True))
    return {label: label for label in old.tokenizers if label in new.tokenizers}


def obstacles(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """The reasons why two sides cannot be compared."""
    versions = {old.metric_version, new.metric_version}
    if len(versions) > 1 and not versions <= _COMPARABLE_METRICS:
        yield (
            f"The metric version is {old.metric_version} in the baseline and "
            f"{new.metric_version} in the candidate. Measure both with one version of tokfair."
        )
    for option in COUNTING_OPTIONS:
        before, after = (getattr(side.config, option) for side in (old, new))
        if before != after:
            yield (
                f"The counting option `{option}` is {before} in the baseline and {after} in the "
                "candidate. Measure both with the same options."
            )
    digests = {code: text.digest for code, text in new.languages.items()}
    yield from _corpus_differences(old, new.corpus_name, digests)
    if gone := old.tokenizers.keys() - paired_labels(old, new).keys():
        yield (
            f"Tokenizers vanished: {listed(sorted(gone), MOST_NAMED)}. They pair up by label, and "
            f"the candidate has: {listed(new.tokenizers, MOST_NAMED)}. {_REFRESH}"
        )


def _corpus_differences(old: Snapshot, name: str, digests: Mapping[str, str]) -> Iterator[str]:
    """How the corpus `name`, with these digests by language, differs from the baseline's."""
    gone = [code for code in old.languages if code not in digests]
    edited = [
        code
        for code, text in old.languages.items()
        if code in digests and digests[code][:HASH_DIGITS] != text.digest
    ]
    if (gone or edited) and name != old.corpus_name:
        yield (
            f"The corpus is {old.corpus_name} in the baseline and {name} in the candidate. "
            "Use the baseline's corpus by leaving out --corpus, or write a new baseline."
        )
        return
    for codes, what in ((gone, "Languages vanished"), (edited, "The corpus has different text")):
        if codes:
            named = listed((f"{old.languages[c].name} ({c})" for c in codes), MOST_NAMED)
            yield f"{what}: {named}. {_REFRESH}"


def cautions(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """Notes on differences that do not prevent a comparison."""
    for role, side, other in (("baseline", old, new), ("candidate", new, old)):
        effects = []
        if side.metric_version < other.metric_version:
            effects.append(
                f"It has metric version {side.metric_version}, so a small change may come from "
                "tokfair's own corrections."
            )
        if side.lacks_files or side.metric_version == 1:
            effects.append(
                "It does not record configs and chat templates, so they were not compared."
            )
        if effects:
            yield (
                f"The {role} was written by an older tokfair. {' '.join(effects)} To refresh it, "
                "run `tokfair baseline FILE TOKENIZER`, or `tokfair run` for a result."
            )
    for kind, added in (
        ("Tokenizers", new.tokenizers.keys() - paired_labels(old, new).values()),
        ("Languages", new.languages.keys() - old.languages.keys()),
    ):
        if names := listed(sorted(added), MOST_NAMED):
            yield f"{kind} that the baseline lacks were not checked: {names}."
