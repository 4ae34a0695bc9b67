import pytest

from sentlab.pipeline.analysis.attribution import Attribution, Interaction, Share
from sentlab.pipeline.analysis.comparison import Standing
from sentlab.pipeline.analysis.records import Interval
from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.report.findings import findings
from sentlab.pipeline.report.verdict import interaction_sentences


@pytest.mark.parametrize(("mean", "words"), [(0.031, "3.1 points more"), (-0.076, "7.6 points less")])
def test_only_a_clear_interaction_is_told_and_with_its_direction(mean, words):
    levels = {"vectors": ("random", "pretrained"), "tuning": ("frozen", "tuned"), "dim": ("dim-8", "dim-16")}
    found = Attribution.model_construct(
        shares=[Share.model_construct(factor=factor, start=start, end=end) for factor, (start, end) in levels.items()],
        interactions=[
            Interaction.model_construct(factors=["vectors", "tuning"], mean=0.2, clear=False),
            Interaction.model_construct(factors=["tuning", "dim"], mean=mean, clear=True),
        ],
    )
    assert interaction_sentences(found) == [
        f"Changing tuning (frozen to tuned) gives {words} after changing dim (8 to 16)."
    ]


def row(arm, behind):
    against = Standing.model_construct(a=arm, b="top", difference=-behind, p=0.001, winner="top")
    return SummaryRow.model_construct(
        corpus="mr",
        arm=arm,
        metrics={"accuracy": Interval(mean=0.9 - behind, low=0.88 - behind, high=0.92 - behind)},
        levels={},
        published=None,
        trained_on=None,
        against_best=against if behind else None,
    )


@pytest.mark.parametrize(
    ("gaps", "named"),
    [((5, 2), "by2 (-2.0) and by5 (-5.0)"), ((5, 9, 2, 3, 4, 6, 7), "7 arms, by 2.0 to 9.0 points")],
)
def test_arms_that_are_behind_are_named_nearest_first_or_counted(gaps, named):
    rows = [row("top", 0), *(row(f"by{gap}", gap / 100) for gap in gaps)]
    summary = Summary.model_construct(metric="accuracy", corpora={"mr": {}}, rows=rows, attribution=[], pairs=[])
    assert findings(summary, "mr") == [
        "top is best on dev, and has 90.0% accuracy on test (95% interval 88.0-92.0).",
        f"Clearly behind it: {named}.",
    ]
