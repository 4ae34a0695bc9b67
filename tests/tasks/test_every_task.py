"""Every task goes through every command. `cases.py` has all that differs between them."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import requests
from jsonschema import Draft202012Validator

import sentlab
from sentlab.pipeline.portable.tasks import all_tasks
from tests.programs import MARKUP, mlflow_runs, served
from tests.tasks.cases import CASES
from tests.tasks.pages import Page, stray_values
from tests.tasks.user import NEW_ROWS, texts_of, write

# Listed before any test has loaded a plugin.
TASKS = all_tasks()
OPTIONAL = {
    "bundle": "bundle out --out never",
    "generate": "generate out",
    "import": "import out {new} --name theirs",
    "min-confidence": "predict out {new} --min-confidence 0.5",
}


@pytest.fixture(scope="module", params=[case.name for case in CASES])
def user(request, user_of):
    return user_of(request.param)


@pytest.fixture(scope="module")
def case(user):
    return user.case


@pytest.fixture(scope="module")
def url(user):
    with served(user.out) as url:
        yield url


def roughly(value):
    """Return what equals this JSON but for the last digits of its numbers, which depend on the batch."""
    if isinstance(value, dict):
        return {key: roughly(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(roughly, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def as_printed(user):
    return [asked | roughly(answer._asdict()) for asked, answer in zip(user.questions, user.answers, strict=True)]


def shows(text, figure):
    """Say whether the first number in a text is this figure, to as many digits as it has."""
    shown = re.search(r"(?<![\w.])-?\d+(?:\.(\d+))?", text)
    return abs(float(shown[0]) - figure) < 10 ** -len(shown[1] or "")


def line_with(words, text):
    return next(line for line in text.splitlines() if words in line)


def test_every_task_has_a_case():
    needed = {(task.name, paired) for task in TASKS for paired in {False, task.reads_pairs}}
    assert sorted((case.task, case.paired) for case in CASES) == sorted(needed)


def test_check_recognises_the_task_in_a_file_and_in_a_dataframe(user, case):
    found = user.json("check", user.file, *user.reading)
    assert (found["task"], found["paired"], found["rows"]) == (case.task, case.paired, case.rows)
    assert "fit refuses" not in [problem["kind"] for problem in found["problems"]]
    in_python, printed = sentlab.check(user.file, **case.reading), user.call("check", user.file, *user.reading).stdout
    assert (in_python.as_json(), str(in_python).strip(), stray_values(printed)) == (found, printed.strip(), [])
    published = sentlab.check(sentlab.load_corpus(case.corpus)[: case.rows], task=case.reading.get("task"))
    assert (published.task, published.paired, published.labels) == (case.task, case.paired, found["labels"])


def test_fit_compares_models_that_suit_the_file(user, case):
    tried = sentlab.results(user.out).table.arm.tolist()
    dropped = [found["arm"] for found in json.loads((user.out / "trials/study.json").read_text())["dropped"]]
    assert {*case.short_list} - {"ensemble"} <= {*tried, *dropped} <= {*case.short_list}
    assert tried == [arm for arm in case.short_list if arm in tried]
    assert json.loads((user.out / "model/classifier.json").read_text())["format"] == 5


def test_the_fitted_model_beats_its_baseline_on_new_rows(user, case):
    assert "sentlab serve" in user.printed_by_fit
    user.call("export", user.out, case.short_list[0], "--out", "baseline")
    assert user.json("score", "baseline", user.new_file, "--against", "out")["winner"] == "out"


def test_fits_figure_has_one_value_everywhere(user, case, url):
    score, about = user.winner["score"], requests.get(url + "model").json()
    assert (user.winner["metric"], about["metric"]) == (case.metrics[0],) * 2
    assert about["scores"][case.metrics[0]] == {key: score[key] for key in ("mean", "low", "high")}
    assert user.model.description.items() <= about.items()
    headline = line_with(case.expects, user.printed_by_fit)
    assert headline == Page((user.out / "report.html").read_text()).text("p[@class='lead']")
    assert about["summary"] in Page(requests.get(url).text).text()
    assert shows(headline, case.scale * score["mean"])
    assert shows(about["summary"], case.scale * score["mean"])


def test_errors_and_suspects_name_their_lines(user):
    texts = dict(zip(user.lines, texts_of(user.table), strict=True))
    for name, rows in {"errors.csv": user.winner["errors"], "suspect-labels.csv": user.winner["suspects"]}.items():
        listed = list(csv.DictReader((user.out / name).open())) if (user.out / name).exists() else []
        assert len(listed) >= rows
        assert [row["text"] for row in listed] == [texts[int(row["line"])] for row in listed]


def test_the_reports_have_no_gaps(user):
    for report in (user.out / "report.html", user.study.report):
        assert Page(report.read_text()).flaws() == []
    assert stray_values(user.printed_by_fit + repr(user.study)) == []


def test_compare_finds_the_model_better_than_the_baseline(user, case):
    (baseline, model), means = user.study.table.arm[:2], user.study.table["mean"]
    compared = user.study.compare(model, baseline)
    assert (compared.winner, compared.metric) == (model, case.metrics[0])
    assert compared.difference == pytest.approx(means[1] - means[0], abs=1e-5)
    assert user.json("compare", user.study.folder, model, baseline) == compared.as_json()
    printed = user.call("compare", user.study.folder, model, baseline).stdout
    assert compared.verdict in " ".join(printed.split())
    assert shows(compared.verdict, case.scale * abs(compared.difference))
    assert stray_values(printed) == []


def test_an_arms_score_has_one_value_everywhere(user, case):
    study, metric = user.study, case.metrics[0]
    assert set(study.table.metric) == {metric}
    assert pd.read_csv(study.folder / "table.csv")["mean"].tolist() == roughly(study.table["mean"].tolist())
    for_dvc = json.loads((study.folder / "metrics.json").read_text())
    logged = {run.data.params["arm"]: run.data.metrics for run in mlflow_runs(user.studies, case.name, "arm")}
    page = Page(study.report.read_text()).text("div/table")
    for arm, mean in zip(study.table.arm, study.table["mean"], strict=True):
        assert for_dvc.get(metric, for_dvc)[case.corpus][arm] in (round(mean, 4), float(f"{mean:.4g}"))
        assert logged[arm][f"test_{metric}"] == roughly(mean)
        for table in (repr(study), page):
            assert shows(re.split(rf"(?:^|\s){re.escape(arm)}\s", table, maxsplit=1)[1], case.scale * mean)


def test_what_is_scored_is_what_is_served(user, case, tmp_path):
    for row in (row for row in user.study.summary.rows if not row.members):
        model = user.study.export(row.arm, tmp_path / row.arm)
        seed = row.trials.index(model.about["provenance"]["training"]["trial"])
        scored = user.study.predictions(row.arm).query(f"seed == {seed}")
        answers = model.predict(scored, text="text")
        assert list(map(case.scored, answers)) == roughly(scored[case.scored_column].tolist()), row.arm


def test_printed_predictions_can_be_imported_as_an_equal_arm(user, case, tmp_path):
    listed = next(csv.reader(io.StringIO(user.call("test-rows", user.study.folder).stdout)))
    assert listed == ["row", "text", *["pair"] * case.paired, *["tokens"] * ("tokens" in user.table)]
    if "import" not in case.lacks:
        folder = shutil.copytree(user.study.folder, tmp_path / "out")
        arm = [row.arm for row in user.study.summary.rows if not row.members][-1]
        (tmp_path / "answers.csv").write_text(user.call("predictions", folder, arm).stdout)
        user.call("import", folder, tmp_path / "answers.csv", "--name", "copy")
        assert sentlab.results(folder).compare(arm, "copy").difference == 0


def test_predict_prints_pythons_answers_as_json(user, case):
    assert {type(answer) for answer in user.answers} == {case.answer}
    assert user.json_lines("predict", user.out, user.new_file) == as_printed(user)
    assert user.model.predict(user.new_table) == user.answers
    assert user.model.predict(user.texts[0], pair=user.pairs and user.pairs[0])._asdict() == roughly(
        user.answers[0]._asdict()
    )


def test_predict_prints_pythons_answers_as_csv(user, case):
    header, *rows = csv.reader(io.StringIO(user.call("predict", user.out, user.new_file).stdout))
    given = list(user.table) if user.file.suffix in (".csv", ".jsonl") else ["text"]
    assert header == [*given, *case.columns]
    for row, text, answer in zip(rows, user.texts, user.answers, strict=True):
        cells = dict(zip(header, row, strict=True))
        assert row[0] == text
        for cell, value in ((cells[column], getattr(answer, name)) for column, name in case.columns.items() if name):
            assert (cell if isinstance(value, str) else json.loads(cell)) == roughly(value)


def test_predict_answers_plain_lines_from_a_pipe(user):
    printed = user.call("predict", user.out, "--json", typed=user.typed).stdout
    assert list(map(json.loads, printed.splitlines())) == as_printed(user)


def test_an_explanation_holds_the_answer(user, tmp_path):
    write(file := tmp_path / user.file.name, user.new_table[:5])
    printed = user.call("predict", user.out, file, "--explain").stdout
    assert (printed.count("\n\n"), stray_values(printed)) == (5, [])
    explained = user.json_lines("predict", user.out, file, "--explain")
    for found, asked, answer in zip(explained, user.questions[:5], user.answers[:5], strict=True):
        assert found == asked | json.loads(json.dumps(user.model.explain(**asked), allow_nan=False))
        assert {name: found[name] for name in answer._fields} == roughly(answer._asdict())


def test_score_reads_a_new_file(user, case):
    metric, found = case.metrics[0], user.json("score", user.out, user.new_file, "--against", user.out)
    assert (list(found["metrics"]), found["rows"]) == (case.metrics, NEW_ROWS)
    assert (found["metric"], found["difference"], found["winner"]) == (metric, 0, None)
    score = found["metrics"][metric]
    assert case.new_score[0] < score["mean"] <= case.new_score[1]
    assert score["low"] <= score["mean"] <= score["high"]
    assert user.json("score", user.out, user.new_file)["metrics"] == found["metrics"]
    printed = user.call("score", user.out, user.new_file).stdout
    assert "95% interval" in line_with(f"{case.title}: ", printed)
    assert shows(line_with(f"{case.title}: ", printed), case.scale * score["mean"])
    assert stray_values(printed) == []


def test_the_server_gives_pythons_answers_as_its_openapi_describes_them(user, case, url):
    route = requests.get(url + "openapi.json").json()["paths"]["/predict"]["post"]
    asks, answers = (
        Draft202012Validator(part["content"]["application/json"]["schema"])
        for part in (route["requestBody"], route["responses"]["200"])
    )

    def ask(body):
        asks.validate(body)
        answers.validate(found := requests.post(url + "predict", json=body).json())
        return found

    def several(questions):
        return {f"{name}s": [asked[name] for asked in questions] for name in questions[0]}

    expected, first = [roughly(answer._asdict()) for answer in user.answers], user.questions[0]
    assert ask(several(user.questions)) == {"predictions": expected}
    assert (one := ask(first)) == expected[0]
    why = roughly(json.loads(json.dumps(user.model.explain(**first))))
    assert ask(several([first]) | {"explain": True}) == {"predictions": [why]}
    for name in case.answer._fields:
        assert not answers.is_valid({key: value for key, value in one.items() if key != name})
        assert not answers.is_valid(one | {name: True})
    alone = {"texts": [first["text"]]}
    assert asks.is_valid(alone) == requests.post(url + "predict", json=alone).ok == (not case.paired)


def test_the_page_shows_the_answer_and_keeps_markup_as_text(user, case, url):
    empty, answered = Page(requests.get(url).text), Page(requests.post(url, data=user.questions[0]).text)
    assert len(empty.body.findall("form/textarea")) == len(user.questions[0])
    assert case.shown(user.answers[0]) in answered.text("div[@id='answer']")
    marked = Page(requests.post(url, data=dict.fromkeys(user.questions[0], MARKUP)).text)
    assert marked.text("form/textarea[@name='text']") == MARKUP
    assert [marked.body.findall(f"div[@id='answer']//{path}") for path in ("img", "script", "*[@role]")] == [[]] * 3
    assert empty.flaws() + answered.flaws() == []


def is_of_type(value, kind):
    """Say whether a value is of a type in MLflow's signature."""
    match kind["type"]:
        case "array":
            return isinstance(value, list) and all(is_of_type(item, kind["items"]) for item in value)
        case "map":
            return isinstance(value, dict) and all(is_of_type(item, kind["values"]) for item in value.values())
        case "object":
            return value.keys() == kind["properties"].keys() and all(
                is_of_type(value[name], part) for name, part in kind["properties"].items()
            )
    return type(value) is {"string": str, "double": float, "long": int}[kind["type"]]


