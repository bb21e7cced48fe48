"""A tokenizer in two halves: from text to words, and from words to ids."""

from collections.abc import Sequence

import numpy as np

from tokfair.backends import tokenizers_api as api
from tokfair.backends.base import Encoded, Ids
from tokfair.backends.spelling import in_letters
from tokfair.core.texts import Texts, sum_by_segment
from tokfair.vocabulary.editable import BYTE_LEVEL_STEP, Editable, Family, Token

_SPACE = "▁".encode()


class Cutter:
    """Version 1 of the library shows no pieces, so a model spells them out and marks each end."""

    def __init__(self, vocabulary: Editable) -> None:
        spec, self._family = vocabulary.spec, vocabulary.family
        letters = [*in_letters(bytes(range(256)))]
        vocab = {entry: n for n, entry in enumerate([*letters, *(f"{x}</w>" for x in letters)])}
        model: api.Spec = {
            "type": "BPE",
            "vocab": vocab,
            "merges": [],
            "end_of_word_suffix": "</w>",
        }
        added = (token for token in spec.get("added_tokens") or [] if not token.get("special"))
        changes = {
            "added_tokens": [token | {"id": n} for n, token in enumerate(added, len(vocab))],
            **dict.fromkeys(("truncation", "padding", "post_processor", "decoder")),
        }
        if "piece_normalizer" in spec:  # the shape that version 1 saves
            model["byte_level"], changes["role_to_token"] = True, None
        elif not vocabulary.spelling.is_byte_level:
            steps = [*api.steps(spec.get("pre_tokenizer")), BYTE_LEVEL_STEP]
            changes["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
        self._encode = api.Loaded(spec | changes | {"model": model}).encode

    def cut(self, texts: Sequence[str]) -> tuple[Texts, Ids]:
        """The words, and how many each text has."""
        encoded = self._encode(texts)
        ids = np.asarray(encoded.ids)
        ids, lengths = ids[ids < 512], sum_by_segment(ids < 512, encoded.lengths)  # no added token
        data, is_last = ids.astype(np.uint8), ids >= 256
        if self._family in (Family.FALLBACK_BPE, Family.UNIGRAM) and len(data) > len(_SPACE):
            # Many have no pre-tokenizer, but their pieces start afresh at a run of spaces.
            a, b, c = _SPACE
            spaces = np.flatnonzero((data[:-2] == a) & (data[1:-1] == b) & (data[2:] == c))
            is_last[spaces[np.diff(spaces, prepend=-len(data)) != len(_SPACE)] - 1] = True
        offsets = np.append(0, np.flatnonzero(is_last) + 1)
        if self._family is Family.WORDPIECE:
            data, offsets = np.insert(data, offsets[:-1], 32), offsets + np.arange(len(offsets))
        return Texts(data.tobytes(), offsets), sum_by_segment(is_last, lengths)


class WordEncoder:
    """The model alone, for words that are already cut."""

    def __init__(self, vocabulary: Editable, tokens: Sequence[Token]) -> None:
        model = vocabulary.extended(tokens)["model"]
        bare = {key: value for key, value in model.items() if key not in ("byte_level", "dropout")}
        self._encode, self._vocabulary = api.Loaded(api.new_spec(bare)).encode, vocabulary

    def __call__(self, words: Texts) -> Encoded:
        return self._encode([self._vocabulary.entry_of(words.data[a:b]) for a, b in words.bounds()])
