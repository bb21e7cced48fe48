"""The registry: each module here holds one format's `READER`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from tokfair.corpora.reader import Reader


@cache
def registry() -> dict[str, Reader]:
    """Return the readers by module name, which is the name that `subsets` uses."""
    names = (module.name for module in iter_modules(__path__))
    return {name: import_module(f"{__name__}.{name}").READER for name in names}
