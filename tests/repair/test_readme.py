"""The README's repair, run as it is written there and counted again with tiktoken."""

import json
import re
import shlex
from base64 import b64decode
from pathlib import Path

import pytest
import tiktoken

from tokfair.core.config import CorpusSpec
from tokfair.corpora import load_corpus

README = " ".join((Path(__file__).parents[2] / "README.md").read_text("utf-8").split())


@pytest.mark.release
def test_the_readmes_figures_are_what_its_command_gives(cli, data, flores_path, tmp_path):
    command = re.search(r"tokfair (repair -t o200k_base .*?) -o ", README)[1]
    done = cli(*(flores_path if x == "flores200" else x for x in shlex.split(command)), "-o", "new")
    assert done.returncode == 0, done.stderr

    rows = map(bytes.split, (tmp_path / "new/tokenizer.tiktoken").read_bytes().splitlines())
    ranks = {b64decode(text): int(rank) for text, rank in rows}
    settings = json.loads((tmp_path / "new/tiktoken.json").read_bytes())
    old = tiktoken.get_encoding("o200k_base")
    new = tiktoken.Encoding("repaired", mergeable_ranks=ranks, **settings)
    test = load_corpus(CorpusSpec(source=flores_path, splits=("devtest",))).texts

    def worst_premium(encoding):
        totals = {c: sum(len(encoding.encode_ordinary(x)) for x in test[c]) for c in test}
        return max(totals.values()) / totals["eng_Latn"]

    assert f"from {worst_premium(old):.1f} to {worst_premium(new):.1f}" in README

    news = load_corpus(CorpusSpec(source=str(data / "NTREX.tar.gz")))
    english = news.texts[news.find("English")]
    changed = sum(old.encode_ordinary(text) != new.encode_ordinary(text) for text in english)
    assert f"{changed or 'none'} of NTREX's {len(english):,} English sentences" in README
