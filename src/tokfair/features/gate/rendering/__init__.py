"""A verdict for a terminal, a pull request, JUnit and JSON."""
