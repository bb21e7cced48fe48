"""Measure premiums and report them: `run`, `report`, and the downloads that they need."""
