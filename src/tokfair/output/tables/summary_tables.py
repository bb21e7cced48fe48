"""A result's tables, worded for people."""

from typing import Any

from tokfair.core.display import NOTHING, Table, is_missing, number, records
from tokfair.metrics.evidence import THIN_RULE
from tokfair.metrics.groups import script_title as script_title
from tokfair.metrics.ranking import ranks
from tokfair.result import Result, schema
from tokfair.sources import catalog

Row = dict[str, Any]


def language_names(result: Result) -> dict[str, str]:
    return {code: language["name"] for code, language in result.manifest["languages"].items()}


def flagged_names(result: Result) -> dict[str, str]:
    """As a table or a figure must show them: a thin language says so."""
    thin = thin_languages(result)
    return {c: name + " (low sample)" * (c in thin) for c, name in language_names(result).items()}


def thin_languages(result: Result) -> dict[str, int]:
    """With the number of segments of each."""
    return dict(result.premiums.loc[result.premiums["thin"], ["language", "segments"]].to_numpy())


def thin_note(result: Result) -> str:
    """Empty if no language is thin."""
    thin = thin_languages(result).keys()
    if not thin:
        return ""
    measured = set(result.premiums.loc[result.premiums["segments"] > 0, "language"])
    if measured - thin - {result.reference}:
        return f"Low sample: {THIN_RULE}. Such languages are left out of all summaries."
    return (
        f"Low sample: {THIN_RULE}. That is true of every language here, so no number is reliable."
    )


def source(result: Result) -> str:
    name, credit = (result.manifest["corpus"][key] or "" for key in ("name", "credit"))
    return f"Corpus: {credit}" if name in credit else f"Corpus: {name}. {credit}".strip()


def standings(result: Result) -> list[Row]:
    """The summary's rows, the baselines last. Format 1 ranked those, so ranks are taken anew."""
    rows = records(result.summary)
    coverage = {row["tokenizer"]: row["coverage"] for row in rows}
    places = ranks(coverage, records(result.comparisons), baselines(result))
    rows = [row | {"rank": places.get(row["tokenizer"])} for row in rows]
    return sorted(rows, key=lambda row: (row["rank"] is None, row["rank"] or 0, row["baseline"]))


def tokenizers(result: Result) -> list[str]:
    return [row["tokenizer"] for row in standings(result)]


def is_yardstick(row: Row) -> bool:
    return bool(row["baseline"] and row["rank"] is None)


def ranking(result: Result, *, apart: bool = False) -> Table:
    """A row per tokenizer; `apart` adds a heading above the baselines."""
    names, rows = flagged_names(result), standings(result)
    places, only_read = [row["rank"] for row in rows], encoders(result)
    headers = ["Rank", "Tokenizer", "Covers", "Median", "90th", "Worst", "Worst for", "Gini"]
    headers += ["Mean tokens", f"{names[result.reference]} tokens"]
    lines = [
        [
            number(row["rank"], "d") + "=" * bool(row["rank"] and places.count(row["rank"]) > 1),
            row["tokenizer"] + " (encoder)" * (row["tokenizer"] in only_read),
            f"{row['coverage']}/{len(names)}",
            *(number(row[column]) for column in ("median", "p90", "worst")),
            names.get(row["worst_language"], NOTHING),
            number(row["gini"], ".3f"),
            number(row["mean_tokens"], ",.0f"),
            number(row["reference_tokens"], ","),
        ]
        for row in rows
    ]
    if apart and (count := sum(map(is_yardstick, rows))):
        lines.insert(-count, ["", "Baselines:", *[""] * (len(headers) - 2)])
    return Table(headers, lines)


def premiums(result: Result, *, intervals: bool = False) -> Table:
    """A row per language and a column per tokenizer, in the ranking's order."""
    shown = result.premiums[["tokenizer", "language", "status", "premium", "low", "high"]]
    cells = {(row["tokenizer"], row["language"]): row for row in records(shown)}
    labels = tokenizers(result)
    return Table(
        ["Language", *labels],
        [
            [name, *(premium(cells[label, code], intervals) for label in labels)]
            for code, name in flagged_names(result).items()
        ],
    )


def measures(result: Result) -> Table:
    """What the ranking has no room for."""
    efficiencies = renyi_medians(result)
    return Table(
        ["Tokenizer", "Vocabulary", "Gini", "95% interval", "Speaker-weighted", "Rényi efficiency"],
        [
            [
                row["tokenizer"] + " (baseline)" * is_yardstick(row),
                number(result.manifest["tokenizers"][row["tokenizer"]]["vocabulary"], ","),
                number(row["gini"], ".3f"),
                span(row["gini_low"], row["gini_high"], ".3f"),
                number(row["speaker_weighted"]),
                number(efficiencies[row["tokenizer"]], ".3f"),
            ]
            for row in standings(result)
        ],
    )


def renyi_medians(result: Result) -> dict[str, float]:
    medians = result.premiums.groupby("tokenizer")["renyi_efficiency"].median()
    return {str(label): value for label, value in medians.items()}


def baselines(result: Result) -> list[str]:
    return schema.baselines(result.manifest)


def encoders(result: Result) -> list[str]:
    """The tokenizers of models that read text and write none, such as mBERT."""
    entries = {
        k: catalog.tokenizers().get(x["catalog"]) for k, x in result.manifest["tokenizers"].items()
    }
    return [label for label, entry in entries.items() if entry and entry.encoder]


def without_speakers(result: Result) -> list[str]:
    return list(dict.fromkeys(result.premiums.loc[result.premiums["speakers"].isna(), "name"]))


def span(low: float | None, high: float | None, form: str = ".2f", joint: str = "–") -> str:
    return NOTHING if is_missing(low) else f"{low:{form}}{joint}{high:{form}}"


def premium(cell: Row, with_interval: bool) -> str:
    if cell["status"] != "ok":
        return str(cell["status"])
    shown = number(cell["premium"])
    if with_interval and not is_missing(cell["low"]):
        return f"{shown} ({span(cell['low'], cell['high'])})"
    return shown


def group_size(row: Row) -> str:
    return f"{row['languages']}" + f" ({row['thin']} low sample)" * bool(row["thin"])


def group_median(row: Row) -> str:
    """With the number of languages behind it, where that is not the whole group."""
    partly = 0 < row["coverage"] < row["languages"]
    return number(row["median"]) + (f" ({row['coverage']})" if partly else "")
