"""What the report of `fit` says of the saved model, in sentences and on the page."""

import shutil

import pytest

from sentlab.pipeline.analysis.assessment import Assessment, Growth, Mistake, trials_hash
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.report.fitted.advice import advised_threshold, headline, more_labels, next_steps
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tasks.tags.report import TagReport
from tests.programs import ROOT, browser_page

MARKUP = "<img src=x>"
LONG = "balance_not_updated_after_cheque_or_cash_deposit"


def assessment(**changes):
    score = {"mean": 0.8, "low": 0.77, "high": 0.83}
    mistake = {"file": "a.csv", "line": 41, "text": MARKUP, "label": LONG, "prediction": MARKUP, "confidence": 0.9}
    weak = {"rows": 10, "recall": 0.3, "precision": 0.5, "f1": 0.375, "taken_for": LONG, "taken_for_rows": 4}
    thresholds = [(0, 1, 0.8), (0.5, 0.9, 0.84), (0.7, 0.7, 0.95), (0.9, 0.45, 0.98), (0.99, 0, None)]
    fields = {
        **{"trials": "", "task": "label", "corpus": "synthetic", "arm": "nbsvm", "members": {}, "metric": "accuracy"},
        **{"task": "label", "trained_rows": 770, "tested_on": "cross-validation", "tested_rows": 770},
        **{"score": score, "accuracy": score, "baseline": 0.25, "calibration_error": 0.02},
        "thresholds": [{"confidence": at, "answered": answered, "right": right} for at, answered, right in thresholds],
        "classes": [weak | {"label": f"class {index}"} for index in range(77)],
        **{"errors": 154, "first_errors": [mistake], "suspects": 9, "first_suspects": [mistake]},
        "growth": {"arm": "nbsvm", "points": [{"rows": 550, "score": 0.8}], "low": 0.02, "high": 0.05},
        "notes": ["No encoder was used."],
    }
    return Assessment(**fields | changes)


def test_the_headline_and_the_next_steps():
    assert headline(assessment()) == [
        "Expect about 80% of the model's answers to be right (very likely between 77% and 83%), on texts like these.",
        "Always giving the commonest label would be right 25% of the time, so the model is 55 points better.",
        "It is nbsvm, trained on 770 rows. "
        "To test it, each of 770 rows was answered by a model that had not seen that row.",
        "It is weakest on class 0 (misses 7 of 10), class 1 (misses 7 of 10) and class 2 (misses 7 of 10).",
    ]
    assert next_steps(assessment()) == [
        "Read its 154 wrong answers in errors.csv.",
        "Check the top 9 rows of suspect-labels.csv, where your label may be wrong.",
        "To decline unsure rows, predict with --min-confidence 0.7: "
        "it then answers 70% of rows, and 95% of those rightly.",
        "Out-of-scope text was never tested: if some real texts belong to no class, fewer answers will be right than "
        "on held-out rows. To test it, give fit a sample of real traffic as --dev, and name the label of its "
        "out-of-scope rows with --other.",
        "More labels would probably help: twice as many rows (1,540) should add 2.0 to 5.0 points of accuracy.",
        "No encoder was used.",
    ]


def test_with_a_test_file_the_headline_says_why_the_table_differs():
    told = headline(assessment(tested_on="test file", tested_rows=3080, members={"svm": 0.3, "nb": 0.7}))[2]
    assert told.startswith(
        "It is a mix of 70% nb + 30% svm, trained on 770 rows, and that is its own score on the 3,080"
    )
    assert "trained on fewer rows" in told


@pytest.mark.parametrize(("baseline", "words"), [(0.79, "not clearly better"), (0.85, "no better")])
def test_a_model_that_barely_beats_guessing_is_not_praised(baseline, words):
    assert headline(assessment(baseline=baseline))[0].startswith(f"The model is {words} than always giving")


