import csv
import json
import sys
import tarfile
from itertools import accumulate
from pathlib import Path

import pytest
import tiktoken

import tokfair
from tokfair.features.diagnostics import syntax
from tokfair.features.diagnostics.morphemes import read_gold

CSV = ",full_word,pt1,rest\n0,abcdef,abc,def\n1,abcd,ab,cd\n2,null,nu,ll\n3,abc,a,x\n4,abc,abc,\n"
TSV = "abcdefg\ta @@bc @@def @@g\t100\nabcd\tabcd\t000\nab\ta @@b\t100\nflies\tfly @@s\t100\n"


def rows(tokenizer, name, content, **arguments):
    Path(name).write_bytes(content.encode())
    key = "morphemes" if name.endswith("sv") else "code"
    return tokfair.align(tokenizer, **{key: name}, **arguments).as_json()["rows"]


def figures(row, *names):
    return [row[name] for name in names]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def wordpiece():
    entries = ["[UNK]", "un", "##kind", "##ly", "kind", "cafe", "##s", "x", "=", "1", "if", ":"]
    Path("vocab.txt").write_text("\n".join(entries))
    return "vocab.txt"


def test_sigmorphon_by_hand():
    """abc|def|g has two of its three gold cuts; abc|d has none to find; ab is one token."""
    patches, chars = rows("patch:3", "ces.word.test.gold.tsv", TSV)
    assert figures(patches, "tokenizer", "language", "name") == ["patch:3", "ces", "Czech"]
    assert figures(patches, "recall", "precision", "one_token") == [2 / 3, 2 / 3, 1 / 3]
    assert figures(patches, "words", "skipped") == [2, 1]
    assert figures(chars, "tokenizer", "recall", "precision") == ["chars", 1, 4 / 10]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n"),
        "My words\n\n" + CSV.replace("full_word,pt1,rest", "Full word,PT1,Rest") + ",,,\n",
    ],
    ids=["clean", "excel", "titled"],
)
def test_morphscore_by_hand(content):
    found, _ = rows("patch:3", "english_morph_data.csv", content)
    assert figures(found, "name", "recall", "words", "skipped") == ["English", 1 / 3, 3, 2]


def test_a_cut_inside_a_character_is_no_match():
    """д|ом is cut after its bytes 1 to 5, or after 3 alone; its gold cut is after 2."""
    every, third, _ = rows(["bytes", "patch:3"], "ru.tsv", "дом\tд @@ом\n")
    assert figures(every, "recall", "precision") == [1, 1 / 5]
    assert figures(third, "recall", "precision", "words") == [0, 0, 1]


def test_a_leading_space_moves_the_cuts_and_is_not_one():
    found, chars = rows("patch:3", "en.tsv", "abcd\tab @@cd\n", leading_space=True)
    assert (found["recall"], found["precision"], chars["precision"]) == (1, 1, 1 / 3)


def test_folded_case_is_followed_and_a_lost_word_is_never_one_token(wordpiece):
    known = "UNKINDLY\tUNKIND @@LY\n" * 9
    found, _ = rows(wordpiece, "en.tsv", known + "cafés\tcafé @@s\n")
    assert figures(found, "recall", "precision", "lost", "one_token") == [1, 1 / 2, 1, 0]
    found, _ = rows(wordpiece, "en.tsv", known + "語語\t語 @@語\n" * 2)
    assert figures(found, "status", "recall", "precision") == ["lossy", None, None]


def test_morphscore_is_its_published_definition_on_its_own_files(data):
    archive = data / "morphology/morphscore.tar.xz"
    golds, _ = read_gold(archive)
    assert len(golds) == 22 and sum(gold.skipped for gold in golds.values()) == 262
    encoding, scores = tiktoken.get_encoding("r50k_base"), []
    with tarfile.open(archive) as files:
        lines = files.extractfile("morphscore/english_morph_data.csv").read().decode().splitlines()
    for row in csv.DictReader(lines):
        tokens = encoding.decode_tokens_bytes(encoding.encode(row["full_word"]))
        if len(tokens) > 1:
            scores.append(row["pt1"].encode() in accumulate(tokens))
    found = tokfair.align("r50k_base", morphemes=archive, languages="en").table.iloc[0]
    assert (found["recall"], found["words"]) == (sum(scores) / len(scores), len(scores))


