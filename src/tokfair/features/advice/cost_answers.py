"""What `tokfair.cost` returns: one model's bill, or several models side by side."""

from abc import abstractmethod
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tokfair.core.files import StrPath, user_path
from tokfair.features.advice.answer import Advice, flat_table
from tokfair.features.advice.bill import Bill
from tokfair.features.advice.comparison import Comparison
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.print_bill import print_bill
from tokfair.features.advice.print_models import print_comparison, what_it_rests_on
from tokfair.features.advice.request import Request

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tokfair.output.figures.sheet import Sheet


@dataclass(frozen=True, eq=False, repr=False)
class Prices(Advice):
    _request: Request

    def plot(self, file: StrPath | None = None) -> "Figure":
        """The prices as bars. With `file`, a .png, .svg or .pdf, it is saved too."""
        from tokfair.output.figures import check_files, render

        sheet = self._sheet()
        if file is not None:
            check_files(files := [user_path(file)])
            render.save(sheet, files)
        return render.figure(sheet)

    @abstractmethod
    def _sheet(self) -> "Sheet": ...


@dataclass(frozen=True, eq=False, repr=False)
class OneModel(Prices):
    _offer: Offer
    _bill: Bill

    @property
    def table(self) -> "pd.DataFrame":
        """A row per language."""
        return flat_table(self._bill.languages)

    def as_json(self) -> dict[str, Any]:
        about = {"model": self._offer.model, "tokenizer_known_by": self._offer.known_by}
        return self._totals.provenance() | about | asdict(self._bill)

    def print(self) -> None:
        print_bill(self._bill, self._offer, self._request, self._totals)

    @property
    def exit_status(self) -> int:
        reference, *others = self._bill.languages
        needed = [reference, *(line for line in others if line.share)]
        return 0 if all(line.status == "ok" for line in needed) else 3

    def _sheet(self) -> "Sheet":
        from tokfair.features.advice.figures import bill_sheet

        return bill_sheet(self._bill, self._offer, self._request, self._totals)


@dataclass(frozen=True, eq=False, repr=False)
class SeveralModels(Prices):
    _found: Comparison

    @property
    def table(self) -> "pd.DataFrame":
        """A row per model, cheapest first."""
        return flat_table(self._found.models, without=("workload", "tariff"))

    @property
    def basis(self) -> list[str]:
        return what_it_rests_on(self._found, self._request, self._totals)

    def as_json(self) -> dict[str, Any]:
        return self._totals.provenance() | asdict(self._found)

    def print(self) -> None:
        print_comparison(self._found, self._request, self._totals)

    @property
    def exit_status(self) -> int:
        return 0 if self._found.models else 3

    def _sheet(self) -> "Sheet":
        from tokfair.features.advice.figures import models_sheet

        return models_sheet(self._found, self._request, self._totals)
