"""One folder for each feature: its options, computation, answer, tables and figures."""
