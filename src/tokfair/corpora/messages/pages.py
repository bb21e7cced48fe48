"""Files that are translated as a whole. They are matched by path, and each is one segment."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from html.parser import HTMLParser

from tokfair.core import languages
from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.messages.catalogue import Messages, Skipped
from tokfair.corpora.paths import Place
from tokfair.corpora.reader import File, NoTranslationsError, ReadRequest, tracked

_BLOCK_TAGS = re.compile(r"br|d[dt]|div|figcaption|h[1-6r]|li|p|summary|t[dhr]")


def read(request: ReadRequest, names: Mapping[File, str], prose: Callable[[File], str]) -> Corpus:
    """`names` has the path in which to look for each file's language."""
    places = paths.locate_locales(names)
    widest = Counter(place.group for place in places.values() if paths.is_language(place.label))
    places = {
        file: place
        for file, place in places.items()
        if not place.label or _names_language(place.label, others=widest[place.group] - 1)
    }
    members = Counter(place.group for place in places.values())
    places = {file: place for file, place in places.items() if members[place.group] > 1}
    if not places:
        raise NoTranslationsError(
            f"{request.name} holds no translations: no two of its files differ only by a language "
            "in their path, as en/intro and de/intro do."
        )
    messages = Messages(request, places)
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for file in tracked(places):
        texts[places[file].group][places[file].label] = prose(file)
    for group, by_label in texts.items():
        own = {
            label
            for label in by_label
            if languages.same_language(label or messages.original, messages.original)
        }
        originals = {by_label[label] for label in own}
        for label, text in by_label.items():
            is_copy = label not in own and text in originals
            messages.add(Place(label, group), [("", Skipped("untranslated") if is_copy else text)])
    return messages.corpus(resolve=False)


def visible_text(html: str) -> str:
    """Return a line for each block of HTML, without tags, comments, scripts or code blocks."""
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    lines = (
        re.sub(r"[ \t\r]+", " ", line).strip(" ") for line in "".join(parser.parts).split("\n")
    )
    return "\n".join(filter(None, lines))


def _names_language(label: str, others: int) -> bool:
    """`others` is the number of common languages among the page's siblings."""
    tag = languages.parse(label)
    if not tag or not languages.is_common(label) or label.lower() in paths.WORDS:
        return bool(tag) and not (tag and tag.variant) and others > 4
    return not tag.variant or label.lower() in ("pt-br", "zh-cn", "zh-tw")


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.hidden += tag in ("pre", "script", "style")
        self.parts += "\n" if _BLOCK_TAGS.fullmatch(tag) else ""

    def handle_endtag(self, tag: str) -> None:
        self.hidden -= self.hidden > 0 and tag in ("pre", "script", "style")
        self.parts += "\n" if _BLOCK_TAGS.fullmatch(tag) else ""

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(data.replace("\n", " "))