def test_mlflow_gives_pythons_answers_as_its_signature_describes_them(user, case):
    import mlflow.pyfunc

    model = mlflow.pyfunc.load_model(str(user.out / "model"))
    table = pd.DataFrame({"text": user.texts, "pair": user.pairs or "a column that it does not read"})
    found, outputs = model.predict(table).to_dict("records"), model.metadata.get_output_schema().to_dict()
    assert found == [answer._asdict() for answer in user.answers]
    assert tuple(kind["name"] for kind in outputs) == case.answer._fields
    assert all(is_of_type(row[kind["name"]], kind) for row in found for kind in outputs)
    params = [param.name for param in model.metadata.get_params_schema() or ()]
    assert ("min_confidence" in params) == ("min-confidence" not in case.lacks)


def test_a_bundle_gives_pythons_answers_and_fits_figure(user, case):
    if "bundle" in case.lacks:
        return
    printed, card = user.call("bundle", user.out, "--out", "bundle").stdout, user.folder / "bundle/README.md"
    script = [sys.executable, "-I", user.folder / "bundle/predict.py"]
    answered = subprocess.run(
        script, input=user.typed, stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout
    assert list(map(json.loads, answered.splitlines())) == as_printed(user)
    assert shows(line_with(f"| {case.title} |", card.read_text()), case.scale * user.winner["score"]["mean"])
    assert stray_values(printed + card.read_text()) == []


def test_a_part_that_the_task_lacks_gives_one_plain_error(user, case):
    assert user.out
    for part, command in OPTIONAL.items():
        arguments = command.format(new=user.new_file.name).split()
        if part in case.lacks:
            refused = user.call(*arguments, ok=False)
            assert (refused.stdout, refused.stderr.count("\n")) == ("", 1)
            assert refused.stderr.startswith("error: ")
            assert case.lacks[part] in refused.stderr
        elif part not in ("bundle", "import"):  # which have tests of their own
            assert user.call(*arguments).stdout
    assert not (user.folder / "never").exists()