def test_advice_that_would_not_pay_is_not_given():
    useless = [{"confidence": 0.5, "answered": 1, "right": 0.8}, {"confidence": 0.9, "answered": 0.1, "right": 1}]
    assert advised_threshold(assessment(thresholds=useless)) is None
    flat = Growth(arm="nb", points=[], low=0, high=0.004)
    assert "would do little" in more_labels(assessment(), flat)
    assert "too little to tell" in more_labels(assessment(baseline=0.79), flat)


def test_on_few_rows_another_round_is_advised_whatever_the_curve_shows():
    few, flat = assessment(trained_rows=100, tested_rows=25), Growth(arm="nb", points=[], low=0, high=0.004)
    said = more_labels(few, flat)
    assert said.startswith("Another round of labels is likely to pay")
    assert "sentlab suggest" in said and "--rows 100 " in said
    assert said in next_steps(assessment(trained_rows=100, tested_rows=25, growth=None))
    assert "--rows 50 " in more_labels(assessment(trained_rows=8, tested_rows=8, baseline=0.79), None)

    perfect = assessment(trained_rows=150, tested_rows=150, score={"mean": 1, "low": 0.975, "high": 1})
    assert "unlikely to pay" in more_labels(perfect, None)
    assert "too little to tell" in more_labels(assessment(trained_rows=150, tested_rows=150, baseline=0.79), flat)
    assert more_labels(assessment(trained_rows=100, task="tags"), None) == more_labels(assessment(), None) == ""


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0, 0.004, "is unlikely to pay"), (0.005, 0.02, "may pay"), (0.02, 0.05, "is likely to")],
)
def test_after_some_rounds_the_curve_decides_and_says_how_few_rows_are_behind_it(low, high, verdict):
    said = more_labels(assessment(trained_rows=300, tested_rows=75), Growth(arm="nb", points=[], low=low, high=high))
    assert said.startswith(f"Another round of labels {verdict}")
    assert "from only 75 rows" in said
    assert ("--rows 300 " in said) == (high > 0.01)


@pytest.fixture
def results(tmp_path):
    shutil.copytree(ROOT / "tests/format_1/results/trials", tmp_path / "out/trials")
    return Results(tmp_path / "out")


def test_a_kept_page_is_not_reused_for_another_assessment(results, tmp_path):
    for errors in (154, 155):
        assessment(trials=trials_hash(results), errors=errors).save(results)
        write_report(results, tmp_path / "cache")
        assert f"Read its {errors} wrong answers" in (results.folder / "report.html").read_text()


@pytest.mark.integration
def test_the_first_screen_is_about_the_saved_model_and_a_dark_phone_can_read_it(results):
    assessment(trials=trials_hash(results)).save(results)
    write_report(results)
    with browser_page() as page:
        page.goto((results.folder / "report.html").as_uri())
        assert page.locator("img").count() == 0
        for words in ("Expect about 80%", "55 points better", "--min-confidence 0.7", "a.csv, line 41", "4 taken for"):
            assert page.get_by_text(words).first.bounding_box()["y"] < 750
        page.set_viewport_size({"width": 380, "height": 800})
        page.emulate_media(color_scheme="dark")
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.locator("table.names").evaluate_all(
            "all => all.every(t => t.offsetWidth <= t.parentNode.offsetWidth)"
        )
        sizes = "all => all.map(t => parseFloat(getComputedStyle(t).fontSize) * t.ownerSVGElement.getScreenCTM().a)"
        assert min(page.locator("svg text").evaluate_all(sizes)) >= 12
        colours = page.locator("svg text").evaluate_all("all => all.map(text => getComputedStyle(text).fill)")
        assert set(colours) == {page.evaluate("getComputedStyle(document.body).color")} == {"rgb(228, 231, 235)"}


def test_a_long_sentence_is_shown_from_near_its_wrong_span():
    def shown(text):
        return TagReport().excerpt(Mistake(file="a", line=1, text=text, label="", prediction="LOC: Vía", confidence=1))

    assert shown("Vías " + "y " * 30 + "Vía .") == "..." + "y " * 12 + "Vía ."
    assert shown("la Gran Vía .") == "la Gran Vía ."
