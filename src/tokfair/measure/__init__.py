"""Resolve a command's inputs, and measure them: from a corpus and tokenizers to a Result."""
