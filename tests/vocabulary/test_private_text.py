import pytest

from tokfair.vocabulary.private_text import public_parts


@pytest.mark.parametrize(
    "secret",
    [
        "priya.o'neil+work@mail.example.co.in",
        "प्रिया@उदाहरण.भारत",
        "https://example.org/reset?user=priya",
        "www.example.org",
        "example.org/u/priya",
        "९८७६५ ४३२१०",
        "٠٥٠-١٢٣-٤٥٦٧",
        "4111 1111 1111 1111",
        "192.168.10.20",
        "sk-live-a8Fk2Lq9Zt7",
        "Password: correcthorse",
        "api_key=opensesame",
    ],
)
def test_a_private_string_is_cut_out(secret):
    assert public_parts([f"पहले {secret} बाद"]) == [["पहले", " बाद"]]


def test_ordinary_text_is_left_whole():
    lines = ["In 1990, 25,000 people paid $3.50.", "al3arabi ma7al", "@property\n    x = a @ b"]
    assert public_parts([*lines, ""]) == [*([line] for line in lines), []]
