"""One adapter for each tokenizer library or file format. Each loads a Tokenizer."""

from tokfair.backends.base import Encoded, Source, Tokenizer
from tokfair.backends.locating import label_of, locate

__all__ = ["Encoded", "Source", "Tokenizer", "label_of", "locate"]
