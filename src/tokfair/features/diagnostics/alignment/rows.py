"""A row of scores for each tokenizer and language."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from tokfair.backends import Source, Tokenizer
from tokfair.core import languages, progress
from tokfair.core.config import CorpusSpec, TokenizerSpec
from tokfair.core.errors import InputError, listed
from tokfair.core.version import __version__
from tokfair.corpora import load_corpus
from tokfair.corpora.notes import note
from tokfair.corpora.readers.code import LABEL
from tokfair.features.diagnostics.alignment import cuts, morphemes, syntax
from tokfair.features.diagnostics.alignment.gold import read_gold
from tokfair.measure.inputs import Inputs
from tokfair.measure.selection import default_tokenizers

Row = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Scores:
    rows: list[Row]
    subject: str
    signature: str
    notes: list[str]
    failures: list[str]


def of_morphemes(inputs: Inputs, path: Path, leading_space: bool) -> Scores:
    """With `chars` as a yardstick, which cuts everywhere."""
    config, (every, ignored) = inputs.config, read_gold(path)
    golds = _chosen(every, config.languages)
    specs = config.tokenizers or default_tokenizers()
    if not any((spec.label or spec.source).lower() == "chars" for spec in specs):
        config = config.override(tokenizers=[*specs, TokenizerSpec(source="chars")])

    def score(tokenizer: Tokenizer, code: str) -> Row:
        return morphemes.score(tokenizer, golds[code], leading_space, config.lossy_above)

    names = languages.names(golds)
    rows, failures = _rows(replace(inputs, config=config), names, score)
    words = [parts for gold in golds.values() for parts in gold.words]
    digest = hashlib.sha256(repr(sorted(words)).encode()).hexdigest()
    notes = [*ignored]
    if any(gold.partial for gold in golds.values()):
        notes.append("MorphScore marks one boundary a word, so its precision is a lower bound.")
    return Scores(
        rows,
        f"{path.name}: {len(words):,} words, each {'after a space' if leading_space else 'alone'}",
        f"words:{digest[:12]}|space:{leading_space:d}|{_version(inputs)}",
        notes,
        failures,
    )


def of_code(inputs: Inputs, path: Path) -> Scores:
    corpus = load_corpus(CorpusSpec(source=str(path.absolute()), subsets=(LABEL,)))
    texts = defaultdict(list)
    for language, name, text in zip(
        corpus.domains or (), corpus.documents or [path.name], corpus.texts[LABEL], strict=True
    ):
        texts[language].append((name, text))
    wanted = _chosen(dict(sorted(texts.items())), inputs.config.languages)
    chosen = {language: wanted[language] for language in wanted if language in syntax.GRAMMARS}
    if not chosen:
        raise InputError(f"{path} holds no code to parse in: {listed(syntax.GRAMMARS, 10)}.")
    parsed, broken, count = defaultdict(list), [], sum(map(len, chosen.values()))
    with progress.track("Files parsed", count) as advance:
        for language, files in chosen.items():
            for name, text in files:
                parsed[language].append(file := syntax.parse(text, language, name))
                broken += [name] * file.has_error
                advance(1)

    def score(tokenizer: Tokenizer, language: str) -> Row:
        with progress.track(f"{language} files", len(parsed[language])) as advance:
            return syntax.score(tokenizer, parsed[language], inputs.config.lossy_above, advance)

    rows, failures = _rows(inputs, {language: language for language in parsed}, score)
    notes = [
        *corpus.notes,
        *note("Left out, for want of a grammar", sorted(wanted.keys() - chosen.keys())),
        *note("Parsed with errors, and scored as parsed", broken),
    ]
    signature = f"corpus:{corpus.digest[:12]}|{_version(inputs)}"
    return Scores(rows, f"{corpus.name}: {count:,} source files", signature, notes, failures)


def _chosen(every: dict[str, T], queries: Iterable[str]) -> dict[str, T]:
    return {code: every[code] for code in (languages.find(q, every) for q in queries or every)}


def _rows(
    inputs: Inputs, names: Mapping[str, str], score: Callable[[Tokenizer, str], Row]
) -> tuple[list[Row], list[str]]:
    def look(label: str, source: Source) -> dict[str, Row]:
        tokenizer, rows = cuts.load(source), {}
        progress.say(f"Aligning {label}")
        for code, name in names.items():
            rows[code] = {"tokenizer": label, "language": code, "name": name}
            rows[code] |= score(tokenizer, code)
        return rows

    findings = inputs.examine(look)
    return [rows[code] for code in names for rows in findings.found.values()], findings.failures


def _version(inputs: Inputs) -> str:
    return f"lossy:{inputs.config.lossy_above}|align:1|tokfair:{__version__}"
