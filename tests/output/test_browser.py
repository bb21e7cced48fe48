"""report.html in real Chromium, against the CSV files of real runs."""

import csv
import json
import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

import tokfair
from tokfair.output.page import render
from tokfair.result import save

pytestmark = pytest.mark.slow

rendered = cache(render)
READ_ROWS = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. Any message, error, dialog or request fails the test."""
    page, noise, file = browser.new_page(), [], tmp_path / "report.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: noise.append(message))
    page.on("request", lambda request: request.url == file.as_uri() or noise.append(request))

    def open_page(result, address=""):
        file.write_text(rendered(result), encoding="utf-8")
        page.goto("about:blank")
        page.goto(file.as_uri() + address)
        return page

    yield open_page
    page.close()
    assert noise == []


@pytest.fixture
def premiums_csv(tmp_path):
    def read(result):
        save(result, tmp_path / "result")
        with (tmp_path / "result/premiums.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read


def table(page, selector):
    head, *rows = page.locator(selector).evaluate(READ_ROWS)
    return {row[0]: dict(zip(head[1:], row[1:], strict=False)) for row in rows}


def two_places(text):
    return f"{float(text):.2f}" if text else "–"


def assert_heat_map_is(page, rows):
    shown = table(page, "#heat")
    cells = [shown[row["name"]][row["tokenizer"]].replace("no ref.", "lossy") for row in rows]
    assert [cell.split()[0] for cell in cells] == [
        two_places(row["premium"]) if row["status"] == "ok" else row["status"] for row in rows
    ]


def assert_language_view_is(page, rows, name, *, intervals):
    page.select_option("#chosen", label=name)
    shown = {label.split()[0]: row for label, row in table(page, "table.premiums").items()}
    for row in (row for row in rows if row["name"] == name):
        first, *rest = shown[row["tokenizer"]].values()
        if row["status"] != "ok":
            assert first.replace("no ref.", "lossy").startswith(row["status"])
            continue
        interval = [f"{two_places(row['low'])}–{two_places(row['high'])}"] * intervals
        assert first.split() == [two_places(row["premium"]), *interval]
        assert rest[0] == f"{int(row['tokens']):,}"
        causes = ("characters_factor", "bytes_factor", "tokens_factor", "floor_premium")
        assert rest[2:6] == [two_places(row[column]) for column in causes]


def test_the_screen_agrees_with_premiums_csv(show, premiums_csv, sample):
    page, rows = show(sample), premiums_csv(sample)
    assert_heat_map_is(page, rows)
    for name in ("Burmese", "Italian"):
        assert_language_view_is(page, rows, name, intervals=True)


@pytest.mark.parametrize("reference", ["German", "Russian", "French"])
def test_another_reference_agrees_with_a_run_against_it(
    show, premiums_csv, gaps, run_with_gaps, reference
):
    page, rows = show(gaps), premiums_csv(run_with_gaps(reference=reference))
    assert not page.locator(".own-reference").first.is_visible()
    page.select_option("#reference", label=reference)
    assert_heat_map_is(page, rows)
    for name in ("English", "German", "Russian", "French"):
        assert_language_view_is(page, rows, name, intervals=False)
    assert page.locator("[title*=interval], .whisker").count() == 0
    for section in ("#answer", "#ranking"):
        assert "stays against English" in page.inner_text(section)


@pytest.mark.release
def test_real_tokenizers_on_flores_against_two_references(show, premiums_csv, flores_path, hub):
    languages = ["en", "shn", "ja", "hi", "de"]
    settings = {"corpus": flores_path, "tokenizers": ["cl100k_base", "flan-t5"]}
    result = tokfair.run(languages=languages, **settings)
    page = show(result)
    assert table(page, "#heat")["Shan"]["cl100k_base"] == "14.99"
    assert_language_view_is(page, premiums_csv(result), "Hindi", intervals=True)
    assert table(page, "table.premiums")["cl100k_base"]["Floor"] == "2.38"
    page.select_option("#reference", label="Japanese")
    assert_heat_map_is(
        page, premiums_csv(tokfair.run(languages=languages, reference="ja", **settings))
    )
    assert table(page, "#heat")["German"]["flan-t5"] == "no ref."


def test_an_exact_half_is_rounded_as_in_the_tables(show, gaps):
    assert table(show(gaps), "#heat")["German"]["chars"] == "1.12"  # 18 over 16


def test_breakdowns_by_hand(show, gaps):
    page = show(gaps)
    scripts = table(page, "#by-group table")
    assert scripts["Latin (2)"]["chars"] == "0.90"  # between 18/16 and 8/12
    assert scripts["Cyrillic (1)"]["latin"] == "lossy"
    domains = table(page, "#by-domain table")
    assert domains["law (2)"]["chars"] == "0.94"  # between 9/8 and 6/8
    assert domains["news (3)"]["latin"] == "0.81 n=2"  # between 9/8 and 2/4, without Russian
    page.select_option("#reference", label="German")
    assert table(page, "#by-domain table")["law (3)"]["chars"] == "0.59"  # 17/29; 8/9 and 4/20


def test_sorting_keeps_withheld_cells_last(show, sample):
    page = show(sample)
    cells = sample.premiums.query("tokenizer == 'latin' and status == 'ok'")
    rising = [f"{premium:.2f}" for premium in sorted(cells["premium"])]
    for expected in (rising[::-1], rising):
        page.get_by_role("button", name="latin").click()
        column = [row["latin"].split()[0] for row in table(page, "#heat").values()]
        assert column == expected + ["lossy"] * (len(column) - len(expected))
    page.get_by_role("button", name="Language").click()
    assert list(table(page, "#heat")) == sorted(set(sample.premiums["name"]))


def codes(page):
    return page.locator("#heat tbody tr").evaluate_all("all => all.map(row => row.dataset.code)")


def test_search_finds_any_name_and_puts_the_exact_match_first(show, flores):
    first_segments = {code: [texts[0]] for code, texts in flores.texts.items()}
    page = show(tokfair.run(corpus=first_segments, tokenizers=len, resamples=100))
    wanted = {"Bengali": "ben", "farsi": "pes", "Mandarin": "zho", "हिन्दी": "hin", "日本語": "jpn"}
    wanted |= {"Deutsch": "deu", "es": "spa", "ta": "tam", "maori": "mri", "UKR_": "ukr"}
    for typed, language in wanted.items():
        page.fill("#search", typed)
        assert codes(page)[0][:3] == language, typed
    page.fill("#search", "Klingon")
    assert page.is_visible("#nothing") and not page.is_visible("#heat")
    page.click("#show-all")
    assert len(codes(page)) == 204


def test_filters_by_script_and_by_family(show, sample):
    page = show(sample)
    page.select_option("#family", "Dravidian")
    assert set(table(page, "#heat")) == {"Kannada", "Tamil", "Telugu"}
    page.select_option("#family", "Indo-European")
    page.select_option("#script", "Cyrillic")
    assert set(table(page, "#heat")) == {"Russian", "Ukrainian"}
    page.select_option("#by", "family")
    assert "Dravidian (3)" in table(page, "#by-group table")


def test_the_view_is_in_the_address_and_back_undoes_a_step(show, sample):
    def seen():
        return codes(page), page.inner_text("#shown"), page.inner_text("#language-title")

    page = show(sample)
    steps = [seen()]
    for step in (
        lambda: page.select_option("#script", "Latin"),
        lambda: page.locator("#search").press_sequentially("ian"),
        lambda: page.get_by_role("button", name="chars").click(),
        lambda: page.select_option("#reference", label="German"),
        lambda: page.get_by_role("button", name="Italian").click(),
    ):
        step()
        assert seen() not in steps
        steps.append(seen())
    page.get_by_role("link", name="Method").first.click()
    shared = page.url
    for earlier in reversed(steps):
        page.go_back()
        assert seen() == earlier
    show(sample, shared[shared.index("#") :])
    assert seen() == steps[-1]
    show(sample, "#nowhere?sort=x&reference=x&language=x&family=x&by=x&mix=x:y,:")
    assert seen() == steps[0]


def test_a_mix_is_ranked_as_the_command_ranks_it(show, cli, gaps, latin):
    tokenizers = {"len": len, "utf8": lambda text: len(text.encode()), "latin": latin}
    corpus = gaps.manifest["config"]["corpus"]["source"]
    result = tokfair.run(corpus=corpus, tokenizers=tokenizers, output="out", report=False)
    page = show(result)
    for name, share in (("Russian", "3"), ("German", "1")):
        page.select_option("#mix-add", label=name)
        page.get_by_role("button", name="Add to the mix").click()
        page.get_by_role("spinbutton", name=name).fill(share)
    shown = table(page, "#mix table")
    assert shown["len"]["Premium"] == "2.16"  # three quarters of 20/8, and a quarter of 18/16
    ranking = json.loads(cli("rank", "ru=3", "de=1", "--result", "out", "--json").stdout)["ranking"]
    assert [(label, float(row["Tokens"])) for label, row in shown.items()] == [
        (row["tokenizer"], pytest.approx(row["tokens"], abs=0.5)) for row in ranking
    ]
    assert "Not ranked: latin (Russian: lossy)" in page.inner_text("#mix")


def test_the_current_table_is_saved_as_csv_and_as_an_image(show, sample):
    page = show(sample, "#heatmap?script=Cyrillic&sort=name&rising=1")
    files = []
    for button in ("#export-csv", "#export-image"):
        with page.expect_download() as download:
            page.click(button)
        files.append(download.value.path())
    rows = list(csv.DictReader(files[0].read_text("utf-8-sig").splitlines()))
    premiums = sample.premiums.set_index(["tokenizer", "name"])["premium"]
    assert [(row["name"], float(row["bytes"]), row["latin"], row["signature"]) for row in rows] == [
        (name, premiums["bytes", name], "lossy", sample.signature)
        for name in ("Russian", "Ukrainian")
    ]
    drawn = page.locator("#heat tbody td").last.evaluate("cell => cell.style.backgroundColor")
    colours = {colour for _, colour in Image.open(files[1]).convert("RGB").getcolors(1 << 20)}
    assert tuple(map(int, re.findall(r"\d+", drawn))) in colours


def test_printing_keeps_every_heading_the_filter_and_legible_type(show, program, tmp_path):
    def read(tool, *flags):
        out = ["-"] * (tool == "pdftotext")
        return subprocess.check_output([program(tool), *flags, tmp_path / "p.pdf", *out], text=True)

    labels = [f"tokenizer{number}" for number in range(24)]
    result = tokfair.run(
        tokenizers=dict.fromkeys(labels, len), languages=["ar", "ur"], resamples=100
    )
    show(result, "#heatmap?script=Arabic").pdf(path=tmp_path / "p.pdf", format="A4")
    sizes = re.findall(
        r'<fontspec[^>]* size="(\d+)"', read("pdftohtml", "-xml", "-zoom", "3", "-i", "-stdout")
    )
    assert min(map(int, sizes)) >= 3 * 7
    text, boxes = read("pdftotext"), read("pdftotext", "-bbox")
    assert "2 of 3 languages (script Arabic)" in text
    assert "Vocabulary" in text  # the ranking's last column
    words = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(\w+)<', boxes)
    upright = Counter(
        w
        for x, y, right, bottom, w in words
        if float(bottom) - float(y) > 2 * (float(right) - float(x))
    )
    assert upright["Median"] and all(upright[label] >= 2 for label in labels)  # heat map and groups


def test_every_median_is_over_the_same_tokenizers(show, latin):
    """`latin` would pull German's median down to 3, below Russian's, which it loses."""
    texts = {"en": ["aa"], "de": ["bbbb" + " " * 4], "ru": ["жжжжжжж"]}
    shown = table(show(tokfair.run(corpus=texts, tokenizers={"len": len, "latin": latin})), "#heat")
    assert [(name, row["Median"]) for name, row in shown.items()][:2] == [
        ("German", "4.00"),
        ("Russian", "3.50"),
    ]


def test_a_lossy_reference_takes_the_blame(show, gaps):
    page = show(gaps, "#?reference=ru&language=de")
    assert table(page, "#heat")["German"]["latin"] == "no ref."
    assert "The reference, Russian, is lossy under latin" in page.inner_text("#reference-note")
    assert "of the reference, Russian" in page.inner_text("table.premiums")
    assert {row["latin"] for row in table(page, "#by-group table").values()} == {"no ref."}


def test_a_thin_language_is_marked_and_sorts_last(show):
    texts = {"en": ["aa"] * 40, "de": ["bbb"] * 40, "fi": ["c" * 50] * 2 + [None] * 38}
    page = show(tokfair.run(corpus=texts, tokenizers=len))
    assert list(table(page, "#heat")) == ["German", "English", "Finnish thin"]


def test_the_references_sentence_is_cut_too(show, sample):
    page = show(sample, "#?language=hin_Deva")
    english = sample.examples["eng_Latn"]["text"]
    pieces = page.locator(".sentence").nth(5).locator(".piece").all_text_contents()
    assert pieces == list(english)


def test_sorting_goes_back_to_the_top(show, sample):
    page = show(sample)
    page.evaluate("heat.parentElement.scrollTop = 200")
    assert page.evaluate("heat.parentElement.scrollTop") == 200
    page.get_by_role("button", name="chars").click()
    assert page.evaluate("heat.parentElement.scrollTop") == 0


def test_the_grid_is_one_stop_for_tab_and_enter_acts(show, gaps):
    page = show(gaps)
    page.focus("#family")
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("id") == "export-csv"
    for key in ("Shift+Tab", "Enter", "ArrowDown", "ArrowDown", "End", "Enter"):  # sort; 2nd row
        page.keyboard.press(key)
    assert page.inner_text(":focus") == "French against English"


def test_a_format_1_result_and_a_single_language_give_whole_pages(show):
    page = show(tokfair.load(Path(__file__).parents[1] / "fixtures/format1/result"))
    page.select_option("#family", "Japonic")
    assert table(page, "#heat")["Japanese"]["chars"] == "0.40"
    page = show(tokfair.run(tokenizers=len, languages="en"))
    assert "needs a second language" in page.inner_text("#answer")


@pytest.mark.parametrize(
    ("language", "direction"),
    [("Standard Arabic", "rtl"), ("Hindi", "ltr"), ("Burmese", "ltr"), ("Khmer", "ltr")],
)
def test_cutting_a_sentence_leaves_its_shape_alone(show, sample, language, direction):
    """Letters that stopped joining, or marks torn from their base, would change the width."""
    page = show(sample)
    page.set_viewport_size({"width": 1600, "height": 900})
    page.select_option("#chosen", label=language)
    plain, cut = page.locator(".sentence").evaluate_all("""all => [all[0], all.at(-2)].map(each => {
        const range = new Range();
        range.selectNodeContents(each);
        const { width } = range.getBoundingClientRect();
        return [each.textContent, each.dir, width, each.children.length];
    })""")
    assert cut[:2] == [plain[0], direction]
    assert cut[3] > 20
    assert cut[2] == pytest.approx(plain[2], abs=2)


def test_labels_and_sentences_stay_text(show, odd_labels):
    page = show(odd_labels)
    page.select_option("#chosen", label="[*]<i>|x--y")
    assert list(table(page, "#heat")["[*]<i>|x--y"])[1:] == list(odd_labels.summary["tokenizer"])
    assert page.locator(".sentence").nth(2).inner_text() == "<script>alert(1)</script>"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_without_examples_the_page_says_how_to_get_them(show, gaps):
    assert "--examples" in show(gaps).inner_text("#language")


def test_joined_counts_show_no_interval(show):
    page = show(tokfair.run(tokenizers="bytes", languages=["de"], joined=True))
    assert "Premium (no interval)" in table(page, "table.premiums")["bytes baseline"]


@pytest.mark.parametrize(
    "case",
    [
        "sample",
        "all_failed",
        "odd_labels",
        pytest.param("flores_by_twenty", marks=pytest.mark.release),
    ],
)
def test_the_page_fits_a_phone(request, show, case):
    result = request.getfixturevalue(case)
    page = show(result)
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    links = [link.bounding_box() for link in page.locator("nav a").all()]
    assert max(box["x"] + box["width"] for box in links) <= 320
    topics = [topic.bounding_box() for topic in page.locator("#answer .topic").all()]
    assert case != "sample" or max(box["y"] + box["height"] for box in topics) <= 640
    assert page.inner_text("#signature") == result.signature
