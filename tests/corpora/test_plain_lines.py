from hypothesis import example, given
from hypothesis import strategies as st

from tokfair.corpora.readers.lines import plain_lines

PARTS = [c.encode() for c in "\n\n\n\r aé\x1c\xa0\u1680\u2003\u3000\u3042\ufeff"] + [
    b"\xc3",
    b"\xa9",
]


@given(st.lists(st.sampled_from(PARTS), max_size=6).map(b"".join))
@example(b"\xc3\n\xa9")
@example("a\n\u3000".encode())
def test_the_lines_are_those_of_the_decoded_text_or_there_are_none(content):
    if (texts := plain_lines(content + b"\n")) is not None:
        lines = content.decode("utf-8-sig").split("\n")
        assert list(texts) == ["" if line.isspace() else line.rstrip("\r") for line in lines]


def test_no_line_of_any_kind_of_space_is_plain():
    spaces = [chr(point) for point in range(0x110000) if chr(point).isspace() and point != 10]
    assert len(spaces) > 20
    assert [space for space in spaces if plain_lines(f"a\n{space}\n".encode())] == []


def test_an_ordinary_file_is_plain():
    assert list(plain_lines(" a\n\nあ\n".encode())) == [" a", "", "あ"]
