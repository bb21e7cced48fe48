"""Train the new rows through the frozen model, with checkpoints."""

import io
import math
import random
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch

from tokfair.core import progress
from tokfair.core.errors import InputError
from tokfair.core.files import write_atomically
from tokfair.features.adapt.rows import NewRows
from tokfair.features.adapt.scoring import PADDING, LanguageModel, batches

MAX_PASSES = 3  # over the text, when the budget is in minutes; a small corpus would be memorised

_LEARNING_RATE = 0.004  # in standard deviations of the old rows; it falls linearly to 0
_TOKENS_PER_STEP = 192
# Every few steps, a batch of the reference language teaches where the new tokens do not belong.
_REFERENCE_EVERY, _REFERENCE_TOKENS, _REFERENCE_WEIGHT = 4, 96, 2
# A text's first token mostly chooses its language. At full weight, the model would learn the
# corpus's mix of languages, and every text in the reference language would pay for that.
_FIRST_TOKEN_WEIGHT = 0.15
_FIRST_CURVE_STEP = 25  # later points of the curve are at twice the steps each time
_SECONDS_BETWEEN_CHECKPOINTS = 120

Batch = list[list[int]]
Bits = dict[str, list[float]]


@dataclass
class TrainingState:
    """What a checkpoint holds beside the tensors."""

    before: Bits = field(default_factory=dict)  # the base's bits, which are slow to measure
    steps: int = 0
    tokens: int = 0
    minutes: float = 0
    cpu_minutes: float = 0
    curve: list[dict[str, Any]] = field(default_factory=list)

    def point(self, bits: Bits) -> dict[str, Any]:
        spent = ("steps", "tokens", "minutes", "cpu_minutes")
        return {name: getattr(self, name) for name in spent} | {"bits": bits}


