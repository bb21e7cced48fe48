"""Rebuild results/ and the totals that the wheel carries, or check that they are current."""

import argparse
import lzma
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tokfair import TokfairError
from tokfair.core import progress
from tokfair.core.config import Config
from tokfair.core.display import Table, markdown_text
from tokfair.core.errors import UnavailableError
from tokfair.counting.execution import Execution
from tokfair.features.advice import leaderboard
from tokfair.features.advice.totals import Totals, sum_up
from tokfair.measure.inputs import Inputs
from tokfair.output import figures
from tokfair.output.figures import charts
from tokfair.output.tables import headlines, summary_tables
from tokfair.result import Result, csv_tables
from tokfair.sources import catalog, downloads
from tokfair.sources.config_file import load_config

ROOT = Path(__file__).resolve().parents[1]
RESULTS, TOTALS = Path("results"), Path("src/tokfair/features/advice/leaderboard")

# Few enough to read at a glance: well-known tokenizers, and languages of many scripts.
GLANCE = {
    "languages": "es zho_Hans ru swh arb_Arab ja ko hi th bn ta am my shn",
    "tokenizers": "gemma3 llama4 o200k_base deepseek-v3 qwen tekken llama3 llama2 cl100k_base gpt2",
}
TEN_LANGUAGES = (
    "eng_Latn deu_Latn rus_Cyrl arb_Arab hin_Deva tam_Taml mya_Mymr zho_Hans jpn_Jpan amh_Ethi"
)
FIGURES = ("glance.png", "evenness.png", "vocabulary.png", "heatmap.pdf")
# Digits beyond these may differ between builds of numpy.
DECIMALS = 5

PAGE = """\
# Leaderboard

{count} tokenizers on {languages} languages of FLORES-200, {segments:,} sentences each. Those that \
give exactly the same counts share a row. A premium of 2 means twice as many tokens as English for \
the same content. The rank goes by coverage, then by Gini, and `=` marks a tie. More even is not \
always cheaper: the mean tokens give the cost. `scripts/leaderboard.py` writes this folder; \
[docs/leaderboard.md](../docs/leaderboard.md) explains it.

## Generative models

{headlines}

{generative}

## Encoders

Their models do not generate text from a prompt, so they come after the others.

{encoders}

## Baselines, not ranked

{baselines}

## Figures

![Premiums of fifteen languages under ten tokenizers](glance.png)

![Evenness against cost](evenness.png)

![Evenness against vocabulary size](vocabulary.png)

[heatmap.pdf](heatmap.pdf) shows every language under every generative row.

## Tables

- [summary.csv](summary.csv): a row per tokenizer.
- [premiums.csv](premiums.csv): a row per tokenizer and language, with 95% intervals.
- [comparisons.csv](comparisons.csv): a paired test for each pair of rows within a table.

Counted on {credit} This folder holds none of its text.

`{signature}`
"""


def measure(config: Config) -> Result:
    result = Inputs(config, Execution(processes=True), {}, None).measure()
    if result.failures:
        raise UnavailableError(
            "\n".join(["The leaderboard needs every tokenizer.", *result.failures])
        )
    return result


def build(config: Config, root: Path, *, with_figures: bool) -> None:
    everything = measure(config)
    # Notes on the corpus as a whole would bury an answer about one language.
    totals = replace(sum_up(everything), warnings=[])
    leaderboard.save(totals, root / TOTALS)

    # Keep one of each set with equal counts. Each kind is tested for ties on its own.
    distinct = {label: totals.tokenizers[label] for label in totals.tokens}
    generative, encoders = (
        measure(
            config.override(
                tokenizers=[
                    n for n, c in distinct.items() if (c.encoder, c.baseline) == (kind, False)
                ]
            )
        )
        for kind in (False, True)
    )
    folder = root / RESULTS
    folder.mkdir()
    for name, table in csv_files(everything, generative, encoders, totals).items():
        csv_tables.write(table.round(DECIMALS), folder / f"{name}.csv", everything.signature)
    page = readme(everything, generative, encoders, totals)
    (folder / "README.md").write_text(page, encoding="utf-8", newline="\n")
    if with_figures:
        glance, *others = (folder / name for name in FIGURES)
        few = measure(config.override(**{key: names.split() for key, names in GLANCE.items()}))
        # Columns in the leaderboard's order, not in that of so few languages.
        ordered = replace(few, comparisons=generative.comparisons)
        charts.save(figures.figure(ordered, "heatmap"), [glance])
        for file in others:
            charts.save(figures.figure(generative, file.stem), [file])


def csv_files(
    everything: Result, generative: Result, encoders: Result, totals: Totals
) -> dict[str, pd.DataFrame]:
    summary = everything.summary.copy()
    counted = [totals.tokenizers[label] for label in summary["tokenizer"]]
    summary["same_as"] = [each.same_as for each in counted]
    summary["vocabulary"] = pd.array([each.vocabulary for each in counted], "Int64")
    summary["encoder"] = [each.encoder for each in counted]
    first, rest = (each.summary.set_index("tokenizer")["rank"] for each in (generative, encoders))
    summary["rank"] = summary["same_as"].map(pd.concat([first, rest + len(first)]))
    return {
        "summary": summary.sort_values(["rank", "gini"], kind="stable"),
        "premiums": everything.premiums.loc[:, :"status"],
        "comparisons": pd.concat([generative.comparisons, encoders.comparisons]),
    }


