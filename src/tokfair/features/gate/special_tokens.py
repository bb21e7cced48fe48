"""Do the special tokens keep their ids, and the roles in which a model knows them?"""

from collections.abc import Iterator

from tokfair.backends.identity.tokenizer_json import BARE_TEMPLATE
from tokfair.core.errors import listed
from tokfair.features.gate.snapshot import Identity


def changes(before: Identity, after: Identity) -> Iterator[str]:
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
        # Beside a tokenizer.json, transformers 5 no longer heeds the config's switches.
        yield "the baseline's config puts ids around a text, and the candidate's file puts none"


def roles_out_of_sight(before: Identity, after: Identity) -> list[str]:
    """Those that the candidate may well name, in a file that is not beside it."""
    unseen = (role for role, token, now in _roles(before, after) if now is None)
    return list(dict.fromkeys(unseen))


def _changed_roles(before: Identity, after: Identity) -> Iterator[str]:
    for role, token, now in _roles(before, after):
        if now not in (None, token):
            yield f"{role} was {token} and is {now or 'not set'}"


def _roles(before: Identity, after: Identity) -> Iterator[tuple[str, str, str | None]]:
    """Each role with its token, and with the candidate's: "" if none, None if it cannot be seen."""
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
