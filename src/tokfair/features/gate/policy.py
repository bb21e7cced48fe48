"""The policy: what a change may cost, what is waived, and where the policy is read from."""

import os
from collections.abc import Callable, Iterator, Mapping
from math import inf, isinf
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from tokfair.core import languages
from tokfair.core.config import Settings, read_toml, validate
from tokfair.core.errors import InputError, unknown_name
from tokfair.core.files import user_path
from tokfair.features.gate.options import CheckOptions, LanguageLimits, Limits
from tokfair.features.gate.snapshot import Snapshot

EVERY_LANGUAGE = "*"
TOKENIZER_RULES = ("saved_settings", "keep_ids", "keep_pipeline")  # about the whole tokenizer
LANGUAGE_RULES = ("lossy", *(key for key in Limits.model_fields if key not in TOKENIZER_RULES))
RULES = LANGUAGE_RULES + TOKENIZER_RULES


class Budget(LanguageLimits, Settings):
    """The limits of one script or language. Only those that it sets apply."""

    model_config = ConfigDict(strict=True)  # unlike flags, a policy's values have types

    @classmethod
    def _arranged(cls, table: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if value is not None}


class Waiver(Settings):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    languages: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    tokenizer: str | None = None
    keys: tuple[str, ...] = ()  # FILE or FILE:KEY, as a failure of keep_pipeline names it
    rules: tuple[str, ...] = LANGUAGE_RULES

    @model_validator(mode="after")
    def _is_specific(self) -> Self:
        has_rules = "rules" in self.model_fields_set
        if not (self.languages or self.scripts or self.keys or has_rules):
            raise InputError("A waiver needs `languages` or `scripts`, or else `rules` or `keys`.")
        other_rules = has_rules and self.rules != ("keep_pipeline",)
        if self.keys and (self.languages or self.scripts or other_rules):
            raise InputError("`keys` only waives keep_pipeline. Put the rest in another waiver.")
        for rule in self.rules:
            if rule not in RULES:
                raise unknown_name("rule", rule, RULES, f"The rules are: {', '.join(RULES)}.")
        return self

    def covers(
        self,
        tokenizer: str,
        rule: str,
        language: str = "",
        script: str = "",
        key: str | None = None,
    ) -> bool:
        """Leave out the language for a breach by the tokenizer as a whole."""
        if self.tokenizer not in (None, tokenizer):
            return False
        if self.keys:
            nested = tuple(each + ("." if ":" in each else ":") for each in self.keys)
            return key is not None and (key in self.keys or key.startswith(nested))
        everywhere = rule in TOKENIZER_RULES or not (self.languages or self.scripts)
        here = everywhere or language in self.languages or script in self.scripts
        return here and rule in self.rules


class Policy(Limits, Budget):
    model_config = ConfigDict(strict=True)

    languages: dict[str, Budget] = Field(default_factory=dict, strict=False)
    scripts: dict[str, Budget] = Field(default_factory=dict, strict=False)
    waivers: tuple[Waiver, ...] = Field(default=(), strict=False)

    def limit(self, rule: str, language: str, script: str) -> float:
        limit = getattr(self._budget_that_sets(rule, language, script) or self, rule)
        return inf if limit is None else float(limit)

    def enforces(self, rule: str) -> bool:
        return bool(getattr(self, rule)) if rule in ("keep_ids", "keep_pipeline") else True

    def asks_for(self, rule: str, language: str, script: str) -> bool:
        """Whether the user set the rule for this language, as opposed to getting its default."""
        if rule == "same_ids":
            return language in self.same_ids or EVERY_LANGUAGE in self.same_ids
        is_set = self._budget_that_sets(rule, language, script) is not None
        return is_set and not isinf(self.limit(rule, language, script))

    def _budget_that_sets(self, rule: str, language: str, script: str) -> Budget | None:
        budgets = filter(None, (self.languages.get(language), self.scripts.get(script), self))
        return next((budget for budget in budgets if rule in budget.model_fields_set), None)

    def waiver(
        self,
        tokenizer: str,
        rule: str,
        language: str = "",
        script: str = "",
        key: str | None = None,
    ) -> str | None:
        """The reasons of the waivers that cover a breach, or None if none does."""
        where = (tokenizer, rule, language, script, key)
        return "; ".join(each.reason for each in self.waivers if each.covers(*where)) or None

    def resolved(self, run: Snapshot) -> Self:
        """A copy in which languages and scripts are the run's codes. Unknown names raise."""

        def language(name: str) -> str:
            return languages.find(name, run.languages)

        def script(name: str) -> str:
            return _find_script(name, {text.script for text in run.languages.values()})

        def waiver(given: Waiver) -> Waiver:
            if given.tokenizer is not None and given.tokenizer not in run.tokenizers:
                hint = f"The candidate has: {', '.join(run.tokenizers)}."
                raise unknown_name("tokenizer", given.tokenizer, run.tokenizers, hint)
            codes = tuple(map(language, given.languages))
            return given.model_copy(
                update={"languages": codes, "scripts": tuple(map(script, given.scripts))}
            )

        try:
            same_ids = (n if n == EVERY_LANGUAGE else language(n) for n in self.same_ids)
            return self.model_copy(
                update={
                    "same_ids": tuple(dict.fromkeys(same_ids)),
                    "languages": _by_code(self.languages, language),
                    "scripts": _by_code(self.scripts, script),
                    "waivers": tuple(map(waiver, self.waivers)),
                }
            )
        except InputError as error:
            raise InputError(f"The policy: {error}") from None


def load_policy(options: CheckOptions, near: Path | None) -> tuple[Policy, str]:
    """The policy with the options applied, and a phrase that says where it came from.

    If no policy was given, the search for a pyproject.toml starts in the folder `near`.
    """
    given = options.policy
    if isinstance(given, Mapping):
        policy, origin = validate(Policy, given, "The policy"), "as given"
    elif path := user_path(given) if given else next(_project_files(near), None):
        policy, origin = _read(path), f"from {path}"
    else:
        policy, origin = Policy(), "the defaults, as no [tool.tokfair] was found"

    changes = {
        key: getattr(options, key)
        for key in Limits.model_fields
        if key in options.model_fields_set and getattr(options, key) != ()
    }
    if options.same_ids:
        changes["same_ids"] = (*policy.same_ids, *options.same_ids)
    if changes:
        origin += f"; {', '.join(changes)} set for this check"
    return policy.model_copy(update=changes), origin


def _read(path: Path) -> Policy:
    if not path.is_file():
        raise InputError(f"The policy {path} does not exist, or is not a file.")
    table = read_toml(path)
    if (section := _section(table)) is None and path.name == "pyproject.toml":
        raise InputError(f"{path} has no [tool.tokfair] table.")
    return validate(Policy, table if section is None else section, path)


def _project_files(near: Path | None) -> Iterator[Path]:
    """Search upwards from `near`, then from the working folder. Stop at a repository's root."""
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


def _by_code(budgets: Mapping[str, Budget], find: Callable[[str], str]) -> dict[str, Budget]:
    found: dict[str, Budget] = {}
    for name, budget in budgets.items():
        if (code := find(name)) in found:
            raise InputError(f"{code} has two budgets. Keep one.")
        found[code] = budget
    return found


def _find_script(name: str, present: set[str]) -> str:
    spellings = {word: code for code in present for word in (code, languages.script_name(code))}
    for word, code in spellings.items():
        if word.casefold() == name.casefold():
            return code
    raise unknown_name("script", name, spellings, f"The corpus has: {', '.join(sorted(present))}.")
