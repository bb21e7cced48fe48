"""A key for each language that is the same in every corpus, however its label is spelled."""

from collections import Counter
from collections.abc import Sequence

import langcodes

from tokfair.core import languages
from tokfair.core.languages import Language, Tag

_SAME_SCRIPT = {"Hang": "Kore"}
_NOT_FOLDED = {"twi", "fat", "prs", "swc"}  # CLDR would make these Akan, Persian and Swahili
_NO_PLAIN_REGION = {"en", "pt", "ar"}  # `pt-BR` is a variety, though Brazil is the likeliest region


def keys(among: Sequence[Language]) -> dict[str, str]:
    """A distinct key for each label. Labels that would share a key keep their differences."""
    found = {each.code: _key(each, folded=True) for each in among}
    unfolded = {each.code: _key(each, folded=False) for each in among}
    for fallback in (unfolded, {code: code for code in found}):
        uses = Counter(found.values())
        found = {code: key if uses[key] == 1 else fallback[code] for code, key in found.items()}
    return found


def _key(language: Language, *, folded: bool) -> str:
    if not (tag := languages.parse(language.code)):
        return language.code
    script = _SAME_SCRIPT.get(language.script, language.script)
    if folded and tag.language not in _NOT_FOLDED:
        tag = _folded(tag, script)
    return "_".join(filter(None, (tag.language, script, tag.region, tag.variant)))


def _folded(tag: Tag, script: str) -> Tag:
    """`swh` is `swa`, and `hi-IN` and `zh-TW` say no more than their language and script."""
    spoken = langcodes.Language.make(language=languages.spoken_code(tag.language), script=script)
    implied = spoken.language not in _NO_PLAIN_REGION and tag.region == spoken.maximize().territory
    return Tag(spoken.to_alpha3(), script, None if implied else tag.region, tag.variant)
