"""The summary that `tokfair run` prints."""

from tokfair.core.display import counted, printable
from tokfair.core.errors import listed
from tokfair.output.tables import headlines, summary_tables
from tokfair.output.tables.captions import RANKING_KEY, group_medians
from tokfair.result import Result

_MAX_LANGUAGES_LISTED = 12


def print_summary(result: Result) -> None:
    corpus, names = result.manifest["corpus"], summary_tables.language_names(result)
    reference = names[result.reference]
    languages = counted(len(names), "language")
    _say(f"{corpus['name']}: {languages}, {corpus['segments']:,} segments")
    if len(names) > 1:
        _say(f"A premium of 2 means twice as many tokens as {reference} for the same content.")
    else:
        _say(f"{reference} is the only language, so there is a cost but no premium.")
    if lines := headlines.headlines(result):
        _say("", *lines)
    print()
    summary_tables.ranking(result, apart=True).print()
    print("", *RANKING_KEY, sep="\n")
    if 1 < len(names) <= _MAX_LANGUAGES_LISTED:
        print()
        summary_tables.premiums(result).print()
    if result.manifest["config"].get("groups"):
        print("\nMedian premiums:")
        group_medians(result, "group").print()
    print()
    if thin := summary_tables.thin_languages(result):
        counts = listed(f"{names[code]} has {segments}" for code, segments in thin.items())
        _say(f"{summary_tables.thin_note(result)} {counts}.")
    _say(*(f"Note: {warning}" for warning in result.warnings), *result.failures, result.signature)


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line))
