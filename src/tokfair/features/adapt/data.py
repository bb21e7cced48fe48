"""What `adapt` reads besides the model: the repair's folder, and the training and test text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tokfair.core.errors import InputError, listed
from tokfair.core.files import read_text
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.plain import PlainText
from tokfair.features.adapt.options import AdaptOptions
from tokfair.measure.inputs import Inputs
from tokfair.measure.selection import find_reference, held_out_fifth, label_in, name_with_splits
from tokfair.vocabulary.held_out import HeldOutText

MAX_TRAINING_BYTES = 20_000_000  # all languages together; a CPU needs hours for this much


@dataclass(frozen=True)
class AddedToken:
    pieces: tuple[int, ...]  # the old ids that it replaces; none if the base could not spell it
    language: str


@dataclass(frozen=True)
class RepairFolder:
    path: Path
    first_id: int
    tokens: Sequence[AddedToken]

    @property
    def end(self) -> int:
        """One more than the last new id."""
        return self.first_id + len(self.tokens)


@dataclass(frozen=True)
class AdaptData:
    training: dict[str, list[str]]  # by language, without the reference
    reference_training: list[str]
    training_name: str
    test: Corpus  # the reference comes first
    test_name: str
    scored: Corpus  # the part of `test` on which bits are measured
    notes: list[str]

    @property
    def reference(self) -> str:
        return next(iter(self.test.texts))


def read_repair(path: Path) -> RepairFolder:
    for name in ("added.csv", "tokenizer.json", "tokenizer_config.json"):
        if not (path / name).is_file():
            raise InputError(f"{path} has no {name}. Give --repair a folder from `tokfair repair`.")
    try:
        rows = list(
            csv.DictReader(io.StringIO(read_text(path / "added.csv"), newline=""), restval="")
        )
        ids = [int(row["id"]) for row in rows]
        tokens = [AddedToken(tuple(map(int, r["replaces"].split())), r["language"]) for r in rows]
    except (KeyError, ValueError, csv.Error):
        raise InputError(f"{path / 'added.csv'} is damaged. Run the repair again.") from None
    if not ids:
        raise InputError(f"The repair in {path} added no tokens, so there is nothing to train.")
    are_old = all(0 <= piece < ids[0] for token in tokens for piece in token.pieces)
    if not are_old or ids != list(range(ids[0], ids[0] + len(ids))):
        raise InputError(f"The ids in {path / 'added.csv'} were changed. Run the repair again.")
    return RepairFolder(path, ids[0], tokens)


def read_data(inputs: Inputs, options: AdaptOptions, repair: RepairFolder) -> AdaptData:
    """No segment of the test is trained on, even if the training corpus holds it too."""
    source = inputs.training_text(plain=options.plain)
    own_reference = label_in(source, inputs.config.reference)
    repaired = {t.language: label_in(source, t.language) for t in repair.tokens if t.language}
    wanted = inputs.languages(source) if inputs.config.languages else repaired.values()
    codes = [code for code in dict.fromkeys(wanted) if code and code != own_reference]
    if not codes:
        raise InputError(
            f"There is no text to train on for the repair's languages: {listed(repaired)}. "
            "Give another --corpus, or name its languages with -l."
        )

    if test := inputs.second_corpus(options.test, options.test_split):
        test_name = name_with_splits(test)
    else:
        test_name = f"a seeded fifth of {name_with_splits(source)}"
        test = _fifth(source, inputs.config.seed)
    reference = find_reference(test, inputs.config.reference)
    found = {code: label_in(test, code) for code in codes}
    labels = {code: label for code, label in found.items() if label and test.texts[label].data}
    if not set(labels.values()) - {reference}:
        raise InputError(f"{test.name} has none of the languages to train: {listed(codes)}.")
    test = test.select(dict.fromkeys([reference, *labels.values()]))

    held_out = HeldOutText(test.texts)
    limit = MAX_TRAINING_BYTES // (len(codes) + 1)
    training, cut = {}, []
    for code in filter(None, [own_reference, *codes]):
        label = reference if code == own_reference else labels.get(code)
        lines = held_out.training_lines(enumerate(source.texts[code]), label)
        training[code], is_whole = _first_lines((line for _, line in lines), limit)
        cut += [] if is_whole else [code]
    reference_training = training.pop(own_reference or "", [])
    if empty := [code for code in codes if not training[code]]:
        raise InputError(
            f"No text is left to train on once the test is set aside, for: {listed(empty)}. "
            "Choose different text with --split and --test-split, or leave --test out."
        )

    concerns = {
        "The repair added tokens for these languages, but they were not trained or tested": [
            language for language, code in repaired.items() if code not in codes
        ],
        "These languages were trained, but the test does not have them": [
            code for code in codes if code not in labels
        ],
        f"Only the first {limit:,} bytes of each of these languages were read": cut,
        "The corpus has no text to keep the new tokens out of the reference language": (
            [] if reference_training else [reference]
        ),
    }
    notes = [f"{concern}: {listed(which)}." for concern, which in concerns.items() if which]
    notes += source.notes
    scored = evenly_spaced(test, options.test_segments)
    name = name_with_splits(source)
    return AdaptData(training, reference_training, name, test, test_name, scored, notes)


def evenly_spaced(corpus: Corpus, most: int) -> Corpus:
    """Every nth segment, with the smallest n that gives at most `most`."""
    return corpus.take(range(0, len(corpus), math.ceil(len(corpus) / most)))


def document_numbers(corpus: Corpus) -> list[int]:
    """The number of each segment's document. With too few documents, each segment is its own."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(corpus.documents or ()))}
    if len(numbers) < 2:
        return list(range(len(corpus)))
    return [numbers[name] for name in corpus.documents or ()]


def _fifth(source: Corpus | PlainText, seed: int) -> Corpus:
    """The documents that `repair` holds out of the same corpus, with the same seed."""
    if not isinstance(source, Corpus):
        raise InputError(
            f"{source.name} is plain text, and the evaluation needs translations. "
            "Give parallel text with --test, such as --test flores200."
        )
    return source.take(np.flatnonzero(held_out_fifth(source, seed)).tolist())


def _first_lines(lines: Iterable[str], limit: int) -> tuple[list[str], bool]:
    """The lines that are not blank, up to `limit` bytes, and whether that is all of them."""
    kept: list[str] = []
    for line in filter(str.strip, lines):
        if limit <= 0:
            return kept, False
        kept.append(line)
        limit -= len(line.encode())
    return kept, True
