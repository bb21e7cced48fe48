"""Choose the new tokens: lost characters, then merges; and keep only those that can be reached."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.features.repair.protection import Shield
from tokfair.vocabulary.editable import Editable, Token
from tokfair.vocabulary.merge_learner import Language, Leveller
from tokfair.vocabulary.missing import continuations, missing_characters
from tokfair.vocabulary.pretokenize import Cutter
from tokfair.vocabulary.reachable import witnesses


def grow(
    vocabulary: Editable,
    cutter: Cutter,
    languages: Mapping[str, Language],
    shield: Shield,
    most: int,
    enough: float = 0,
) -> list[Token]:
    """At most `most` tokens; none for a language whose premium is expected below `enough`."""
    chosen = {t.text: t for t in continuations(vocabulary, cutter, shield.allows, most)}
    words = {code: language.words for code, language in languages.items()}
    lost = (t for t in missing_characters(vocabulary, words, shield.allows) if t.text not in chosen)
    chosen |= {token.text: token for token in islice(lost, most - len(chosen))}
    if len(chosen) == most:
        return list(chosen.values())

    leveller = Leveller(vocabulary, list(chosen.values()), languages, shield.allows)
    uses: dict[bytes, float] = {}
    with progress.track("Tokens chosen", most - len(chosen)) as advance:
        while len(chosen) < most and (step := leveller.step(enough)):
            (token, times), before = step, len(chosen)
            chosen[token.text] = token
            # Without merges, a step towards a longer token is dropped once that has all its uses.
            if token.parts and not vocabulary.has_merges:
                uses[token.text] = times
                for part in filter(uses.__contains__, token.parts):
                    uses[part] -= times
                    if uses[part] < 0.5:
                        del chosen[part], uses[part]
            advance(len(chosen) - before)
    return list(chosen.values())


def reachable(vocabulary: Editable, tokens: Sequence[Token]) -> tuple[list[Token], Tokenizer]:
    """Those for which the library gives a text, and the tokenizer that has just them."""
    while True:
        tokenizer = vocabulary.tokenizer(tokens)
        pieces = {vocabulary.size + n: vocabulary.with_spaces(t.text) for n, t in enumerate(tokens)}
        found = witnesses(partial(_rows, tokenizer), pieces)
        # A lost character is needed, and reached, wherever nothing longer matches.
        sought = (t for n, t in enumerate(tokens, vocabulary.size) if n not in found)
        stuck = {token.text for token in sought if not token.was_lost}
        if not stuck:
            return list(tokens), tokenizer
        if vocabulary.has_merges:
            stuck = _freeing(tokens, stuck)
        tokens = [token for token in tokens if token.text not in stuck]


def _rows(tokenizer: Tokenizer, texts: Sequence[str]) -> Sequence[Sequence[int]]:
    return tokenizer.encode(texts).rows()


def _freeing(tokens: Sequence[Token], stuck: set[bytes]) -> set[bytes]:
    """One that is always merged further comes out again without the last merge that takes it."""
    last = {part: token.text for token in tokens for part in token.parts}
    dropped = {last.get(text, text) for text in stuck}
    for token in tokens:
        if not dropped.isdisjoint(token.parts):
            dropped.add(token.text)
    return dropped
