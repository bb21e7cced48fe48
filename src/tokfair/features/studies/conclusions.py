"""What each run would have its reader conclude, and whether every run agrees."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from tokfair.core.display import records
from tokfair.features.studies.runs import Runs
from tokfair.result import Result

TIE = "tie"
_COLUMNS = ["question", "tokenizer", "other", "languages", "corpus", "answer", "holds"]


def conclusions(runs: Runs) -> pd.DataFrame:
    """A row per question and corpus. An answer is empty where the run cannot give one.

    Each pair is judged on the `shared` languages and, where those are not all, on each run's
    `own`: a verdict that changes only there comes from the choice of languages, not of text.
    """
    scopes = {"shared": runs.alike}
    if any(len(keys) - 1 > len(runs.shared_keys) for keys in runs.keys.values()):
        scopes["own"] = dict(runs.results)
    rows = []
    for question, answers in [*_pairs(runs, scopes), *_worst(runs)]:
        holds = len(set(answers.values())) == 1 and all(answers.values())
        rows += [[*question, corpus, answer, holds] for corpus, answer in answers.items()]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"holds": bool})


Answered = Iterator[tuple[tuple[str, ...], dict[str, str]]]


def _pairs(runs: Runs, scopes: Mapping[str, Mapping[str, Result]]) -> Answered:
    found = {
        (scope, name, frozenset((pair["tokenizer"], pair["other"]))): pair
        for scope, results in scopes.items()
        for name, result in results.items()
        for pair in records(result.comparisons)
    }
    for labels in combinations(runs.rivals, 2):
        for question, judge in (("cheaper", _cheaper), ("more even", _more_even)):
            for scope in scopes:
                pairs = {name: found.get((scope, name, frozenset(labels))) for name in runs.results}
                if any(pairs.values()):
                    answers = {name: judge(pair) if pair else "" for name, pair in pairs.items()}
                    yield (question, *labels, scope), answers


def _cheaper(pair: Mapping[str, Any]) -> str:
    ratio = pair["tokens_ratio"]
    return TIE if ratio == 1 else str(pair["tokenizer" if ratio < 1 else "other"])


def _more_even(pair: Mapping[str, Any]) -> str:
    return str(pair["fairer"] or TIE)


def _worst(runs: Runs) -> Answered:
    names = dict(runs.cells.drop_duplicates("key")[["key", "name"]].to_numpy())
    worst = {n: r.summary.set_index("tokenizer")["worst_language"] for n, r in runs.alike.items()}
    for label in runs.rivals:
        answers = {n: names.get(runs.keys[n].get(codes[label]), "") for n, codes in worst.items()}
        if any(answers.values()):
            yield ("worst for", label, "", "shared"), answers
