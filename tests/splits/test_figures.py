"""What `fit` says to expect, on files that would flatter or wrong a plain split."""

import json

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.analysis.assessment import Assessment
from sentlab.pipeline.report.fitted.advice import headline
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call
from tests.splits.made_up import QUICK, by_authors, learnable, noise, retweeted

pytestmark = pytest.mark.usefixtures("here")


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


def test_retweets_give_two_figures_and_the_table_has_the_first():
    frame = retweeted(noise(150))
    fitted = sentlab.fit(frame, **QUICK)
    found = fitted.as_json()
    assert holds(found["expected"], 0.5)
    assert found["with_repeats"]["mean"] > 0.95
    assert fitted.assessment.errors < fitted.assessment.tested_rows == 150
    assert fitted.winner.metrics["accuracy"].mean == pytest.approx(found["expected"]["mean"])
    assert {problem.kind: problem.rows for problem in sentlab.check(frame).problems} == {"near-copies": 300}


def test_stock_lines_count_once_and_then_as_often_as_they_come():
    stock = pd.DataFrame({"text": ["ok"] * 150 + ["no"] * 150, "label": ["a"] * 135 + ["b"] * 165})
    found = sentlab.fit(pd.concat([noise(200), stock]), model="nb").as_json()
    assert holds(found["expected"], 0.5)
    assert found["expected"]["high"] - found["expected"]["low"] < 0.35
    assert holds(found["with_repeats"], 0.4 * 0.5 + 0.6 * 0.95)
    assert found["with_repeats"]["low"] > 0.6


def test_authors_are_held_out_whole_unless_that_is_overruled():
    grouped, mixed = (sentlab.fit(by_authors(), group=group, **QUICK).as_json() for group in (None, "none"))
    assert grouped["expected"]["mean"] < 0.6 < 0.75 < mixed["expected"]["mean"]
    assert (grouped["columns"]["used"], grouped["with_repeats"]) == (["text", "label", "author"], None)
    assert mixed["columns"]["left_out"] == ["author"]


def test_a_doubtful_column_gives_both_figures():
    fitted = sentlab.fit(by_authors().rename(columns={"author": "shop"}), **QUICK)
    assert fitted.assessment.score.mean < 0.6 < 0.75 < fitted.assessment.other_grouping.score.mean
    assert "give --group none" in " ".join(headline(fitted.assessment))


@pytest.mark.parametrize("drifts", [True, False])
def test_the_latest_rows_lead_only_if_they_are_clearly_lower(drifts):
    frame = learnable(400).assign(date=pd.date_range("2024-01-01", periods=400))
    frame["text"] = frame["text"].str.split().str[-4:].str.join(" ")
    if drifts:
        frame.loc[320:, "text"] = frame["text"][320:].str.replace("good", "neat").str.replace("bad", "lame")
    frame = frame.sample(frac=1, random_state=0)
    found = (fitted := sentlab.fit(frame, **QUICK)).as_json()
    assert (found["latest"]["rows"], found["latest"]["since"][:10]) == (80, "2024-11-16")
    assert found["latest"]["whatever_the_date"]["mean"] > 0.9
    assert holds(found["expected"], 0.5) == drifts == (found["tested_on"] == "latest rows")
    assert bool(fitted.assessment.thresholds) != drifts
    assert sentlab.fit(frame, time="none", **QUICK).assessment.latest is None


def test_test_rows_that_repeat_training_rows_count_only_with_repeats():
    train = noise(200)
    found = sentlab.fit(train, test=pd.concat([train[:100], noise(100, seed=1)]), **QUICK).as_json()
    assert holds(found["expected"], 0.5)
    assert found["with_repeats"]["mean"] == pytest.approx((1 + found["expected"]["mean"]) / 2)
    found = sentlab.fit(train, test=train, model="nb").as_json()
    assert (found["tested_on"], found["with_repeats"]["mean"]) == ("dev rows", 1)
    assert holds(found["expected"], 0.5)


def test_splits_that_all_share_their_authors_do_not_stand_for_new_authors():
    frame = by_authors().assign(split=np.random.default_rng(0).choice(["train", "train", "train", "dev", "test"], 320))
    fitted = sentlab.fit(frame, **QUICK)
    assert fitted.assessment.score.mean < 0.6 < 0.7 < fitted.assessment.on_every_test_row.mean
    assert fitted.assessment.growth is None
    assert "Nearly all of its dev and test rows" in " ".join(headline(fitted.assessment))


def test_rows_marked_as_test_are_not_trained_on():
    frame = learnable(100).assign(split=["train"] * 4 * 20 + ["test"] * 20).sample(frac=1, random_state=0)
    fitted = sentlab.fit(frame, **QUICK)
    assert (fitted.assessment.trained_rows, fitted.assessment.tested_rows) == (80, 20)
    assert set(fitted.predictions("nb").index) == set(range(80, 100))


