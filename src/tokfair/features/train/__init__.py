"""Train a tokenizer from scratch."""
