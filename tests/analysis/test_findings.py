import pytest

from sentlab.pipeline.analysis.comparison import Pair, Standing
from sentlab.pipeline.analysis.factors.attribution import Attribution, Interaction, Share
from sentlab.pipeline.analysis.rows import PublishedScores, SummaryRow
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.analysis.typed import Interval
from sentlab.pipeline.report.findings import findings
from sentlab.pipeline.report.main_table import main_table, notes
from sentlab.pipeline.report.verdict import interaction_sentences
from sentlab.pipeline.report.wording import study_title


@pytest.mark.parametrize(("mean", "words"), [(0.031, "3.1 points more"), (-0.076, "7.6 points less")])
def test_only_a_clear_interaction_is_told_and_with_its_direction(mean, words):
    levels = {"vectors": ("random", "pretrained"), "tuning": ("frozen", "tuned"), "dim": ("dim-8", "dim-16")}
    found = Attribution.model_construct(
        metric="accuracy",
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
    against = Standing.model_construct(metric="accuracy", a=arm, b="top", difference=-behind, p=0.001, winner="top")
    return SummaryRow.model_construct(
        settings={},
        corpus="mr",
        arm=arm,
        metrics={"accuracy": Interval(mean=0.9 - behind, low=0.88 - behind, high=0.92 - behind)},
        seeds=3,
        levels={},
        changed={},
        tuning=[],
        published=None,
        trained_on=None,
        against_best=against if behind else None,
    )


def summary_of(rows):
    empty = {"attribution": [], "pairs": [], "failures": [], "machines": [], "vectors": {}, "trees": {}}
    corpora = {"mr": {"info": {"name": "mr", "classes": ["negative", "positive"], "credit": "", "synthetic": False}}}
    return Summary.model_construct(metric="accuracy", corpora=corpora, rows=rows, **empty)


@pytest.mark.parametrize(
    ("gaps", "named"),
    [((5, 2), "by2 (-2.0) and by5 (-5.0)"), ((5, 9, 2, 3, 4, 6, 7), "7 arms, by 2.0 to 9.0 points")],
)
def test_arms_that_are_behind_are_named_nearest_first_or_counted(gaps, named):
    rows = [row("top", 0), *(row(f"by{gap}", gap / 100) for gap in gaps)]
    summary = summary_of(rows)
    assert findings(summary, "mr") == [
        "top is best on dev, and has 90.0% accuracy on test (95% interval 88.0-92.0).",
        f"Clearly behind it: {named}.",
    ]


def test_an_ensemble_and_troubled_trials_are_named():
    rows = [
        row("cnn", 0.1).model_copy(update={"warnings": {"at_chance": 1, "cut_short": 2}}),
        row("top", 0).model_copy(update={"members": {"cnn": 0.25, "svm": 0.75}}),
    ]
    summary = summary_of(rows)
    told = [
        "cnn: in 1 trial, it ended not clearly better than chance on dev, and that is averaged into its score.",
        "cnn: in 2 trials, dev was still improving at the last epoch; raise `epochs`.",
    ]
    assert findings(summary, "mr") == [
        "top (75% svm + 25% cnn) is best on dev, and has 90.0% accuracy on test (95% interval 88.0-92.0).",
        "Clearly behind it: cnn (-10.0).",
        *told,
    ]
    assert set(told) < set(notes(summary, "mr"))
    assert "mean of 3 seeds" in notes(summary, "mr")[0]
    _, (_, top) = main_table(summary, "mr")
    assert top[3:] == ["best", "as its members", "75% svm + 25% cnn"]


def test_gaps_that_only_the_number_of_pairs_leaves_in_doubt_are_counted_apart():
    pairs = [
        Pair.model_construct(
            corpus="mr", metric="accuracy", a="top", b=arm, difference=0.05, p=3 * p, p_alone=p, winner=winner
        )
        for arm, p, winner in [("nb", 0.001, "top"), ("svm", 0.03, None), ("cnn", 0.3, None)]
    ]
    summary = summary_of([row("top", 0), row("nb", 0.05)]).model_copy(update={"pairs": pairs})
    assert findings(summary, "mr")[-1] == (
        "Of all 3 pairs of arms, 1 clearly differs: top beats nb by 5.0 points. "
        "1 more would if compared alone, but among so many pairs such a gap can be luck."
    )


def test_a_study_without_a_description_is_titled_by_what_was_run():
    summary = summary_of([row("top", 0), row("nb", 0.05)]).model_copy(update={"grid": "sst2", "description": ""})
    assert study_title(summary) == "top and nb on mr"
    assert study_title(summary.model_copy(update={"description": "On binary SST."})) == "sst2"


def test_published_figures_include_nodes_and_claim_vectors_only_for_arms_that_have_them():
    paper = PublishedScores(paper="Socher 2013", accuracy=0.854, node_accuracy=0.876)
    rntn = row("top", 0).model_copy(update={"published": paper, "settings": {"vectors": "random"}})
    cnn = row("cnn", 0.1).model_copy(update={"published": paper, "settings": {"vectors": "word2vec-44k"}})
    headings, (cells,) = main_table(summary_of([rntn]), "mr")
    assert cells[headings.index("published nodes")] == "87.6"
    assert notes(summary_of([rntn]), "mr")[-1] == "Published: in Socher 2013."
    assert notes(summary_of([rntn, cnn]), "mr")[-1].endswith("2013; for cnn, with the authors' own vectors.")
