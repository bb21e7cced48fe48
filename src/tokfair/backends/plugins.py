"""Tokenizers that other packages register: an entry point is a function that returns one."""

from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from tokfair.backends.base import Source, Tokenizer
from tokfair.backends.live import adapt
from tokfair.core.errors import InputError
from tokfair.sources import catalog

GROUP = "tokfair.tokenizers"


@cache
def installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=GROUP):
        found.setdefault(point.name.lower(), []).append(point)
    return found


def locate(name: str) -> Source:
    """The Source holds the plug-in's name, so that each worker can create its own object."""
    made = _make(name)
    return replace(
        made, backend="plugins", live=None, options={"name": name, "wraps": made.backend}
    )


def load(source: Source) -> Tokenizer:
    return _make(source.options["name"]).load()


def _make(name: str) -> Source:
    point, *others = installed()[name]
    if others or catalog.find_tokenizer(name):
        rival = others[0].value if others else "the catalogue"
        raise InputError(f"Both {point.value} and {rival} register {name!r}. Rename the plug-in.")
    return adapt(point.load()())
