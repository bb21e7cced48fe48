"""The steps of a repair: choose tokens, verify the protected text, write and measure."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from tokfair.backends import Source, label_of, locate
from tokfair.core.config import Config, TokenizerSpec
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import write_atomically
from tokfair.corpora.notes import about
from tokfair.features.repair import outcome
from tokfair.features.repair.data import RepairData
from tokfair.features.repair.model_files import ModelFiles
from tokfair.features.repair.options import RepairOptions
from tokfair.features.repair.protection import ProtectedText, copied_entry_notes
from tokfair.features.repair.runtimes import RuntimeChecks
from tokfair.measure import runner
from tokfair.measure.inputs import Inputs
from tokfair.measure.selection import name_with_splits
from tokfair.result import Result
from tokfair.vocabulary import training_text
from tokfair.vocabulary.choosing import choose_tokens, drop_unreachable, longest_tokens
from tokfair.vocabulary.editable import NewToken
from tokfair.vocabulary.formats import open_editable
from tokfair.vocabulary.lifting import can_lift
from tokfair.vocabulary.words import WordSplitter

# Training goes on to this share of --target. The held-out text then decides where to stop.
_TARGET_MARGIN = 0.9
_STAMPED_LINES = 50_000  # of each language
_IF_LIFTING_CHANGES = (
    "--lift-floor changes how its combining marks are split. Remove that text, or the flag."
)
_IF_REPAIR_CHANGES = "A tokenizer.json cannot keep these ids, so nothing was written."


class RepairJob:
    def __init__(self, inputs: Inputs, options: RepairOptions) -> None:
        """Open the base tokenizer, or refuse it."""
        self._inputs, self._options = inputs, options
        self._spec = spec = inputs.config.tokenizers[0]
        self._live = live = next(iter(inputs.live.values()), None)
        self._label = (live and spec.label) or label_of(spec)
        self.source = live or locate(spec, offline=options.offline)
        self._base = self.source.load()
        self._vocabulary = open_editable(self.source, self._base, lift=options.lift_floor)
        self._notes: list[str] = []
        self.model = ModelFiles.find(
            self.source, spec.source, self._vocabulary.family, self._notes, offline=options.offline
        )

    def run(self, data: RepairData, weights: Mapping[str, float], folder: Path) -> outcome.Outcome:
        """Write the repaired tokenizer to `folder`, and measure it from there."""
        options, vocabulary, base = self._options, self._vocabulary, self._base
        model, notes = self.model, self._notes
        if options.target and not data.is_parallel:
            raise InputError("--target needs a premium, and so parallel text. Give it with --test.")
        is_lifted = options.lift_floor and can_lift(base)
        if options.lift_floor and not is_lifted:
            notes.append("--lift-floor changed nothing: this tokenizer does not split at marks.")
        model.apply_to(vocabulary, self.source.backend)

        splitter, unrepaired = WordSplitter(vocabulary), vocabulary.tokenizer([])
        notes += copied_entry_notes(vocabulary, base, unrepaired, keep_ascii=options.keep_ascii)
        protected = ProtectedText(vocabulary, unrepaired, splitter, data, options)
        if is_lifted:
            protected.verify(base, unrepaired, _IF_LIFTING_CHANGES)
        languages = data.count_words(base, splitter, weights)
        before = self._measure(data, self._spec, self._live)

        stop_below = (options.target or 0) * _TARGET_MARGIN
        chosen = choose_tokens(
            vocabulary,
            languages,
            options.add,
            protected.allows,
            stop_below=stop_below,
            min_documents=options.min_documents,
            min_gain=options.min_gain,
        )
        tokens, tokenizer = drop_unreachable(vocabulary, chosen)
        uses = outcome.TokenUses(data, tokenizer, vocabulary.size, len(tokens))
        curve = outcome.PremiumCurve(
            vocabulary, tokens, uses, before, lambda n: self._measure_with(data, tokens[:n])
        )
        if options.target and (count := curve.tokens_needed(options.target)) < len(tokens):
            tokens, tokenizer = drop_unreachable(vocabulary, tokens[:count])
            uses = outcome.TokenUses(data, tokenizer, vocabulary.size, len(tokens))
        reference_segments = protected.verify(base, tokenizer, _IF_REPAIR_CHANGES)

        files = model.for_repair(vocabulary, tokens, is_lifted=is_lifted) | vocabulary.files(tokens)
        for name, content in files.items():
            write_atomically(folder / name, content)
        after = self._measure(data, TokenizerSpec(source=str(folder)))
        write_atomically(folder / training_text.STAMP_FILE, self._stamp(data))
        checks = RuntimeChecks(folder, tokenizer, vocabulary, data, is_lifted=is_lifted)

        added = outcome.added_table(vocabulary, tokens, uses)
        table = outcome.language_table(data, [before, after], base, uses, added)
        facts = outcome.Facts(
            tokenizer=self._label,
            family=str(vocabulary.family),
            added=len(tokens),
            asked=options.add,
            first_id=vocabulary.size,
            width=model.width,
            learnt_from=name_with_splits(data.training),
            learnt_segments=sum(each.words.lines for each in languages.values()),
            learnt_bytes=sum(each.words.size for each in languages.values()),
            judged_on=data.test_name,
            judged_segments=int((data.held_out[data.reference].sizes > 0).sum()),
            reference=data.reference,
            reference_segments=reference_segments,
            would_have_changed=protected.would_have_changed(base, tokens),
            protected_files=len(protected.files),
            keep_ascii=options.keep_ascii,
            lifted=is_lifted,
            target=options.target,
            base_sha256=list(self.source.hashes),
            model_rows=model.rows,
            min_documents=options.min_documents,
            min_gain=options.min_gain,
            longest_tokens=longest_tokens(vocabulary, tokens),
            runtimes=checks.run(base, model),
        )
        all_notes = [
            *about([*data.languages, data.training_reference or ""], data.training.notes),
            *(note for note in after.warnings if note.kind != "not_nfc"),  # there is no --normalize
            *(note for note in before.warnings if note.kind == "trained_on_corpus"),
            *vocabulary.notes,
            *([] if is_lifted else model.class_notes(vocabulary)),
            *data.notes,
            *notes,
            *protected.probe_notes(),
            *outcome.floor_notes(table, data, can_lift=can_lift(base) and not is_lifted),
            *outcome.long_word_notes(table, data, vocabulary),
        ]
        points = curve.table(len(tokens), after)
        distinct_notes = list(dict.fromkeys(all_notes))
        return outcome.Outcome(facts, table, added, points, before, after, distinct_notes)

    def _measure_with(self, data: RepairData, tokens: Sequence[NewToken]) -> Result:
        trial = Source("live", live=self._vocabulary.tokenizer(tokens), cacheable=False)
        return self._measure(data, TokenizerSpec(source="<trial>"), trial)

    def _measure(self, data: RepairData, spec: TokenizerSpec, live: Source | None = None) -> Result:
        given = self._inputs.config
        config = Config(
            corpus=given.corpus,
            reference=data.reference,
            tokenizers=(spec.model_copy(update={"label": self._label}),),
            **given.model_dump(include={"seed", "resamples", "lossy_above", "engine"}),
        )
        objects = {self._label: live} if live else None
        result = runner.measure(config, self._inputs.execution, data.test_corpus, objects)
        if result.failures:
            raise UnavailableError(result.failures[0])
        return result

    def _stamp(self, data: RepairData) -> bytes:
        """The training text's stamp, followed by the base's if that is a repair too."""
        lines = (islice(data.training_lines(code), _STAMPED_LINES) for code in data.languages)
        stamp = training_text.stamp(line for each in lines for _, line in each).encode()
        earlier = (file.with_name(training_text.STAMP_FILE) for file in self.source.files[:1])
        return b"".join([stamp, *(file.read_bytes() for file in earlier if file.is_file())])