def test_code_by_hand():
    """`words` cuts if| é:|↵␣␣y| =| f(1)↵, so `if`, y and = are aligned, of nine leaves."""
    words, chars = rows(["words", "chars"], "a.py", "if é:\n  y = f(1)\n")
    assert figures(words, "language", "aligned", "leaves") == ["Python", 3 / 9, 9]
    assert figures(words, "tokens_per_line", "indentation") == [5 / 2, 0]
    assert figures(chars, "aligned", "indentation_per_line", "indentation") == [1, 1, 2 / 17]


def test_gpt2_pays_for_each_space_of_indentation_but_the_last(data):
    """if| x|:|↵|␣|␣|␣| f|()|↵: only the two brackets share a token."""
    (found,) = rows("r50k_base", "a.py", "if x:\n    f()\n")
    assert figures(found, "aligned", "tokens_per_line", "indentation") == [4 / 6, 5, 3 / 10]


def test_indentation_that_shares_a_token_with_the_line_break_is_free():
    """a:↵␣|␣␣␣␣|b↵: one token holds indentation alone."""
    (found,) = rows("patch:4", "a.py", "a:\n     b\n")
    assert figures(found, "indentation", "indentation_per_line") == [1 / 3, 1 / 2]


def test_dropped_indentation_is_not_called_free(cli, wordpiece):
    Path("a.py").write_text("if x:\n    x = 1\n")
    done = cli("align", "-t", wordpiece, "--code", "a.py")
    assert "Python vocab 100.0% 3.00 – – 6 1 0" in " ".join(done.stdout.split())
    assert "does not keep indentation" in done.stdout


def test_every_grammar_finds_its_leaves(cli):
    sources = {
        "a.c": ("int x;", 3),
        "a.cpp": ("a::b x;", 5),
        "a.go": ("package a\n", 2),
        "A.java": ("class A {}", 4),
        "a.js": ("let x = 1;", 5),
        "a.py": ("x = 1  # one", 4),
        "a.rs": ("fn f() {}", 6),
        "a.tsx": ("<a/>;", 4),
    }
    Path("src").mkdir()
    for name, (text, _) in (sources | {"a.rb": ("x = 1", 3)}).items():
        Path("src", name).write_text(text)
    Path("src/package.json").write_text('{"name": "a"}')
    answer = json.loads(cli("align", "-t", "chars", "--code", "src", "--json").stdout)
    assert [row["leaves"] for row in answer["rows"]] == [n for _, n in sources.values()]
    said = " ".join(answer["warnings"])
    assert "grammar: Ruby" in said and "with errors" not in said


def test_a_missing_extra_is_named(monkeypatch):
    syntax._parser.cache_clear()
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    with pytest.raises(tokfair.TokfairError, match=r"tokfair\[code\]"):
        rows("bytes", "a.py", "x")


def test_a_tokenizer_that_only_counts_fails_alone():
    Path("en.tsv").write_text(TSV)
    answer = tokfair.align(len, morphemes="en.tsv")
    assert answer.exit_status == 3 and answer.table["tokenizer"].tolist() == ["chars"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --morphemes"),
        (["--morphemes", "absent"], "does not exist"),
        (["--morphemes", "other.csv"], "holds no word"),
        (["--morphemes", "half.csv"], "no column rest"),
        (["--code", "other.csv"], "other.csv"),
    ],
)
def test_refusals(cli, arguments, message):
    Path("other.csv").write_text("en,de\na,b\n")
    Path("half.csv").write_text("full_word,pt1\nab,a\n")
    done = cli("align", "-t", "bytes", *arguments)
    assert done.returncode == 2 and message in done.stderr
