"""What a change may cost: budgets, ceilings and waivers."""

from collections.abc import Callable, Mapping
from math import isinf
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, StringConstraints, field_validator, model_validator

from tokfair.core import languages
from tokfair.core.config import Settings
from tokfair.core.errors import InputError, unknown_name
from tokfair.features.gate.snapshot import Snapshot

EVERY_LANGUAGE = "*"
TOKENIZER_RULES = ("saved_settings", "keep_ids", "keep_pipeline")  # no language breaks these
LANGUAGE_RULES = (
    "lossy",
    "max_lost_rise",
    "max_round_trip_fall",
    "max_token_rise",
    "max_premium_rise",
    "max_premium",
    "max_gini",
    "same_ids",
)
RULES = LANGUAGE_RULES + TOKENIZER_RULES

Limit = Annotated[float, Field(ge=0, strict=True)]  # `inf` lifts it


class Budget(Settings):
    """A script's or a language's own limits. None leaves the wider one in force."""

    max_token_rise: Limit | None = None
    max_premium_rise: Limit | None = None
    max_lost_rise: Limit | None = None
    max_round_trip_fall: Limit | None = None
    max_premium: Limit | None = None


class Waiver(Settings):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    languages: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    tokenizer: str | None = None
    rules: tuple[str, ...] = LANGUAGE_RULES

    @model_validator(mode="after")
    def _is_specific(self) -> Self:
        if not (self.languages or self.scripts or "rules" in self.model_fields_set):
            raise InputError("A waiver needs `languages` or `scripts`, or else `rules`.")
        for rule in self.rules:
            if rule not in RULES:
                raise unknown_name("rule", rule, RULES, f"The rules are: {', '.join(RULES)}.")
        return self

    def covers(self, tokenizer: str, rule: str, language: str = "", script: str = "") -> bool:
        """With no language, a breach by the tokenizer as a whole."""
        everywhere = rule in TOKENIZER_RULES or not (self.languages or self.scripts)
        here = everywhere or language in self.languages or script in self.scripts
        return here and rule in self.rules and self.tokenizer in (None, tokenizer)


class Policy(Budget):
    max_token_rise: Limit = 1  # per cent
    max_premium_rise: Limit = 2  # per cent
    max_lost_rise: Limit = 0.1  # percentage points
    max_round_trip_fall: Limit = 0.1  # percentage points
    max_gini: Limit | None = None
    keep_ids: StrictBool = False
    keep_pipeline: StrictBool = False
    same_ids: tuple[str, ...] = ()
    languages: dict[str, Budget] = Field(default_factory=dict)
    scripts: dict[str, Budget] = Field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()

    @field_validator("same_ids", mode="before")
    @classmethod
    def _one_or_many(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    def limit(self, rule: str, language: str, script: str) -> float:
        budgets = (self.languages.get(language), self.scripts.get(script), self)
        limits = (getattr(budget, rule, None) for budget in budgets)
        return next((limit for limit in limits if limit is not None), float("inf"))

    def enforces(self, rule: str) -> bool:
        return {"keep_ids": self.keep_ids, "keep_pipeline": self.keep_pipeline}.get(rule, True)

    def asks_for(self, rule: str, language: str, script: str) -> bool:
        """Whether the user set it for this language, and no mere default."""
        if rule == "same_ids":
            return language in self.same_ids or EVERY_LANGUAGE in self.same_ids
        budgets = filter(None, (self.languages.get(language), self.scripts.get(script), self))
        is_set = any(rule in budget.model_fields_set for budget in budgets)
        return is_set and not isinf(self.limit(rule, language, script))

    def waiver(self, tokenizer: str, rule: str, language: str = "", script: str = "") -> str | None:
        """The reasons for which a breach is excused, if it is."""
        where = (tokenizer, rule, language, script)
        return "; ".join(each.reason for each in self.waivers if each.covers(*where)) or None

    def resolved(self, run: Snapshot) -> Self:
        """With languages and scripts as `run` codes them. A name that it lacks is an error."""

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
