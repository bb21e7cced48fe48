"""A result's tables, for people and for papers."""