class Trainer:
    """`key` identifies the inputs, so that only the same run resumes from the checkpoint."""

    def __init__(self, rows: NewRows, checkpoint: Path, key: str) -> None:
        self.rows, self.checkpoint, self.key = rows, checkpoint, key
        self.optimizer = torch.optim.Adam(rows.offsets.parameters(), betas=(0.9, 0.99), fused=True)
        self.state = TrainingState()
        if checkpoint.exists():
            self._resume()

    def train(
        self,
        language_model: LanguageModel,
        text: Sequence[list[int]],
        reference_text: Sequence[list[int]],
        evaluate: Callable[[], Bits],
        *,
        steps: int | None,
        minutes: float,
        seed: int,
    ) -> None:
        """For `steps` if they are given, or else for `minutes`. `evaluate` draws the curve."""
        state, context = self.state, language_model.context
        per_pass = sum(map(len, text))

        def share_done() -> float:
            if steps is not None:
                return state.steps / steps if steps else 1
            return max(state.minutes / minutes, state.tokens / (MAX_PASSES * per_pass))

        schedule = islice(_schedule(text, reference_text, context, seed), state.steps, None)
        saved_at, shown = time.monotonic(), 0
        with (
            self.rows.attached(language_model.model),
            progress.track("Training, per cent", 100) as advance,
            _deferred_interrupt() as interrupted,
        ):
            while share_done() < 1 and not interrupted.is_set():
                if state.steps >= _next_curve_step(state.curve):
                    state.curve.append(state.point(evaluate()))
                self._step(language_model, *next(schedule), _LEARNING_RATE * (1 - share_done()))
                if (percent := min(int(100 * share_done()), 100)) > shown:
                    advance(percent - shown)
                    shown = percent
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                    self.save()
                    saved_at = time.monotonic()
            self.save()
        if interrupted.is_set():
            progress.say(f"Stopped after step {state.steps:,}. Run the same command to resume.")
            raise KeyboardInterrupt

    def save(self) -> None:
        saved = {
            "key": self.key,
            "state": asdict(self.state),
            "rows": self.rows.offsets.state_dict(),
            "optimizer": self.optimizer.state_dict(),
        }
        torch.save(saved, content := io.BytesIO())
        write_atomically(self.checkpoint, content.getvalue())

    def _resume(self) -> None:
        try:
            saved = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            key = saved["key"]
        except Exception:  # noqa: BLE001  (what torch raises depends on the damage)
            raise InputError(f"{self.checkpoint} is damaged. Delete it to start again.") from None
        if key != self.key:
            raise InputError(
                f"{self.checkpoint} is from a run with another model, repair, text, budget or "
                "seed. Repeat that command to resume it, or delete the file to start again."
            )
        self.rows.offsets.load_state_dict(saved["rows"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.state = TrainingState(**saved["state"])
        progress.say(f"Resuming after step {self.state.steps:,}.")

    def _step(self, model: LanguageModel, batch: Batch, reference: Batch, rate: float) -> None:
        clock, cpu_clock = time.monotonic(), time.process_time()
        add_gradients(model, batch, _FIRST_TOKEN_WEIGHT, 1)
        if reference:
            add_gradients(model, reference, _REFERENCE_WEIGHT, _REFERENCE_WEIGHT)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.state.steps += 1
        self.state.tokens += sum(map(len, batch))
        self.state.minutes += (time.monotonic() - clock) / 60
        self.state.cpu_minutes += (time.process_time() - cpu_clock) / 60


def add_gradients(model: LanguageModel, batch: Batch, first_weight: float, weight: float) -> None:
    """Backpropagate the cross-entropy, with one weight for first tokens and one for the rest.

    Its gradient is the softmax minus one at the target. Computing that for a few tokens at a time
    avoids several float32 copies of all the logits, which take a quarter of a step on a CPU.
    """
    logits, targets = model.predict(batch)
    weights = (targets != PADDING) * float(weight)
    weights[:, 0] = first_weight
    logits, targets = logits.flatten(0, 1), targets.flatten().clamp(min=0)
    gradient = torch.empty_like(logits)
    tensors = (logits.detach(), targets, weights.reshape(-1, 1), gradient)
    for part, wanted, factor, result in zip(*(each.split(8) for each in tensors), strict=True):
        errors = part.softmax(dim=-1, dtype=torch.float32)
        errors[torch.arange(len(wanted)), wanted] -= 1
        result.copy_(errors.mul_(factor))
    logits.backward(gradient)


def token_counts(text: Sequence[list[int]], size: int) -> torch.Tensor:
    return torch.bincount(torch.tensor(list(chain.from_iterable(text))), minlength=size)


def _schedule(
    text: Sequence[list[int]], reference_text: Sequence[list[int]], context: int, seed: int
) -> Iterator[tuple[Batch, Batch]]:
    """Each step's batch, and on some steps a batch of the reference language."""
    reference = _shuffled_batches(reference_text, _REFERENCE_TOKENS, context, seed)
    for step, batch in enumerate(_shuffled_batches(text, _TOKENS_PER_STEP, context, seed)):
        yield batch, [] if step % _REFERENCE_EVERY else next(reference, [])


def _shuffled_batches(
    text: Sequence[list[int]], tokens: int, context: int, seed: int
) -> Iterator[Batch]:
    """Pass after pass over the text. A segment that is too long for a batch is cut into parts."""
    size, generator = min(tokens, context), random.Random(seed)
    parts = [ids[start : start + size] for ids in text for start in range(0, len(ids), size)]
    while parts:
        generator.shuffle(parts)
        groups = batches(dict(enumerate(map(len, parts))), tokens)
        generator.shuffle(groups)
        yield from ([parts[index] for index in group] for group in groups)


def _next_curve_step(curve: Sequence[Mapping[str, Any]]) -> float:
    return _FIRST_CURVE_STEP * math.pow(2, len(curve) - 1) if curve else 0


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that a step is never half applied."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # which gets no signals
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
