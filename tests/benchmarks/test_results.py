import json

import pytest

from benchmarks.results import tables
from benchmarks.results.claims import CLAIMS, FAILS, HOLDS, NOISE, SMALLER, Claim, Gap, gaps
from benchmarks.results.pages import pages
from benchmarks.results.studies import SUMMARIES, KeptPair, KeptRow, KeptSummary, keep, load_summaries
from sentlab.pipeline.analysis.rows import PublishedScores
from sentlab.pipeline.analysis.typed import Interval
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import read_json
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import ROOT


def test_the_pages_are_what_the_summaries_give():
    for path, text in pages(load_summaries()).items():
        assert path.read_text("utf-8") == text, "run `python -m benchmarks.results`"
    assert "| Binary SST |" in (ROOT / "README.md").read_text("utf-8")


def test_a_kept_summary_would_be_written_as_it_was_read():
    for name, summary in load_summaries().items():
        assert json.dumps(summary.as_json()) == json.dumps(read_json(SUMMARIES / f"{name}.json"))


def test_every_claim_names_arms_of_its_studies():
    for name, summary in load_summaries().items():
        assert all(gaps(claim, summary) for claim in CLAIMS if name in claim.studies)


@pytest.mark.parametrize(
    ("mean", "p", "published", "verdict"),
    [
        (3, 0.01, 4, HOLDS),
        (3, 0.01, 0.5, HOLDS),
        (3, 0.01, None, HOLDS),
        (3, 0.01, 6, SMALLER),
        (3, 0.2, 4, NOISE),
        (-1, 0.4, 0.5, NOISE),
        (1, 0.4, None, NOISE),
        (1, 0.4, 4, FAILS),
        (-3, 0.01, 1, FAILS),
        (-3, 0.01, None, FAILS),
        (-3, 0.01, -2, HOLDS),
        (3, 0.01, -2, FAILS),
        (0, 0.9, -3, FAILS),
    ],
)
def test_verdicts(mean, p, published, verdict):
    assert Gap(mean, mean - 2, mean + 2, p, published).verdict == verdict


def row(corpus, arm, published):
    return KeptRow.model_construct(
        corpus=corpus,
        arm=arm,
        metrics={"accuracy": Interval(mean=0.8, low=0.78, high=0.82)},
        published=published and PublishedScores(paper="Kim 2014", accuracy=published),
    )


def test_a_gap_is_turned_to_face_its_claim_and_corrected_over_the_corpora_that_the_paper_has():
    published = {"mr": (0.7, 0.75), "cr": (0.8, 0.79), "trec": (None, 0.9)}
    pair = {"a": "old", "b": "new", "difference": -0.03, "low": -0.04, "high": -0.02, "p_alone": 0.03}
    summary = KeptSummary.model_construct(
        rows=[
            row(corpus, *arm) for corpus, both in published.items() for arm in zip(("old", "new"), both, strict=True)
        ],
        pairs=[KeptPair(corpus=corpus, **pair) for corpus in published],
    )
    assert gaps(Claim("", (), "new", "old"), summary) == {
        "mr": pytest.approx((0.03, 0.02, 0.04, 0.06, 0.05)),
        "cr": pytest.approx((0.03, 0.02, 0.04, 0.06, -0.01)),
    }


def test_a_corpus_where_the_paper_goes_against_its_own_claim_has_its_own_row(monkeypatch):
    monkeypatch.setattr(tables, "CLAIMS", [Claim("New beats old", ("study",), "new", "old")])
    pair = {"a": "new", "b": "old", "difference": 0.03, "low": 0.02, "high": 0.04, "p_alone": 0.001}
    summary = KeptSummary.model_construct(
        rows=[row("mr", "old", 0.8), row("mr", "new", 0.83), row("cr", "old", 0.8), row("cr", "new", 0.79)],
        pairs=[KeptPair(corpus="mr", **pair), KeptPair(corpus="cr", **pair)],
    )
    assert tables.verdicts({"study": summary}).splitlines()[2:] == [
        "| New beats old | study | mr |  |  |  |",
        "| … and the reverse, where the paper's own table shows that | study |  |  |  | cr |",
    ]


def test_a_cell_says_which_side_of_the_published_figure_we_are_on():
    rows = [row(corpus, "cnn", theirs) for corpus, theirs in zip("abcd", (0.83, 0.77, 0.81, None), strict=True)]
    table = tables.scores(KeptSummary.model_construct(corpora=list("abcd"), rows=rows))
    assert table.endswith("| cnn | 80.0 ±2.0↓ (83.0) | 80.0 ±2.0↑ (77.0) | 80.0 ±2.0 (81.0) | 80.0 ±2.0 |")


def test_only_a_published_command_is_kept():
    with pytest.raises(SentlabError, match="not a whole run"):
        keep(Results(ROOT / "tests/format_1/results"))


def test_a_run_with_more_seeds_replaces_only_its_own_corpora():
    def run(corpora, published):
        rows = [row(corpus, "cnn", published) for corpus in corpora]
        return KeptSummary.model_construct(corpora=corpora, rows=rows, pairs=[], selection=[])

    merged = run(["mr", "trec", "cr"], 0.1).updated_by(run(["trec"], 0.2))
    found = [(row.corpus, row.published_score("accuracy")) for row in merged.rows]
    assert found == [("mr", 0.1), ("trec", 0.2), ("cr", 0.1)]
