"""Which classes and rows `fit` puts first, and that its figures and lists agree with each other."""

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.report.fitted.advice import headline, next_steps
from tests.serving.test_out_of_scope import rows


def fitted(table, **keywords):
    return sentlab.fit(table, **{"seeds": 1, "folds": 3, "encoder": "none", "out": "out"} | keywords)


def test_tiny_classes_get_their_own_advice_and_lead_no_list(here):
    tiny = pd.DataFrame({"text": ["invoice invoice zut", "visa visa mol"], "label": ["odd", "rare"]})
    slip = pd.DataFrame({"text": ["parcel parcel gon"], "label": ["bill"]})
    saved = fitted(pd.concat([tiny, slip, rows(0, 150)]), model="tfidf", metric="accuracy").assessment
    assert saved.tiny_classes == {"odd": 1, "rare": 1}
    assert [found.label for found in saved.classes[3:]] == ["odd", "rare"]
    costs = [round(found.rows * (1 - found.recall)) + found.wrongly_given for found in saved.classes[:3]]
    assert costs == sorted(costs, reverse=True)
    assert "odd" not in headline(saved)[-1] and headline(saved)[-1].startswith("It is weakest on")
    assert "2 classes have too few examples to learn from: odd (1) and rare (1)." in " ".join(next_steps(saved))
    suspects = pd.read_csv("out/suspect-labels.csv")
    assert suspects.text[0] == slip.text[0] and set(suspects.label[-2:]) == {"odd", "rare"}
    assert not {row.label for row in saved.first_suspects} & {"odd", "rare"}


def test_a_row_in_both_lists_has_one_answer(here):
    fitted(rows(0, 90), model="tfidf", seeds=2)
    both = pd.read_csv("out/errors.csv").merge(pd.read_csv("out/suspect-labels.csv"), on="line")
    assert len(both) > 5 and both.prediction_x.equals(both.prediction_y) and both.confidence_x.equals(both.confidence_y)


def test_the_baseline_of_several_labels_is_the_tables(here):
    table = rows(0, 120)
    found = fitted(
        table.assign(label=[[label] for label in table.label]), task="multi-label", model=["majority", "tfidf"]
    )
    assert found.assessment.baseline == pytest.approx(found.table.set_index("arm")["mean"]["majority"])


def test_a_taggers_surest_error_comes_first_and_is_marked_and_its_baseline_is_the_tables(here):
    random = np.random.default_rng(0)

    def sentence(name, tag):
        words = random.choice([f"w{number}" for number in range(40)], 5).tolist()
        return {"tokens": [*words[:2], name, *words[2:]], "tags": ["O", "O", tag, "O", "O", "O"]}

    train = [sentence(*of) for of in [("Oslo", "B-LOC"), ("Ann", "B-PER")] * 30]
    test = [sentence(*of) for of in [("Zed", "B-LOC"), ("Oslo", "B-PER"), *[("Ann", "B-PER"), ("Oslo", "B-LOC")] * 20]]
    test[0]["tags"] = ["B-LOC", *["O"] * 5]
    test[0]["tokens"][0] = "Yon"
    found = fitted(pd.DataFrame(train), test=pd.DataFrame(test), folds=None, model=["crf", "commonest-tag"])
    saved = found.assessment
    assert [row.prediction for row in saved.first_errors[:1]] == ["LOC: Oslo"] and saved.errors == 2
    first_screen = (here / "out/report.html").read_text().partition("Getting more from it")[0]
    assert "<mark>Oslo <small>PER</small></mark>" in first_screen and "<mark>Oslo <small>LOC" in first_screen
    assert (
        saved.baseline == pytest.approx(found.table.set_index("arm")["mean"]["commonest-tag"]) and saved.baseline > 0.9
    )
    assert "each word the tag that it most often had" in " ".join(headline(saved))


def test_a_translators_errors_are_listed_by_chrf(here):
    sources = rows(0, 80).text
    fitted(pd.DataFrame({"source": sources, "target": sources.str.upper()}), model="nearest", folds=None)
    errors = pd.read_csv("out/errors.csv")
    assert "confidence" not in errors and len(errors) > 3 and errors.chrf.is_monotonic_increasing
