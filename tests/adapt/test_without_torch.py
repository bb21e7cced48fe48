"""The parts of `adapt` that need no model: its inputs, its statistics and its verdicts."""

import base64
import math
import subprocess
import sys

import pandas as pd
import pytest

import tokfair
from tokfair.core.texts import Texts
from tokfair.corpora.corpus import Corpus
from tokfair.features.adapt.data import read_data, read_repair
from tokfair.features.adapt.evaluation import compare_bits, language_table
from tokfair.features.adapt.options import AdaptOptions
from tokfair.measure.inputs import Inputs
from tokfair.metrics.bootstrap import Bootstrap

NAN = math.nan


@pytest.fixture
def repair(tmp_path):
    (folder := tmp_path / "repair").mkdir()
    (folder / "added.csv").write_text("id,replaces,language\n9,1 2,hin_Deva\n10,,amh_Ethi\n")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_text("{}")
    return folder


def data(repair, **arguments):
    options = AdaptOptions.of({"model": "m", "repair": repair, "output": "o"} | arguments)
    return read_data(Inputs.resolve(options), options, read_repair(repair))


def judged(before, after, max_rise=5, lost=0.0):
    """English has the same bits throughout. Hindi has 3, 6 and 9 bytes, and half the tokens."""
    corpus = Corpus("c", {"en": Texts.of(["a", "b", "c"]), "hi": Texts.of(["क", "कक", "ककक"])})
    english = {"en": [4, 5, 6]}
    bits = compare_bits(corpus, english | {"hi": before}, english | {"hi": after}, Bootstrap())
    counts = [("before", "en", 3, 1, 0), ("before", "hi", 18, 6, lost)]
    counts += [("after", "en", 3, 1, 0), ("after", "hi", 9, 3, 0)]
    premiums = pd.DataFrame(counts, columns=["tokenizer", "language", "tokens", "premium", "lost"])
    return language_table(bits, premiums, max_rise).iloc[1]


def test_bits_and_parity_by_hand_on_the_segments_that_both_models_scored():
    row = judged([10, 20, NAN], [9, 15, 99])
    assert (row["bits_per_byte_before"], row["bits_per_byte_after"]) == (30 / 9, 24 / 9)
    assert (row["parity_before"], row["parity_after"]) == (9 / 30, 9 / 24)
    assert (row["bits_change"], row["too_long"]) == (pytest.approx(-0.2), 1)
    assert (row["bits_change_low"], row["bits_change_high"]) == pytest.approx((-0.25, -0.1))
    assert (row["status"], row["verdict"]) == ("passed", "cheaper and no worse")


def test_the_interval_is_paired():
    """Segments differ a hundredfold, and each is exactly 10% worse."""
    row = judged([1, 10, 100], [1.1, 11, 110])
    assert (row["bits_change_low"], row["bits_change_high"]) == pytest.approx((0.1, 0.1))
    assert (row["status"], row["verdict"]) == ("failed", "cheaper but worse by 10.0%")
    assert judged([1, 10, 100], [1.1, 11, 110], max_rise=11)["status"] == "passed"
    assert "interval includes no change" in judged([10, 10, 10], [8, 10, 11])["verdict"]


def test_lost_text_and_unscored_text_never_pass():
    row = judged([1, 1, 1], [1, 1, 1], lost=0.02)
    assert row["status"] == "not comparable" and math.isnan(row["bits_per_byte_before"])
    assert judged([NAN] * 3, [1, 1, 1])["status"] == "not comparable"


def test_the_test_is_never_trained_on(repair):
    corpus = {"en": ["one", "two"], "hi": ["एक ", "दो", "तीन"], "de": ["eins"]}
    found = data(repair, corpus=corpus, test={"hin": ["एक", "चार"], "eng": ["one", "four"]})
    assert (found.training, found.reference_training) == ({"hi": ["दो", "तीन"]}, ["two"])
    assert list(found.test.texts) == ["eng", "hin"]
    assert "not trained or tested: amh_Ethi" in found.notes[0]


@pytest.mark.slow
def test_the_default_test_is_the_fifth_that_the_repair_held_out(tmp_path):
    ranks = tmp_path / "base.tiktoken"
    ranks.write_text("".join(f"{base64.b64encode(bytes([n])).decode()} {n}\n" for n in range(256)))
    base = {"base": {"source": str(ranks), "pattern": "cl100k"}}
    options = {"corpus": "sample", "languages": "hi", "seed": 3}
    repaired = tokfair.repair(tokenizer=base, add=5, output=tmp_path / "r", **options)
    assert data(repaired.path, **options).test.digest[:12] in repaired.after.signature


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": {"en": ["a"], "de": ["b"]}}, "no text to train on for the repair's"),
        ({"corpus": {"en": ["a"], "hi": ["क", "ख"]}}, "Give parallel text with --test"),
        ({"corpus": "sample", "test": "sample"}, "No text is left"),
        ({"corpus": "sample", "test": {"en": ["a"], "de": ["b"]}}, "none of the languages"),
    ],
)
def test_unusable_text_is_refused(repair, arguments, message):
    with pytest.raises(tokfair.TokfairError, match=message):
        data(repair, **arguments)


@pytest.mark.parametrize(
    ("arguments", "added", "message"),
    [
        (["--steps", 1, "--minutes", 1], None, "not both"),
        (["--steps", -1], None, "--steps must be"),
        ([], "id,replaces,language\n", "added no tokens"),
        ([], "id,replaces,language\n9,1 2,hi\n11,1 2,hi\n", "were changed"),
        ([], "id;replaces;language\n9;1 2;hi\n", "damaged"),
    ],
)
def test_wrong_usage(cli, repair, arguments, added, message):
    if added:
        (repair / "added.csv").write_text(added)
    done = cli("adapt", "m", "--repair", repair, "--corpus", "sample", "-o", "o", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_without_torch_it_gives_the_line_to_install(repair):
    program = "import sys; sys.modules['torch'] = None; from tokfair.cli import main; main()"
    arguments = ["adapt", "m", "--repair", repair, "--corpus", "sample", "-o", "o"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    assert done.returncode == 3 and b"pip install 'tokfair[model]'" in done.stderr
