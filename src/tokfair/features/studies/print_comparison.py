"""What `tokfair compare` prints."""

import pandas as pd

from tokfair.core.display import counted, printable
from tokfair.features.studies import tables
from tokfair.features.studies.runs import Runs
from tokfair.output.tables import summary_tables

_MOST_ROWS, _WIDEST = 40, 10


def print_comparison(
    runs: Runs, ranges: pd.DataFrame, agreement: pd.DataFrame, conclusions: pd.DataFrame
) -> None:
    _say(*extents(runs), "", *tables.headlines(agreement), "")
    tables.agreement_table(agreement).print()
    _say("", tables.AGREEMENT_KEY, "")
    if len(ranges) > _MOST_ROWS:
        _say(f"The {_WIDEST} widest gaps of {len(ranges):,}; -o and --json give them all.")
        firm = ranges[~ranges["thin"] & ranges["tokenizer"].isin(runs.rivals)]
        ranges = firm.nlargest(_WIDEST, "gap")
    tables.premiums_table(runs, ranges).print()
    if len(conclusions):
        _print_conclusions(conclusions, len(runs.results))
    _say("", *notes(runs))


def extents(runs: Runs) -> list[str]:
    return [
        f"{name}: {counted(len(each.manifest['languages']), 'language')}, "
        f"{each.manifest['corpus']['segments']:,} segments"
        for name, each in runs.results.items()
    ] + [f"In all of them, beside the reference: {len(runs.shared_keys)}"]


def notes(runs: Runs) -> list[str]:
    """The languages without a partner, the cautions and the signatures."""
    lines = []
    for name, codes in runs.unmatched.items():
        if codes:
            names = summary_tables.language_names(runs.results[name])
            alone = ", ".join(f"{names[code]} [{code}]" for code in codes)
            lines.append(f"Only in {name} ({len(codes)}): {alone}.")
    lines += [f"Note: {caution}" for caution in runs.cautions()]
    lines += [f"Note on {n}: {text}" for n, each in runs.results.items() for text in each.warnings]
    return lines + [f"{name}: {each.signature}" for name, each in runs.results.items()]


def _print_conclusions(conclusions: pd.DataFrame, count: int) -> None:
    total, held = len(conclusions) // count, conclusions["holds"].sum() // count
    _say("", f"Conclusions that hold in every corpus: {held} of {total}.")
    if total > _MOST_ROWS:
        conclusions = conclusions[~conclusions["holds"]]
    if len(conclusions):
        tables.conclusions_table(conclusions).print()
        _say("", tables.CONCLUSIONS_KEY)


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line))
