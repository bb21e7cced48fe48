"""Work on finished results: by group, across corpora, and against the 2023 paper."""
