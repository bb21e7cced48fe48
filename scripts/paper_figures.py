"""Write the catalogue's petrov2023.csv from the `assets` folder of the paper's repository.

Usage: python scripts/paper_figures.py ASSETS > src/tokfair/sources/catalog/petrov2023.csv
"""

import sys
from pathlib import Path

from tokfair.features.studies.paper import from_folder

paper = from_folder(Path(sys.argv[1]))
if not paper.pinned:
    sys.exit("These are not the pinned files.")
print("Language", *paper.tokens, sep=",")
for code in sorted(paper.tokens["ByT5"]):
    cells = (f"{n[code]}{'*' * (code in paper.withheld[c])}" for c, n in paper.tokens.items())
    print(code, *cells, sep=",")
