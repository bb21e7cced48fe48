"""Which tokenizers pair up, and whether two sides measured the same thing."""

from collections.abc import Iterable, Iterator, Mapping

from tokfair.core import errors
from tokfair.core.errors import UnavailableError
from tokfair.features.gate.snapshot import COUNTING_OPTIONS, HASH_DIGITS, Snapshot

_NAMES_LISTED = 8
_REFRESH = "If that is intended, write the baseline anew."


class NotComparableError(UnavailableError):
    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def pairs(old: Snapshot, new: Snapshot) -> dict[str, str]:
    """The candidate's label for each of the baseline's, where it has one."""
    if len(old.tokenizers) == len(new.tokenizers) == 1:
        return dict(zip(old.tokenizers, new.tokenizers, strict=True))
    return {label: label for label in old.tokenizers if label in new.tokenizers}


def differences(old: Snapshot, new: Snapshot) -> Iterator[str]:
    if old.metric_version != new.metric_version and not _one_correction_apart(old, new):
        yield (
            f"The metric version is {old.metric_version} in the baseline and "
            f"{new.metric_version} in the candidate. Measure both with one version of tokfair."
        )
    for option in COUNTING_OPTIONS:
        before, after = (getattr(side.config, option) for side in (old, new))
        if before != after:
            yield (
                f"The counting option `{option}` is {before} in the baseline and {after} in the "
                "candidate. Measure both alike."
            )
    digests = {code: text.digest for code, text in new.languages.items()}
    yield from corpus_differences(old, new.corpus_name, digests)
    if gone := old.tokenizers.keys() - pairs(old, new).keys():
        yield (
            f"Tokenizers vanished: {listed(sorted(gone))}. They pair up by label, and the "
            f"candidate has: {listed(new.tokenizers)}. {_REFRESH}"
        )


def _one_correction_apart(old: Snapshot, new: Snapshot) -> bool:
    """Metric 2 corrects a few of metric 1's counts, and defines tokens and loss alike."""
    return {old.metric_version, new.metric_version} == {1, 2}


def corpus_differences(old: Snapshot, name: str, digests: Mapping[str, str]) -> Iterator[str]:
    """How the corpus `name`, with these digests by language, departs from the baseline's."""
    gone = [code for code in old.languages if code not in digests]
    edited = [
        code
        for code, text in old.languages.items()
        if code in digests and digests[code][:HASH_DIGITS] != text.digest
    ]
    if (gone or edited) and name != old.corpus_name:
        yield f"The corpus is {old.corpus_name} in the baseline and {name} in the candidate."
    for codes, what in ((gone, "Languages vanished"), (edited, "The corpus has different text")):
        if codes:
            named = listed(f"{old.languages[code].name} ({code})" for code in codes)
            yield f"{what}: {named}. {_REFRESH}"


def cautions(old: Snapshot, new: Snapshot) -> Iterator[str]:
    if _one_correction_apart(old, new):
        side = "baseline" if old.metric_version == 1 else "candidate"
        yield (
            f"The {side} has metric version 1. Version 2 corrects the counts of a few tokenizers, "
            f"so a small change may be tokfair's own. Measure the {side} again to be sure."
        )
    for kind, added in (
        ("Tokenizers", new.tokenizers.keys() - pairs(old, new).values()),
        ("Languages", new.languages.keys() - old.languages.keys()),
    ):
        if added:
            yield f"{kind} that the baseline lacks were not checked: {listed(sorted(added))}."


def listed(names: Iterable[str]) -> str:
    return errors.listed(names, _NAMES_LISTED)
