import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from PIL import Image

import tokfair
from tokfair import TokfairError
from tokfair.output import figures, palette
from tokfair.output.figures import fonts, lorenz, render
from tokfair.output.figures.sheet import Sheet, Type

pytestmark = pytest.mark.filterwarnings("error:Glyph")
NAMES = ("heatmap", "premiums", "evenness", "lorenz", "vocabulary", "families")


def sheet_of(result, name):
    return figures.laid_out(result, name)


def words(result, name):
    return [text.text for text in sheet_of(result, name).texts]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", ["gaps", "all_failed", "odd_labels"])
def test_a_figure_is_signed_and_has_clear_margins(request, tmp_path, case, name):
    result = request.getfixturevalue(case)
    result.plot(name).savefig(tmp_path / "figure.png", dpi=72)
    inked = (imread(tmp_path / "figure.png") < 1).any(axis=2)
    assert inked.sum() == inked[5:-5, 5:-5].sum() > 0
    assert result.signature in words(result, name)


def test_the_heat_map_gives_premiums_and_says_which_are_withheld(gaps):
    shown = words(gaps, "heatmap")
    row = shown[shown.index("Russian") + 1 :][:5]
    assert dict(zip(gaps.summary["tokenizer"], row, strict=True)) == {
        "chars": "2.50",  # 20 characters over the 8 that English has in the same segments
        "len": "2.50",
        "bytes": "5.00",
        "latin": "lossy",
        "broken": "failed",
    }


def test_the_ranked_plot_has_a_dot_and_an_interval_for_each_measured_cell(sample):
    sheet = sheet_of(sample, "premiums")
    measured = (sample.premiums["status"] == "ok").sum()
    assert measured < len(sample.premiums)
    assert sum(map(len, sheet.dots.values())) == measured + len(sample.summary)  # and the key
    bars = [lines for pen, lines in sheet.lines.items() if pen.colour in palette.SERIES]
    assert sum(map(len, bars)) == measured


def test_dots_stand_where_the_axis_says(gaps):
    sheet = sheet_of(gaps, "premiums")
    ticks = {t.text: t.x + t.type.width(t.text) / 2 for t in sheet.texts if t.text.endswith("×")}
    furthest = max(x for marker, dots in sheet.dots.items() for x, y in dots if y > 0)
    doubling = ticks["2×"] - ticks["1×"]
    assert 2 ** ((furthest - ticks["1×"]) / doubling) == pytest.approx(5)  # Russian, in bytes


def test_stamped_digits_look_like_those_that_matplotlib_sets(tmp_path):
    def ink(text):
        sheet = Sheet()
        sheet.text(10, 40, text, Type(40))
        render.save(sheet, [tmp_path / "digits.png"])
        return imread(tmp_path / "digits.png")[..., 0] < 0.5

    stamped, typeset = ink("10.23456789"), ink("10.23456789 ")  # with a space it is no number
    assert (stamped & typeset).sum() > 0.8 * (stamped | typeset).sum()


def test_a_lorenz_curve_by_hand():
    assert lorenz.curve([3, 1]) == [(0, 0), (0.5, 0.25), (1, 1)]


def test_a_character_that_no_font_has_is_spelled_out():
    assert fonts.label("Māori \U000e0fff\n") == "Māori \\U000e0fff\\n"


@pytest.mark.slow
def test_an_indic_label_is_drawn_with_its_conjuncts():
    if fonts.label("क") != "क":
        pytest.skip("needs a Devanagari font, such as Noto's")
    assert fonts.label("हिन्दी தமிழ்") == "हिन्दी தமிழ்"
    assert fonts.width("क्ष", 10) < 0.7 * fonts.width("कष", 10)  # one glyph for two letters


@pytest.mark.slow
def test_a_font_installed_after_matplotlib_made_its_list_is_found():
    if fonts.label("क") != "क":
        pytest.skip("needs a Devanagari font, such as Noto's")
    script = (
        "from matplotlib.font_manager import fontManager as known\n"
        "known.ttflist = [font for font in known.ttflist if 'mpl-data' in font.fname]\n"
        "from tokfair.output.figures import fonts\n"
        "assert fonts.label('\\u0915') == '\\u0915'"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_cheaper_tokenizer_stands_left_and_the_more_even_lower():
    texts = {"en": ["a"], "de": ["bbb"]}
    result = tokfair.run(corpus=texts, tokenizers={"cheap": len, "even": lambda text: 9})
    (even, cheap), *_ = sheet_of(result, "evenness").dots.values()
    assert cheap[0] < even[0] and cheap[1] < even[1]


@pytest.mark.parametrize(("columns", "points"), [(1, 219), (2, 455)])
def test_a_figure_for_a_paper_fills_its_columns_and_is_signed_unseen(
    gaps, tmp_path, columns, points
):
    for name in NAMES:
        assert gaps.plot(name, columns=columns).get_figwidth() * 72 == pytest.approx(points)
        sheet = figures.laid_out(gaps, name, figures.Style(columns=columns))
        assert not {sheet.words[0], gaps.signature} & {text.text for text in sheet.texts}
    gaps.plot("lorenz", columns=columns).savefig(tmp_path / "figure.png")
    with Image.open(tmp_path / "figure.png") as image:
        assert image.info["Description"].endswith(gaps.signature)


def test_a_tight_box_cuts_no_words_off(gaps, tmp_path):
    plot = gaps.plot("evenness")
    for box in (None, "tight"):
        plot.savefig(tmp_path / f"{box}.png", bbox_inches=box, dpi=100)
    whole, tight = ((imread(tmp_path / f"{box}.png") < 0.5).sum() for box in (None, "tight"))
    assert tight == pytest.approx(whole, rel=0.05)


def test_dearer_is_darker_so_that_the_scale_needs_no_hue():
    def luminance(premium):
        channels = np.array(list(bytes.fromhex(palette.heat(premium)[1:]))) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]

    premiums = np.geomspace(1, 16, 60)
    levels = np.array([luminance(premium) for premium in premiums])
    assert (np.diff(levels) < 0).all()
    dark = premiums >= palette.HEAT_IS_DARK_FROM
    contrast = np.where(dark, 1.05 / (levels + 0.05), (levels + 0.05) / 0.05)
    assert contrast.min() >= 4.5  # WCAG's level AA


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [("heatmpa", "a.png", "Did you mean 'heatmap'"), ("lorenz", "a.gif", "must end in")],
)
def test_an_unknown_figure_or_format_is_refused(gaps, tmp_path, name, file, message):
    with pytest.raises(TokfairError, match=message):
        figures.draw(gaps, name, tmp_path / file)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "case",
    [
        pytest.param("sample", marks=pytest.mark.slow),
        pytest.param("flores_by_twenty", marks=pytest.mark.release),
    ],
)
def test_no_words_overlap_or_leave_the_page(request, program, tmp_path, case, name):
    """By poppler's reading of the PDF. Slanted headings, whose boxes say little, are skipped."""
    result, file = request.getfixturevalue(case), tmp_path / "figure.pdf"
    figures.draw(result, name, file)
    command = [program("pdftotext"), "-nodiag", "-bbox", file, "-"]
    read = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    size = [float(n) for n in re.search(r'width="(.+?)" height="(.+?)"', read).groups()]
    found = re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)"', read)
    boxes = np.array(found, float) + np.array([0.3, 1, -0.3, -1])  # a box has air in it
    assert result.signature in read
    assert (boxes[:, :2] > 0).all() and (boxes[:, 2:] < size).all()
    starts_before_end = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    assert (starts_before_end & starts_before_end.T).sum() == len(boxes)
