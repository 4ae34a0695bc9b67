"""What is particular to a number. `test_every_task.py` takes it through the commands."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import cross_val_score

import sentlab
from sentlab import SentlabError
from sentlab.pipeline.analysis.diagnostics import Diagnostics
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.tasks.number.answer import in_digits
from sentlab.pipeline.tasks.number.ranges import ranges, share_in_range
from sentlab.pipeline.tasks.number.scores import SCORES
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own

FORM = form_named("number", ())
TEXTS = [f"review {word} of the {thing}" for word in ("one", "two", "six", "ten") for thing in "abcdefgh"]
VALUES = [round(1 + 0.13 * row, 2) for row in range(len(TEXTS))]


@pytest.fixture(scope="module")
def reviews():
    return sentlab.load_corpus("synthetic-numbers")[["text", "label"]]


def saved(folder, cells, texts=TEXTS, delimiter=",", name="score"):
    with (folder / "values.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", name), *zip(texts, cells, strict=False)])
    return folder / "values.csv"


def values_in(path, **options):
    return read_own(OwnFiles(path=path, **options)).corpus.targets.tolist()


@pytest.mark.parametrize("name", ["score", "label"])
@pytest.mark.parametrize("cells", [VALUES, VALUES[:12] * 3, [-value for value in VALUES]])
def test_many_distinct_decimals_are_a_number(tmp_path, cells, name):
    assert values_in(saved(tmp_path, cells, name=name)) == cells[: len(TEXTS)]


def test_decimals_are_found_below_many_rows_of_whole_numbers(tmp_path):
    cells = [1] * 3000 + VALUES
    assert values_in(saved(tmp_path, cells, [f"text {row}" for row in range(len(cells))])) == cells


def test_classes_keep_their_task_beside_a_column_of_decimals():
    table = pd.DataFrame({"text": TEXTS, "sureness": VALUES, "kind": ["a", "b"] * 16})
    assert (sentlab.check(table).task, sentlab.check(table, label="sureness").task) == ("label", "number")
    assert sentlab.check(table, label="sureness", task="label").task == "label"


def test_whole_numbers_stay_classes_and_those_that_measure_get_a_pointer(tmp_path):
    def pointers(cells):
        found = sentlab.check(saved(tmp_path, cells * 2))
        assert found.task == "label"
        return [problem.cure for problem in found.problems if problem.kind == "numbers as classes"]

    assert pointers(list(range(16))) == []
    assert pointers(list(range(20, 100, 5))) == ['If they measure something, give `task="number"`.']


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "written",
    [
        lambda value: f"{value}".replace(".", ","),
        lambda value: f"{value:,.2f}",
        lambda value: f"{value:_.2f}".replace(".", ",").replace("_", "."),
        lambda value: f"{value:_.2f}".replace(".", ",").replace("_", "\u202f").replace("-", "−"),
        lambda value: f"{value:_.2f}".replace("_", "'"),
        lambda value: f" {value:+.8E} ",
    ],
)
def test_a_column_reads_alike_however_its_numbers_are_written(tmp_path, written, delimiter):
    values = [round(977.13 * value - 2000, 2) for value in VALUES]
    assert values_in(saved(tmp_path, map(written, values), delimiter=delimiter)) == values


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1,250", "2,5"], ",", [1.25, 2.5]),
        (["1,250", "2.5"], ",", [1250, 2.5]),
        (["1,250", "1,000,000"], ",", [1250, 1e6]),
        (["1,250", "0,125"], ",", [1.25, 0.125]),
        (["1.250", "2,5"], ";", [1250, 2.5]),
        (["1,250", "3,125"], ";", [1.25, 3.125]),
        (["1.250", "3.125"], ",", [1.25, 3.125]),
        (["1.5", "2,5", "1,250"], ",", [1.5, 2.5, 1.25]),
    ],
)
def test_a_mark_before_three_digits_follows_the_other_rows(tmp_path, cells, delimiter, values):
    assert values_in(saved(tmp_path, cells, delimiter=delimiter), task="number") == values


@pytest.mark.parametrize(("cells", "delimiter"), [(["198", "1.220", "992"], ","), (["2", "1.220", "3.100"], ";")])
def test_a_point_that_may_part_thousands_is_refused(tmp_path, cells, delimiter):
    with pytest.raises(SentlabError, match=r"line 3: the point in 1\.220 may come before decimals or part thousands"):
        values_in(saved(tmp_path, cells, delimiter=delimiter), task="number")


@pytest.mark.parametrize(
    ("taught", "tested", "delimiter", "value"),
    [("2.300,5", "3.100", ",", 3100), ("2,300.5", "3,100", ",", 3100), ("2300.5", "3,100", ";", 3.1)],
)
def test_a_test_file_without_a_sign_of_its_own_follows_the_training_file(tmp_path, taught, tested, delimiter, value):
    test = saved(tmp_path, [tested], ["another text"], delimiter).rename(tmp_path / "test.csv")
    assert values_in(saved(tmp_path, [taught, "7"]), test=test, task="number") == [2300.5, 7, value]


def test_imported_predictions_are_read_as_cells_are():
    read = Diagnostics.of("number")(FORM).read_answer
    assert [read(cell, 0, "line 2") for cell in ("2.300,00", "2,5", "2.300")] == [2300, 2.5, 2.3]
    with pytest.raises(SentlabError, match="line 2: the comma in 2,300"):
        read("2,300", 0, "line 2")


def test_a_column_that_goes_with_the_values_groups_the_rows(reviews):
    random = np.random.default_rng(0)
    hotels = random.integers(30, size=300)
    table = reviews[:300].assign(hotel=[f"inn {number}" for number in hotels])
    alike = table.assign(label=(random.normal(3, 1, 30)[hotels] + random.normal(0, 0.3, 300)).round(2))
    assert ["grouped by the column 'hotel'" in str(sentlab.check(of)) for of in (alike, table)] == [True, False]


@pytest.mark.parametrize("rows", [3, 8, 18])
def test_ranges_from_a_few_rows_still_hold_nine_in_ten(rows):
    random, held = np.random.default_rng(rows), []
    for _ in range(300):
        values = random.normal(size=rows + 50)
        truth = values + random.normal(size=rows + 50)
        held.append(
            share_in_range(values[rows:], truth[rows:], FORM.fit_rule(values[:rows, None], truth[:rows], "mae"))
        )
    assert 0.86 < np.mean(held) < 0.95


@pytest.mark.parametrize("model", ["tfidf", "vecavg"])
def test_large_values_that_lie_close_together_are_learnt_as_well(reviews, here, model):
    rules = [
        sentlab.fit(reviews[:100].assign(label=reviews.label[:100] + start), model=model, seeds=1, folds=2).model.rule
        for start in (0, 1.7e9)
    ]
    assert [rules[1][side] for side in ("below", "above")] == [
        pytest.approx(rules[0][side], abs=0.01) for side in ("below", "above")
    ]


def test_a_comma_that_could_mean_two_things_is_refused(tmp_path):
    with pytest.raises(SentlabError, match="line 3: the comma in 1,250 may come before decimals or part thousands"):
        values_in(saved(tmp_path, ["7", "1,250", "980"]), task="number")


@pytest.mark.parametrize("task", [None, "number"])
@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("good", "not a number"),
        ("$4", "not a number"),
        ("1_0", "not a number"),
        ("-inf", "infinite"),
        ("1e999", "over"),
    ],
)
def test_a_value_that_is_no_finite_number_is_refused_with_its_line(tmp_path, task, cell, fault):
    with pytest.raises(SentlabError, match=re.escape(f"line 7: the value {cell!r} is {fault}")):
        values_in(saved(tmp_path, [*VALUES[:5], cell, *VALUES[6:]]), task=task)


def test_missing_values_totals_and_far_values_are_reported_by_line(tmp_path):
    cells = [*VALUES[:28], "", "NaN", -999, 99.5]
    found = sentlab.check(saved(tmp_path, cells, [*TEXTS[:31], "Total"]))
    said = {problem.kind: problem.what for problem in found.problems}
    assert found.rows == 29
    assert "line 30; line 31" in said["having no label"]
    assert "line 33" in said["being a row of totals"]
    assert "line 32 has -999" in said["far values"]


def test_a_constant_column_is_refused_before_training(here):
    with pytest.raises(SentlabError, match=r"has the value 3\.5, so there is nothing to learn"):
        sentlab.fit(saved(here, [3.5] * 32), task="number", encoder="none", out="out")
    assert not list(here.rglob("record.json"))


def test_a_test_file_of_withheld_values_is_not_scored_on(tmp_path):
    (tmp_path / "test").mkdir()
    with pytest.raises(SentlabError, match="has no labels"):
        values_in(saved(tmp_path, VALUES), test=saved(tmp_path / "test", [-1.0] * 32))


def test_the_metrics_agree_with_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.normal(size=200).round(1)
    values = (truth + random.normal(size=200)).round(1)
    assert {name: score(truth, values).value for name, score in SCORES.items()} == pytest.approx(
        {
            "mae": mean_absolute_error(truth, values),
            "rmse": root_mean_squared_error(truth, values),
            "pearson": stats.pearsonr(truth, values)[0],
            "spearman": stats.spearmanr(truth, values)[0],
        }
    )
    assert [SCORES[name](truth, np.full(200, 0.1)).value for name in ("pearson", "spearman")] == [0, 0]


@pytest.mark.parametrize("name", SCORES)
def test_a_rows_influence_is_what_leaving_it_out_changes(name):
    random = np.random.default_rng(0)
    truth = random.normal(size=300).round(1)
    values, score = truth + random.normal(size=300), SCORES[name]
    without = np.array([score(np.delete(truth, row), np.delete(values, row)).value for row in range(300)])
    assert score(truth, values).influence == pytest.approx(299 * (without.mean() - without), rel=0.05, abs=0.02)


@pytest.mark.parametrize("rows", [30, 100, 1000, 5000])
def test_ranges_hold_nine_in_ten_and_with_enough_rows_for_high_values_too(rows):
    random, held = np.random.default_rng(rows), []
    for _ in range(200 if rows < 1000 else 20):
        values = random.lognormal(size=rows + 2000)
        truth = values * random.lognormal(0, 0.5, len(values))
        rule, is_high = FORM.fit_rule(values[:rows, None], truth[:rows], "mae"), values[rows:] > 2
        held.append([share_in_range(values[rows:][at], truth[rows:][at], rule) for at in (slice(None), is_high)])
        low, high = ranges(values, rule)
        assert ((low > 0) & (low <= values) & (values <= high)).all()
    overall, of_high = np.mean(held, axis=0)
    assert 0.86 < overall < 0.92
    assert rows < 1000 or of_high > 0.82


def test_an_ensembles_weights_are_the_best_weighted_mean():
    random = np.random.default_rng(0)
    truth = random.normal(1000, 1, 20_000)
    outputs = [(truth + random.normal(0, sd, len(truth)))[:, None] for sd in (1, 2)]
    assert FORM.fit_weights(outputs, truth) == pytest.approx([0.8, 0.2], abs=0.01)
    assert FORM.fit_weights([truth[:, None]], truth) == [1]


@pytest.mark.parametrize(("name", "settings"), [("tfidf", {}), ("cnn", {"vectors": "random", "random_dim": 8})])
def test_a_model_learns_the_same_in_any_unit_and_keeps_to_the_training_range(name, settings):
    kind, words = entry_for(name).model, ["", "poor", "fine", "superb"]
    sentences, targets = [[1], [2], [3], [1, 2], [2, 3]] * 4, np.tile([-1.0, 0, 1, -0.5, 0.5], 4)
    texts = np.array([" ".join(words[word] for word in sentence) for sentence in sentences], object)

    def trained(labels):
        model = kind(kind.Settings(**settings), Task(words, 1, form="number"))
        rows = Examples.of(sentences)
        rows = Examples(rows.words, rows.starts, rows.ends, labels, texts=texts)
        for epoch in range(1, 4):
            model.train_epoch(rows, epoch)
        return model, rows

    (plain, rows), (scaled, _) = trained(targets), trained(5e5 + 1e4 * targets)
    assert (scaled.predict(rows) - 5e5) / 1e4 == pytest.approx(plain.predict(rows), abs=1e-4)
    assert plain.output_head.outputs(np.array([[-9.0], [9.0]])).tolist() == [[-1], [1]]
    if name == "tfidf":
        features = plain.features(texts.tolist())
        assert plain.predict(rows)[:, 0] == pytest.approx(Ridge(2).fit(features, targets).predict(features), abs=2e-3)


@pytest.mark.parametrize(
    ("value", "written"), [(3.2999999523, "3.3"), (123456789.4, "123456789"), (-1.25e-7, "-0.000000125"), (-0.0, "0")]
)
def test_a_value_is_written_without_noise_or_an_exponent(value, written):
    assert in_digits(value) == written


def test_fit_finds_a_wrong_value_and_plots_its_answers(reviews, here):
    table = reviews[:300].copy()
    table.loc[40, "label"] += 5
    result = sentlab.fit(table, test=reviews[300:], model="tfidf", seeds=2, folds=2, out="out")
    assert result.assessment.first_suspects[0].text == table.text[40]
    assert result.assessment.suspects < 10
    errors = pd.read_csv("out/errors.csv")
    assert errors.error.is_monotonic_decreasing
    assert errors.error.tolist() == pytest.approx((errors.label - errors.prediction).abs(), abs=0.01)
    answers = pd.DataFrame(result.model.predict(reviews.text[300:]))
    is_inside = (answers.low <= reviews.label[300:].to_numpy()) & (reviews.label[300:].to_numpy() <= answers.high)
    assert 0.85 < is_inside.mean() < 0.95
    assert len(errors) == np.count_nonzero(~is_inside)
    assert (here / "out/report.html").read_text().count("Predicted value") == 2
    assert result.model.predict(" ") == (None, None, None)
    why = result.model.explain("the room was awful, the bed was superb")
    assert why["lead"] == pytest.approx(why["value"])
    assert {phrase["text"]: phrase["weight"] > 0 for phrase in why["phrases"][:2]} == {"awful,": False, "superb": True}


def test_the_regressor_works_in_scikit_learn(reviews):
    texts, values = reviews.text[:300], reviews.label[:300]
    regressor = clone(sentlab.TextRegressor("tfidf").set_params(settings__c=2))
    assert cross_val_score(regressor, texts, values, cv=2).min() > 0.6
    new = ["the view was superb", "the view was awful", None]
    found, (low, high) = regressor.fit(texts, values).predict(new), regressor.predict_range(new).T
    assert found[0] > found[2] > found[1]
    assert ((low < found) & (found < high)).all()
    assert regressor.regressor_.predict(new[0]) == pytest.approx((found[0], low[0], high[0]))
    assert regressor.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("values", "message"), [(["a", "b"], "a number"), ([1, np.inf], "value 2"), ([1, 1], "two"), ([1, None], "lacks 1")]
)
def test_the_regressor_refuses_values_that_it_cannot_learn(values, message):
    with pytest.raises(ValueError, match=message):
        sentlab.TextRegressor("tfidf").fit(["one", "two"], values)
