"""Flags that take `VALUE` or `MODEL=VALUE`, once for each model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from tokfair.core.errors import InputError, listed
from tokfair.features.advice.question import check_amounts

T = TypeVar("T")
PerModel: TypeAlias = T | Mapping[str, T] | Iterable[str] | None


@dataclass(frozen=True)
class Flag:
    name: str
    bare: list[str]
    named: list[tuple[str, str]]

    @classmethod
    def parse(cls, name: str, given: PerModel[Any], whole: Collection[str] = ()) -> "Flag":
        """Words in `whole` are values, though they may hold `=`."""
        if isinstance(given, Mapping):
            return cls(name, [], [(model, str(value)) for model, value in given.items()])
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        words = [str(item) for item in items if item is not None]
        bare = [word for word in words if "=" not in word or word in whole]
        return cls(name, bare, [w.partition("=")[::2] for w in words if w not in bare])

    def __bool__(self) -> bool:
        return bool(self.bare or self.named)

    def values(self, models: Collection[str], lacking: Collection[str]) -> dict[str, str]:
        """By model. A bare value is a single model's, or that of each one that lacks its own."""
        if len(self.bare) > 1:
            raise InputError(f"{self.name} is given twice. Say whose each is: MODEL=VALUE.")
        spellings, found = {model.casefold(): model for model in models}, {}
        for name, value in self.named:
            if (model := spellings.get(name.casefold())) is None:
                raise InputError(
                    f"In {self.name} {name}={value}, the model is none of: {listed(models)}."
                )
            if model in found:
                raise InputError(f"{self.name} is given twice for {model}.")
            found[model] = value
        takers = [model for model in (lacking if len(models) > 1 else models) if model not in found]
        if self.bare and not takers:
            raise InputError(
                f"No model lacks {self.name}. To replace one's own, name it: "
                f"{self.name} {next(iter(models))}={self.bare[0]}."
            )
        return {model: value for model in takers for value in self.bare} | found

    def amounts(
        self, models: Collection[str], lacking: Collection[str], least: int = 0
    ) -> dict[str, float]:
        amounts = {}
        for model, text in self.values(models, lacking).items():
            try:
                amounts[model] = float(text)
            except ValueError:
                raise InputError(f"{self.name} takes a number, and {text!r} is none.") from None
            check_amounts(least, **{self.name.removeprefix("--"): amounts[model]})
        return amounts
