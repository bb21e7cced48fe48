"""How a tokenizer changed as a whole, whether or not the corpus shows it."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokfair.core.errors import TokfairError, listed
from tokfair.features.gate import special_tokens
from tokfair.features.gate.sides import Side
from tokfair.features.gate.snapshot import Identity


@dataclass(frozen=True)
class Finding:
    rule: str | None  # that it breaks, if the policy has that rule; None for a mere remark
    message: str
    is_known: bool = True  # if not, the message says why the rule cannot be judged


def findings(old: Side, new: Side, labels: tuple[str, str]) -> Iterator[Finding]:
    before, after = old.snapshot.identities.get(labels[0]), new.snapshot.identities.get(labels[1])
    if before and after:
        yield from _settings(before, after)
        yield from _ids_and_pipeline(before, after, old, new, labels)
        yield from (Finding("keep_ids", line) for line in special_tokens.changes(before, after))
        yield from _folder_tokens(before, after, new, labels[1])
        if unseen := special_tokens.roles_out_of_sight(before, after):
            why = "no tokenizer_config.json beside the candidate names them"
            yield Finding(None, f"the roles {listed(unseen)} were not checked, because {why}")
        return
    side, label = (new, labels[1]) if before else (old, labels[0])
    why = f"the {side.role} {side.snapshot.why_unknown(label)}"
    yield from (Finding(rule, why, is_known=False) for rule in ("keep_ids", "keep_pipeline"))
    if before or (after and after.settings):
        yield Finding("saved_settings", why, is_known=False)


def odd_texts_gone(before: Identity | None, after: Identity | None) -> list[str]:
    """The kinds of text that came back, or were at least spelled, and no longer are."""
    if not (before and after):
        return []
    gone = [name for name in before.returns if name not in after.returns]
    return gone + [name for name in before.spells if name not in after.returns + after.spells]


def _settings(before: Identity, after: Identity) -> Iterator[Finding]:
    for name, value in after.settings.items():
        if (earlier := before.settings.get(name)) != value:
            what = f"{name} is newly saved in the file" if earlier is None else f"{name} changed"
            effect = "tokfair counts without it, but whoever loads the file gets it"
            yield Finding("saved_settings", f"{what} ({value}): {effect}")


def _folder_tokens(before: Identity, after: Identity, new: Side, label: str) -> Iterator[Finding]:
    """Tokens that only the baseline's config lists keep their ids, in a config or in the file."""
    has = after.special | after.folder_tokens
    moved = {name: n for name, n in before.folder_tokens.items() if has.get(name) != n}
    is_taken = any(after.has_ids(index, index) for index in moved.values())
    if is_taken:
        try:
            entries = new.definition(label).entries
        except (TokfairError, OSError) as error:
            yield Finding("keep_ids", f"the candidate has grown. {error}", is_known=False)
            return
        moved = {name: index for name, index in moved.items() if entries.get(name) != index}
    names = listed((f"{name} was {index}" for name, index in moved.items()), 3)
    if moved and (is_taken or after.folder_roles is not None or after.folder_tokens):
        yield Finding(
            "keep_ids", f"tokens that the baseline's config adds moved or are gone: {names}"
        )
    elif moved:
        why = "the candidate has no config beside it"
        yield Finding(None, f"the tokens that a config adds ({names}) were not checked: {why}")


def _ids_and_pipeline(
    before: Identity, after: Identity, old: Side, new: Side, labels: tuple[str, str]
) -> Iterator[Finding]:
    vocabulary, pipeline = after.vocabulary, after.pipeline
    if after.merges > before.merges or not all(before.has_ids(*run) for run in after.ids):
        try:  # its digests are of the whole, and we need those of the baseline's part
            definition = new.definition(labels[1])
        except (TokfairError, OSError) as error:
            yield from _without_the_candidate(before, after, f"the candidate has grown. {error}")
            return
        vocabulary = definition.vocabulary_digest(before.ids)
        pipeline = definition.pipeline_digests(before.ids, before.merges)
    if vocabulary != before.vocabulary:
        yield Finding("keep_ids", _changed_ids(before, after, old, new, labels))
    parts = before.pipeline | pipeline
    if before.format != after.format:
        why = f"the baseline's format is {before.format} and the candidate's {after.format}"
        why += ". If its folder has a file in the baseline's format, as a repair's does, give that"
        yield Finding("keep_pipeline", why, is_known=False)
    elif changed := [part for part in parts if before.pipeline.get(part) != pipeline.get(part)]:
        yield Finding("keep_pipeline", f"its pipeline changed: {', '.join(changed)}")


def _without_the_candidate(before: Identity, after: Identity, why: str) -> Iterator[Finding]:
    yield Finding("keep_pipeline", why, is_known=False)
    if after.size > before.size:
        yield Finding("keep_ids", why, is_known=False)
    elif (after.ids, after.vocabulary) != (before.ids, before.vocabulary):
        yield Finding("keep_ids", _some_ids(before, after))


def _changed_ids(
    before: Identity, after: Identity, old: Side, new: Side, labels: tuple[str, str]
) -> str:
    """By name, if both tokenizers are at hand."""
    try:
        had, has = old.definition(labels[0]).tokens, new.definition(labels[1]).tokens
    except (TokfairError, OSError):
        return _some_ids(before, after)
    if not (changed := sorted(index for index, token in had.items() if has.get(index) != token)):
        return _some_ids(before, after)
    shown = (
        f'{i} was "{had[i]}" and is ' + (f'"{has[i]}"' if i in has else "gone") for i in changed[:3]
    )
    count = f"{len(changed):,} of the baseline's {before.size:,} ids"
    return f"{count} no longer mean the same token ({'; '.join(shown)})"


def _some_ids(before: Identity, after: Identity) -> str:
    sizes = "" if after.size == before.size else f" (the candidate has {after.size:,})"
    return f"some of the baseline's {before.size:,} ids no longer mean the same token{sizes}"
