"""Qt Linguist, .NET resources and PHP arrays. Expected texts are those of Qt 6 and PHP 8."""

import pytest

from tokfair.core.errors import InputError


def qt(language, *messages):
    body = "".join(f"<message>{message}</message>" for message in messages)
    return f'<TS version="2.1" language="{language}"><context><name>C</name>{body}</context></TS>'


def test_only_finished_qt_messages_count(load_file):
    text = qt(
        "de",
        "<source>May</source><translation>Darf<byte value='x9'/>es</translation>",
        "<source>May</source><comment>month</comment><translation>Mai</translation>",
        "<source>Open</source><translation variants='yes'><lengthvariant>Öffnen</lengthvariant>"
        "<lengthvariant>Auf</lengthvariant></translation>",
        "<source>Draft</source><translation type='unfinished'>Entwurf</translation>",
        "<source>Old</source><translation type='vanished'>Alt</translation>",
    )
    corpus = load_file("app.ts", text.encode("utf-16"))
    assert corpus.segments == {"de": ["Darf\tes", "Mai", "Öffnen"], "en": ["May", "May", "Open"]}
    assert "1 unfinished, 1 vanished" in corpus.said


@pytest.mark.parametrize(
    ("language", "count", "expected"),
    [("ja", 1, "00"), ("pl", 3, "02"), ("lv", 3, "01"), ("gd", 4, "02"), ("ar", 6, "13")],
)
def test_numerus_forms_are_in_qts_order(load_file, language, count, expected):
    forms = "".join(f"<numerusform>{n}</numerusform>" for n in range(count))
    text = qt(language, f"<source>%n day(s) left</source><translation>{forms}</translation>")
    corpus = load_file(f"app_{language}.ts", text)
    assert corpus.segments == {language: list(expected), "en": ["%n day(s) left"] * 2}


def test_only_strings_in_resx_are_text(write, load):
    def resx(text):
        return f"""<root><data name="a.Text"><value>{text}</value><comment>Hint</comment></data>
        <data name="a.Size" type="System.Drawing.Size, System.Drawing"><value>7, 3</value></data>
        <data name="a.Image" mimetype="application/x-microsoft.net.object"><value>AA</value></data>
        <data name="&gt;&gt;a.Parent"><value>panel</value></data></root>"""

    corpus = load(write({"Form.resx": resx("Save"), "Form.pt-BR.resx": resx("Salvar")}))
    assert corpus.segments == {"pt-BR": ["Salvar"], "en": ["Save"]}


PHP = r"""<?php
declare(strict_types=1);
/* return ['no' => 'Not this']; */
return array(
    'quote' => 'It\'s \n a \\ b', # 'no' => 'Nor this',
    "escapes" => "Tab\t\"\u{e9}\xc3\xa9\$5 \q",
    'joined' => 'Two ' . "parts // one",
    'nested' => ['list' => ['First', 'Second'], 'number' => 3],
    'call' => sprintf('%s, [%s', f(1, 2), 'x') . ' more',
    'variable' => "Hello $name",
    'long' => <<<TEXT
        Line one
          "two"\t
        TEXT,
    'days' => 'One day|:count days',
);
"""


def test_php_literals_are_decoded_and_nothing_is_run(write, load):
    corpus = load(
        write({"lang/en/app.php": PHP, "lang/de/app.php": "<?php return ['quote'=>'Ja'];"})
    )
    assert corpus.segments["en"] == [
        "It's \\n a \\ b",
        'Tab\t"éé$5 \\q',
        "Two parts // one",
        "First",
        "Second",
        'Line one\n  "two"\t',
        "One day",
        ":count days",
    ]
    assert "3 that are not plain strings" in corpus.said


@pytest.mark.parametrize("end", ["'a' => 'Ja',", "'a' => 'J", "[" * 500])
def test_a_broken_php_array_is_refused(write, load, end):
    with pytest.raises(InputError, match=r"de\.php is not a valid PHP array"):
        load(write({"en.php": "<?php return ['a' => 'Yes'];", "de.php": f"<?php return [{end}"}))


@pytest.mark.parametrize(
    ("name", "line"), [("{}.yml", "a: {}\n"), ("{}.lproj/L.strings", '"a" = "{}";\n')]
)
def test_a_key_given_twice_gets_a_note(write, load, name, line):
    files = {name.format("en"): line.format("Yes"), name.format("de"): line.format("Doch")}
    files[name.format("de")] += line.format("Ja")
    corpus = load(write(files))
    assert corpus.segments["de"] == ["Ja"]
    assert "Keys given twice" in corpus.said


def test_overriding_a_merged_yaml_key_is_no_duplicate(write, load):
    text = "a: &a {{x: Old}}\nb:\n  <<: *a\n  x: {}\n"
    assert not load(write({"en.yml": text.format("Yes"), "de.yml": text.format("Ja")})).notes


def test_srt_without_cue_numbers(write, load):
    cues = "00:00:01,000 --> 00:00:02,000\n{}\n\n00:00:03,000 --> 00:00:04,000\n{}\n"
    files = {"a.en.srt": cues.format("One", "two"), "a.de.srt": cues.format("Eins", "zwei")}
    assert load(write(files)).segments == {"de": ["Eins zwei"], "en": ["One two"]}


def test_compiled_catalogues_beside_their_source_get_no_note(write, load):
    files = {"de.po": 'msgid "Yes"\nmsgstr "Ja"\n', "de.mo": b"\xde", "fr.mo": b"\xde"}
    said = load(write(files)).said
    assert "de.mo" not in said
    assert "fr.mo" in said
