import math

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tokfair
from tokfair.core.config import Config
from tokfair.features.gate import baseline_file
from tokfair.features.gate.check import judge
from tokfair.features.gate.policy import RULES, Budget, Policy
from tokfair.features.gate.sides import Side
from tokfair.features.gate.snapshot import Snapshot

SCRIPTS = {"en": "Latn", "de": "Latn", "ru": "Cyrl"}
ZERO = {"max_token_rise": 0, "max_premium_rise": 0, "max_lost_rise": 0}

in_project = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def snapshots(draw, label=None):
    tokens = {code: draw(st.integers(100, 106)) for code in SCRIPTS}
    lost = {code: draw(st.sampled_from([0, 0, 0, 0, 1, 3, 101, 400])) for code in SCRIPTS}
    name = "t" if label is None else draw(label)
    return Snapshot(
        signature=name,
        metric_version=2,
        corpus_name=name,
        config=Config(corpus="sample", reference="en"),
        languages={
            code: {
                "name": code,
                "script": script,
                "digest": "0",
                "characters": 1000,
                "segments": 50,
            }
            for code, script in SCRIPTS.items()
        },
        tokenizers={name: {"source": "bytes"}},
        counts={
            name: {
                code: {
                    "tokens": tokens[code],
                    "reference_tokens": tokens["en"],
                    "lost": lost[code],
                    "round_trips": draw(st.integers(47, 50)),
                    "lossy": max(lost[code], lost["en"]) > 100,
                }
                for code in SCRIPTS
            }
        },
    )


@st.composite
def tight_and_loose(draw):
    """The second policy has every limit of the first, or a higher one, and more waivers."""
    limits = st.lists(
        st.sampled_from([0, 0.01, 0.1, 1, 1.03, 3, 7, 50, math.inf]), min_size=2, max_size=2
    )

    def budgets(keys):
        drawn = {key: sorted(draw(limits)) for key in keys if draw(st.booleans())}
        return [{key: pair[side] for key, pair in drawn.items()} for side in (0, 1)]

    whole, german, cyrillic = map(
        budgets, ([*Budget.model_fields, "max_gini"], Budget.model_fields, Budget.model_fields)
    )
    waiver = st.fixed_dictionaries(
        {
            "reason": st.just("Agreed."),
            "languages": st.lists(st.sampled_from(list(SCRIPTS)), min_size=1),
            "rules": st.lists(st.sampled_from(RULES)),
        }
    )
    waivers = draw(st.lists(waiver, max_size=3))
    kept = [waivers[: draw(st.integers(0, 3))], waivers]
    return [
        Policy(
            **whole[i], languages={"de": german[i]}, scripts={"Cyrl": cyrillic[i]}, waivers=kept[i]
        )
        for i in (0, 1)
    ]


@settings(max_examples=60)
@given(snapshots(), snapshots(), tight_and_loose())
def test_tightening_a_policy_never_turns_a_failure_into_a_pass(old, new, policies):
    tight, loose = (
        judge(Side(old, "baseline"), Side(new, "candidate"), policy) for policy in policies
    )
    assert tight.failures or not loose.failures
    strict = {row["language"]: set(row["broken"]) for row in tight.as_json()["changes"]}
    assert all(set(row["broken"]) <= strict[row["language"]] for row in loose.as_json()["changes"])


@given(snapshots())
def test_any_totals_pass_against_themselves_with_no_budget_at_all(snapshot):
    side = Side(snapshot, "either")
    assert judge(side, side, Policy(**ZERO)).status == "passed"


@settings(in_project, max_examples=8)
@given(
    st.lists(st.tuples(*[st.text("abcdж", max_size=8)] * 3), max_size=5),
    st.text("abж", max_size=2),
)
def test_a_result_passes_against_itself(letters, rows, unknown):
    corpus = dict(zip(SCRIPTS, zip(("ab", "cd", "ж"), *rows, strict=True), strict=True))
    tokenizers = [letters("t.json", without=unknown), "bytes", len]
    result = tokfair.run(corpus=corpus, tokenizers=tokenizers, resamples=100)
    verdict = tokfair.check(result, result, policy=ZERO)
    assert verdict.passed
    assert set(verdict.changes.outcome) == {"same"}


@settings(in_project, max_examples=25)
@given(
    snapshots(label=st.text(min_size=1) | st.sampled_from(["a.b", '"\\', "\x7f\n\x1b\x01", "nan"]))
)
def test_a_baseline_file_keeps_every_figure_and_label(tmp_path, snapshot):
    baseline_file.write(snapshot, tmp_path / "b.toml")
    assert baseline_file.read(tmp_path / "b.toml").model_dump() == snapshot.model_dump()
