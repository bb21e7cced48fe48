"""Small corpora in users' own layouts, with totals of characters that were counted by hand."""

from pathlib import Path

import pandas as pd
import pytest

import tokfair
from tokfair.core.errors import InputError
from tokfair.corpora import from_mapping

CASES = Path(__file__).parent / "cases"
GERMAN = {"de": (69, 64)}
RIGHT = {
    "arb-locale": GERMAN,
    "extension-extra-field": GERMAN,
    "icu-plural": {"pl": (11, 13)},
    "key-twice": GERMAN,
    "pairs-no-header": GERMAN,
    "pairs-rare-code": GERMAN | {"ksw": (17, 41)},
    "po-octal": GERMAN,
    "src-ref": GERMAN | {"fr": (56, 41)},
    "suffix-plural": {"pl": (26, 18)},
    "translator-notes": GERMAN,
    "two-kinds": GERMAN | {"fr": (81, 64)},
    "verse-range": {"deu": (47, 40)},
}
EN, DE = ["Open the gate", "Water the roses"], ["Das Tor öffnen", "Die Rosen gießen"]


def totals(corpus, **options):
    rows = tokfair.run(corpus=corpus, tokenizers="chars", jobs=1, **options).premiums
    return {row.language: (row.tokens, row.reference_tokens) for row in rows[1:].itertuples()}


def segments(given):
    return {code: list(texts) for code, texts in from_mapping(given).texts.items()}


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_each_case_gives_its_value(case):
    assert totals(CASES / case) == RIGHT[case]


def test_a_data_frame_is_a_table():
    frame = pd.DataFrame({"id": [1, 2], "url": ["http://a.org/1"] * 2, "en": EN, "de": DE})
    assert totals(frame) == {"de": (30, 28)}
    assert "resample segments" in " ".join(from_mapping(frame).notes)


def test_a_data_frame_in_any_shape():
    long = pd.DataFrame({"id": [1, 2, 2, 1], "lang": ["en", "en", "de", "de"]})
    long["text"] = pd.array([*EN, DE[1], None], dtype="string")
    expected = {"en": EN, "de": ["", DE[1]]}
    assert segments(long) == segments(long.set_index(["id", "lang"])) == expected
    assert segments(long.pivot(index="id", columns="lang")) == expected
    nested = pd.DataFrame({"translation": [{"en": EN[0]}, {"en": EN[1], "de": DE[1]}]})
    assert segments(nested) == expected


def test_a_data_frame_of_prose_under_other_names_keeps_them_as_labels():
    assert segments(pd.DataFrame({"before": EN, "after": DE})) == {"before": EN, "after": DE}
    with pytest.raises(InputError, match="holds no languages"):
        from_mapping(pd.DataFrame({"name": EN, "age": [3, 4]}))


def test_series_line_up_by_their_index():
    english = pd.Series([*EN, "Rest"], index=["a", "b", "c"])
    german = pd.Series(DE[::-1], index=["b", "a"])
    assert segments({"en": english, "de": german}) == {"en": [*EN, "Rest"], "de": [*DE, ""]}


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({"de": pd.Series(DE, index=[2, 3])}, "share no label"),
        ({"de": pd.Series(DE, index=[1, 1])}, "repeats a label"),
        ({"de": pd.Series(DE, index=[1, 0]), "fr": ["a", "b"]}, "with a list"),
    ],
)
def test_series_that_cannot_line_up_are_refused(others, message):
    with pytest.raises(InputError, match=message):
        from_mapping({"en": pd.Series(EN), **others})


def test_notes_speak_only_of_the_selected_languages_by_name(write):
    files = {"en.txt": "One\nTwo\n", "de.txt": "Eins \nZwei\n", "fr.txt": "Un \n\n"}
    result = tokfair.run(corpus=write(files), tokenizers="chars", languages="de", jobs=1)
    said = " ".join(result.manifest["warnings"])
    assert "German (de, 1)" in said
    assert "French" not in said
    result = tokfair.run(corpus=write({}), tokenizers="chars", reference="fr", jobs=1)
    assert "are left out: German (de, 1), English (en, 1)" in " ".join(result.manifest["warnings"])


def test_a_run_says_which_script_it_took():
    texts = {"eng_Latn": ["Peace"], "arb_Arab": ["سلام"], "arb_Latn": ["salam"]}
    result = tokfair.run(corpus=texts, tokenizers="chars", languages="ar-EG", jobs=1)
    assert list(result.premiums.language) == ["eng_Latn", "arb_Arab"]
    assert any("'ar-EG' was taken as" in line for line in result.manifest["warnings"])
