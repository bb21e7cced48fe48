"""Whether token boundaries fall between morphemes, and between the leaves of a syntax tree."""
