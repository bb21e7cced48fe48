"""What a tokenizer does to a few texts. None where it does not tell what its tokens spell."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Encoded, Tokenizer
from tokfair.core.texts import Texts
from tokfair.counting.loss import lost_characters


def lost_in(segments: Sequence[str], encoded: Encoded) -> NDArray[np.int32] | None:
    spelled = encoded.spelled()
    return None if spelled is None else lost_characters(Texts.of(segments), spelled)


def intact(segments: Sequence[str], encoded: Encoded, tokenizer: Tokenizer) -> list[bool] | None:
    decoded = tokenizer.decode(encoded)
    return None if decoded is None else Texts.of(segments).equals(decoded).tolist()
