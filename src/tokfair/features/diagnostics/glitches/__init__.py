"""Tokens that a model has hardly learnt, and tokens that no text encodes to."""
