"""Keys, families, speakers, and choosing languages by them."""

import runpy
import tomllib
from pathlib import Path

import langcodes
import pytest

import tokfair
from tokfair.core.languages import Language
from tokfair.metrics.language_facts import keys, kinship, speakers
from tokfair.sources import catalog


def described(*labels):
    """From `label script`."""
    return [Language(code, code, script) for code, script in (x.split() for x in labels)]


def key(label):
    return keys(described(label)).popitem()[1]


@pytest.mark.parametrize(
    "labels",
    [
        ["hin_Deva Deva", "hin Deva", "hi Deva", "hi-IN Deva", "Hindi Deva"],
        ["kor_Hang Hang", "kor Kore", "ko_KR Kore"],
        ["swh_Latn Latn", "swa Latn", "sw Latn"],
        ["zho_Hant Hant", "zho-TW Hant", "cmn_Hant Hant"],
        ["tgl_Latn Latn", "fil Latn"],
        ["pt_BR Latn", "por-BR Latn"],
    ],
)
def test_one_language_has_one_key(labels):
    assert len(set(map(key, labels))) == 1


def test_scripts_and_varieties_have_their_own_keys():
    labels = [
        "por Latn",
        "por-BR Latn",
        "eng Latn",
        "eng-US Latn",
        "eng-GB Latn",
        "spa Latn",
        "spa-MX Latn",
        "srp Cyrl",
        "srp Latn",
        "zho-CN Hans",
        "zho-TW Hant",
        "zh-HK Hant",
        "yue Hant",
        "aka Latn",
        "twi Latn",
        "pes Arab",
        "prs Arab",
        "arb Arab",
        "arz Arab",
        "ar-EG Arab",
        "nob Latn",
        "nno Latn",
        "mine Latn",
    ]
    assert len(set(map(key, labels))) == len(labels)


def test_labels_of_one_corpus_never_share_a_key():
    found = keys(described("swh Latn", "swa Latn", "es Latn", "es-ES Latn", "de Latn", "deu Latn"))
    assert len(set(found.values())) == 6


@pytest.mark.parametrize(
    ("label", "family", "macroarea"),
    [
        ("tam_Taml", "Dravidian", "Eurasia"),
        ("eu", "Basque", "Eurasia"),
        ("sw", "Atlantic-Congo", "Africa"),
        ("ar", "Afro-Asiatic", "Eurasia"),
        ("zh-TW", "Sino-Tibetan", "Eurasia"),
        ("quy_Latn", "Quechuan", "South America"),
        ("column 7", "", ""),
    ],
)
def test_family_and_macroarea(label, family, macroarea):
    assert kinship(label) == (family, macroarea)


def test_the_shipped_families_are_what_the_script_derives(data):
    script = runpy.run_path(Path(__file__).parents[2] / "scripts/families.py")
    derived = script["as_toml"](script["facts"](data / "languages/glottolog-languages.csv.xz"))
    assert tomllib.loads(derived) == catalog.read("families")


def test_traditional_chinese_has_the_speakers_of_the_places_that_write_it():
    def cldr(tag):
        return langcodes.get(tag).speaking_population()

    both = speakers(described("zho_Hans Hans", "zho_Hant Hant"))
    assert cldr("zh-TW") + cldr("zh-HK") < both["zho_Hant"] < 0.05 * cldr("zh")
    assert sum(both.values()) == cldr("zh")
    assert speakers(described("zho_Hant Hant"))["zho_Hant"] == both["zho_Hant"]
    assert speakers(described("pt Latn", "pt-BR Latn"))["pt-BR"] == cldr("pt-BR")


TEXTS = {"en": ["a"], "de": ["aa"], "hi": ["क"], "mr": ["कक"], "ta": ["க"], "te": ["కకక"]}
GROUPS = {"South": ["family:Dravidian", "Marathi"], "west": ["German", "en"]}


def run(*languages, groups=GROUPS):
    return tokfair.run(corpus=TEXTS, tokenizers="bytes", languages=languages, groups=groups)


@pytest.mark.parametrize(
    ("queries", "chosen"),
    [
        (["script:Deva"], ["hi", "mr"]),
        (["SCRIPT: devanagari", "hi", "de"], ["hi", "mr", "de"]),
        (["family:dravidian"], ["ta", "te"]),
        (["group:south"], ["ta", "te", "mr"]),
    ],
)
def test_languages_are_chosen_by_set(queries, chosen):
    assert run(*queries).premiums["language"].tolist() == ["en", *chosen]


@pytest.mark.parametrize(
    ("query", "groups", "message"),
    [
        ("family:Dravidain", {}, "Did you mean 'Dravidian'"),
        ("script:Cyrl", {}, "have: Devanagari, Latin"),
        ("famly:Dravidian", {}, "Did you mean 'family'"),
        ("group:north", {}, r"under \[groups\]: none"),
        ("de", {"north": ["sv"]}, "In the group 'north'"),
        ("de", {"a": ["group:a"]}, "names another group"),
    ],
)
def test_a_set_that_is_not_there_is_refused(query, groups, message):
    with pytest.raises(tokfair.TokfairError, match=message):
        run(query, groups=groups)


def test_summaries_by_group_by_hand():
    result = run()
    family = result.by("family").set_index("group")
    assert family.loc["Indo-European", ["languages", "median", "worst"]].tolist() == [3, 3, 6]
    assert family.loc["Dravidian", ["median", "worst_language"]].tolist() == [6, "te"]
    named = result.by("group")[["group", "languages", "mean_tokens"]]
    assert named.to_numpy().tolist() == [["South", 3, 6], ["west", 1, 2]]
