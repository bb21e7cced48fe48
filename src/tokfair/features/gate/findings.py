"""How a tokenizer changed as a whole, whether or not the corpus shows it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tokfair.backends.decoders import garbling_warning
from tokfair.backends.identity.definition import BARE_TEMPLATE
from tokfair.backends.identity.folder import folder_of
from tokfair.backends.identity.loading import load_errors
from tokfair.core.display import counted
from tokfair.core.errors import TokfairError, listed
from tokfair.features.gate.files import FileComparison
from tokfair.features.gate.sides import Side
from tokfair.features.gate.snapshot import Identity

# If both sides recorded their own file's settings, those say more than these digests.
_STAGES = ("normalizer", "pre-tokenizer", "decoder", "model")
_SAVED_SETTINGS = {"truncation": "truncation", "padding": "padding", "dropout": "model.dropout"}


@dataclass(frozen=True)
class Finding:
    rule: str | None  # the rule that it breaks, or None if it is only a note
    message: str
    is_known: bool = True  # if not, the message says why the rule cannot be judged
    key: str | None = None  # FILE or FILE:KEY, for a difference in a file


def findings(old: Side, new: Side, labels: tuple[str, str]) -> Iterator[Finding]:
    before, after = old.snapshot.identities.get(labels[0]), new.snapshot.identities.get(labels[1])
    yield from _defects(before, after, old, new, labels)
    if before and after:
        yield from _settings(before, after)
        differences = list(_file_differences(before, after, new, labels[1]))
        yield from _ids_and_pipeline(before, after, old, new, labels, differences)
        yield from differences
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


def _defects(
    before: Identity | None, after: Identity | None, old: Side, new: Side, labels: tuple[str, str]
) -> Iterator[Finding]:
    """Faults of the candidate itself: it does not load as saved, or added tokens are garbled."""
    origins = old.snapshot.tokenizers[labels[0]], new.snapshot.tokenizers[labels[1]]
    is_older = before.files is None if before else old.snapshot.metric_version == 1
    # Upgrading tokfair must not fail a build whose tokenizer and baseline have not changed.
    is_exempt = is_older and origins[0].fingerprint == origins[1].fingerprint
    if after:
        for finding in _load_failures(new, labels[1]):
            yield Finding(None, finding.message) if is_exempt else finding

    def is_new(token: str, index: int) -> bool:
        if before and is_older:
            return not before.has_ids(index, index) and token not in before.folder_tokens
        return not (before and token in before.garbled)

    garbled = [token for token, n in after.garbled.items() if is_new(token, n)] if after else []
    if garbled and not is_exempt:
        yield Finding("max_round_trip_fall", garbling_warning(garbled))


def _load_failures(new: Side, label: str) -> Iterator[Finding]:
    try:
        source = new.source(label, download=False)
    except (TokfairError, OSError):
        yield Finding("loads", "the candidate's file is not here, or has changed", is_known=False)
        return
    if source.files:
        backend = None if source.name else source.backend  # the catalogue's files are known to load
        errors = load_errors(source.files[0], backend)
        yield from (Finding("loads", error) for error in errors)


def _file_differences(
    before: Identity, after: Identity, new: Side, label: str
) -> Iterator[Finding]:
    def candidate_folder() -> Path | None:
        with suppress(TokfairError, OSError):
            return folder_of(new.source(label, download=False))
        return None

    if before.files is None or after.files is None:
        return
    if error := before.save_error or after.save_error:
        yield Finding("keep_pipeline", f"save_pretrained failed ({error})", is_known=False)
        return
    # The rule saved_settings already reports these.
    reported = tuple(
        f"tokenizer.json:{key}"
        for name, key in _SAVED_SETTINGS.items()
        if after.settings.get(name) not in (None, before.settings.get(name))
    )
    for key, message in FileComparison(before, after, candidate_folder).differences():
        if not key.startswith(reported):
            yield Finding("keep_pipeline", message, key=key)
    names = listed(before.data_files or after.data_files or ())
    if names and None in (before.data_files, after.data_files):
        yield Finding(None, f"{names} could not be compared: one side is not a local folder")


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
        message = f"tokens that the baseline's config adds moved or are gone: {names}"
        yield Finding("keep_ids", message, key="tokenizer_config.json:added_tokens_decoder")
    elif moved:
        why = "the candidate has no config beside it"
        yield Finding(None, f"the tokens that a config adds ({names}) were not checked: {why}")


def _ids_and_pipeline(
    before: Identity,
    after: Identity,
    old: Side,
    new: Side,
    labels: tuple[str, str],
    differences: list[Finding],
) -> Iterator[Finding]:
    vocabulary, pipeline = after.vocabulary, after.pipeline
    repeated: list[str] = []
    if after.merges > before.merges or not all(before.has_ids(*run) for run in after.ids):
        try:  # the stored digests include the new tokens, so compute them without
            definition = new.definition(labels[1])
        except (TokfairError, OSError) as error:
            yield from _without_the_candidate(before, after, f"the candidate has grown. {error}")
            return
        vocabulary = definition.vocabulary_digest(before.ids)
        pipeline = definition.pipeline_digests(before.ids, before.merges)
        if pipeline.get("scores") != before.pipeline.get("scores"):  # as after a Unigram's repair
            lenient = definition.without_low_added_scores()
            pipeline = lenient.pipeline_digests(before.ids, before.merges)
        repeated = definition.repeated_merges(before.merges)
    file = after.main_file or "tokenizer"
    if vocabulary != before.vocabulary:
        yield Finding(
            "keep_ids", _changed_ids(before, after, old, new, labels), key=f"{file}:vocabulary"
        )
    if before.format != after.format:
        why = f"the baseline's format is {before.format} and the candidate's {after.format}"
        why += ". If its folder has a file in the baseline's format, as a repair's does, give that"
        yield Finding("keep_pipeline", why, is_known=False)
        return

    parts = before.pipeline | pipeline
    changed = [part for part in parts if before.pipeline.get(part) != pipeline.get(part)]
    if before.main_file and before.main_file == after.main_file:
        names_tokens = any(
            str(each.key).startswith(f"{file}:added_tokens.") for each in differences
        )
        already_named = (*_STAGES, "added tokens") if names_tokens else _STAGES
        changed = [part for part in changed if part not in already_named]
    for part in changed:
        key = f"{file}:{part.replace(' ', '_')}"
        was, now = (digests.get(part, "none") for digests in (before.pipeline, pipeline))
        yield Finding("keep_pipeline", f"{key} changed (digest {was}, now {now})", key=key)
    if repeated and "merges" not in changed:
        key, examples = f"{file}:merges", listed((f'"{merge}"' for merge in repeated), 3)
        what = f"{counted(len(repeated), 'merge')} of the baseline a second time ({examples})"
        yield Finding("keep_pipeline", f"{key} lists {what}, which overrides their rank", key=key)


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
