import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import sentlab
from sentlab import TextClassifier
from tests.builders import reviews

TEXTS, LABELS = map(list, zip(*reviews(), strict=True))

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("bad", "good"), [("bad", "good"), (10, 2), (False, True), (-1.0, 1.0), ("", " "), (np.int8(3), np.int8(0))]
)
def test_labels_come_back_in_their_own_type_and_columns_follow_the_classes(bad, good):
    labels = np.array([{"bad": bad, "good": good}[label] for label in LABELS])
    model = TextClassifier("nb").fit(TEXTS, labels)
    predicted = model.predict(["superb", "awful"])
    assert (predicted.tolist(), predicted.dtype) == ([good, bad], labels.dtype)
    assert model.classes_.tolist() == sorted([bad, good])
    probabilities = model.predict_proba(["superb", "awful", ""])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities[0, model.classes_.tolist().index(good)] > 0.9


def test_classes_that_text_and_numbers_sort_differently_keep_their_columns():
    words, labels = ["alpha", "beta", "gamma"], ["10", "9", "b"]
    model = TextClassifier("nb").fit(words, labels)
    assert model.classifier_.labels != model.classes_.tolist()
    assert model.predict(words).tolist() == labels


@pytest.mark.parametrize("wrap", [list, iter, np.array, pd.Series, pd.DataFrame])
def test_texts_come_in_any_container(wrap):
    model = TextClassifier("nb").fit(wrap(TEXTS), pd.Series(LABELS, index=range(100, 180), dtype="category"))
    assert model.predict(wrap(TEXTS)).tolist() == LABELS
    assert model.predict_proba([]).shape == (0, 2)


def test_rows_without_text_are_named_and_their_class_keeps_its_column(caplog):
    model = TextClassifier("nb").fit([*TEXTS, None, " "], [*LABELS, "empty", "empty"])
    assert "2 rows left out for having no text: row 81; row 82" in caplog.text
    assert model.predict_proba([np.nan]).tolist() == [pytest.approx([0.5, 0, 0.5])]


def test_it_works_in_cross_validation_searches_and_pipelines(here):
    assert is_classifier(TextClassifier())
    assert cross_val_score(TextClassifier(model="nbsvm"), TEXTS, LABELS, cv=2, scoring="roc_auc").tolist() == [1, 1]
    backwards = FunctionTransformer(lambda texts: [text[::-1] for text in texts])
    assert make_pipeline(backwards, TextClassifier("svm")).fit(TEXTS, LABELS).predict(["superb"]).tolist() == ["good"]
    space = [{"model": ["majority"]}, {"model": ["nb"], "settings__alpha": np.array([1e6, 0.1])}]
    search = GridSearchCV(TextClassifier(), space, scoring="neg_log_loss", cv=2).fit(TEXTS, LABELS)
    assert search.best_params_ == {"model": "nb", "settings__alpha": 0.1}
    assert search.best_estimator_.classifier_.model.settings.alpha == 0.1
    assert list(here.iterdir()) == []


def test_fits_on_threads_do_not_share_their_data():
    def fitted(number):
        return TextClassifier("nb").fit(TEXTS, [f"{label}{number}" for label in LABELS]).predict(["superb"])[0]

    found = joblib.Parallel(4, backend="threading")(map(joblib.delayed(fitted), range(8)))
    assert found == [f"good{number}" for number in range(8)]


def test_with_no_model_it_chooses_as_fit_does():
    choices = {"seeds": 1, "folds": 2, "encoder": "none"}
    model = TextClassifier(settings={"epochs": 2}, **choices).fit(TEXTS, LABELS)
    fitted = sentlab.fit(pd.DataFrame({"text": TEXTS, "label": LABELS}), set={"epochs": 2}, **choices)
    assert model.model_name_ == fitted.winner.arm != "majority"
    assert model.classifier_.predict(TEXTS) == fitted.model.predict(TEXTS)


def test_a_neural_model_repeats_under_its_seed_trains_on_every_row_and_can_be_pickled():
    first = TextClassifier("cnn-rand", settings={"random_dim": 8, "maps": 10}).fit(TEXTS, LABELS)
    same, other = (clone(first).set_params(random_state=seed).fit(TEXTS, LABELS) for seed in (0, 1))
    assert first.score(TEXTS, LABELS) == 1
    assert first.classifier_.about["provenance"]["training"]["rows"] == 80
    expected = first.predict_proba(TEXTS)
    assert np.array_equal(same.predict_proba(TEXTS), expected)
    assert not np.array_equal(other.predict_proba(TEXTS), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(first)).predict_proba(TEXTS), expected)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ],
)
def test_it_keeps_scikit_learns_rules_for_parameters(check):
    assert check("TextClassifier", TextClassifier()) is None


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one text", ["a", "b"], "give a list or one column"),
        ([["a", "b"], ["c", "d"]], [0, 1], "a table of 2 columns"),
        (["a", 5], [0, 1], "text 2 is of type int"),
        (["a", "b", "c"], ["x", None, "y"], "lacks 1 of its 3 labels"),
        (["a", "b"], [1, 1], "fewer than two classes"),
        (["a", "b"], [0.5, 1.5], "continuous"),
        (["a", "b"], [0, 1, 0], "inconsistent numbers"),
    ],
)
def test_bad_input_is_a_value_error(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier("nb").fit(texts, labels)


def test_its_messages_name_its_own_keyword_for_settings():
    with pytest.raises(sentlab.SentlabError, match=r"^`settings=\{'alpah': 1\}`: unknown setting 'alpah'"):
        TextClassifier("nb", settings={"alpah": 1}).fit(TEXTS, LABELS)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(["a"])
