"""A repair from end to end: read, choose, prove, write, and measure on held-out text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tokfair.backends import Source, Tokenizer, label_of, locate
from tokfair.core.config import Config, TokenizerSpec
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import StrPath
from tokfair.corpora.notes import about
from tokfair.counting.execution import Execution
from tokfair.features.repair import configured, folder, model_files, outcome
from tokfair.features.repair.curve import Curve, Usage
from tokfair.features.repair.growing import grow, reachable
from tokfair.features.repair.material import Material, named
from tokfair.features.repair.protection import Shield, changed, protected_files
from tokfair.features.repair.reading import read
from tokfair.measure import runner
from tokfair.result import Result
from tokfair.vocabulary import training_text
from tokfair.vocabulary.editable import Token
from tokfair.vocabulary.opening import can_lift, open_editable
from tokfair.vocabulary.pretokenize import Cutter
from tokfair.vocabulary.ranked import Ranked

_BEYOND_TARGET = 0.9  # learning goes on to this share of it; the held-out text says where to stop
_STAMPED_LINES = 50_000  # of each language
_COMPARED_LINES = 50
_BY_LIFTING = "--lift-floor splits its marks anew. Take such text out, or leave the flag off."
_UNFORESEEN = "Its tokenizer.json cannot be made to keep these ids, so nothing was written."


@dataclass(frozen=True)
class Plan:
    add: int
    output: Path
    weights: Mapping[str, float]
    target: float | None
    protect: Sequence[StrPath]
    keep_ascii: bool
    lift_floor: bool


class Job:
    def __init__(self, config: Config, execution: Execution, live: Source | None, lift: bool):
        """Opens the config's one tokenizer, or refuses it."""
        self._config, self._execution, self._live = config, execution, live
        self._spec = spec = config.tokenizers[0]
        self._label = (live and spec.label) or label_of(spec)
        self.source = live or locate(spec, offline=execution.offline)
        self._base = self.source.load()
        self._vocabulary = open_editable(self.source, self._base, lift=lift)

    def run(self, material: Material, plan: Plan) -> outcome.Outcome:
        vocabulary, base, notes = self._vocabulary, self._base, material.notes
        if plan.target and not material.is_parallel:
            raise InputError("--target needs a premium, and so parallel text. Give it with --test.")
        is_lifted = plan.lift_floor and can_lift(base)
        if plan.lift_floor and not is_lifted:
            notes.append("--lift-floor changed nothing: no pattern here cuts words at marks.")
        given, offline = self._spec.source, self._execution.offline
        extras = model_files.beside(self.source, given, notes, offline=offline)
        configured.complete(vocabulary, self.source.backend, extras)
        files, cutter = protected_files(plan.protect, notes), Cutter(vocabulary)
        written = model_files.for_transformers(extras, vocabulary, is_lifted=is_lifted)
        shield = Shield(vocabulary, cutter, material, files, plan.keep_ascii)
        if is_lifted:
            shield.verify(base, vocabulary.tokenizer([]), _BY_LIFTING)
        elif isinstance(vocabulary, Ranked):
            notes += _conversion_notes(base, vocabulary.tokenizer([]), material)
        reading = read(material, base, cutter, plan.weights)
        before = self._measure(material, self._spec, self._live)

        enough = (plan.target or 0) * _BEYOND_TARGET
        grown = grow(vocabulary, cutter, reading.languages, shield, plan.add, enough)
        tokens, tokenizer = reachable(vocabulary, grown)
        usage = Usage(material, tokenizer, vocabulary.size, len(tokens))
        curve = Curve(vocabulary, tokens, usage, before, lambda n: self._try(material, tokens[:n]))
        if plan.target and (count := curve.enough(plan.target)) < len(tokens):
            tokens, tokenizer = reachable(vocabulary, tokens[:count])
            usage = Usage(material, tokenizer, vocabulary.size, len(tokens))
        kept = shield.verify(base, tokenizer, _UNFORESEEN)

        added = outcome.added_table(vocabulary, tokens, usage)
        written |= vocabulary.own_files(tokens) | {
            training_text.STAMP_FILE: _stamp(material, self.source),
            folder.ADDED: added.to_csv(index=False, lineterminator="\r\n").encode(),
            "tokenizer.json": json.dumps(vocabulary.extended(tokens), ensure_ascii=False).encode(),
        }
        folder.write_tokenizer(plan.output, written)
        after = self._measure(material, TokenizerSpec(source=str(plan.output.absolute())))
        table = outcome.before_and_after(material, [before, after], base, usage, added)
        notes += outcome.floor_notes(table, material, can_lift=can_lift(base) and not is_lifted)
        notes += outcome.long_word_notes(table, material, vocabulary)
        held_out = [text for text in material.held_out[material.reference] if text]
        facts = outcome.Facts(
            tokenizer=self._label,
            family=str(vocabulary.family),
            added=len(tokens),
            asked=plan.add,
            first_id=vocabulary.size,
            width=model_files.width(extras),
            learnt_from=named(material.source),
            learnt_segments=reading.segments,
            learnt_bytes=reading.size,
            judged_on=material.origin,
            judged_segments=len(held_out),
            reference=material.reference,
            reference_segments=kept,
            would_have_changed=shield.at_risk(base, tokens),
            protected_files=len(files),
            keep_ascii=plan.keep_ascii,
            lifted=is_lifted,
            target=plan.target,
        )
        warnings = (
            note for note in after.warnings if note.kind != "not_nfc"
        )  # no --normalize here
        learnt = [*material.languages, material.own_reference or ""]
        notes = [*about(learnt, material.source.notes), *warnings, *vocabulary.notes, *notes]
        points = curve.table(len(tokens), after)
        return outcome.Outcome(facts, table, added, points, before, after, [*dict.fromkeys(notes)])

    def _try(self, material: Material, tokens: Sequence[Token]) -> Result:
        trial = Source("live", live=self._vocabulary.tokenizer(tokens), cacheable=False)
        return self._measure(material, TokenizerSpec(source="<trial>"), trial)

    def _measure(
        self, material: Material, spec: TokenizerSpec, live: Source | None = None
    ) -> Result:
        config = Config(
            corpus=self._config.corpus,
            reference=material.reference,
            tokenizers=(spec.model_copy(update={"label": self._label}),),
            **self._config.model_dump(include={"seed", "resamples", "lossy_above", "engine"}),
        )
        result = runner.measure(
            config, self._execution, material.judge, {self._label: live} if live else None
        )
        if result.failures:
            raise UnavailableError(result.failures[0])
        return result


def _conversion_notes(base: Tokenizer, converted: Tokenizer, material: Material) -> list[str]:
    texts = [text for each in material.held_out.values() for text in islice(each, _COMPARED_LINES)]
    if not (count := len(changed(base, converted, texts))):
        return []
    return [
        f"The base's own library and tokenizer.json give other ids on {count:,} of {len(texts):,} "
        "held-out segments, even with nothing added. The figures are for tokenizer.json."
    ]


def _stamp(material: Material, source: Source) -> bytes:
    """With the base's own, if that is a repair too."""
    earlier = (file.with_name(training_text.STAMP_FILE) for file in source.files[:1])
    lines = (islice(material.lines(code), _STAMPED_LINES) for code in material.languages)
    stamp = training_text.stamp(line for each in lines for _, line in each).encode()
    return b"".join([stamp, *(file.read_bytes() for file in earlier if file.is_file())])
