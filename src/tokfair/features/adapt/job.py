"""One adaptation from start to end: check, measure the base, train, write, and measure again."""

import hashlib
import json
import math
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
import torch

from tokfair.core import progress
from tokfair.core.display import records
from tokfair.core.errors import InputError, listed
from tokfair.core.files import sha256
from tokfair.core.folders import OutputFolder, scratch_folder
from tokfair.features.adapt.answer import Adapted
from tokfair.features.adapt.data import AdaptData, RepairFolder, evenly_spaced, read_data
from tokfair.features.adapt.evaluation import compare_bits, language_table
from tokfair.features.adapt.model_folder import ModelFolder, check_tokenizers
from tokfair.features.adapt.options import DEFAULT_MINUTES, AdaptOptions
from tokfair.features.adapt.rows import NewRows, check_model
from tokfair.features.adapt.scoring import LanguageModel
from tokfair.features.adapt.training import MAX_PASSES, Trainer, TrainingState, token_counts
from tokfair.measure import runner
from tokfair.measure.inputs import Inputs, tokenizer_specs
from tokfair.metrics.bootstrap import Bootstrap
from tokfair.metrics.premiums import FEWEST_SEGMENTS
from tokfair.result import Result

SUMMARY, PLOT, CHECKPOINT = "adapt.json", "adapt.png", "adapt-checkpoint.pt"

_FOLDER = OutputFolder(
    "from `tokfair adapt`",
    lambda folder: (folder / SUMMARY).is_file() or (folder / CHECKPOINT).is_file(),
    SUMMARY,
)
_CURVE_SEGMENTS = 24


