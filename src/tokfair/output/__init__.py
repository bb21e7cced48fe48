"""Output that the features share: tables, figures, the HTML page and the terminal summary."""
