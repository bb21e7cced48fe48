"""A result's tables and headlines, for the terminal, Markdown and LaTeX."""
