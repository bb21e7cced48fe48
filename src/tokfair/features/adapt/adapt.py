"""`tokfair.adapt`. This module works without torch, which is imported only when it is called."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import StrPath
from tokfair.features.adapt.answer import Adapted
from tokfair.features.adapt.data import read_repair
from tokfair.features.adapt.options import AdaptOptions
from tokfair.measure.inputs import Inputs


def adapt(
    model: StrPath,
    *,
    repair: StrPath,
    corpus: StrPath | Mapping[str, Any] | None = None,
    output: StrPath,
    minutes: float | None = None,
    steps: int | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    test: StrPath | Mapping[str, Any] | None = None,
    test_split: str | None = None,
    test_segments: int = 128,
    plain: bool = False,
    max_bits_rise: float = 5,
    reference: str | None = None,
    seed: int | None = None,
    config: StrPath | None = None,
    offline: bool = False,
) -> Adapted:
    """Give `model` the tokenizer in the folder `repair`, and write the new model to `output`.

    `model` is a folder or a Hub name. Only the new tokens' rows are trained, on `corpus`, for
    `minutes` or for `steps`. Both models are evaluated on `test`, or `test_split`, or else on a
    seeded fifth of the corpus. An interrupted call resumes when it is repeated.
    """
    options = AdaptOptions.of(locals())
    inputs = Inputs.resolve(options)
    if options.minutes is not None and options.steps is not None:
        raise InputError("Give --minutes or --steps, not both.")
    if not inputs.has_corpus:
        raise InputError("`adapt` needs text to train on. Give it with --corpus.")
    repaired = read_repair(options.repair)
    if missing := [name for name in ("torch", "transformers", "psutil") if not find_spec(name)]:
        raise UnavailableError(f"`adapt` needs {missing[0]}: pip install 'tokfair[model]'.")

    from tokfair.features.adapt.job import AdaptJob

    return AdaptJob(options, inputs, repaired).run()
