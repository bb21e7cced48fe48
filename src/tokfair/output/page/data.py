"""What the page's script works from. Lists and not objects, so that no label is ever a key."""

from typing import Any

from tokfair.core.display import number, records
from tokfair.core.languages import Language
from tokfair.metrics.evidence import FEWEST_SEGMENTS
from tokfair.metrics.groups import KINDS, grouped
from tokfair.output import palette
from tokfair.output.page.aliases import aliases
from tokfair.output.page.sentences import sentences
from tokfair.output.page.totals import shared_totals
from tokfair.output.tables import summary_tables
from tokfair.result import Result


def script_data(result: Result) -> dict[str, Any]:
    labels, counts = summary_tables.tokenizers(result), result.arrays
    cells = {(row["tokenizer"], row["language"]): row for row in records(result.premiums)}
    totals = shared_totals(counts, result.reference, labels)
    examples = sentences(result.examples, labels)
    named = result.manifest["config"].get("groups", {})
    codes = [language.code for language in counts.languages]

    def described(language: Language) -> dict[str, Any]:
        row = [cells[label, language.code] for label in labels]
        counted = [counts.cells[label][language.code] for label in labels]
        return {
            **vars(language),
            **aliases(language),
            **totals["languages"][language.code],
            "intervals": [
                None if c["low"] is None else [number(c["low"]), number(c["high"])] for c in row
            ],
            "renyi": [number(c["renyi_efficiency"], ".3f") for c in row],
            "failures": [each if isinstance(each, str) else 0 for each in counted],
            "example": examples.get(language.code),
        }

    return totals | {
        "tokenizers": labels,
        "baselines": [label in summary_tables.baselines(result) for label in labels],
        "encoders": [label in summary_tables.encoders(result) for label in labels],
        "languages": [described(language) for language in counts.languages],
        "groups": {
            kind: list(grouped(kind, counts.languages, named).items())
            for kind in KINDS
            if kind != "group" or named
        },
        "reference": codes.index(result.reference),
        "firstLanguage": codes.index(result.summary["worst_language"].iloc[0] or codes[-1]),
        "lossyAbove": result.manifest["config"]["lossy_above"],
        "fewestSegments": FEWEST_SEGMENTS,
        "heat": {
            "lowest": palette.HEAT_PREMIUMS[0],
            "colours": palette.HEAT_COLOURS,
            "darkFrom": palette.HEAT_IS_DARK_FROM,
        },
    }
