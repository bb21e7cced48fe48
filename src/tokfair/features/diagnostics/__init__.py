"""Commands that inspect a corpus, a tokenizer or a model's embeddings."""
