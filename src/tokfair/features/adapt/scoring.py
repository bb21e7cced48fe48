"""Run a model on text: the bits that it needs for each segment, and a generated sample."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from tokfair.core import progress
from tokfair.core.errors import InputError

PADDING = -100  # the target that torch's losses ignore

_MAX_TOKENS = 2048  # of a segment that is scored, whatever the model's context
_TOKENS_PER_BATCH = 256
_PROMPT_CHARACTERS, _SAMPLE_TOKENS = 20, 24


@dataclass(frozen=True)
class LanguageModel:
    model: Any
    tokenizer: Any

    @property
    def start_id(self) -> int:
        """The token that is put before each segment, so that its first token has a probability."""
        config, tokenizer = self.model.config.get_text_config(), self.tokenizer
        ids = (
            tokenizer.bos_token_id,
            getattr(config, "bos_token_id", None),
            tokenizer.eos_token_id,
        )
        for index in ids:
            if isinstance(index, int) and index in tokenizer.added_tokens_decoder:
                return index
        raise InputError("The model has no BOS or EOS token to start a text with.")

    @property
    def context(self) -> int:
        """The most tokens that a segment may have."""
        config = self.model.config.get_text_config()
        return min(getattr(config, "max_position_embeddings", None) or _MAX_TOKENS, _MAX_TOKENS)

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """Text that looks like a special token is ordinary text, as everywhere in tokfair."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(self.tokenizer(list(texts), **options).input_ids)

    def predict(self, batch: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The logits for each token of each sequence, and the tokens, padded at the end."""
        sequences = [torch.tensor([self.start_id, *ids]) for ids in batch]
        padded = nn.utils.rnn.pad_sequence(sequences, True, PADDING).to(self.model.device)
        ids = padded[:, :-1].clamp(min=0)
        # In a causal model, padding cannot affect the tokens before it, so nothing is masked.
        output = self.model(ids, attention_mask=torch.ones_like(ids), use_cache=False)
        return output.logits, padded[:, 1:]

    def bits(self, texts: Mapping[str, Sequence[str]], activity: str) -> dict[str, list[float]]:
        """For each segment of each language. NaN stands for one that is empty or too long."""
        encoded = {code: self.encode(segments) for code, segments in texts.items()}
        bits = {code: [math.nan] * len(segments) for code, segments in texts.items()}
        total = sum(map(len, encoded.values()))
        with torch.no_grad(), progress.track(activity, total) as advance:
            for code, sequences in encoded.items():
                lengths = {n: len(s) for n, s in enumerate(sequences) if 0 < len(s) <= self.context}
                for rows in batches(lengths, _TOKENS_PER_BATCH):
                    logits, targets = self.predict([sequences[row] for row in rows])
                    for row, own_logits, own_targets in zip(rows, logits, targets, strict=True):
                        bits[code][row] = _nats(own_logits, own_targets) / math.log(2)
                    advance(len(rows))
        return bits

    def sample(self, segment: str) -> dict[str, str]:
        """The greedy continuation of the segment's first few words."""
        prompt = segment.strip()[:_PROMPT_CHARACTERS].rsplit(" ", 1)[0]
        room = self.context // 2
        ids = [self.start_id, *self.encode([prompt])[0]][:room]
        given = torch.tensor([ids], device=self.model.device)
        [generated] = self.model.generate(
            given,
            attention_mask=torch.ones_like(given),
            do_sample=False,
            max_new_tokens=min(_SAMPLE_TOKENS, room),
            pad_token_id=self.start_id,
        )
        text = self.tokenizer.decode(generated, skip_special_tokens=True)
        return {"prompt": prompt, "text": text.rstrip("\ufffd")}  # it may end inside a character


def batches(lengths: Mapping[int, int], tokens: int) -> list[list[int]]:
    """Group the keys of sequences of similar length, with at most `tokens` once padded."""
    groups: list[list[int]] = []
    for key in sorted(lengths, key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 1) * lengths[key] > tokens:
            groups.append([])
        groups[-1].append(key)
    return groups


def _nats(logits: Tensor, targets: Tensor) -> float:
    """A few tokens at a time, so that their float32 logits stay in the CPU's cache."""
    parts = zip(logits.split(8), targets.split(8), strict=True)
    loss = nn.functional.cross_entropy
    nats = float(sum(loss(part.float(), wanted, reduction="sum") for part, wanted in parts))
    if not math.isfinite(nats):
        raise InputError("The model's loss is not a finite number. Its weights may be damaged.")
    return nats
