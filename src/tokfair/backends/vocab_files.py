"""The files that came before tokenizer.json: BERT's vocab.txt, GPT-2's vocab.json with merges."""

from tokfair.backends import tokenizers_api as api
from tokfair.backends.base import Source
from tokfair.backends.files import parse_json
from tokfair.backends.huggingface import HuggingFace
from tokfair.core.errors import InputError


def load(source: Source) -> HuggingFace:
    return _word_piece(source) if len(source.files) == 1 else _byte_level_bpe(source)


def _lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n").split("\n")


def _word_piece(source: Source) -> HuggingFace:
    entries = _lines(source.read())
    lowercase = stated = source.options.get("do_lower_case")
    if stated is None:
        lowercase = all(entry == entry.lower() for entry in entries if not entry.startswith("["))
    model = {
        "type": "WordPiece",
        "vocab": {entry: index for index, entry in enumerate(entries)},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": source.options.get("tokenize_chinese_chars", True),
        "strip_accents": source.options.get("strip_accents"),
        "lowercase": lowercase,
    }
    tokenizer = HuggingFace(
        api.new_spec(
            model,
            normalizer=normalizer,
            pre_tokenizer={"type": "BertPreTokenizer"},
            decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
        )
    )
    if stated is None:
        case = "uncased, as it has no capitals" if lowercase else "cased, as it has capitals"
        tokenizer.notes += (f"Its vocab.txt was read as {case}; `lowercase` in a config sets it.",)
    return tokenizer


def _byte_level_bpe(source: Source) -> HuggingFace:
    tokenizer = HuggingFace(byte_level_spec(source))
    tokenizer.notes += ("A vocab.json names no split pattern, so GPT-2's was used.",)
    return tokenizer


def byte_level_spec(source: Source) -> api.Spec:
    vocab = parse_json(source.read(0), source.files[0])
    if "Ġ" not in vocab or any(entry.endswith("</w>") for entry in vocab):
        raise InputError(
            f"{source.files[0]} is not byte-level like GPT-2's, so it does not say how text is "
            "split. Give the model's tokenizer.json, or its whole folder."
        )
    lines = _lines(source.read(1))
    merges = [line for line in lines[lines[0].startswith("#version") :] if line]
    made = {line.replace(" ", "") for line in merges}
    # Beyond single bytes and special tokens, an entry that no merge makes means a missing merge.
    unmade = [entry for entry in vocab if entry.startswith("Ġ") and entry[1:] and entry not in made]
    if unmade or made - vocab.keys() or any(line.count(" ") != 1 for line in merges):
        raise InputError(f"{source.files[1]} is cut short, or belongs to another vocabulary.")
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": source.options.get("add_prefix_space", False),
        "trim_offsets": True,
    }
    model = {"type": "BPE", "vocab": vocab, "merges": merges}
    return api.new_spec(model, pre_tokenizer=byte_level, decoder=byte_level)
