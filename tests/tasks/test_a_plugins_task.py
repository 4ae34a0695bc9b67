"""examples/taxonomy.py adds a task, with nothing but what `import sentlab` gives."""

import json
import shutil

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.portable import tasks
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import ROOT, call, rows_by_arm, run, run_python, set_params

EXAMPLE = (ROOT / "examples/taxonomy.py").read_text()
WORDS = {"billing/refund": "money refund", "billing/invoice": "money invoice", "account/login": "password login"}
ENDINGS = [f"{when} {who}" for when in ("today", "again", "now", "soon") for who in ("Ann", "Bo", "Cy", "Di", "Ed")]
TICKETS = pd.DataFrame(
    [(f"{words} {ending}", label) for ending in ENDINGS for label, words in WORDS.items()], columns=["text", "label"]
)
GRID = "corpora: [tickets]\nvectors: [{source: corpus, dim: 4, epochs: 1}]\nseeds: 1\narms: [majority, tfidf]\n"
QUICK = {"task": "taxonomy", "model": "tfidf", "seeds": 1, "folds": 2}


@pytest.fixture
def workspace(here):
    (here / "taxonomy.py").write_text(EXAMPLE)
    TICKETS.to_csv(here / "tickets.csv", index=False)
    corpora = {"tickets": {"path": "tickets.csv", "task": "taxonomy", "folds": 2}}
    set_params(here, grid="mine", plugins=["taxonomy.py"], corpora=corpora, workers=0)
    (here / "grids").mkdir()
    (here / "grids/mine.yaml").write_text(GRID)
    return here


def afresh(folder, *arguments, **options):
    """Run a command that must find the task by itself, as one in a new process must."""
    tasks._TASKS.pop("taxonomy", None)
    return call(folder, *arguments, **options)


def credits_in(results):
    return {arm: row["metrics"]["path_credit"]["mean"] for arm, row in rows_by_arm(results).items()}


def test_it_goes_through_every_command(workspace, tmp_path):
    assert "sentlab.pipeline" not in EXAMPLE
    assert "a label in a branch" in afresh(workspace, "check", "tickets.csv", "--task", "taxonomy").stdout

    afresh(workspace, "tune", "--out", "tuned")
    # The commonest label is wholly right for a third of the rows, and at most half right for another third.
    assert 1 / 3 <= credits_in(workspace / "tuned")["majority"] <= 1 / 2
    assert credits_in(workspace / "tuned")["tfidf"] == 1
    afresh(workspace, "report", "tuned")
    assert "path credit" in (workspace / "tuned/report.html").read_text()
    assert "path credit" in afresh(workspace, "compare", "tuned", "tfidf", "majority").stdout.lower()
    afresh(workspace, "export", "tuned", "tfidf", "--out", "exported")
    assert sentlab.load(workspace / "exported").predict("invoice").branch == "billing"

    arguments = ("--task", "taxonomy", "--model", "tfidf", "--model", "nbsvm", "--seeds", 1, "--folds", 2, "--json")
    fitted = json.loads(afresh(workspace, "fit", "tickets.csv", "--out", "fitted", *arguments).stdout)
    assert (fitted["metric"], fitted["expected"]["mean"]) == ("path_credit", 1)

    shutil.copytree(workspace / "fitted/model", (away := tmp_path / "away") / "model")
    (away / "new.csv").write_text("text,label\nmoney refund,billing/invoice\npassword login,account/login\n")
    assert "if you trust it" in run(away, "sentlab", "predict", "model", "new.csv", ok=False).stderr
    assert "cannot be bundled" in afresh(away, "bundle", "model", "--out", "bundle", ok=False).stderr
    printed = run(away, "sentlab", "predict", "model", "new.csv", "--trust-plugin").stdout
    assert [line.rpartition(",")[2] for line in printed.splitlines()] == ["branch", "billing", "account"]
    scored = json.loads(afresh(away, "score", "model", "new.csv", "--json", "--trust-plugin").stdout)
    assert {name: scored["metrics"][name]["mean"] for name in ("path_credit", "accuracy")} == {
        "path_credit": 0.75,
        "accuracy": 0.5,
    }

    model = sentlab.load(away / "model", trust_plugin=True)
    client = build_app(model, "127.0.0.1", model.narrowing(None, None)).test_client()
    unsure = client.post("/predict", json={"text": "money", "min_confidence": 0.99}).json
    assert (unsure["label"], unsure["branch"]) == (None, "billing")
    assert '"branch"' in client.get("/openapi.json").text
    assert "billing/refund" in client.post("/", data={"text": "money refund"}).text
    with pytest.raises(sentlab.SentlabError, match="a router cannot be bundled"):
        sentlab.bundle(model, away / "bundle")


