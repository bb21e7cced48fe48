"""Real corpora and tokenizers come from TOKFAIR_TEST_DATA and the Hugging Face Hub."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tokfair.core.config import CorpusSpec
from tokfair.corpora import load_corpus

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

DATA = os.environ.get("TOKFAIR_TEST_DATA")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if DATA and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"With TOKFAIR_TEST_DATA set, a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory, pytestconfig):
    """A new cache for the test run, so that no stale count can pass a test.

    Only the Hub's files are shared, with other workers and later runs.
    """
    folder = tmp_path_factory.mktemp("cache")
    (folder / "hub-tokenizers").symlink_to(pytestconfig.cache.mkdir("hub-tokenizers"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKFAIR_CACHE", str(folder))
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        if DATA:
            patch.setenv("TIKTOKEN_CACHE_DIR", str(Path(DATA).resolve() / "tiktoken-cache"))
        yield folder


@pytest.fixture(scope="session")
def data():
    """The folder of real files. Ask for it to use OpenAI's encodings too."""
    if not DATA:
        pytest.skip("needs real corpora and tokenizers: set TOKFAIR_TEST_DATA")
    return Path(DATA).resolve()


@pytest.fixture(scope="session")
def flores_path(data):
    return str(data / "flores200_dataset.tar.gz")


@pytest.fixture(scope="session")
def flores(flores_path):
    return load_corpus(CorpusSpec(source=flores_path))


@pytest.fixture(scope="session")
def hub():
    """Gives the file of a catalogue tokenizer. Ask for it in any test that needs the Hub."""
    from tokfair.backends import locate
    from tokfair.core.config import TokenizerSpec
    from tokfair.core.errors import UnavailableError

    def file_of(name):
        return locate(TokenizerSpec(source=name)).files[0]

    try:
        file_of("gpt2")
    except UnavailableError as error:
        pytest.skip(f"needs the Hugging Face Hub: {error}")
    return file_of


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    from tokfair.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "160")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tokfair", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def as_json(cli):
    """Runs a command that must succeed, and gives what --json printed."""

    def run(*arguments):
        done = cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def table(tmp_path):
    """Writes a corpus with a column per language, and gives its path."""

    def write(name="corpus.csv", **columns):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write
