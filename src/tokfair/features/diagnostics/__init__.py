"""Why a language costs what it does, and what would change it."""
