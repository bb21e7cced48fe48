"""A plural message counts as two segments: its forms for 1 and for 5.

We use 5 because 2 has a dual form in some languages.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from tokfair.core import languages

COUNTS = (1, 5)
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
NOTE = "A plural message counts as two segments: its forms for 1 and for 5."
# Keyed by language and number of forms. Babel follows CLDR's order, but these catalogues do not.
_OLDER_ORDERS = {("cy", 4): (0, 2), ("he", 4): (0, 3), ("lv", 3): (0, 1), ("mt", 4): (0, 1)}


class Plural(NamedTuple):
    one: str
    five: str


Text = str | Plural


def both_forms(text: Text) -> tuple[str, str]:
    """Return the forms for 1 and 5. A text without a plural is used for both."""
    return (text, text) if isinstance(text, str) else text


def from_forms(forms: Mapping[str, str], language: str, *, ordinal: bool = False) -> Plural:
    """`forms` is keyed by CLDR category."""
    keys = (category(language, count, ordinal=ordinal) for count in COUNTS)
    return Plural(*(forms.get(key, forms.get("other", "")) for key in keys))


def from_numbered(forms: Mapping[int, str], language: str) -> Plural:
    """`forms` is in gettext's usual order for the language."""
    from gettext import c2py

    from babel.messages.plurals import get_plural

    locale = _locale(language)
    older = _OLDER_ORDERS.get((locale.language, len(forms)))
    numbers = older or map(c2py(get_plural(locale).plural_expr), COUNTS)
    return Plural(*(forms.get(number, "") for number in numbers))


def category(language: str, count: int, *, ordinal: bool = False) -> str:
    locale = _locale(language)
    return str((locale.ordinal_form if ordinal else locale.plural_form)(count))


def categories(language: str) -> list[str]:
    return [name for name in CATEGORIES if name in {*_locale(language).plural_form.tags, "other"}]


@cache
def _locale(language: str) -> Any:
    """Return Babel's locale. A language that CLDR lacks gets the rules of English."""
    from babel import Locale, localedata

    tag = languages.parse(language)
    code = languages.spoken_code(tag.language) if tag else "en"
    return Locale(code if localedata.exists(code) else "en")
