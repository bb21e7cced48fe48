"""Which tokenizer to choose, and what a language will cost."""
