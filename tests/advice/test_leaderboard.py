"""What is committed. `scripts/leaderboard.py --check` recounts it."""

import csv
import runpy
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiktoken
from pytest import approx

import tokfair
from tokfair.features.advice import leaderboard
from tokfair.sources import catalog
from tokfair.sources.config_file import load_config

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def totals():
    return leaderboard.load()


def test_every_verified_tokenizer_is_on_it(totals):
    verified = {name for name, entry in catalog.tokenizers().items() if entry.verified}
    verified -= {"mt5-2023", "mbart50-2023"}  # conversions that only `reproduce` needs
    assert {spec.source for spec in load_config("leaderboard").tokenizers} == verified
    assert {counted.catalog for counted in totals.tokenizers.values()} == verified


def test_fifteen_vocabularies_differ_by_more_than_a_few_tokens(totals):
    distinct = []
    for label, tokens in totals.tokens.items():
        sums = tokens[0].sum(axis=1)
        if not totals.tokenizers[label].baseline and not any(
            np.allclose(sums, other, rtol=0.05) for other in distinct
        ):
            distinct.append(sums)
    assert len(distinct) >= 15


@pytest.fixture(scope="module")
def published():
    with (ROOT / "results/premiums.csv").open(encoding="utf-8") as file:
        return {(row["tokenizer"], row["language"]): row for row in csv.DictReader(file)}


def test_premiums_and_intervals_are_those_of_tiktoken_and_a_plain_bootstrap(flores_path, published):
    """Nothing of tokfair's makes the expected values, from the archive onwards."""
    wanted = ("eng_Latn.", "hin_Deva.", "metadata_")
    with tarfile.open(flores_path) as archive:
        files = {
            Path(member.name).name: archive.extractfile(member).read().decode().split("\n")[:-1]
            for member in archive
            if Path(member.name).name.startswith(wanted)
        }
    urls = [
        row.split("\t")[0] for s in ("dev", "devtest") for row in files[f"metadata_{s}.tsv"][1:]
    ]
    numbers = {url: number for number, url in enumerate(dict.fromkeys(urls))}
    encode = tiktoken.get_encoding("cl100k_base").encode_ordinary
    english, hindi = (
        np.bincount([numbers[url] for url in urls], [len(encode(line)) for line in lines])
        for lines in (files[f"{c}.dev"] + files[f"{c}.devtest"] for c in ("eng_Latn", "hin_Deva"))
    )
    drawn = np.random.RandomState(0).randint(562, size=(1000, 562))
    ratios = hindi[drawn].sum(axis=1) / english[drawn].sum(axis=1)
    expected = [hindi.sum() / english.sum(), *np.percentile(ratios, [2.5, 97.5])]

    answered = tokfair.cost("hi", tokenizer="cl100k_base").as_json()["languages"][1]["premium"]
    assert list(answered.values()) == approx(expected, abs=1e-9)
    row = published["cl100k_base", "hin_Deva"]
    assert [float(row[key]) for key in ("premium", "low", "high")] == approx(expected, abs=1e-5)


def test_the_wheel_and_the_published_table_agree_in_every_cell(totals, published):
    assert len(published) == 204 * len(totals.tokenizers)
    for label, counted in totals.tokenizers.items():
        sums = totals.tokens[counted.same_as].sum(axis=2).T.tolist()
        for code, (own, reference) in zip(totals.names, sums, strict=True):
            row = published[label, code]
            assert (int(row["tokens"]), int(row["reference_tokens"])) == (own, reference)
            assert row["status"] == counted.withheld.get(code, "ok")


@pytest.fixture(scope="module")
def summary():
    with (ROOT / "results/summary.csv").open(encoding="utf-8") as file:
        return {row["tokenizer"]: row for row in csv.DictReader(file)}


def gini(totals):
    totals = np.array(totals, float)
    return np.abs(totals[:, None] - totals).mean() / (2 * totals.mean())


@pytest.mark.parametrize(
    ("label", "column"),
    [("gpt2", "GPT-2"), ("cl100k_base", "cl100k_base"), ("llama2", "LLAMA"), ("qwen", "Qwen")],
)
def test_the_gini_agrees_with_the_totals_that_petrov_et_al_published(data, summary, label, column):
    """They count each language as one text, which moves a total by up to a few percent."""
    paper = pd.read_csv(data / "petrov2023/tokenization_lengths.csv")
    assert float(summary[label]["gini"]) == approx(gini(paper[column]), abs=0.003)


def test_the_order_is_by_kind_then_coverage_then_gini(summary, published):
    def place(row):
        cells = [cell for (label, _), cell in published.items() if label == row["tokenizer"]]
        covered = [int(cell["tokens"]) for cell in cells if cell["status"] == "ok"]
        return row["baseline"], row["encoder"], -len(covered), gini(covered)

    rows = [row for row in summary.values() if row["tokenizer"] == row["same_as"]]
    assert rows == sorted(rows, key=place)
    assert [not row["rank"] for row in rows] == [row["baseline"] == "True" for row in rows]


def test_the_quick_check_sees_one_token(totals):
    differing = runpy.run_path(str(ROOT / "scripts/leaderboard.py"))["differing"]
    names = dict(list(totals.names.items())[5:8])
    tokenizers = {label: totals.tokenizers[label] for label in ("gpt2", "llama4")}
    tokens = {label: totals.tokens[label][:, 5:8].copy() for label in tokenizers}
    fresh = replace(totals, names=names, tokenizers=tokenizers, tokens=tokens)
    assert differing(fresh, totals) == []
    tokens["llama4"][0, 1, 7] += 1
    assert differing(fresh, totals) == ["llama4"]


def test_results_hold_no_corpus_text_and_no_path(flores, data):
    files = [*(ROOT / "results").glob("*.csv"), ROOT / "results/README.md"]
    text = "".join(f.read_text("utf-8") for f in [*files, leaderboard.FOLDER / "totals.json"])
    assert "CC BY-SA 4.0" in text
    assert str(data) not in text
    english = flores.texts["eng_Latn"]
    assert not any(english[row] in text for row in range(200))


def test_the_check_sees_numbers_and_files_but_not_image_bytes(tmp_path):
    script = runpy.run_path(str(ROOT / "scripts/leaderboard.py"))
    results, totals = script["RESULTS"], script["TOTALS"]
    fresh, kept = tmp_path / "fresh", tmp_path / "kept"
    for folder in (results, totals):
        shutil.copytree(ROOT / folder, kept / folder)
        shutil.copytree(
            ROOT / folder, fresh / folder, ignore=shutil.ignore_patterns("*.png", "*.pdf")
        )
    with np.load(kept / totals / "totals.npz") as file:
        arrays = dict(file)
    np.savez(kept / totals / "totals.npz", **arrays)  # other bytes, the same numbers
    (kept / results / "glance.png").write_bytes(b"other bytes")
    assert script["stale"](fresh, kept) == []

    arrays["tokens.gpt2"][1, 0, 0, 0] += 1
    np.savez(kept / totals / "totals.npz", **arrays)
    (kept / results / "summary.csv").write_text("changed")
    (kept / results / "heatmap.pdf").unlink()
    (kept / results / "stray.csv").touch()
    names = {path.name for path in script["stale"](fresh, kept)}
    assert names == {"totals.npz", "summary.csv", "heatmap.pdf", "stray.csv"}
