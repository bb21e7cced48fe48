import io
import struct
import tarfile

import pytest
import sentencepiece

from tokfair.backends import locate
from tokfair.core.config import TokenizerSpec
from tokfair.core.files import bundled
from tokfair.core.texts import Texts
from tokfair.counting.cell import Failure, Task, count_cell


@pytest.fixture(scope="session")
def sentences():
    """Three from each language of the sample."""
    files = sorted((bundled("data") / "sample").glob("*.txt"))
    return [line for file in files for line in file.read_text("utf-8").splitlines()[:3]]


@pytest.fixture(scope="session")
def ids():
    """Our ids for each text."""

    def encode(source, texts, **options):
        encoded = locate(TokenizerSpec(source=str(source), **options)).load().encode(texts)
        flat = iter(encoded.ids.tolist())
        return [[next(flat) for _ in range(length)] for length in encoded.lengths]

    return encode


@pytest.fixture(scope="session")
def counted():
    def count(source, texts):
        outcome = count_cell(Task(locate(TokenizerSpec(source=str(source))), Texts.of(texts)))
        assert not isinstance(outcome, Failure), outcome
        return outcome

    return count


@pytest.fixture(scope="session")
def library():
    """The tokenizers library itself, under either of its APIs."""
    import tokenizers

    def open_file(path):
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    return open_file


@pytest.fixture(scope="session")
def latin_model(tmp_path_factory):
    """A SentencePiece model that has seen only English, and has no byte fallback."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=str(bundled("data") / "sample" / "eng_Latn.txt"),
        model_writer=model,
        vocab_size=200,
        character_coverage=1.0,
        minloglevel=2,
    )
    path = tmp_path_factory.mktemp("model") / "latin.model"
    path.write_bytes(model.getvalue())
    return path


@pytest.fixture(scope="session")
def vocabularies(data, tmp_path_factory):
    """Gives the path of one of llama.cpp's own test files, by its family."""
    folder = tmp_path_factory.mktemp("gguf")
    with tarfile.open(data / "gguf.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return lambda name: next(folder.rglob(f"ggml-vocab-{name}.gguf"))


@pytest.fixture(scope="session")
def write_gguf():
    """Writes a file with these tokenizer.ggml keys and no weights, by the format's spec."""
    layouts = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}

    def packed(value):
        """Its type, and its bytes."""
        if isinstance(value, str):
            return 8, struct.pack("<Q", len(value.encode())) + value.encode()
        if isinstance(value, bytes):
            return 9, struct.pack("<IQ", 0, len(value)) + value
        if isinstance(value, list):
            kind = {str: 8, int: 5, float: 6}[type(value[0])]
            return 9, struct.pack("<IQ", kind, len(value)) + b"".join(packed(v)[1] for v in value)
        kind, layout = layouts[type(value)]
        return kind, struct.pack(f"<{layout}", value)

    def write(path, name="test", architecture="llama", others=(), tensors=(), **keys):
        pairs = {"general.architecture": architecture, "general.name": name, **dict(others)}
        pairs |= {f"tokenizer.ggml.{key}": value for key, value in keys.items()}
        content = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(pairs))
        for key, value in pairs.items():
            kind, data = packed(value)
            content += packed(key)[1] + struct.pack("<I", kind) + data
        offset = 0
        for tensor, rows in dict(tensors).items():  # each of 8 by `rows` 32-bit zeros
            content += packed(tensor)[1] + struct.pack("<IQQIQ", 2, 8, rows, 0, offset)
            offset += 32 * rows
        path.write_bytes(content + bytes(32 + offset))
        return path

    return write
