"""One measurement: count every tokenizer on every language, then compute the result."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from tokfair.backends import Source, locate
from tokfair.core import languages
from tokfair.core.config import Config, TokenizerSpec
from tokfair.core.counts import Counts
from tokfair.core.errors import describe, listed
from tokfair.core.languages import named
from tokfair.core.notes import Note, as_notes
from tokfair.corpora import characters
from tokfair.corpora.corpus import Corpus
from tokfair.counting import examples, facts, round_trip
from tokfair.counting.cache import Cache
from tokfair.counting.cell import Counted, Failure
from tokfair.counting.execution import Execution
from tokfair.counting.grid import count_grid
from tokfair.measure.manifest import Measured, describe_run
from tokfair.measure.scoring import score
from tokfair.measure.selection import default_tokenizers, labelled, resolved
from tokfair.result import Result
from tokfair.vocabulary import training_text

_FEW_DOCUMENTS = 20
_MOST_NAMED = 6


def measure(
    config: Config,
    execution: Execution,
    corpus: Corpus,
    live: Mapping[str, Source] | None = None,
) -> Result:
    """`live` holds tokenizer objects, which replace the config's entries of the same labels."""
    live = live or {}
    specs = labelled(config.tokenizers or default_tokenizers(), live)
    asked = [config.reference, *config.languages] if len(corpus.texts) > 1 else []
    config = resolved(config, corpus, specs)
    chosen = corpus.select(config.languages)
    counted = chosen.normalized(config.normalize)
    rows = examples.choose(corpus, config.languages)
    as_given = counted
    if config.joined:
        counted, rows = counted.joined(), dict.fromkeys(rows, 0)

    with ThreadPoolExecutor(1) as meanwhile:  # while the workers start and load
        cache = Cache(enabled=execution.cache)
        flaws = meanwhile.submit(facts.flaws, as_given, config.reference, cache)
        sizes = meanwhile.submit(facts.sizes, counted, cache)
        located = locate_all(
            {label: s for label, s in specs.items() if label not in live}, execution
        )
        sources = {label: live.get(label) or located[label] for label in specs}
        found = {label: source for label, source in sources.items() if isinstance(source, Source)}
        outcomes = count_grid(
            counted, found, rows, execution, faster_engines=config.engine == "auto"
        )
    columns = {label: Measured.of(specs[label], sources[label], rows, outcomes) for label in specs}

    counts = Counts(
        characters.describe_languages(corpus, config.languages),
        sizes.result(),
        {label: column.cells for label, column in columns.items()},
        counted.documents,
        counted.domains,
    )
    warnings = [
        *as_notes("language_choice", languages.choices(asked, corpus.texts)),
        *flaws.result(),
    ]
    warnings += [*training_text.warnings(found, chosen), *_coverage_notes(config, counts)]
    warnings += round_trip.warnings(
        {key: each.faults for key, each in outcomes.items() if isinstance(each, Counted)}
    )
    quoted = (corpus.quotable if config.examples is None else config.examples) and not config.joined
    manifest = describe_run(config, chosen, counts, columns, warnings)
    return Result(
        manifest,
        **score(manifest, counts),
        examples=examples.collect(counted, rows, outcomes) if quoted else {},
        read_counts=lambda: counts,
    )


def locate_all(
    specs: Mapping[str, TokenizerSpec], execution: Execution
) -> dict[str, Source | Failure]:
    """Side by side, so that a dead network costs one time-out and not one each."""

    def attempt(spec: TokenizerSpec) -> Source | Failure:
        try:
            return locate(spec, offline=execution.offline)
        except Exception as error:  # noqa: BLE001  (a plug-in may raise anything)
            return Failure(describe(error))

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(specs, pool.map(attempt, specs.values()), strict=True))


def _coverage_notes(config: Config, counts: Counts) -> list[Note]:
    """Where languages lack segments, or there are too few documents for intervals."""
    codes = [language.code for language in counts.languages]
    shared = {code: int(counts.shared(code, config.reference).sum()) for code in codes}
    own = {code: int(counts.shared(code, code).sum()) for code in codes}
    total, lines = shared[config.reference], []
    if partial := sorted((code for code in codes if shared[code] < total), key=shared.__getitem__):
        fewest = listed((named(code, f"{shared[code]:,}") for code in partial), _MOST_NAMED)
        lines.append(
            f"Gaps: some languages lack some of the reference's {total:,} segments, so their "
            f"premiums use only the shared ones: {fewest}."
        )
    spare = {code: own[code] - shared[code] for code in codes if own[code] > shared[code]}
    if spare:
        most = sorted(spare, key=spare.__getitem__, reverse=True)
        unmatched = listed((named(code, f"{spare[code]:,}") for code in most), _MOST_NAMED)
        lines.append(f"Segments that the reference lacks are left out: {unmatched}.")
    notes = as_notes("gaps", lines)

    documents = int(counts.clusters.max()) + 1
    if documents == 1:
        notes.append(Note("Each language is one text, so there are no intervals.", "intervals"))
    elif documents < _FEW_DOCUMENTS:
        text = f"With only {documents} documents to resample, the intervals are too narrow."
        notes.append(Note(text, "intervals"))
    return notes
