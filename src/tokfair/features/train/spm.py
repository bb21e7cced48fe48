"""Train a lossless SentencePiece model, either BPE or Unigram."""

import io
import re
import threading

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tokfair.core import progress
from tokfair.core.errors import InputError
from tokfair.features.train.sampling import Segments
from tokfair.vocabulary.training_text import stamp

# The trainer reads a tab as a separator, skips long lines and aborts on a very long word.
_LINE = re.compile(r"[^\t\r\n]{1,4000}")
_SETTINGS = {
    "input_format": "tsv",  # a line, a tab, and how many times it counts
    "max_sentence_length": 1 << 15,
    # Nothing is lost or rewritten, and each digit is a token, as in Llama 2.
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "split_digits": True,
    "character_coverage": 0.99995,
    "num_threads": 1,  # Unigram's sums, and so its vocabulary, depend on the number of threads
    "minloglevel": 2,
}


def train(text: Segments, size: int, algorithm: str, seed: int) -> bytes:
    lines = [f"{line}\t{each.times}" for each in text for line in _LINE.findall(each.text)]
    model, errors = io.BytesIO(), []

    def work() -> None:
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(lines),
                model_writer=model,
                vocab_size=size,
                model_type=algorithm,
                **_SETTINGS,
            )
        except Exception as error:  # noqa: BLE001  (its type depends on the version)
            errors.append(error)

    sentencepiece.set_random_generator_seed(seed % 2**31)
    # The trainer reports no progress and ignores Ctrl-C, so this thread does both.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    with progress.track("Seconds of training", 0) as advance:
        while worker.is_alive():
            worker.join(1)
            advance(1)
    if errors:
        raise InputError(_explain(str(errors[0]), size))
    stamped = ModelProto.FromString(model.getvalue())
    stamped.trainer_spec.input.append(stamp(each.text for each in text))
    return bytes(stamped.SerializeToString())


def _explain(message: str, size: int) -> str:
    if most := re.search(r"value <= (\d+)", message):
        return f"This text fills at most {most[1]} entries, not {size}. Lower --size, or add text."
    if least := re.search(r"required_chars\. \d+ vs (\d+)", message):
        return f"This text's characters and the 256 bytes need a --size of {least[1]} or more."
    return f"sentencepiece could not train on this text: {message}"
