"""One run: a config gives a corpus and tokenizers, then counts, then a Result."""