def readme(everything: Result, generative: Result, encoders: Result, totals: Totals) -> str:
    def table(result: Result, after: int = 0) -> str:
        ranking, rows = summary_tables.ranking(result), []
        for row, (place, _, *rest) in zip(
            summary_tables.standings(result), ranking.rows, strict=True
        ):
            twins = [n for n, c in totals.tokenizers.items() if c.same_as == row["tokenizer"]]
            rows.append([f"{row['rank'] + after}{'=' * ('=' in place)}", " = ".join(twins), *rest])
        return Table(ranking.headers, rows).markdown()

    whole = summary_tables.ranking(everything)
    baselines = [
        [row["tokenizer"], *cells[2:]]
        for row, cells in zip(summary_tables.standings(everything), whole.rows, strict=True)
        if row["kind"] == "baseline"
    ]
    return PAGE.format(
        count=len(totals.tokenizers),
        languages=len(totals.names),
        segments=totals.segments[totals.reference],
        headlines="\n".join(
            f"- {markdown_text(each.text)}"
            for each in headlines.statements(generative)
            if each.kind != "left_out"
        ),
        generative=table(generative),
        encoders=table(encoders, after=len(generative.summary)),
        baselines=Table(whole.headers[1:], baselines).markdown(),
        credit=markdown_text(totals.credit),
        signature=totals.signature,
    )


def differing(fresh: Totals, kept: Totals) -> list[str]:
    """The tokenizers whose counts by document are not those kept, in the languages recounted."""
    rows = [list(kept.names).index(code) for code in fresh.names]

    def agree(label: str) -> bool:
        new, old = fresh.tokenizers[label], kept.tokenizers.get(label)
        return bool(
            old
            and np.array_equal(fresh.tokens[new.same_as], kept.tokens[old.same_as][:, rows])
            and new.withheld == {c: s for c, s in old.withheld.items() if c in fresh.names}
        )

    return [label for label in fresh.tokenizers if not agree(label)]


def stale(fresh: Path, kept: Path) -> list[Path]:
    """Images need only exist, and arrays be equal: their bytes vary with the libraries."""
    images = {RESULTS / name for name in FIGURES}
    built, present = (
        {
            path.relative_to(root)
            for folder in (RESULTS, TOTALS)
            for path in root.glob(f"{folder}/[!_]*")
        }
        for root in (fresh, kept)
    )
    changed = {
        name
        for name in (built & present) - images
        if _content(fresh / name) != _content(kept / name)
    }
    return sorted(changed | (built | images) ^ present)


def _content(path: Path) -> object:
    if path.suffix != ".npz":
        return path.read_text(encoding="utf-8")
    with np.load(path) as arrays:
        return {name: (array.shape, array.tobytes()) for name, array in arrays.items()}


def keep_tokenizers(folder: Path) -> None:
    """Copy the files into the cache, where the catalogue finds each by its hash."""
    for name, entry in catalog.tokenizers().items():
        if (file := folder / f"{name}.model").exists():
            downloads.keep(file, str(entry.sha256))
        elif (file := folder / f"{name}.json.xz").exists():
            with tempfile.TemporaryDirectory() as scratch:
                unpacked = Path(scratch, file.stem)
                unpacked.write_bytes(lzma.decompress(file.read_bytes()))
                downloads.keep(unpacked, str(entry.sha256))


def verdict(faults: list[str] | list[Path]) -> int:
    names = ", ".join(map(str, faults))
    print(f"Not current: {names}. Run scripts/leaderboard.py." if names else "Current.")
    return int(bool(names))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    parser.add_argument("--quick", action="store_true", help="check ten languages' counts only")
    parser.add_argument("--corpus", metavar="PATH", help="a local copy of FLORES-200")
    parser.add_argument(
        "--tokenizers", metavar="DIR", type=Path, help="gated files, as NAME.model or NAME.json.xz"
    )
    options = parser.parse_args()
    if options.tokenizers:
        keep_tokenizers(options.tokenizers)
    config = load_config(ROOT / "configs/leaderboard.toml").override(corpus=options.corpus)
    if options.quick:
        recounted = sum_up(measure(config.override(languages=TEN_LANGUAGES.split())))
        return verdict(differing(recounted, leaderboard.load()))
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch)
        build(config, fresh, with_figures=not options.check)
        if options.check:
            return verdict(stale(fresh, ROOT))
        for folder in (RESULTS, TOTALS):
            shutil.copytree(fresh / folder, ROOT / folder, dirs_exist_ok=True)
        for stray in stale(fresh, ROOT):
            progress.say(f"{stray} is not part of the leaderboard. Remove it.")
    progress.say(f"Wrote {RESULTS} and {TOTALS}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (TokfairError, OSError) as error:
        progress.say(f"leaderboard: {error}")
        sys.exit(getattr(error, "exit_status", UnavailableError.exit_status))