class AdaptJob:
    def __init__(self, options: AdaptOptions, inputs: Inputs, repair: RepairFolder) -> None:
        self.options, self.inputs, self.repair = options, inputs, repair
        self.base = ModelFolder.locate(options.model, offline=options.offline)
        _FOLDER.check(options.output, [*self.base.path.iterdir(), *repair.path.iterdir()])
        self.data: AdaptData = read_data(inputs, options, repair)
        self.curve_text = evenly_spaced(self.data.scored, _CURVE_SEGMENTS)
        self.bootstrap = Bootstrap(inputs.config.seed, inputs.config.resamples)
        self.notes = list(self.data.notes)

    def run(self) -> Adapted:
        output = self.options.output
        tokenizer = self._adapted_tokenizer()
        counts = self._count_tokens()
        state, roles, rows, first = self._train(tokenizer)
        with _FOLDER.write(output) as draft:
            self.base.write_tokenizer(self.repair, draft)
            self.base.write_weights(roles, rows, first, draft)
            adapted = self._evaluate(ModelFolder(str(output), draft), state, counts)
            summary = json.dumps(adapted.as_json(), indent=1, ensure_ascii=False)
            (draft / SUMMARY).write_text(summary + "\n", encoding="utf-8")
            adapted.plot().savefig(draft / PLOT)
        (output / CHECKPOINT).unlink()
        progress.say(f"Wrote {output}; load it with AutoModelForCausalLM and AutoTokenizer.")
        return adapted

    def _adapted_tokenizer(self) -> Any:
        """As it will load from the finished folder."""
        _ = self.base.config  # a folder that is no model is refused as such
        with scratch_folder() as folder:
            self.base.write_tokenizer(self.repair, folder)
            adapted = ModelFolder(str(self.repair.path), folder)
            samples = (*self.data.scored.texts.values(), *self.data.training.values())
            texts = [text for lines in samples for text in lines[:200] if text]
            check_tokenizers(self.base, adapted, self.repair, texts)
            return adapted.tokenizer

    def _count_tokens(self) -> Result:
        repaired = (self.repair.path / "tokenizer.json").absolute()
        specs, live = tokenizer_specs({"before": self.base.tokenizer, "after": repaired})
        config = self.inputs.config.override(
            tokenizers=specs, languages=[], groups={}, reference=self.data.reference
        )
        execution = replace(self.inputs.execution, jobs=1, cache=False)
        result = runner.measure(config, execution, self.data.test, live)
        if result.failures:
            raise InputError(f"Cannot count the test's tokens. {result.failures[0]}")
        self.notes += result.warnings
        return result

    def _train(
        self, tokenizer: Any
    ) -> tuple[TrainingState, dict[str, str], dict[str, torch.Tensor], int]:
        """The model is released on return, so that two are never in memory together."""
        options, data, repair = self.options, self.data, self.repair
        progress.say(f"Loading {self.base.name}.")
        model = self.base.load()
        before, after = LanguageModel(model, self.base.tokenizer), LanguageModel(model, tokenizer)
        check_model(model, before.start_id)
        roles = self.base.stored_names(model)
        text = after.encode(chain.from_iterable(data.training.values()))
        reference_text = after.encode(data.reference_training) if data.reference_training else []
        rows = NewRows(model, repair, token_counts(text, repair.end))

        trainer = Trainer(rows, options.output / CHECKPOINT, self._key())
        if not trainer.state.before:
            trainer.state.before = before.bits(data.scored.texts, "Segments scored with the base")
            trainer.save()
        trainer.train(
            after,
            text,
            reference_text,
            lambda: after.bits(self.curve_text.texts, "Segments scored for the curve"),
            steps=options.steps,
            minutes=options.minutes or DEFAULT_MINUTES,
            seed=self.inputs.config.seed,
        )
        if options.steps is None and trainer.state.tokens >= MAX_PASSES * sum(map(len, text)):
            self.notes.append(
                f"Training stopped after {MAX_PASSES} passes over the text. More text would help."
            )
        finished = {role: matrix.detach() for role, matrix in rows.current().items()}
        return trainer.state, roles, finished, rows.first

    def _key(self) -> str:
        options, data = self.options, self.data
        inputs = (
            self.base.digest,
            sha256(self.repair.path / "tokenizer.json"),
            [data.training, data.reference_training, data.scored.digest, [*data.scored.texts]],
            [options.steps, options.minutes, self.inputs.config.seed],
        )
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()

    def _evaluate(self, written: ModelFolder, state: TrainingState, counts: Result) -> Adapted:
        """The figures after training are those of the files that were written."""
        data, model = self.data, LanguageModel(written.load(), written.tokenizer)
        after = model.bits(data.scored.texts, "Segments scored with the adapted model")
        bits = compare_bits(data.scored, state.before, after, self.bootstrap)
        table = language_table(bits, counts.premiums, self.options.max_bits_rise)
        if skipped := [f"{r['name']} {r['too_long']}" for r in records(table) if r["too_long"]]:
            self.notes.append(
                f"Segments of over {model.context:,} tokens were left out of both models' bits: "
                f"{listed(skipped)}."
            )
        if few := list(table.loc[table["segments"] < FEWEST_SEGMENTS, "name"]):
            self.notes.append(
                f"Bits were measured on fewer than {FEWEST_SEGMENTS} segments, so these languages' "
                f"intervals are unreliable: {listed(few)}."
            )
        facts = {
            "model": self.base.name,
            "repair": str(self.repair.path),
            "added": len(self.repair.tokens),
            "trained_on": data.training_name,
            "steps": state.steps,
            "tokens": state.tokens,
            "minutes": state.minutes,
            "cpu_minutes": state.cpu_minutes,
            "device": model.model.device.type,
            "dtype": str(model.model.dtype).removeprefix("torch."),
            "tested_on": data.test_name,
            "test_segments": len(data.test),
            "scored_segments": len(data.scored),
            "curve_segments": len(self.curve_text),
            "reference": data.reference,
            "max_bits_rise": self.options.max_bits_rise,
        }
        samples = {
            code: model.sample(next(filter(None, texts))) for code, texts in data.test.texts.items()
        }
        signature = f"weights:{self.base.digest[:12]}|{counts.signature}"
        curve = self._curve(state, after)
        curve = curve[curve["language"].isin(table.dropna(subset="bits_change")["language"])]
        notes = list(dict.fromkeys(self.notes))
        return Adapted(self.options.output, facts, table, curve, samples, notes, signature)

    def _curve(self, state: TrainingState, after: dict[str, list[float]]) -> pd.DataFrame:
        """The change in bits during training, on a small part of the scored segments."""
        stride = math.ceil(len(self.data.scored) / _CURVE_SEGMENTS)
        before, end = ({c: each[::stride] for c, each in b.items()} for b in (state.before, after))
        points = []
        for point in [*state.curve, state.point(end)]:
            spent = {name: value for name, value in point.items() if name != "bits"}
            bits = compare_bits(self.curve_text, before, point["bits"], self.bootstrap)
            points.append(bits[["language", "bits_change"]].assign(**spent))
        return pd.concat(points, ignore_index=True)
