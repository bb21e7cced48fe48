import json
import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokfair
from tokfair.backends import entropy
from tokfair.core.config import CorpusSpec
from tokfair.core.texts import Texts
from tokfair.corpora import load_corpus
from tokfair.features.train import entropy as entropy_training
from tokfair.features.train.text import Segment

FIRST = np.array([0])


def entropies(text, segments):
    edges, steps = entropy_training.fit(text)
    return steps[edges.searchsorted(entropy.contexts(Texts.of(segments)), side="right") - 1]


def test_the_global_rule_gives_the_starts_of_the_papers_figure(data):
    figure = json.loads((data / "published/blt-entropy-figure.json").read_bytes())
    columns = json.loads(figure["dataframe_json"])
    published = [place for place, start in enumerate(columns["start"].values()) if start]
    # Place 0 is Meta's start mark, and the entropy at a place is that of the next byte.
    values = np.array([*columns["entropies"].values()][:-1], np.float32)
    starts = np.flatnonzero(entropy.scores(values, FIRST, "global") > figure["threshold"])
    assert len(published) == 23 and [0, *(starts + 1)] == published


def test_both_rules_by_hand():
    values, firsts = np.array([0, 3, 3, 1, 2.5, 0, 1], np.float32), np.array([0, 5])
    starts = {r: np.flatnonzero(entropy.scores(values, firsts, r) > 1) for r in entropy.RULES}
    assert starts["global"].tolist() == [0, 1, 2, 4, 5]
    assert starts["monotonic"].tolist() == [0, 1, 4, 5]


def test_an_entropy_by_hand():
    """Three bytes of two kinds leave 2/5 to share out among all 256."""
    rest = 0.4 / 256
    expected = -sum(p * math.log(p) for p in [0.4 + rest, 0.2 + rest, *[rest] * 254])
    assert entropies([Segment("aab")], ["語"]) == pytest.approx([expected] * 3)


SEGMENTS = st.lists(st.text("ab\0é", min_size=1, max_size=12), min_size=1, max_size=6)


@given(SEGMENTS, SEGMENTS)
def test_entropies_are_those_of_a_plain_witten_bell_model(fitted, unseen):
    def places(segment):
        padded = b"\xff" * 7 + segment.encode()
        for at in range(7, len(padded)):
            yield [padded[at - length : at] for length in range(8)], padded[at]

    text = [Segment(segment, 1 + 3 * number) for number, segment in enumerate(fitted)]
    after = defaultdict(Counter)
    for segment in text:
        for contexts, byte in places(segment.text):
            for context in contexts:
                after[context][byte] += segment.times
    expected = []
    for contexts, _ in (place for segment in (*fitted, "", *unseen) for place in places(segment)):
        chances = np.full(256, 1 / 256)
        for context in contexts:
            if (seen := after[context]).total() >= 8 or not context:
                counts = np.bincount([*seen.elements()], minlength=256)
                chances = (counts + len(seen) * chances) / (seen.total() + len(seen))
        expected.append(-(chances * np.log(chances)).sum())
    assert entropies(text, [*fitted, "", *unseen]) == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("entropy") / "en.entropy"
    return tokfair.train(algorithm="entropy", languages="en", output=path).path


@pytest.mark.parametrize("rule", entropy.RULES)
def test_the_threshold_is_set_on_documents_that_were_not_fitted(rule):
    corpus = load_corpus(CorpusSpec(source="sample"))
    text = [Segment(s, 1, n) for t in corpus.texts.values() for n, s in enumerate(t)]
    patcher, facts = entropy_training.train(text, 4.5, rule, seed=0)
    fitted, held = entropy_training.split(text, 0)
    assert not {s.document for s in fitted} & {s.document for s in held}
    assert np.array_equal(patcher.entropies, entropy_training.fit(fitted)[1])
    segments = [segment.text for segment in held]
    size = len("".join(segments).encode()) / patcher.encode(segments).lengths.sum()
    assert size == pytest.approx(4.5, rel=0.01) and facts["patch_size"] == pytest.approx(size)


@given(st.lists(st.text(max_size=20), max_size=4))
def test_patches_spell_each_segment_whatever_is_beside_it(segments):
    edges = np.array([0, ord("a") << 56], np.uint64)
    patcher = entropy.Patcher(edges, np.array([2, 1], np.float32), "global", 1.5)
    encoded = patcher.encode(segments)
    assert list(encoded.spelled()) == segments
    # After the first byte, a patch starts wherever the byte before is below `a`.
    expected = [bool(s) + sum(a < ord("a") for a, _ in pairwise(s.encode())) for s in segments]
    assert encoded.lengths.tolist() == expected


def test_a_script_that_was_never_seen_pays_a_patch_a_byte(model):
    (row,) = tokfair.show("नदी", model).table.itertuples()
    assert (row.tokens, row.ids, row.round_trip) == (9, None, True)


def test_the_gate_takes_patches(cli, model):
    arguments = ("--corpus", "sample", "-l", "de")
    assert cli("check", model, model, *arguments).returncode == 0
    assert cli("check", model, "patch:1", *arguments).returncode == 1


def test_a_file_that_is_cut_short_is_refused(model, tmp_path):
    (tmp_path / "short").write_bytes(model.read_bytes()[:-12])
    assert "cut short" in tokfair.show("a", tmp_path / "short").failures[0]


def test_one_segment_leaves_nothing_to_hold_out(tmp_path):
    with pytest.raises(tokfair.TokfairError, match="too little text"):
        tokfair.train(algorithm="entropy", corpus={"en": ["One."]}, output=tmp_path / "m")