def test_an_edit_changes_its_trials_alone_and_each_saved_model_keeps_its_own_version(here):
    def trials(out, source, task):
        (here / "mine.py").write_text(source)
        return sentlab.fit(TICKETS, plugins="mine.py", out=out, **QUICK | {"task": task}).winner.trials

    edited = EXAMPLE.replace('partition("/")[0]', 'partition("/")[0].upper()')
    assert trials("plain", EXAMPLE, "label") == trials("plain", edited, "label")
    assert set(trials("lower", EXAMPLE, "taxonomy")).isdisjoint(trials("upper", edited, "taxonomy"))
    with pytest.raises(sentlab.SentlabError, match="if you trust it"):
        sentlab.load("lower")
    lower, upper = sentlab.load("lower", trust_plugin=True), sentlab.load("upper")
    lower.save("again")
    models = (lower, upper, sentlab.load("again", trust_plugin=True))
    assert [model.predict("refund").branch for model in models] == ["billing", "BILLING", "billing"]
    with pytest.raises(sentlab.SentlabError, match="taxonomy is defined in your program"):
        sentlab.fit(TICKETS, workers=2, **QUICK)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('register_task("taxonomy"', 'register_task("tags"', "has a task named 'tags'"),
        ('Form.of("label"), task="taxonomy"', 'Form.of("label"), task="label"', "would change sentlab's task"),
        ('Reader.of("label"), task="taxonomy"', 'Reader.of("label")', "a router cannot read a file"),
        ('"/" not in row.label', '"billing/" not in row.label', "'account/login' has no branch"),
    ],
)
def test_a_mistake_in_the_plugin_or_the_rows_is_named(old, new, message, here):
    assert old in EXAMPLE
    (here / "mine.py").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.check(TICKETS, task="taxonomy", plugins="mine.py")


@pytest.mark.integration
def test_workers_give_the_trials_and_scores_of_one_process(workspace):
    run(workspace, "sentlab", "tune", "--workers", 1, "--out", "on-ray")
    shutil.rmtree(workspace / ".sentlab/trials")
    call(workspace, "tune", "--out", "alone")
    on_ray, alone = Results(workspace / "on-ray"), Results(workspace / "alone")
    assert on_ray.study.trial_ids() == alone.study.trial_ids()
    assert credits_in(on_ray.folder) == credits_in(alone.folder)


@pytest.mark.integration
def test_dvc_reads_the_rows_again_when_the_plugin_changes_and_mlflow_loads_the_model(workspace):
    shutil.copytree(ROOT / "stages/template", workspace, dirs_exist_ok=True, ignore=shutil.ignore_patterns("params.*"))
    (workspace / ".dvc").mkdir()
    (workspace / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    run(workspace, "dvc", "repro")
    assert credits_in(workspace / "results/mine")["tfidf"] == 1
    call(workspace, "export", "results/mine", "tfidf", "--out", "model")
    script = "import mlflow.pyfunc\nprint(mlflow.pyfunc.load_model('model').predict(['invoice'])['branch'][0])"
    assert run_python(workspace, script, SENTLAB_TRUST_PLUGIN="1").stdout == "billing\n"
    (workspace / "taxonomy.py").write_text(EXAMPLE.replace('"/" not in', '"billing/" not in'))
    assert "failed to reproduce 'parse'" in run(workspace, "dvc", "repro", "parse", ok=False).stderr
