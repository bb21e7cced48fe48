"""Faults that once ended in a verdict which looked sound."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tokfair

REPORTS = ("--junit", "j.xml", "--markdown=c.md")


def crash(*_):
    raise MemoryError


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--policy", "absent.toml"], 2, "absent.toml does not exist"),
        (["--max-token-rise", "much"], 2, "--max-token-rise"),
        (["--no-such-flag"], 2, "Wrong usage"),
        (["-l", "Klingon"], 2, "Klingon"),
        ([], 3, "MemoryError"),
    ],
)
def test_no_green_report_outlives_a_run_that_failed(cli, monkeypatch, arguments, status, words):
    command = ("check", "bytes", "bytes", "--corpus", "texts", *REPORTS)
    assert cli(*command).returncode == 0 and "PASSED" in Path("c.md").read_text("utf-8")
    monkeypatch.setattr("tokfair.features.gate.check.judge", crash)
    assert cli(*command, *arguments).returncode == status
    comment = Path("c.md").read_text("utf-8")
    assert "PASSED" not in comment and words in comment
    assert words in ElementTree.parse("j.xml").find(".//error").text


def test_a_run_that_is_killed_leaves_no_green_report():
    def watch(text):
        seen.append(Path("c.md").read_text("utf-8"))
        return 1

    seen = []
    tokfair.check("bytes", "bytes", corpus="texts", markdown="c.md")
    tokfair.check("bytes", watch, corpus="texts", markdown="c.md")
    assert "did not finish" in seen[0]


def test_a_report_never_overwrites_an_input(cli):
    before = tokfair.baseline("b.toml", "bytes", corpus="texts").path.read_bytes()
    assert cli("check", "b.toml", "bytes", "--junit", "b.toml").returncode == 2
    assert cli("check", "--junit", "b.toml", "bytes").returncode == 2
    assert Path("b.toml").read_bytes() == before


@pytest.fixture
def folders():
    for name in ("bytes", "chars"):
        tokfair.run(corpus="texts", tokenizers={"t": name}, output=name, report=False)


@pytest.mark.parametrize("table", ["premiums.csv", "counts.parquet"])
def test_a_folder_of_two_runs_is_refused(cli, folders, table):
    shutil.copy(f"chars/{table}", "bytes")
    done = cli("check", "chars", "bytes")
    assert done.returncode == 2 and table in done.stderr


@pytest.mark.parametrize("key", ["corpus", "metric_version", "config", "languages"])
def test_a_manifest_that_lacks_a_key_is_no_regression(cli, folders, key):
    path = Path("chars/manifest.json")
    path.write_text(
        json.dumps({k: v for k, v in json.loads(path.read_bytes()).items() if k != key})
    )
    done = cli("check", "bytes", "chars")
    assert done.returncode in (2, 3) and "Traceback" not in done.stderr


def test_two_varieties_with_their_texts_swapped_are_not_comparable():
    texts = {"en": ["dragon"], "zh-Hans": ["龙"], "zh-Hant": ["龍"]}
    swapped = texts | {"zh-Hans": texts["zh-Hant"], "zh-Hant": texts["zh-Hans"]}
    old, new = (tokfair.run(corpus=corpus, tokenizers="bytes") for corpus in (texts, swapped))
    assert old.signature != new.signature and tokfair.check(old, new).exit_status == 3


@pytest.mark.parametrize(
    "wrapped", [lambda ids: (ids, [1] * len(ids)), lambda ids: {"input_ids": ids, "mask": ids}]
)
def test_ids_beside_a_mask_are_never_two_tokens(wrapped):
    verdict = tokfair.check("chars", lambda text: wrapped([*text.encode()]), corpus="texts")
    assert verdict.exit_status == 3 or verdict.table.tokens_after[0] == 2000
    assert not verdict.passed
