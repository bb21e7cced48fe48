"""What features share for output: answers, tables, figures and the report page."""
