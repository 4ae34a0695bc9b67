"""`compare`, `import` and `report` on a real study, copied away from its store and data."""

import csv
import io
import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from sentlab.api.comparing import compare
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnosing.classes import negation_example
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.analysis.imported import import_arm
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.report.main_table import main_table
from sentlab.pipeline.storage import read_json, read_table, write_json, write_table
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import browser_page, call, mlflow_client, mlflow_runs, rows_by_arm

HOSTILE = '=1+1<img src=x onerror="document.title=1">&_%$x^2$|'
GRID = f"""
corpora: [synthetic]
vectors: [{{source: corpus, dim: 16, epochs: 3}}]
seeds: 3
defaults: {{epochs: 3, random_dim: 16, maps: 20}}
arms:
  - {{model: majority, name: '{HOSTILE}'}}
  - {{model: binb, tune: {{alpha: [0.3, 1]}}}}
  - {{model: nb, settings: {{longest: 6}}}}
  - cnn-static
  - cnn-rand
  - name: rntn
    model: rntn
    factors:
      unit: [sentences, phrases]
      dim: [2, 25]
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "mine.yaml").write_text(GRID)
    call(folder, "tune", "--grid", "mine.yaml", "--out", "out", "--workers", 0)
    return folder


@pytest.fixture
def results(workspace, tmp_path):
    return shutil.copytree(workspace / "out", tmp_path / "results")


def compared(results, a, b, against=None, metric=None):
    return compare(results, a, b, against, None, metric)


def rewrite_rows(results, column, change):
    path = results / "trials" / "synthetic.test.arrow"
    table = read_table(path).to_pydict()
    path.unlink()
    write_table(path, pa.table(table | {column: list(map(change, table[column]))}))


@pytest.mark.slow
def test_compare_names_a_winner_from_the_results_folder_alone(results):
    found = json.loads(call(results.parent, "compare", "results", "nb", "binb", "--json").stdout)
    rows = rows_by_arm(results)
    means = [rows[arm]["metrics"]["accuracy"]["mean"] for arm in ("nb", "binb")]
    assert found["difference"] == pytest.approx(means[0] - means[1])
    assert found["low"] < found["difference"] < found["high"] < 0
    assert (found["winner"], found["p"] < 0.01) == ("binb", True)
    assert {way["what"] for way in found["differences"]} - {"alpha"} == {"ngrams", "longest", "tuning budget"}
    assert any("tuning budgets differ" in warning for warning in found["warnings"])
    f1 = [rows[arm]["metrics"]["macro_f1"]["mean"] for arm in ("nb", "binb")]
    assert compared(results, "nb", "binb", metric="macro_f1").difference == pytest.approx(f1[0] - f1[1])


def test_rand_against_static_changes_two_things(results):
    printed = call(results.parent, "compare", "results", "cnn-rand", "cnn-static").stdout
    for line in ("vectors: random against corpus", "frozen: false against true", "differ in 2 ways"):
        assert line in printed


def test_corners_of_a_crossed_design_get_shares_that_sum_to_their_gap(results):
    found = compared(results, "rntn+unit-phrases+dim-25", "rntn+unit-sentences+dim-2")
    assert any("different units" in warning for warning in found.warnings)
    assert sum(share.mean for share in found.attribution.shares) == pytest.approx(found.difference)
    # The summary's gap has the verdict of its pair, corrected for the other pairs, while `compare` tests it alone.
    pair = next(pair for pair in Summary.load(results).pairs if {pair.a, pair.b} == {found.a, found.b})
    assert pair.p_alone == pytest.approx(found.attribution.gap.p)
    gap = found.attribution.gap.model_copy(update={"p": pair.p, "clear": pair.winner is not None})
    expected = found.attribution.model_copy(update={"gap": gap})
    assert read_json(results / "summary.json")["attribution"] == [expected.as_json()]
    assert Summary.load(results).attribution == [expected]


def test_a_comparison_shows_what_the_command_prints_and_prints_nothing_itself(results, capsys):
    found = compared(results, HOSTILE, "binb")
    assert capsys.readouterr() == ("", "")
    command = ("compare", "results", HOSTILE, "binb")
    assert f"{found}\n" == f"{found!r}\n" == call(results.parent, *command).stdout
    assert found.as_json() == json.loads(call(results.parent, *command, "--json").stdout)
    assert "seeds_needed" not in found.as_json()
    assert "<img" not in found._repr_html_()
    assert "=1+1&lt;img" in found._repr_html_()


def test_the_best_is_named_by_dev_and_the_best_on_test_is_never_below_it(results):
    rows = rows_by_arm(results)
    assert [arm for arm in rows if not rows[arm]["against_best"]] == [max(rows, key=lambda arm: rows[arm]["dev_score"])]
    assert all(
        row["against_best"]["p"] >= row["against_best"]["p_alone"] for row in rows.values() if row["against_best"]
    )
    selection = {found["variants_of"]: found for found in read_json(results / "summary.json")["selection"]}
    by_seed = np.array([row["metrics"]["accuracy"]["by_seed"] for row in rows.values()])
    assert selection["all arms"]["best_on_test"] == pytest.approx(by_seed.max(axis=0).mean())
    assert all(found["best_on_test"] >= found["best_on_dev"] for found in selection.values())


def test_against_another_study_lists_code_changes_and_refuses_other_test_rows(results, workspace):
    same = compared(results, "binb", "binb", workspace / "out")
    assert (same.difference, same.winner, same.differences) == (0, None, [])
    for trial in rows_by_arm(results)["binb"]["trials"]:
        record = read_json(results / "trials" / trial / "trial.json")
        record["spec"]["hashes"]["code"] = "older"
        write_json(results / "trials" / trial / "trial.json", record)
    assert [way.what for way in compared(results, "binb", "binb", workspace / "out").differences] == ["training code"]
    rewrite_rows(results, "text", str.upper)
    with pytest.raises(SentlabError, match="different rows"):
        compared(results, "binb", "binb", workspace / "out")


def test_another_systems_predictions_become_an_arm(results):
    listed = list(csv.DictReader(io.StringIO(call(results.parent, "test-rows", "results").stdout)))
    file = results.parent / "answers.csv"
    file.write_text("Row;Prediction\r\n" + "".join(f"{row['row']};positive\r\n" for row in listed[::-1]), "utf-16")
    call(results.parent, "import", "results", "answers.csv", "--name", "yes-man")
    once = compared(results, "binb", "yes-man")
    assert (once.winner, once.p, "seed variance is unknown" in once.verdict) == (None, None, True)
    import_arm(Results(results), "synthetic", "yes-man", file, fixed=True)
    assert compared(results, "binb", "yes-man").winner == "binb"
    write_report(Results(results))
    labels = Results(results).test_rows("synthetic")["label"].to_numpy()
    assert rows_by_arm(results)["yes-man"]["metrics"]["accuracy"]["mean"] == labels.mean()
    assert not {"folds", "dev_score", "parameters", "seconds", "trials"} & set(rows_by_arm(results)["yes-man"])
    first = listed[0]["row"]
    for lines, message in {
        f"{first},positive": "has 1 of the",
        f"{first},postive": "line 2: unknown class 'postive'; did you mean 'positive'",
        f"{first},positive\n{first},negative": "line 3.*given twice",
        "0,positive": "not a test row",
    }.items():
        file.write_text(f"row,prediction\n{lines}\n")
        with pytest.raises(SentlabError, match=message):
            import_arm(Results(results), "synthetic", "bad", file, fixed=False)


def test_diagnostics_agree_with_scikit_learn_and_add_up(results):
    arm = find_arm(Results(results), "synthetic", "nb")
    found, seed = diagnose(arm), arm.predictions[0]
    assert found["confusion"] == confusion_matrix(seed.labels, seed.predicted).tolist()
    ours = [[row[key]["mean"] for row in found["classes"]] for key in ("precision", "recall", "f1")]
    np.testing.assert_allclose(ours, precision_recall_fscore_support(seed.labels, seed.predicted)[:3])
    for parts in (
        found["calibration"]["bins"],
        found["by_sentence_length"],
        [found["within_cap"], found["beyond_cap"]],
    ):
        assert sum(part["cases"] for part in parts) == len(seed.rows)
        assert sum(part["cases"] * part["mean"] for part in parts) == pytest.approx(seed.right.sum())
    assert found["errors"][0]["probability"] == pytest.approx(seed.probabilities[~seed.right].max())


def test_negation_has_a_finding_a_heading_and_a_true_example(results):
    page = (results / "report.html").read_text()
    assert "<li>Negation: " in page and "<h3>Negation</h3>" in page
    better, worse = (find_arm(Results(results), "synthetic", name) for name in ("binb", HOSTILE))
    example = negation_example(better, worse)
    row = Results(results).test_rows("synthetic")["text"].to_pylist().index(example["text"])
    assert "not" in example["text"].split() and example["label"] != example["predicted"]
    assert (better.predictions[0].right[row], worse.predictions[0].right[row]) == (True, False)


def test_factor_arms_show_the_grids_defaults_but_not_their_factors(results):
    _, lines = main_table(Summary.load(results), "synthetic")
    assert [line[-1] for line in lines if line[0].startswith("rntn+")] == ["epochs=3"] * 4


def test_an_arm_without_probes_is_diagnosed_and_shown(results):
    for path in results.glob("trials/*/probes.arrow"):
        empty = read_table(path).slice(0, 0)
        path.unlink()
        write_table(path, empty)
    write_report(Results(results))
    page = (results / "report.html").read_text()
    assert "Word order" not in page and "within the cap" in page


def test_names_stay_text_in_the_tables(results):
    with (results / "table.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["arm"] == "'" + HOSTILE
    assert r"\textgreater{}\&\_\%\$x\textasciicircum{}2\$\textbar{}" in (results / "table.tex").read_text()
    assert r"=1+1\<img" in (results / "table.md").read_text()


def test_the_report_is_in_mlflow_and_repeats_byte_for_byte(workspace, results):
    (logged,) = mlflow_runs(workspace, "mine", "report")
    assert [file.path for file in mlflow_client(workspace).list_artifacts(logged.info.run_id)] == ["report.html"]
    call(results.parent, "report", "results")
    assert (results / "report.html").read_bytes() == (workspace / "out/report.html").read_bytes()


@pytest.mark.integration
def test_the_report_in_a_browser(results):
    rewrite_rows(results, "text", lambda text: HOSTILE + text)
    write_report(Results(results))
    with browser_page() as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto((results / "report.html").as_uri())
        assert requested == [(results / "report.html").as_uri()]
        assert page.locator("img, script").count() == 0
        assert page.locator(".findings li", has_text="Its shares").bounding_box()["y"] < 300
        assert page.locator("svg text", has_text="<img src=x").count() > 0
        page.locator("summary", has_text="cnn-rand").click()
        assert page.locator("details[open] td", has_text=HOSTILE).first.is_visible()
        assert page.locator("details[open] h4", has_text="Strongest filters").is_visible()
        page.set_viewport_size({"width": 380, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_predictions_lists_every_answer_and_keeps_text_as_text(results):
    rewrite_rows(results, "text", lambda text: HOSTILE + text)
    listed = list(csv.DictReader(io.StringIO(call(results.parent, "predictions", "results", "nb").stdout)))
    assert list(listed[0]) == ["row", "text", "label", "prediction", "probability", "seed"]
    assert all(row["text"].startswith("'" + HOSTILE) for row in listed)
    right = [row["label"] == row["prediction"] for row in listed]
    assert np.mean(right) == pytest.approx(rows_by_arm(results)["nb"]["metrics"]["accuracy"]["mean"])
    errors = call(results.parent, "predictions", "results", "nb", "--errors", "--json").stdout.splitlines()
    assert len(errors) == right.count(False) > 0
    assert json.loads(errors[0])["text"].startswith(HOSTILE)
