"""What a study's report says of each pair of arms, and of how it was scored."""

import json

import numpy as np
import pytest
import sacrebleu

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call

DESIGN = {"model": "nb", "name": "smoothed", "factors": {"alpha": {"little": {"alpha": 1}, "much": {"alpha": 1e6}}}}


def import_worse_copy(here, name, more_wrong):
    """Import nb's answers with this many of its right ones turned round, in other rows for each number."""
    arm = find_arm(Results(here / "out"), "synthetic", "nb")
    found = arm.predictions[0]
    answers = found.predicted.copy()
    answers[np.random.default_rng(more_wrong).choice(np.flatnonzero(found.right), more_wrong, replace=False)] ^= 1
    lines = (f"{row},{label}\n" for row, label in zip(found.rows, arm.form.named(answers), strict=True))
    (here / "answers.csv").write_text("row,prediction\n" + "".join(lines))
    call(here, "import", "out", "answers.csv", "--name", name, "--fixed")


def test_a_pair_has_one_verdict_at_the_top_in_the_table_and_in_the_matrix(here):
    sentlab.tune({"corpora": ["synthetic"], "seeds": 2, "arms": ["nb"]}, out="out")
    for more_wrong in range(11, 19):
        import_worse_copy(here, f"worse-{more_wrong}", more_wrong)
    call(here, "report", "out")
    summary = json.loads((here / "out/summary.json").read_text())
    pairs = {pair["b"]: pair for pair in summary["pairs"] if pair["a"] == "nb"}
    standings = [row["against_best"] for row in summary["rows"][1:]]
    for standing in standings:
        pair = pairs[standing["a"]]
        assert (standing["p"], standing["winner"], standing["low"]) == (pair["p"], pair["winner"], -pair["high"])
    behind = sum(standing["winner"] == "nb" for standing in standings)
    assert 0 < behind < len(standings)
    assert (here / "out/report.html").read_text().count('class="n clear"') == behind
    assert (here / "out/table.md").read_text().count("~ -") == len(standings) - behind


def test_a_report_of_one_seed_says_that_nothing_was_tested(here):
    sentlab.tune({"corpora": ["synthetic"], "seeds": 1, "arms": ["majority", DESIGN]}, out="out")
    page = (here / "out/report.html").read_text()
    assert "With one seed, nothing was tested" in page
    assert not [claim for claim in ("A shaded gap", "within the noise", "Which arms differ") if claim in page]


def test_chinese_is_scored_as_sacrebleu_scores_it_and_the_report_says_how(here):
    rows = [
        {"source": f"order {n} is item {n % 7}", "target": f"订单 ORD-{n:06} 是第{n % 7}件商品。"} for n in range(120)
    ]
    (here / "zh.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sentlab.fit("zh.jsonl", models=["nearest"], seeds=1, out="out")
    results = Results(here / "out")
    arm = find_arm(results, results.corpus_named(None), "nearest")
    found, theirs = arm.predictions[0], sacrebleu.BLEU(tokenize="zh")
    expected = theirs.corpus_score(found.predicted.tolist(), [found.labels.tolist()]).score / 100
    assert arm.form.score(found, "bleu").value == pytest.approx(expected)
    assert str(theirs.get_signature()) in (here / "out/report.html").read_text()
    scored = json.loads(call(here, "score", "out", "zh.jsonl", "--json").stdout)
    assert scored["signatures"]["bleu"] == str(theirs.get_signature())
