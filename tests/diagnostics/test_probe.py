import pytest

from tokfair import TokfairError
from tokfair.backends import Source
from tokfair.backends.baselines import Splitter
from tokfair.backends.live import adapt
from tokfair.features.diagnostics.probe import WORDS, fits_place_value, grouping, probe_digits
from tokfair.features.diagnostics.probe import probe_tokenizer as probe


def probed(as_json, name):
    return as_json("probe", "-t", name)["tokenizers"][0]


def test_o200k_cuts_numbers_left_to_right(as_json, data):
    digits = probed(as_json, "o200k_base")["digits"]["ASCII"]
    assert digits["example"] == ["123", "456", "789", "0"]
    assert (digits["grouping"], digits["group_size"]) == ("left to right", 3)
    assert digits["place_value"] == 3 / 9  # of the lengths 4 to 12: 6, 9 and 12


def test_gpt2_cuts_numbers_irregularly_and_pays_for_every_space(as_json, hub):
    found = probed(as_json, "gpt2")
    assert found["digits"]["ASCII"]["example"] == ["123", "45", "678", "90"]
    assert found["digits"]["ASCII"]["grouping"] == "irregular"
    assert found["indentation"]["4 spaces"] == 4 * 3.5 - 1  # the last space joins the word
    assert all(found["round_trip"].values())


def test_llama2_has_single_digits_and_bytes_for_others(as_json, data):
    digits = probed(as_json, data / "tokenizers/llama2.model")["digits"]
    assert (digits["ASCII"]["grouping"], digits["ASCII"]["tokens_per_digit"]) == ("single", 1)
    assert (digits["Thai"]["grouping"], digits["Thai"]["tokens_per_digit"]) == ("bytes", 3)


def test_right_to_left_fits_place_value():
    def thousands(text):
        return [text[max(end - 3, 0) : end].encode() for end in range(len(text), 0, -3)][::-1]

    digits = probe_digits(Splitter(thousands), "०", seed=0)
    assert (digits.grouping, digits.group_size, digits.place_value) == ("right to left", 3, 1)
    assert digits.example == ["१", "२३४", "५६७", "८९०"]


def test_rules_by_hand():
    assert grouping([[2, 2, 1], [2, 2]]) == ("left to right", 2)
    assert grouping([[2, 2, 1], [1, 2, 2]]) == ("irregular", None)
    assert grouping([[4], [7]]) == ("whole", None)
    assert fits_place_value([1, 1, 2, 3]) and not fits_place_value([2, 2, 3])


def test_bytes_by_hand(as_json):
    found = probed(as_json, "bytes")
    assert found["indentation"] == {"2 spaces": 7, "4 spaces": 14, "tab": 3.5}
    changes = found["sensitivity"]
    assert changes["leading space"] == {"extra_tokens": pytest.approx(1), "changed": 1}
    assert changes["typo"] == changes["upper case"] == {"extra_tokens": 0, "changed": 1}
    assert changes["NFD"]["extra_tokens"] == pytest.approx(29 / 25)  # accents over words
    letters = sum(map(len, WORDS))
    assert found["letters_per_token"] == letters / (letters + len(WORDS))


def test_what_is_lost_is_never_called_cheap(cli, as_json, tmp_path):
    letters = [f"{mark}{chr(n)}" for n in range(33, 127) for mark in ("", "##")]
    (tmp_path / "vocab.txt").write_text(
        "\n".join(["[UNK]", *dict.fromkeys(map(str.lower, letters))])
    )
    found = probed(as_json, "vocab.txt")
    assert found["digits"]["Thai"] == dict.fromkeys(found["digits"]["Thai"]) | {"grouping": "lost"}
    assert set(found["indentation"].values()) == {None}
    assert found["sensitivity"]["NFD"] is None  # an uncased BERT strips accents
    assert found["sensitivity"]["upper case"] == {"extra_tokens": 0, "changed": 0}
    assert found["round_trip"]["plain"] and not found["round_trip"]["capitals"]
    shown = cli("probe", "-t", "vocab.txt").stdout
    assert "lost" in shown and "capitals" in shown and "seed:0" in shown


def test_a_tokenizer_that_only_counts_is_probed_by_its_counts():
    found = probe(adapt(len), seed=0)
    assert (found.digits["ASCII"].grouping, found.digits["ASCII"].tokens_per_digit) == (None, 1)
    assert found.round_trip is None and found.sensitivity["typo"].changed is None


def test_a_service_is_sent_nothing():
    with pytest.raises(TokfairError, match="cannot be probed"):
        probe(Source("services"), seed=0)
