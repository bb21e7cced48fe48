"""Train a byte-level BPE in which each merge goes to the language that needs most tokens."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path

from tokfair.core import progress
from tokfair.core.errors import InputError, listed
from tokfair.core.languages import named
from tokfair.corpora import quality
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.plain import files_under, read_lines
from tokfair.features.train.byte_level import TokenizerLayout
from tokfair.features.train.options import TrainOptions
from tokfair.features.train.text import (
    Model,
    TrainingText,
    too_little_text,
)
from tokfair.measure.selection import label_in, name_with_splits
from tokfair.vocabulary.choosing import drop_unreachable
from tokfair.vocabulary.editable import NewToken
from tokfair.vocabulary.merge_learner import MergeLearner, TrainingLanguage
from tokfair.vocabulary.training_text import STAMP_FILE, stamp
from tokfair.vocabulary.words import NumberedLines, WordSplitter, count_training_words

_ALSO = "--also"  # its name among the learner's languages
_CHUNK_LINES = 200  # of an --also file, which are split into words together
_SAMPLE_LINES = 100  # of each language, on which the two libraries are compared
_STAMPED_LINES = 50_000  # of each language
_FIRST_CHUNKS = _STAMPED_LINES // _CHUNK_LINES


def train(
    text: TrainingText, balance: Corpus | None, layout: TokenizerLayout, options: TrainOptions
) -> Model:
    """`balance` is the parallel text that the user named for balancing, if any."""
    if balance is None and isinstance(text.source, Corpus):
        balance = text.source
    density, notes = _content_per_byte(balance, list(text.weights))
    also = _AlsoText(_files(options.also))
    streams = {code: text.lines(code) for code in text.weights}
    samples = [line for code in text.weights for _, line in islice(text.lines(code), _SAMPLE_LINES)]
    first_chunks = []
    if options.also:
        streams[_ALSO] = text.prepared(also.chunks())
        first_chunks = [chunk for _, chunk in islice(text.prepared(also.chunks()), _FIRST_CHUNKS)]
    samples += first_chunks[:_SAMPLE_LINES]
    layout.check_pattern(samples)

    words = count_training_words(WordSplitter(layout.vocabulary()), streams)
    if options.also and _ALSO not in words:
        raise InputError(f"--also found no UTF-8 text to train on in {listed(options.also)}.")
    text.require_some(words.keys())
    # With a weight of 0, the learner chooses a merge for --also only when it is asked to.
    languages = {
        code: TrainingLanguage(each, each.size * density.get(code, 1), text.weights.get(code, 0))
        for code, each in words.items()
    }
    tokens = _learn(layout, languages, options)
    merged, merges = [token.text for token in tokens], Counter(t.language for t in tokens)
    stamped = (line for c in text.weights for _, line in islice(text.lines(c), _STAMPED_LINES))
    files = layout.files(merged) | {STAMP_FILE: stamp(chain(stamped, first_chunks)).encode()}

    description = f"{options.size:,} byte-level BPE entries"
    if balance and len(text.weights) > 1:
        description += f", balanced on {name_with_splits(balance)}"
    if options.also:
        description += f", with {merges[_ALSO]:,} merges for --also"
        notes += also.notes(merges[_ALSO] / len(tokens), options.also_share)
    digests = "".join(each.texts.digest + str(each.size) for each in words.values())
    return Model(
        files,
        description,
        facts={
            "size": options.size,
            "pattern": layout.pattern,
            "llama_cpp_pre_tokenizer": layout.llama_cpp_name,
            "special_tokens": layout.special_ids(len(merged)),
            "roles": dict(layout.roles),
            "balanced_on": balance and name_with_splits(balance),
            "also_merges": merges[_ALSO],
        },
        languages={
            code: {"segments": words[code].lines, "merges": merges[code]} for code in text.weights
        },
        text_digest=hashlib.sha256(digests.encode()).hexdigest(),
        entries=[each.decode(errors="ignore") for each in merged],
        notes=[*notes, *layout.runtime_notes(merged, samples)],
    )


def _content_per_byte(
    balance: Corpus | None, codes: Sequence[str]
) -> tuple[dict[str, float], list[str]]:
    """For each language, how many bytes of one pivot language say as much as one of its own."""
    if len(codes) == 1:
        return {codes[0]: 1}, []
    if balance is None:
        raise InputError(
            "The corpus is not parallel, so it does not show how many bytes each language needs "
            "for the same content. Add parallel text, as in --balance-on flores200."
        )
    labels = {code: label_in(balance, code) or "" for code in codes}
    sizes = {label: texts.sizes for label, texts in balance.texts.items()}
    # In a corpus of pairs, the language with most segments is the one that all others share.
    pivot = max(sizes, key=lambda label: ((sizes[label] > 0).sum(), label in labels.values()))
    density = {}
    for code, label in labels.items():
        if label and (shared := (sizes[label] > 0) & (sizes[pivot] > 0)).any():
            density[code] = sizes[pivot][shared].sum() / sizes[label][shared].sum()
    if missing := [named(code) for code in codes if code not in density]:
        raise InputError(
            f"{balance.name} has no parallel text to balance {listed(missing)} on. Give other text "
            "with --balance-on, choose the languages with -l, or pass such text with --also."
        )
    flaws = quality.warnings(balance.select(dict.fromkeys([pivot, *labels.values()])), pivot)
    return density, [f"In the text for balancing: {f}" for f in flaws if f.kind == "text_quality"]


def _learn(
    layout: TokenizerLayout, languages: Mapping[str, TrainingLanguage], options: TrainOptions
) -> list[NewToken]:
    vocabulary, wanted = layout.vocabulary(), layout.merges_in(options.size)
    special = {token.encode() for token in layout.special}
    learner = MergeLearner(
        vocabulary, [], languages, lambda t: t.text not in special, options.min_documents
    )
    candidates = _candidates(learner, options.also_share if options.also else 0)
    tokens: list[NewToken] = []
    # A few tokens turn out to be unreachable, and are replaced with the next candidates.
    while len(tokens) < wanted:
        known, before = {token.text for token in tokens}, len(tokens)
        with progress.track("Merges learned", wanted - before) as advance:
            while len(tokens) < wanted and (token := next(candidates, None)):
                if all(len(part) == 1 or part in known for part in token.parts):
                    tokens.append(token)
                    known.add(token.text)
                    advance(1)
        is_exhausted = len(tokens) < wanted
        tokens, _ = drop_unreachable(vocabulary, tokens)
        if is_exhausted:
            filled = options.size - wanted + len(tokens)
            raise too_little_text(filled, options.size, options.min_documents)
    return tokens


def _candidates(learner: MergeLearner, also_share: float) -> Iterator[NewToken]:
    """The merges for --also are spread evenly, so that a cut to any size keeps their share."""
    for number in count():
        is_also = math.floor((number + 1) * also_share) > math.floor(number * also_share)
        step = (is_also and learner.step(only=_ALSO)) or learner.step()
        if not step:
            return
        yield step[0]


def _files(paths: Sequence[Path]) -> list[Path]:
    for path in paths:
        if not path.exists():
            raise InputError(f"--also {path} does not exist.")
    return list(dict.fromkeys(file.resolve() for path in paths for file in files_under(path)))


class _AlsoText:
    """Files that keep their line breaks, so that indentation is learned as it is written."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files
        self._skipped: dict[Path, None] = {}

    def chunks(self) -> NumberedLines:
        """Each file is a document. If there is only one, each of its chunks is."""
        for number, file in enumerate(self._files):
            lines = read_lines(file, newline="")
            try:
                for part, chunk in enumerate(iter(lambda: _next_chunk(lines), "")):  # noqa: B023
                    yield number if len(self._files) > 1 else part, chunk
            except InputError:
                self._skipped[file] = None

    def notes(self, share: float, wanted: float) -> list[str]:
        notes = []
        if self._skipped:
            names = listed(file.name for file in self._skipped)
            notes.append(f"--also stopped reading files that are not UTF-8 text: {names}.")
        if share < 0.9 * wanted:
            notes.append(
                f"The --also text fills only {share:.1%} of the merges, not {wanted:.1%}. The "
                "languages got the rest."
            )
        return notes


def _next_chunk(lines: Iterator[str]) -> str:
    chunk = "".join(islice(lines, _CHUNK_LINES))
    if "\0" in chunk:
        raise InputError("The file is binary.")
    return chunk
