"""Count a side that is given as tokenizers, in the way that the other side was counted."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tokfair.core.config import Config, TokenizerSpec
from tokfair.core.errors import InputError
from tokfair.core.files import as_source
from tokfair.corpora.corpus import Corpus
from tokfair.features.gate.comparable import NotComparableError, corpus_differences
from tokfair.features.gate.options import SideOptions
from tokfair.features.gate.sides import Side
from tokfair.features.gate.snapshot import Snapshot
from tokfair.measure import runner
from tokfair.measure.inputs import Inputs, tokenizer_specs


def refuse_measuring_options(options: SideOptions) -> None:
    """For when every side is a result or a baseline file, and nothing is measured."""
    if options.languages or options.reference or options.config:
        raise InputError(
            "--config, --language and --reference say how to measure a tokenizer, but a result or "
            "a baseline file is already measured. Leave them out."
        )


@dataclass(frozen=True)
class Measurer:
    """Measures tokenizers as the options say, and otherwise as the `saved` side was measured."""

    options: SideOptions
    saved: Snapshot | None = None

    @cached_property
    def inputs(self) -> Inputs:
        options, saved = self.options, self.saved
        if not saved or options.config:
            return Inputs.resolve(options)
        specs = [origin.spec(label) for label, origin in saved.tokenizers.items()]
        remembered = saved.config.override(languages=list(saved.languages), tokenizers=specs)
        changes: dict[str, Any] = {"languages": options.languages or None}
        if isinstance(options.corpus, str | os.PathLike):
            # The corpus has moved, and keeps its splits and columns.
            source = (
                options.corpus if isinstance(options.corpus, str) else as_source(options.corpus)
            )
            changes["corpus"] = dict(remembered.corpus) | {"source": source}
        return Inputs.resolve(options.model_copy(update=changes), remembered)

    @property
    def config(self) -> Config:
        return self.inputs.config

    @cached_property
    def corpus(self) -> Corpus:
        inputs = self.inputs
        try:
            return inputs.corpus
        except InputError as error:
            if self.options.corpus is not None or self.options.config or self.options.split:
                raise
            raise NotComparableError(
                f"The saved counts are of {self.config.corpus.source}, which cannot be read. "
                f"Say where it is with --corpus. {error}"
            ) from None

    def require_same_text(self, old: Snapshot) -> None:
        """Before any counting, which would be wasted."""
        digests = {code: texts.digest for code, texts in self.corpus.texts.items()}
        if problems := list(corpus_differences(old, self.corpus.name, digests)):
            raise NotComparableError(*problems)

    def measure(self, tokenizers: Any, role: str) -> Side:
        given, live = tokenizer_specs(tokenizers)
        if not given:
            raise InputError(f"The {role} is empty. Give a tokenizer, a result or a baseline file.")
        specs = [self._completed(spec) for spec in given]
        config = self.config.override(tokenizers=specs)
        execution = self.inputs.execution
        result = runner.measure(config, execution, self.corpus, live)
        return Side.of(result, role, live, offline=execution.offline)

    def _completed(self, spec: TokenizerSpec) -> TokenizerSpec:
        """A file that the config or the saved side knows keeps its label, pattern and so on."""
        for known in self.config.tokenizers:
            if (
                Path(spec.source).exists()
                and Path(known.source).resolve() == Path(spec.source).resolve()
            ):
                return known.model_copy(update=spec.model_dump(exclude_none=True))
        return spec
