"""The summary that `tokfair run` prints. It aims to fit on one screen."""

from tokfair.core.display import counted, printable
from tokfair.core.errors import listed
from tokfair.output.tables import headlines, summary_tables
from tokfair.output.tables.captions import RANKING_KEY
from tokfair.result import Result

_FEW_LANGUAGES = 12  # up to this many are all shown
_WIDELY_SPOKEN = 10
_MOST_COLUMNS = 8
# Notes of these kinds describe a tokenizer, and cast no doubt on the text that was measured.
_ROUTINE_KINDS = ("round_trip", "tokenizer")
_MOST_ROUTINE_NOTES = 2


def print_summary(result: Result) -> None:
    names = summary_tables.language_names(result)
    languages = counted(len(names), "language")
    _say(f"{result.manifest['corpus']['name']}: {languages}, {summary_tables.extent(result)}", "")
    _say(*(headline.text for headline in headlines.statements(result)), "")
    summary_tables.ranking(result, apart=True).print()
    _say(*RANKING_KEY, "")
    if len(names) > 1:
        _print_premiums(result)
    if result.manifest["config"].get("groups"):
        _say("Median premiums:")
        summary_tables.group_medians(result, "group").print()
        _say("")
    if low := summary_tables.low_sample_languages(result):
        counts = listed(f"{names[code]} has {segments}" for code, segments in low.items())
        _say(f"{summary_tables.low_sample_note(result)} {counts}.")
    _say(*(f"Note: {note}" for note in _notes(result)), *result.failures, result.signature)


def _print_premiums(result: Result) -> None:
    names, labels = summary_tables.language_names(result), summary_tables.tokenizers(result)
    codes = [code for code in names if code != result.reference]
    heading = f"Premiums (2 means twice the tokens of {names[result.reference]})"
    if len(names) > _FEW_LANGUAGES:
        speakers = result.premiums.groupby("language")["speakers"].first().fillna(0)
        codes = sorted(codes, key=lambda code: -speakers[code])[:_WIDELY_SPOKEN]
        if speakers[codes].all():
            heading += f", {len(codes)} most spoken languages"
        else:
            heading += f", {len(codes)} of {len(names)} languages"
    if len(labels) > _MOST_COLUMNS:
        labels = (summary_tables.leaders(result) or labels)[:_MOST_COLUMNS]
        heading += f", first {counted(len(labels), 'tokenizer')}"
    _say(f"{heading}:")
    summary_tables.premiums(result, codes=codes, labels=labels).print()
    _say("")


def _notes(result: Result) -> list[str]:
    """The headlines have already named the skipped tokenizers."""
    notes = [note for note in result.warnings if note.kind != "skipped_tokenizer"]
    routine = [note for note in notes if note.kind in _ROUTINE_KINDS]
    if len(routine) <= _MOST_ROUTINE_NOTES:
        return list(notes)
    labels = dict.fromkeys(note.tokenizer for note in routine if note.tokenizer)
    about = listed(labels) or "the tokenizers"
    gathered = f"{len(routine)} more notes, on {about}, are in report.html and manifest.json."
    return [*(note for note in notes if note.kind not in _ROUTINE_KINDS), gathered]


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line))
