"""Give a causal language model a repaired tokenizer, and train the rows of the new tokens."""
