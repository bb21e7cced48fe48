"""`tokfair.inspect`: how a corpus is read, before anything is counted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokfair.core.display import NOTHING, Table, number, printable
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.corpora.survey import Survey, survey
from tokfair.features.diagnostics.options import InspectOptions
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Answer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Survey, Answer):
    @property
    def table(self) -> "pd.DataFrame":
        """A row for each language."""
        import pandas as pd

        return pd.DataFrame(self.languages)

    @property
    def basis(self) -> list[str]:
        return [heading(self), *self.notes, *self.warnings]

    def as_json(self) -> Any:
        return dict(vars(self))

    def print(self) -> None:
        show(self)


def inspect(
    corpus: "StrPath | Mapping[str, Any] | pd.DataFrame | None" = None,
    *,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    languages: str | Iterable[str] | None = None,
    reference: str | None = None,
    rows: int = 3,
    config: StrPath | None = None,
    offline: bool = False,
) -> Inspection:
    """Read a corpus and say how: the reader, each language's segments and gaps, all that was
    skipped or assumed, and `rows` aligned segments. No tokenizer is loaded.

    `corpus` is anything that `run` takes. `config` supplies it if it is left out, as well as the
    languages and the reference.
    """
    options = InspectOptions.of(locals())
    inputs = Inputs.resolve(options)
    if not inputs.has_corpus:
        raise InputError("Give a corpus to inspect, or a config that names one.")

    read, settings = inputs.corpus, inputs.config
    if options.reference:
        read.find(options.reference)  # only the default may be missing
    found = survey(
        read, inputs.languages(read), settings.languages, settings.reference, options.rows
    )
    return Inspection(**vars(found))


_MOST_LANGUAGES = 5  # in the rows
_MOST_CHARACTERS = 100
_LONGEST_NOTE = 1000


def heading(survey: Survey) -> str:
    documents = f" in {survey.documents:,} documents" if survey.documents else ""
    languages = f"{len(survey.languages):,} language" + "s" * (len(survey.languages) != 1)
    segments = f"{survey.segments:,} segment" + "s" * (survey.segments != 1)
    reader = f", read as {survey.reader}" if survey.reader else ""
    return f"{survey.corpus}{reader}: {languages}, {segments}{documents}."


def show(survey: Survey) -> None:
    print(printable(heading(survey)), end="\n\n")
    forms = {"segments": ",", "gaps": ",", "shared": ",", "length": ".2f"}
    cells = [
        [row["language"], row["name"], *(number(row[key], form) for key, form in forms.items())]
        for row in survey.languages
    ]
    Table(["language", "name", *forms], cells).print()
    if survey.reference:
        print(
            f"shared: segments that {printable(survey.reference)} has too. length: their "
            "characters over its, not tokens."
        )
    for row in survey.rows:
        domain = f", in {row['domain']}" if row["domain"] else ""
        print(f"\nSegment {row['segment']:,}{printable(domain)}")
        codes = [code for code, text in row["texts"].items() if text or code == survey.reference]
        codes = codes[:_MOST_LANGUAGES] if len(row["texts"]) > _MOST_LANGUAGES else row["texts"]
        width = max(len(printable(code)) for code in codes)
        for code in codes:
            text = _cut(row["texts"][code], _MOST_CHARACTERS, "…") or NOTHING
            print(f"  {printable(code):{width}}  {printable(text)}")
    if survey.rows and len(survey.languages) > _MOST_LANGUAGES:
        print("Choose other languages with -l.")
    remarks = [f"Note: {_cut(note, _LONGEST_NOTE, '… (--json has all)')}" for note in survey.notes]
    remarks += [f"Warning: {warning}" for warning in survey.warnings]
    print("", *map(printable, remarks or ["Nothing was skipped or assumed."]), sep="\n")


def _cut(text: str, most: int, mark: str) -> str:
    return text if len(text) <= most else text[:most] + mark
