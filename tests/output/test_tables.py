import subprocess

import pytest

import tokfair
from tokfair.core.display import markdown_text
from tokfair.output import report
from tokfair.output.tables import latex, pairs, summary_tables

NAMES = ("summary", "premiums", "measures", "comparisons", "differences", "families")
PAPER = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,longtable}
\begin{document}
%s
\end{document}
"""


def written(result, folder):
    report.write(result, folder, tables_only=True)
    return {path.name: path.read_text(encoding="utf-8") for path in (folder / "tables").iterdir()}


def test_every_table_is_signed(gaps, tmp_path):
    files = written(gaps, tmp_path)
    for name in NAMES:
        assert markdown_text(gaps.signature) in files[f"{name}.md"]
        assert f"% {gaps.signature}" in files[f"{name}.tex"].splitlines()


def test_premiums_are_over_shared_segments_and_withheld_where_lossy(gaps):
    table = summary_tables.premiums(gaps)
    rows = {row[0]: dict(zip(table.headers[1:], row[1:], strict=True)) for row in table.rows}
    assert rows["French"]["chars"] == "0.67"  # 8 over 12
    assert (rows["Russian"]["latin"], rows["Russian"]["broken"]) == ("lossy", "failed")


def test_identical_tokenizers_are_shown_as_tied():
    result = tokfair.run(tokenizers={"bytes": "bytes", "twin": "bytes", "chars": "chars"})
    places = {row[1]: row[0] for row in summary_tables.ranking(result).rows}
    assert places == {"chars": "1", "bytes": "2=", "twin": "2="}
    verdicts = {(row[0], row[1]): row[-1] for row in pairs.verdicts(result).rows}
    assert (verdicts["bytes", "twin"], verdicts["bytes", "chars"]) == ("tie", "chars")


def test_languages_without_a_speaker_figure_are_named(odd_labels, tmp_path):
    assert r"is known for \[\*\]\<i\>\|x--y." in written(odd_labels, tmp_path)["measures.md"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("cl100k_base & 5%", r"cl100k\_base \& 5\%"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("Māori, Kabiyè", r"M\={a}ori, Kabiy\`{e}"),
        ("a--b-c", r"a-\kern0pt-b-c"),
        ("分", r"\textbackslash{}u5206"),
    ],
)
def test_latex_keeps_text_as_text(text, escaped):
    assert latex.escape(text) == escaped


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        pytest.param(
            "odd_labels", ["[*]<i>|x--y", "</script><img", "5% #&"], marks=pytest.mark.slow
        ),
        pytest.param("all_failed", ["failed"], marks=pytest.mark.slow),
        pytest.param("flores_by_twenty", ["Zulu", "tokenizer-19"], marks=pytest.mark.release),
    ],
)
def test_latex_compiles(request, program, tmp_path, case, expected):
    written(request.getfixturevalue(case), tmp_path)
    (tmp_path / "paper.tex").write_text(PAPER % "".join(rf"\input{{tables/{n}}}" for n in NAMES))

    def run(name, *arguments):
        command = [program(name), *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    log = run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex").stdout
    text = run("pdftotext", "paper.pdf", "-").stdout
    assert [each for each in expected if each not in text] == []
    assert case == "odd_labels" or "Overfull \\hbox" not in log
