"""Find the policy that applies, and lay the caller's own limits over it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tokfair.core.config import read_toml, validate
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.features.gate.policy import Policy


def load_policy(
    given: StrPath | Mapping[str, Any] | None, near: Path | None, overrides: Mapping[str, Any]
) -> tuple[Policy, str]:
    """The policy, and words for where it is from. With none given, the search starts `near`."""
    if isinstance(given, Mapping):
        policy, origin = validate(Policy, given, "The policy"), "as given"
    elif path := user_path(given) if given else next(_project_files(near), None):
        policy, origin = _read(path), f"from {path}"
    else:
        policy, origin = Policy(), "the defaults, as no [tool.tokfair] was found"
    changes = {key: value for key, value in overrides.items() if value not in (None, ())}
    asked = validate(Policy, changes, "Options")
    update = {key: getattr(asked, key) for key in changes}
    if asked.same_ids:
        update["same_ids"] = (*policy.same_ids, *asked.same_ids)
    return policy.model_copy(update=update), origin + _overridden(list(changes))


def _overridden(keys: Sequence[str]) -> str:
    return f"; {', '.join(keys)} set for this check" if keys else ""


def _read(path: Path) -> Policy:
    if not path.is_file():
        raise InputError(f"The policy {path} does not exist, or is not a file.")
    table = read_toml(path)
    if (section := _section(table)) is None and path.name == "pyproject.toml":
        raise InputError(f"{path} has no [tool.tokfair] table.")
    return validate(Policy, table if section is None else section, path)


def _project_files(near: Path | None) -> Iterator[Path]:
    """Upwards from `near`, then from the working folder, each as far as its repository's root."""
    for start in filter(None, (near and near.resolve(), Path.cwd())):
        for folder in (start, *start.parents):
            path = folder / "pyproject.toml"
            if path.is_file() and _section(read_toml(path)) is not None:
                yield Path(os.path.relpath(path)) if Path.cwd().is_relative_to(folder) else path
            if (folder / ".git").exists():
                break


def _section(table: Mapping[str, Any]) -> Any:
    tools = table.get("tool")
    return tools.get("tokfair") if isinstance(tools, Mapping) else None