def test_a_translator_that_only_remembers_gets_two_figures():
    frame = noise(150).assign(target=noise(150, seed=1)["text"]).drop(columns="label")
    found = sentlab.fit(retweeted(frame), target="target", model="nearest", metric="exact_match").as_json()
    assert (found["expected"]["mean"], found["with_repeats"]["mean"], found["beats_baseline"]) == (0, 1, False)


def test_a_model_that_learnt_nothing_says_so_first_and_is_not_to_be_shipped(here):
    frame = noise(250).assign(label=np.random.default_rng(0).choice(list("abcd"), 250, p=[0.85, 0.05, 0.05, 0.05]))
    frame.to_csv("rows.csv", index=False)
    printed = call(here, "fit", "rows.csv", "--out", "out", "--model", "nb", "--workers", 0).stdout
    first, second = headline(Assessment.of(Results(here / "out")))[:2]
    assert f"\n\n{first}\n{second}" in printed
    assert first.startswith(("The model is no better than", "The model is not clearly better than"))
    assert second.startswith("Expect a macro-F1")
    assert "sentlab serve" not in printed + (here / "out/report.html").read_text()


@pytest.mark.slow
def test_one_figure_everywhere_and_an_account_of_what_was_read(here):
    frame = pd.concat([learnable(150), noise(60, seed=1)], ignore_index=True).assign(notes="n")
    frame.loc[frame.index[frame["label"] == "b"][20:], "label"] = "a"
    frame.loc[:1, "label"], frame.loc[2, "label"] = "NA", "A"
    frame.to_csv("rows.csv", index=False)
    fit = ("fit", "rows.csv", "--out", "out", "--model", "nbsvm", "--model", "tfidf", "--seeds", 2, "--workers", 0)
    found = json.loads(call(here, *fit, "--json").stdout)
    assert (found["metric"], found["columns"]["left_out"]) == ("macro_f1", ["notes"])
    assert (found["rows_left_out"], found["merged_labels"]) == ({"having a label such as NA": 2}, {"A": "a"})
    assert 0.4 < found["baseline"] < 0.5 and found["texts_per_second"] > 0
    described = sentlab.load("out").description
    assert (described["metric"], described["scores"]["macro_f1"]) == ("macro_f1", found["expected"])
    call(here, "bundle", "out", "--out", "bundle")
    assert f"| macro-F1 | {100 * found['expected']['mean']:.1f} |" in (here / "bundle/README.md").read_text()
    for said in (call(here, *fit).stdout, (here / "out/report.html").read_text().replace("&#39;", "'")):
        assert f"a macro-F1 of about {found['expected']['mean']:.0%}" in said
        assert "It left out the column 'notes'." in said and "It left out 2 rows for having a label such as NA." in said
        assert "'A' into 'a'" in said
    assert (
        json.loads(call(here, "score", "out", "rows.csv", "--against", "out", "--json").stdout)["metric"] == "macro_f1"
    )


@pytest.mark.parametrize("options", [{}, {"test": noise(40, seed=2)}], ids=["folds", "a test file"])
def test_score_counts_the_rows_that_were_trained_on(here, options):
    sentlab.fit(noise(100), out="out", **options, **QUICK).model.save("alone")
    pd.concat([retweeted(noise(100)[:30], 1), noise(70, seed=1)]).to_csv("rows.csv", index=False)
    found = json.loads(call(here, "score", "out", "rows.csv", "--json").stdout)
    assert found["seen"] == 30
    assert found["on_new_rows"]["accuracy"]["mean"] == pytest.approx(
        (100 * found["metrics"]["accuracy"]["mean"] - 30) / 70
    )
    assert "trained on 30 of these rows" in call(here, "score", "out/model", "rows.csv").stdout
    assert json.loads(call(here, "score", "alone", "rows.csv", "--json").stdout)["seen"] is None


def test_no_flag_is_ignored(here):
    learnable(60).assign(title="t").to_csv("rows.csv", index=False)
    said = call(here, "fit", "rows.csv", "--out", "out", "--label", "title", "--label", "label", ok=False).stderr
    assert "--label is given 2 times" in said
    assert sentlab.fit("rows.csv", minutes=5, **QUICK).assessment.notes[-1].startswith("`minutes=` had no effect")


def test_studies_on_other_training_rows_are_compared_on_the_rows_that_are_new_to_both(here):
    test = learnable(120, seed=5)
    first, second = (
        sentlab.fit(pd.concat([learnable(80, seed), test[seen]]), test=test, out=str(seed), **QUICK)
        for seed, seen in enumerate((slice(0, 30), slice(20, 50)))
    )
    assert (first.assessment.tested_rows, first.compare("nb", "nb", against=second).cases) == (90, 70)
