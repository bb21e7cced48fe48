"""How a tokenizer changed as a whole, whether or not the corpus shows it."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokfair.backends.identity.definition import BARE_TEMPLATE
from tokfair.core.errors import TokfairError, listed
from tokfair.features.gate.sides import Side
from tokfair.features.gate.snapshot import Identity


@dataclass(frozen=True)
class Finding:
    rule: str | None  # the rule that it breaks, or None if it is only a note
    message: str
    is_known: bool = True  # if not, the message says why the rule cannot be judged


def findings(old: Side, new: Side, labels: tuple[str, str]) -> Iterator[Finding]:
    before, after = old.snapshot.identities.get(labels[0]), new.snapshot.identities.get(labels[1])
    if before and after:
        yield from _settings(before, after)
        yield from _ids_and_pipeline(before, after, old, new, labels)
        yield from (Finding("keep_ids", line) for line in _special_token_changes(before, after))
        yield from _folder_tokens(before, after, new, labels[1])
        if unseen := _unchecked_roles(before, after):
            why = "no tokenizer_config.json beside the candidate names them"
            yield Finding(None, f"the roles {listed(unseen)} were not checked, because {why}")
        return
    side, label = (new, labels[1]) if before else (old, labels[0])
    why = f"the {side.role} {side.snapshot.why_unknown(label)}"
    yield from (Finding(rule, why, is_known=False) for rule in ("keep_ids", "keep_pipeline"))
    if before or (after and after.settings):
        yield Finding("saved_settings", why, is_known=False)


def edge_cases_broken(before: Identity | None, after: Identity | None) -> list[str]:
    """The built-in texts that the baseline round-trips or encodes fully, but not the candidate."""
    if not (before and after):
        return []
    gone = [name for name in before.returns if name not in after.returns]
    return gone + [name for name in before.spells if name not in after.returns + after.spells]


def _settings(before: Identity, after: Identity) -> Iterator[Finding]:
    for name, value in after.settings.items():
        if (earlier := before.settings.get(name)) != value:
            what = f"{name} is newly saved in the file" if earlier is None else f"{name} changed"
            effect = "tokfair counts without it, but it applies to everyone who loads the file"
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
        try:  # the stored digests include the new tokens, so compute them without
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
    """Name the ids that changed, if both tokenizers can still be loaded."""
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


def _special_token_changes(before: Identity, after: Identity) -> Iterator[str]:
    had, has = before.special, after.special
    taken = set(had.values())
    kinds = {
        "special tokens moved": [
            f"{name} from {index} to {has[name]}"
            for name, index in had.items()
            if has.get(name, index) != index
        ],
        "special tokens are gone, or no longer special": [name for name in had if name not in has],
        # A format that names no special tokens does not say that the rest are ordinary.
        "ordinary ids became special tokens": [
            name
            for name, index in has.items()
            if had and name not in had and index not in taken and before.has_ids(index, index)
        ],
        "roles changed": list(dict.fromkeys(_changed_roles(before, after))),
    }
    yield from (f"{what}: {listed(names, 3)}" for what, names in kinds.items() if names)
    if before.template and after.template and before.template != after.template:
        yield f"the ids put around a text changed from [{before.template}] to [{after.template}]"
    switched_on = {"add_bos", "add_eos"}.intersection(before.folder_roles or ())
    if switched_on and not before.template and after.template == BARE_TEMPLATE:
        # Beside a tokenizer.json, transformers 5 ignores these settings of the config.
        yield "the baseline's config puts ids around a text, and the candidate's file puts none"


def _unchecked_roles(before: Identity, after: Identity) -> list[str]:
    """The roles that the candidate might name in a config that is not beside it."""
    unseen = (role for role, token, now in _roles(before, after) if now is None)
    return list(dict.fromkeys(unseen))


def _changed_roles(before: Identity, after: Identity) -> Iterator[str]:
    for role, token, now in _roles(before, after):
        if now not in (None, token):
            yield f"{role} was {token} and is {now or 'not set'}"


def _roles(before: Identity, after: Identity) -> Iterator[tuple[str, str, str | None]]:
    """Each role, its old token and its new one, which is "" if unset and None if unknown."""
    folder = after.folder_roles
    for role, token in before.roles.items():
        if role not in after.roles and role in (before.folder_roles or {}) and folder is not None:
            continue  # a config overrides its file, and the two configs are compared below
        is_seen = after.names_roles or folder is not None or role == "unk"
        yield role, token, after.roles.get(role, (folder or {}).get(role, "" if is_seen else None))
    for role, token in (before.folder_roles or {}).items():
        if folder is not None:
            yield role, token, folder.get(role, after.roles.get(role, ""))
        elif role not in before.roles:
            yield role, token, after.roles.get(role)
