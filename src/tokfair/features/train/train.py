"""`tokfair.train`: train a tokenizer from scratch, write it, and measure it on held-out text."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tokfair.backends import Source
from tokfair.backends.entropy import RULES
from tokfair.core import progress
from tokfair.core.config import Config, CorpusSpec, TokenizerSpec
from tokfair.core.errors import InputError, UnavailableError, listed, unknown_name
from tokfair.core.files import StrPath, write_atomically
from tokfair.core.folders import OutputFolder
from tokfair.core.languages import named, names
from tokfair.core.texts import Texts
from tokfair.core.version import __version__
from tokfair.corpora.corpus import Corpus
from tokfair.counting.cell import Failure
from tokfair.features.train import entropy, parity, spm, wordpiece
from tokfair.features.train.answer import TRAINED, Trained
from tokfair.features.train.byte_level import TokenizerLayout
from tokfair.features.train.options import TrainOptions
from tokfair.features.train.text import Model, TrainingText
from tokfair.measure import runner, selection
from tokfair.measure.inputs import Inputs
from tokfair.measure.selection import label_in, name_with_splits
from tokfair.result import Result
from tokfair.vocabulary.training_text import is_stamped, parse_weights, stamp

_SUMMARY = "train.json"
_FOLDER = OutputFolder("from `tokfair train`", lambda path: (path / _SUMMARY).is_file(), _SUMMARY)
_PATCH_TOLERANCE = 0.02  # relative to the requested patch size
_LONGEST_TOKENS = 10  # that are listed for review


def train(
    *,
    algorithm: str = "bpe",
    size: int | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    plain: bool = False,
    languages: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | Iterable[str] = (),
    min_documents: int = 2,
    test: StrPath | Mapping[str, Any] | None = None,
    test_split: str | None = None,
    tokenizers: Any = None,
    reference: str | None = None,
    special: str | Iterable[str] | None = None,
    reserve: int | None = None,
    pattern: str | None = None,
    digits: int | None = None,
    balance_on: StrPath | Mapping[str, Any] | None = None,
    balance_split: str | None = None,
    also: StrPath | Iterable[StrPath] | None = None,
    also_share: float | None = None,
    min_count: int | None = None,
    patch_size: float | None = None,
    rule: str | None = None,
    seed: int | None = None,
    output: StrPath | None = None,
    config: StrPath | None = None,
    offline: bool = False,
) -> Trained:
    """Train a tokenizer of `size` entries (32,000) and write it to `output`.

    `corpus` is as for `run`, or plain text per language. `weights` look like {"English": 2}.
    With `test` or `test_split`, the result is measured on held-out text beside `tokenizers`.

    `algorithm="parity"` writes a folder with a byte-level BPE in which the languages need about
    equally many tokens. It takes `special` tokens such as "eos=<|end|>", `reserve`, `pattern`,
    `digits`, parallel text to `balance_on`, and code to train on `also`.

    "bpe", "unigram" and "wordpiece" write one file. `min_count` is the lowest count of a pair that
    WordPiece merges. "entropy" writes a model whose patches have a mean of `patch_size` bytes
    (4.5) under the global or the monotonic `rule`.
    """
    options = TrainOptions.of(locals())
    options.check()
    if options.rule.lower() not in RULES:
        raise unknown_name("rule", options.rule, RULES, "Give global or monotonic.")
    layout = TokenizerLayout.of(options) if options.kind == "parity" else None
    inputs = Inputs.resolve(options)
    held_out = inputs.second_corpus(options.test, options.test_split)
    others = _tokenizers_to_compare(inputs, held_out)
    _check_output(options, others)

    source = inputs.training_text(plain=options.plain)
    chosen = dict.fromkeys(inputs.languages(source), 1.0)
    chosen |= parse_weights(options.weights, source.find)
    training = TrainingText(source, chosen, inputs.config, held_out)
    held_out = held_out and _test_languages(held_out, training, inputs.config)
    if layout:
        balance = inputs.second_corpus(options.balance_on, options.balance_split, "--balance-on")
        model = parity.train(training, balance, layout, options)
    else:
        model = _train_in_memory(training, options, inputs.config.seed)

    answer = _describe(model, training, options, inputs.config.seed)
    _write(model, answer, options)
    if held_out is None:
        progress.say(f"Wrote {options.path}; measure it on other text with -t {options.path}")
        return answer
    progress.say(f"Wrote {options.path}")
    result = _measure(options, inputs, held_out, others)
    notes = [note for note in result.warnings if note not in answer.warnings]
    return replace(
        answer,
        test=result,
        test_name=name_with_splits(held_out),
        warnings=[*answer.warnings, *notes],
        failures=result.failures,
    )


def _tokenizers_to_compare(inputs: Inputs, test: Corpus | None) -> dict[str, Source]:
    """They are located before the training, so that a wrong name does not waste it."""
    if test is None:
        if unused := [
            f"`{key}`" for key in ("tokenizers", "reference") if key in inputs.config.given()
        ]:
            progress.say(
                f"Note: without --test, `train` does not use the config's {listed(unused)}."
            )
        return {}
    sources = {}
    for label, source in (inputs.sources() if inputs.config.tokenizers else {}).items():
        if isinstance(source, Failure):
            raise UnavailableError(f"{label} failed: {source.reason}")
        if label == TRAINED:
            raise InputError(
                f"The new tokenizer is called {TRAINED!r}. Name the other: -t old=PATH."
            )
        sources[label] = source
    return sources


def _check_output(options: TrainOptions, others: Mapping[str, Source]) -> None:
    path, inputs = options.path, [file for source in others.values() for file in source.files]
    if options.kind == "parity":
        _FOLDER.check(path, inputs)
    elif path.exists() and not is_stamped(path):
        raise InputError(f"{path} exists and is not from `tokfair train`. Give another --output.")
    elif path.resolve() in (file.resolve() for file in inputs):
        raise InputError(f"{path} is the tokenizer to compare with. Give another --output.")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)  # to fail now, and not after the training


def _test_languages(test: Corpus, training: TrainingText, config: Config) -> Corpus:
    """The part of `test` with the reference and the languages that are trained."""
    labels = {code: label_in(test, code) for code in training.weights}
    untested = [named(code) for code, label in labels.items() if label is None]
    if len(untested) == len(labels):
        raise InputError(f"{test.name} has none of the languages to train: {listed(untested)}.")
    if untested:
        training.notes.append(f"Trained on, but not in the test: {listed(untested)}.")
    reference = selection.find_reference(test, config.reference)
    return test.select(dict.fromkeys([reference, *filter(None, labels.values())]))


def _train_in_memory(training: TrainingText, options: TrainOptions, seed: int) -> Model:
    by_language = training.in_memory()
    text = [segment for code in sorted(by_language) for segment in by_language[code]]
    progress.say(f"Training on {len(text):,} segments.")
    size, min_documents = options.size, options.min_documents
    facts: dict[str, Any] = {"size": size}
    description, notes = f"{size:,} {options.kind} entries", []
    entries: list[str] = []
    if options.kind == "entropy":
        rule = options.rule.lower()
        patcher, facts = entropy.train(text, options.patch_size, rule, seed, min_documents)
        content = patcher.file(stamp(segment.text for segment in text))
        description = (
            f"patches of {facts['patch_size']:.2f} bytes on {facts['held_out_segments']:,} "
            f"held-out segments, at a {rule} threshold of {patcher.threshold:.3f} nats"
        )
        notes = ["The model is a byte n-gram, and not Meta's own entropy model.", *patcher.notes]
        if abs(facts["patch_size"] / options.patch_size - 1) > _PATCH_TOLERANCE:
            notes.append(f"No threshold comes closer to patches of {options.patch_size:g} bytes.")
    elif options.kind == "wordpiece":
        content, entries, min_count = wordpiece.train(text, size, options.min_count, min_documents)
        facts["min_count"] = int(min_count)
        description += f", merged from pairs with a count of {min_count:,} or more"
        notes = ["WordPiece drops spaces, and loses a word that holds a character it never saw."]
    else:
        proto = spm.train(text, size, options.kind, seed, min_documents)
        content, entries = proto.SerializeToString(), spm.merged_entries(proto)
    languages = {code: {"segments": len(segments)} for code, segments in by_language.items()}
    digest = Texts.of(segment.text for segment in text).digest
    return Model(
        {options.path.name: content}, description, facts, languages, digest, entries, notes
    )


def _describe(model: Model, training: TrainingText, options: TrainOptions, seed: int) -> Trained:
    source, language_names = training.source, names(training.source.texts)
    corpus = model.text_digest
    if isinstance(source, Corpus):
        corpus = source.select(training.weights).digest
    digest = hashlib.sha256(next(iter(model.files.values()))).hexdigest()
    longest = sorted(model.entries, key=lambda entry: -sum(map(str.isalnum, entry)))
    facts = {"corpus": source.name, "sha256": digest, "algorithm": options.kind, **model.facts}
    return Trained(
        options.path,
        facts
        | {"min_documents": options.min_documents, "longest_tokens": longest[:_LONGEST_TOKENS]},
        [
            {"language": code, "name": language_names[code], "weight": weight}
            | {**model.languages[code]}
            for code, weight in training.weights.items()
        ],
        heading=f"From {name_with_splits(source)}: {model.description}",
        signature=f"corpus:{corpus[:12]}|model:{digest[:12]}|seed:{seed}|tokfair:{__version__}",
        warnings=[*training.notes, *model.notes],
    )


def _write(model: Model, answer: Trained, options: TrainOptions) -> None:
    if options.kind != "parity":
        write_atomically(options.path, model.files[options.path.name])
        return
    # The folder gets published, so its summary names no path of this machine.
    summary = {
        k: v for k, v in answer.as_json().items() if k not in ("path", "warnings", "failures")
    }
    with _FOLDER.write(options.path) as draft:
        for name, content in model.files.items():
            (draft / name).write_bytes(content)
        (draft / _SUMMARY).write_text(json.dumps(summary, indent=1), encoding="utf-8")


def _measure(
    options: TrainOptions, inputs: Inputs, test: Corpus, others: Mapping[str, Source]
) -> Result:
    """The written file is measured, as a user would load it."""
    specs = [TokenizerSpec(label=TRAINED, source=str(options.path.absolute()))]
    specs += [TokenizerSpec(label=label, source=label) for label in others]
    settings = inputs.config.model_dump(include={"reference", "normalize", "seed"})
    config = Config(corpus=CorpusSpec(source=test.name), tokenizers=tuple(specs), **settings)
    return runner.measure(config, inputs.execution, test, others)
