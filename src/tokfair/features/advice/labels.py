"""Which of the counted tokenizers a name or a model means. Never by likeness."""

from tokfair.core.errors import InputError, unknown_name
from tokfair.features.advice.totals import Totals
from tokfair.sources import catalog, model_names

_MEASURE_IT = "`tokfair run -t {} -o DIR`, then add --result DIR."


def find_label(name: str, totals: Totals) -> str:
    """The tokenizer with this label, catalogue name or model name."""
    if name in totals.tokenizers:
        return name
    labels = [label for label in totals.tokenizers if label.casefold() == name.casefold()]
    if label := labels[0] if len(labels) == 1 else label_of_model(name, totals):
        return label
    is_served = model_names.family(model_names.bare(name)) in ("claude", "gemini")
    if catalog.find_tokenizer(name) or is_served:
        raise unmeasured(name, totals)
    hint = f"These were measured: {', '.join(totals.tokenizers)}. Measure another with "
    raise unknown_name("tokenizer", name, totals.tokenizers, hint + _MEASURE_IT.format("TOKENIZER"))


def label_of_model(model: str, totals: Totals) -> str | None:
    """By the service that counted for this very model, or by the catalogue."""
    entry, counted = catalog.find_tokenizer(model), totals.tokenizers.items()
    served = [label for label, one in counted if one.served_model == model]
    catalogued = [label for label, one in counted if entry and one.catalog == entry.name]
    return next(iter(served + catalogued), None)


def unmeasured(model: str, totals: Totals, flag: str = "-t TOKENIZER") -> InputError:
    """Why these counts have no tokenizer for the model, and how to supply one."""
    if entry := catalog.find_tokenizer(model):
        return InputError(
            f"The tokenizer of {model} is {entry.name}, which these counts of {totals.corpus} "
            f"lack. Measure it with {_MEASURE_IT.format(entry.name)}"
        )
    unknown = catalog.unknown_tokenizer(model, "tokfair does not guess.")
    return InputError(
        f"{unknown} Measuring is done with {_MEASURE_IT.format('...')} "
        f"If you know it to be one of `tokfair list`, give {flag}."
    )
