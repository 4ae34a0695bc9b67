"""What is particular to ordered classes: their order and distances, their scores, and the rule that gives one."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, cohen_kappa_score, mean_absolute_error

import sentlab
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.metrics.metric import METRICS, TaskMetrics
from sentlab.pipeline.portable.pooling import softmax
from sentlab.pipeline.tasks.ordinal.scale import given_class, positions_of, values_of
from tests.programs import call
from tests.tasks.pages import Page
from tests.tasks.user import tune

STARS = ("1", "2", "3", "4", "5")
WORDS = dict(zip(STARS, ("awful", "poor", "fair", "good", "great"), strict=True))
QUICK = {"model": "tfidf", "encoder": "none", "seeds": 1, "folds": 2}


@pytest.fixture(scope="module")
def reviews():
    return sentlab.load_corpus("synthetic-ratings")[:200]


def labelled(reviews, labels):
    return reviews.assign(label=np.resize(np.array(labels, object), len(reviews)))


def problems(found):
    return {problem.kind: f"{problem.what} {problem.cure}" for problem in found.problems}


def scores(classes, labels, given):
    form = form_named("ordinal", classes)
    return form.scores(form.given(np.arange(len(labels)), labels, given))


@pytest.mark.parametrize(
    ("classes", "positions"),
    [
        (["1", "2", "10"], [1, 2, 10]),
        (["-2", "0", "+1"], [-2, 0, 1]),
        (["1 star", "2 stars", "4 Stars"], [1, 2, 4]),
        (["3", "3.5", "4"], [3, 3.5, 4]),
        (["3", "3,5", "4,5"], [3, 3.5, 4.5]),
        (["2", "2½", "3"], [2, 2.5, 3]),
        (["2/10", "9/10", "10/10"], [2, 9, 10]),
        (["1 - disagree", "2", "5 - agree"], [1, 2, 5]),
        (["★☆☆☆", "★★☆☆", "★★★★"], [1, 2, 4]),
    ],
)
def test_numbers_are_ordered_and_placed_by_their_value(reviews, classes, positions):
    found = sentlab.check(labelled(reviews, classes[::-1]), task="ordinal")
    assert (list(found.labels), positions_of(classes).tolist()) == (classes, positions)
    assert problems(found).keys().isdisjoint({"odd labels", "minus one", "fit refuses"})


def test_one_value_is_one_class_however_it_is_written(reviews):
    found = sentlab.check(labelled(reviews, ["3,5", "3,5", "3.5", "4", "4", "4.0", "4 stars", "1"]), task="ordinal")
    assert found.labels == {"1": 25, "3,5": 75, "4": 100}


def test_an_order_implies_the_task_in_python_on_the_command_line_and_in_a_grid(reviews, tmp_path):
    named, order = reviews.replace({"label": WORDS}), list(WORDS.values())
    found = sentlab.check(named, order=pd.Index([name.upper() for name in order]))
    assert (found.task, list(found.labels)) == ("ordinal", order)
    named.to_csv(tmp_path / "named.csv", index=False)
    assert " < ".join(order) in call(tmp_path, "check", "named.csv", "--order", ", ".join(order)).stdout
    (tmp_path / "grids").mkdir()
    (tmp_path / "params.yaml").write_text(json.dumps({"corpora": {"mine": {"path": "named.csv", "order": order}}}))
    study = tune(tmp_path, {"name": "grid", "corpora": ["mine"], "seeds": 1, "arms": [{"model": "nb"}]})
    assert (study.table.metric[0], study.summary.corpora["mine"]["info"]["classes"]) == ("kappa", order)


def test_a_class_of_the_order_is_no_missing_label(reviews):
    order = ["N/A", "few", "many"]
    assert list(sentlab.check(labelled(reviews, order), order=order).labels) == order


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["low", "high"], {"task": "ordinal"}, r"order of the classes is not known.*'high', 'low'.*`order="),
        (["2 weeks", "1 month"], {"task": "ordinal"}, "not numbers in one unit"),
        (["2 m", "1 month"], {"task": "ordinal"}, "not numbers in one unit"),
        (["2", "3", "3+"], {"task": "ordinal"}, "not numbers in one unit"),
        (["100", "500", "1k"], {"task": "ordinal"}, "not numbers in one unit"),
        (["100", "500", "1,000"], {"task": "ordinal"}, "not numbers in one unit"),
        (["1", "2", "3", "inf"], {"task": "ordinal"}, r"'inf' \(row 4\) is not a number"),
        (["low", "mid", "high"], {"order": ["low", "high"]}, r"'mid' \(row 2\) is not in `order=`; mend"),
        (["low", "high"], {"order": ["low", "hihg"]}, r"'high' \(row 2\) is not in .* names 'hihg', which no row has"),
        (["low", "high"], {"order": ["low", "mid", "high"]}, "names 'mid', which no row has; leave it out"),
        (["low", "high"], {"order": ["low", "high", "low"]}, "names 'low' twice"),
        (["low", "high"], {"order": {"low", "high"}}, "from the lowest"),
        (["low", "high"], {"order": ["low", "high"], "task": "label"}, "is for ordered classes"),
        ([f"{tenth / 10}" for tenth in range(40)], {"task": "ordinal"}, 'round them, or give `task="number"`'),
        (["4"], {"task": "ordinal"}, "every training row .* has the label '4'"),
    ],
)
def test_labels_that_make_no_scale_are_refused_with_the_cure(reviews, labels, options, message):
    with pytest.raises(SentlabError, match=message):
        sentlab.fit(labelled(reviews, labels), **options, **QUICK)


def test_a_rating_that_never_occurs_keeps_its_distance_and_is_told(reviews, tmp_path):
    taught = reviews[reviews.label != "3"]
    assert "between 2 and 4" in problems(sentlab.check(taught, task="ordinal"))["gap in the scale"]
    assert "No row has '3'" in problems(sentlab.check(taught, order=range(1, 6)))["unused rating"]
    model = sentlab.fit(taught, task="ordinal", out=tmp_path / "out", **QUICK).model
    new = sentlab.load_corpus("synthetic-ratings", "test")
    new.assign(label=new.label + ",0").to_csv(tmp_path / "new.csv", index=False)
    found = json.loads(call(tmp_path, "score", "out", "new.csv", "--json").stdout)["metrics"]
    true, given = new.label.astype(int), [int(answer.label) for answer in model.predict(new)]
    assert found["mae"]["mean"] == pytest.approx(mean_absolute_error(true, given))
    assert found["kappa"]["mean"] == pytest.approx(cohen_kappa_score(true, given, weights="quadratic"))


def test_ratings_stay_plain_labels_unless_asked_and_are_pointed_out(reviews, caplog):
    found = sentlab.check(reviews)
    assert (found.task, 'give `task="ordinal"`' in problems(found)["ratings"]) == ("label", True)
    assert sentlab.fit(reviews, **QUICK).model.task == "label"
    assert 'give `task="ordinal"`' in caplog.text
    for quiet in (["0", "1"], list(map(str, range(20))), ["a", "b", "c"]):
        assert "ratings" not in problems(sentlab.check(labelled(reviews, quiet)))
    assert "ratings" not in problems(sentlab.check(reviews, task="label"))


@pytest.mark.parametrize("values", [(1, 2, 3, 4, 5), (1, 2, 4, 5), (0, 1)])
def test_the_scores_equal_scikit_learns(values):
    random = np.random.default_rng(0)
    labels = random.integers(len(values), size=200)
    given = (labels + random.integers(-1, 2, size=200)).clip(0, len(values) - 1)
    true, said, scale = np.take(values, labels), np.take(values, given), range(values[0], values[-1] + 1)
    assert {name: score.value for name, score in scores(list(map(str, values)), labels, given).items()} == {
        "kappa": pytest.approx(cohen_kappa_score(true, said, weights="quadratic", labels=scale)),
        "mae": pytest.approx(mean_absolute_error(true, said)),
        "accuracy": pytest.approx(accuracy_score(true, said)),
    }


def test_kappa_is_zero_where_every_label_and_answer_is_one_class():
    kappa = scores(STARS, np.full(9, 2), np.full(9, 2))["kappa"]
    assert (kappa.value, kappa.influence.tolist()) == (0, [0] * 9)


def test_mae_is_one_metric_for_ratings_and_numbers():
    assert METRICS["mae"] == TaskMetrics.of("ordinal").by_name["mae"] == TaskMetrics.of("number").by_name["mae"]


@pytest.mark.parametrize("shares", [(0.07, 0.04, 0.08, 0.2, 0.61), (0.002, 0.11, 0.82, 0.066, 0.002)])
@pytest.mark.parametrize("rows", [30, 300, 3000])
@pytest.mark.slow
def test_intervals_hold_the_true_score_of_skewed_ratings(shares, rows):
    random, many = np.random.default_rng(0), 100_000
    labels = random.choice(5, many, p=shares)
    given = np.rint(labels + random.normal(0, 0.6, many)).clip(0, 4).astype(int)
    given = np.where(random.random(many) < 0.02, random.permutation(given), given)
    samples = [scores(STARS, labels[drawn], given[drawn]) for drawn in random.integers(many, size=(1000, rows))]
    for metric, true in scores(STARS, labels, given).items():
        intervals = [Estimate.of([sample[metric]]).as_score(metric) for sample in samples]
        assert np.mean([found["low"] <= true.value <= found["high"] for found in intervals]) >= 0.93, metric
        spread = np.std([found["mean"] for found in intervals])
        assert np.mean([found["high"] - found["low"] for found in intervals]) < 1.7 * 3.92 * spread, metric


def test_each_metrics_rule_is_the_best_by_that_metric():
    random, form = np.random.default_rng(0), form_named("ordinal", STARS)
    labels = random.choice(5, 6000, p=(0.15, 0.1, 0.15, 0.2, 0.4))
    noisy = labels + random.normal(0, 2, len(labels))
    outputs = softmax(np.log(np.bincount(labels)) - (noisy[:, None] - np.arange(5)) ** 2 / 8)[0]
    rules = {metric: form.fit_rule(outputs[:1000], labels[:1000], metric) for metric in form.metrics}
    found = {by: scores(STARS, labels[1000:], form.decide(outputs[1000:], rule)) for by, rule in rules.items()}
    for metric in form.metrics:
        assert max(found, key=lambda by: METRICS[metric].merit(found[by][metric].value)) == metric


def test_by_mae_the_answer_is_the_median_and_so_is_the_baseline(reviews):
    result = sentlab.fit(reviews, task="ordinal", metric="mae", **QUICK)
    for answer in result.model.predict(["superb room, awful food", "dull pool, nice view", "", "a stay"]):
        shares = np.cumsum(list(answer.probabilities.values()))
        assert answer.label in (STARS[np.argmax(shares >= 0.5)], None)
    stars = reviews.label.astype(int)
    assert result.assessment.baseline == pytest.approx((stars - stars.median()).abs().mean(), abs=0.05)


def test_an_explanation_says_what_moves_the_expected_rating(user_of):
    why = user_of("ordinal").model.explain("superb room, wonderful view, awful food")
    weights = {phrase["text"]: phrase["weight"] for phrase in why["phrases"]}
    assert weights["awful"] < 0 < weights["superb"]
    expected = sum(int(label) * share for label, share in why["probabilities"].items())
    assert (why["expected"], why["middle"] + why["lead"]) == pytest.approx((expected, expected), abs=1e-4)


def test_the_largest_misses_come_first_and_a_far_label_is_suspected(reviews, tmp_path):
    slipped = pd.concat([reviews, pd.DataFrame({"text": ["superb view, perfect room, wonderful food"], "label": "1"})])
    result = sentlab.fit(slipped, task="ordinal", out=tmp_path / "out", **QUICK)
    errors = list(csv.DictReader((tmp_path / "out/errors.csv").open()))
    misses = [abs(int(row["label"]) - int(row["prediction"])) for row in errors]
    assert (misses[0], misses) == (4, sorted(misses, reverse=True))
    assert result.assessment.first_suspects[0].line == len(slipped)
    page = Page(result.report.read_text()).text()
    assert all(part in page for part in ("What each rating is taken for", "Its largest misses", "1 < 2 < 3 < 4 < 5"))


@pytest.mark.parametrize("order", [list(WORDS.values()), [0.5, 1.0, 1.5, 2.0, 2.5]])
def test_the_estimator_takes_an_order_and_gives_its_models_answers(reviews, order):
    labels = reviews.label.map(dict(zip(STARS, order, strict=True)))
    estimator = clone(sentlab.TextClassifier("tfidf", order=order)).fit(reviews.text, labels)
    model, new = estimator.classifier_, sentlab.load_corpus("synthetic-ratings", "test").text
    assert (model.task, model.labels, list(estimator.classes_)) == ("ordinal", list(map(str, order)), sorted(order))
    assert list(map(str, estimator.predict(new))) == [answer.label for answer in model.predict(new)]


def test_cut_points_give_no_rating_that_the_model_all_but_rules_out():
    sure_of_2, torn = [0.0, 0.94, 0.06, 0.0], [0.2, 0.55, 0.25, 0.0]
    given = given_class(np.array([sure_of_2, torn]), np.arange(1.0, 5), {"cuts": [2.14, 2.7, 3.27]})
    assert given.tolist() == [1, 0]


def test_a_rating_may_have_a_spreadsheets_exponent():
    assert values_of(["2E+00", "1.0E+01"]) == {"2E+00": 2, "1.0E+01": 10}


def test_an_order_keeps_a_last_class_of_so_many_or_more(reviews):
    order = ["2", "3", "3+"]
    assert list(sentlab.check(labelled(reviews, order), order=order).labels) == order
