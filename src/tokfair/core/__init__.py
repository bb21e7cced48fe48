"""What every layer needs: errors, notes, options, config, languages, text and files."""
