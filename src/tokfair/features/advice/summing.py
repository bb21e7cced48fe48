"""From a result's counts per segment to totals per document."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tokfair.core.counts import Cell
from tokfair.core.display import records
from tokfair.core.languages import has_spaces
from tokfair.features.advice.totals import Counted, Totals, Unsigned
from tokfair.result import Result


def sum_up(result: Result) -> Totals:
    counts, manifest, reference = result.arrays, result.manifest, result.reference
    shared = {code: counts.shared(code, reference) for code in manifest["languages"]}
    nothing = np.zeros(len(counts.clusters), np.int32)

    def by_document(values: Mapping[str, NDArray[np.int32]]) -> Unsigned:
        own = [counts.by_document(values[code] * mask) for code, mask in shared.items()]
        base = [counts.by_document(values[reference] * mask) for mask in shared.values()]
        array = np.array([own, base])
        return array.astype(np.min_scalar_type(int(array.max())))

    tokenizers: dict[str, Counted] = {}
    tokens: dict[str, Unsigned] = {}
    for label, about in manifest["tokenizers"].items():
        cells = counts.cells[label].items()
        array = by_document(
            {code: c.tokens if isinstance(c, Cell) else nothing for code, c in cells}
        )
        rows = records(result.premiums[result.premiums["tokenizer"] == label])
        withheld = {row["language"]: row["status"] for row in rows if row["status"] != "ok"}
        told = {row["language"]: round(row["lost"], 6) for row in rows if row["lost"] is not None}
        lost = {code: share for code, share in told.items() if share} if told else None
        twins = (
            other
            for other, theirs in tokens.items()
            if (tokenizers[other].lost, tokenizers[other].withheld) == (lost, withheld)
            and np.array_equal(theirs, array)
        )
        same_as = next(twins, label)
        tokens.setdefault(same_as, array)
        served = about["backend"] == "services"
        tokenizers[label] = Counted(
            source=about["source"],
            hashes=about["sha256"],
            served_model=about["source"].partition(":")[2] if served else None,
            catalog=about["catalog"],
            baseline=about["backend"] == "baselines",
            vocabulary=about["vocabulary"],
            same_as=same_as,
            lost=lost,
            withheld=withheld,
        )
    spaced = has_spaces(manifest["languages"][reference]["script"])
    return Totals(
        corpus=manifest["corpus"]["name"],
        credit=manifest["corpus"]["credit"],
        signature=result.signature,
        reference=reference,
        names={code: language["name"] for code, language in manifest["languages"].items()},
        segments={code: int(mask.sum()) for code, mask in shared.items()},
        words=int(counts.sizes[reference]["words"].sum()) if spaced else None,
        warnings=[*result.warnings],
        bootstrap=result.bootstrap,
        tokenizers=tokenizers,
        characters=by_document({code: counts.sizes[code]["characters"] for code in shared}),
        tokens=tokens,
        by_segment=counts,
    )
