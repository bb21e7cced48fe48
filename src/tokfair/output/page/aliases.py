"""Everything that a reader may type to find a language: its codes, other names and own name."""

from collections import defaultdict
from functools import cache

import langcodes
from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES
from language_data import names
from language_data.util import data_filename

from tokfair.core import languages
from tokfair.core.languages import Language


def aliases(language: Language) -> dict[str, list[str]]:
    if not (tag := languages.parse(language.code)):
        return {"codes": [language.code], "names": []}
    is_regional = langcodes.Language.get(tag.language).territory  # Dari is not Persian itself
    spoken = tag.language if is_regional else languages.spoken_code(tag.language)
    # `zho` is found as Mandarin, which is its standard, and `pes` as Farsi.
    standards = [code for code, macro in NORMALIZED_MACROLANGUAGES.items() if macro == spoken]
    codes = list(dict.fromkeys([tag.language, spoken, *standards]))
    own = names.code_to_names(spoken)
    found = [own.get(spoken), own.get(f"{spoken}-{language.script}")]
    for code in (*codes, langcodes.Language.get(tag.language, normalize=False).language or ""):
        found += _english_names()[code]
    return {"codes": [language.code, *codes], "names": sorted({name for name in found if name})}


@cache
def _english_names() -> defaultdict[str, list[str]]:
    """By code, from CLDR, the IANA registry and Wiktionary, as language-data has them."""
    found = defaultdict(list)
    for name, code in names.load_trie(data_filename("trie/en/name_to_language.marisa")).items():
        found[code.decode()].append(name)
    return found
