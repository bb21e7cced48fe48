"""From each segment's bits to the table of languages, and the verdict on each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tokfair.core.languages import names
from tokfair.corpora.corpus import Corpus
from tokfair.features.adapt.data import document_numbers
from tokfair.metrics.bootstrap import Bootstrap, interval

Bits = Mapping[str, Sequence[float]]

# A model pays no bits for text that its tokenizer loses, which would flatter it.
_MAX_LOST = 0.005


def compare_bits(corpus: Corpus, before: Bits, after: Bits, bootstrap: Bootstrap) -> pd.DataFrame:
    """A row per language, on the segments that both models scored. The reference comes first.

    `bits_change` is the relative change in bits per byte. Its interval is paired: each draw of
    documents is used for both models. Parity is the reference's bits over the language's.
    """
    documents, reference = document_numbers(corpus), next(iter(corpus.texts))
    bits = {code: np.array([before[code], after[code]]) for code in corpus.texts}
    scored = {code: np.isfinite(both).all(axis=0) for code, both in bits.items()}
    rows = []
    for code, texts in corpus.texts.items():
        own, shared = scored[code], scored[code] & scored[reference]
        sums = [np.bincount(documents, each) for each in np.where(own, bits[code], 0)]
        old, new = np.array(sums, np.float64)[..., None]
        size = texts.sizes[own].sum() or math.nan
        low, high = interval(bootstrap.ratios(new, old))[:, 0] - 1
        with np.errstate(invalid="ignore"):  # no shared segment gives NaN
            parity = bits[reference][:, shared].sum(axis=1) / bits[code][:, shared].sum(axis=1)
        rows.append(
            {
                "language": code,
                "segments": int(own.sum()),
                "too_long": int(np.count_nonzero(texts.sizes[~own])),
                "bits_per_byte_before": old.sum() / size,
                "bits_per_byte_after": new.sum() / size,
                "bits_change": new.sum() / (old.sum() or math.nan) - 1,
                "bits_change_low": low,
                "bits_change_high": high,
                "parity_before": parity[0],
                "parity_after": parity[1],
            }
        )
    return pd.DataFrame(rows)


def language_table(bits: pd.DataFrame, premiums: pd.DataFrame, max_rise: float) -> pd.DataFrame:
    """`premiums` is that of a result with the tokenizers "before" and "after"."""
    table = pd.DataFrame({"name": names(bits["language"])})
    for when in ("before", "after"):
        counts = premiums[premiums["tokenizer"] == when].set_index("language")
        table = table.join(counts[["tokens", "premium", "lost"]].add_suffix(f"_{when}"))
    table = table.join(bits.set_index("language")).rename_axis("language").reset_index()

    loses_text = table[["lost_before", "lost_after"]].max(axis=1) > _MAX_LOST
    table.loc[loses_text, table.columns.str.startswith("bits_change")] = math.nan
    for when in ("before", "after"):
        is_flattered = table[f"lost_{when}"] > _MAX_LOST
        table.loc[is_flattered, f"bits_per_byte_{when}"] = math.nan
        table.loc[is_flattered | is_flattered[0], f"parity_{when}"] = math.nan
    change = table["bits_change"]
    table["status"] = np.select(
        [change.isna(), 100 * change > max_rise], ["not comparable", "failed"], "passed"
    )
    table["verdict"] = [verdict(row) for row in table.itertuples()]
    return table


def verdict(row: Any) -> str:
    """In words, from a row of the table."""
    saved = row.tokens_before - row.tokens_after
    cost = "cheaper" if saved > 0 else "the same cost" if saved == 0 else "more expensive"
    if not row.segments:
        return f"{cost}; not comparable, since no segment could be scored"
    if math.isnan(row.bits_change):
        return f"{cost}; not comparable, since a tokenizer loses some of the text"
    if row.bits_change > 0:
        amount = f"{row.bits_change:.1%}" if row.bits_change >= 0.0005 else "under 0.1%"
        quality = f"{'but' if saved >= 0 else 'and'} worse by {amount}"
    else:
        quality = f"{'and' if saved >= 0 else 'but'} no worse"
    if math.isnan(row.bits_change_low):
        return f"{cost} {quality}, on too little text for an interval"
    is_unclear = row.bits_change_low < 0 < row.bits_change_high
    return f"{cost} {quality}" + ", though the interval includes no change" * bool(is_unclear)
