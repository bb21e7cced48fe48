"""What the readers of app messages share: matching by key, source texts and plurals."""
