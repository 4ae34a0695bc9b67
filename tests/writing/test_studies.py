"""Studies of models that write, and of memory."""

import json

import pytest

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.report.wording import trial_warnings
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call, mlflow_runs, predictions_by_trial, run, set_params

LM, SEQ2SEQ = "synthetic-lm", "synthetic-seq2seq"
GRID = {
    "name": "writing",
    "corpora": [LM, SEQ2SEQ],
    "seeds": 2,
    "defaults": {"hidden": 16, "word_dim": 16, "epochs": 2},
    "arms": [
        {"model": "unigram", "corpora": [LM]},
        {"model": "kn5", "corpora": [LM]},
        {"model": "nearest", "corpora": [SEQ2SEQ]},
        {"model": "lstm", "seeds": 1},
    ],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("writing")
    (folder / "writing.yaml").write_text(json.dumps(GRID))
    call(folder, "tune", "--grid", "writing.yaml", "--workers", 0, "--out", "out")
    return sentlab.results(folder / "out")


def test_each_corpus_has_its_metric_and_each_arm_its_seeds(study):
    table = study.table[["arm", "metric", "seeds"]].to_numpy().tolist()
    assert table == [
        ["unigram", "perplexity", 2],
        ["kn5", "perplexity", 2],
        ["lstm", "perplexity", 1],
        ["nearest", "bleu", 2],
        ["lstm", "bleu", 1],
    ]
    assert study.compare("unigram", "kn5", corpus=LM).winner == "kn5"
    assert study.compare("unigram", "lstm", corpus=LM).winner is None
    assert "No context crosses sentences" in repr(study)
    logged = {run.info.run_name: run.data.metrics for run in mlflow_runs(study.folder.parent, "writing", "arm")}
    assert logged[f"kn5 on {LM} (2 seeds)"]["test_perplexity"] == pytest.approx(study.table["mean"][1], abs=1e-4)


def test_the_flag_for_seeds_wins_over_an_arms_own(tmp_path):
    (tmp_path / "grid.yaml").write_text(json.dumps(GRID))
    assert "15 to do" in call(tmp_path, "tune", "--grid", "grid.yaml", "--seeds", 3, "--dry-run").stdout


def test_the_bins_of_a_language_model_make_up_its_perplexity(study):
    found = diagnose(find_arm(Results(study.folder), LM, "kn5"))
    for bins in (found["by_frequency"], found["by_ngram_seen"]):
        total = 1
        for bin in bins:
            total *= bin["mean"] ** (bin["cases"] / (250 * 11))
        assert total == pytest.approx(study.table["mean"][1])


def test_the_report_has_each_forms_sections(study):
    page = study.report.read_text()
    for heading in (
        "Why counting fails",
        "Rare and common words",
        "What they write",
        "Score by length",
        "Example outputs",
    ):
        assert heading in page
    assert "BLEU, %" not in page


def test_another_systems_outputs_are_imported_as_an_arm(study, tmp_path):
    rows = [
        json.loads(line)
        for line in call(
            tmp_path, "predictions", study.folder, "lstm", "--corpus", SEQ2SEQ, "--json"
        ).stdout.splitlines()
    ]
    (tmp_path / "right.jsonl").write_text(
        "\n".join(json.dumps({"row": row["row"], "prediction": row["label"]}) for row in rows)
    )
    call(tmp_path, "import", study.folder, "right.jsonl", "--name", "right", "--corpus", SEQ2SEQ, "--fixed")
    compared = study.compare("right", "nearest", corpus=SEQ2SEQ)
    assert (compared.winner, compared.difference) == ("right", pytest.approx(1 - study.table["mean"][3]))
    assert list(study.predictions("kn5", corpus=LM)) == ["text", "predicted_tokens", "log_probability", "seed"]


def test_a_model_remembers_nothing_beyond_its_reach(here):
    arms = [{"model": "ngram-lm", "settings": {"order": 5}}]
    study = sentlab.tune({"corpora": ["memory-2", "memory-8"], "seeds": 1, "arms": arms})
    near, far = study.table["mean"]
    assert (near > 0.95, far < 0.32) == (True, True)
    assert "sees 4" in study.report.read_text()


@pytest.mark.integration
def test_dvc_and_ray_give_what_one_process_does(study, tmp_path):
    call(tmp_path, "init", "work")
    (tmp_path / "work/grids/writing.yaml").write_text(json.dumps(GRID | {"vectors": ["corpus"]}))
    set_params(tmp_path / "work", grid="writing", workers=2)
    run(tmp_path / "work", "dvc", "repro")
    assert predictions_by_trial(tmp_path / "work/results/writing") == predictions_by_trial(study.folder)
    assert "perplexity" in run(tmp_path / "work", "dvc", "metrics", "show").stdout


def test_a_warning_that_many_arms_share_is_given_once(study):
    rows = [row.model_copy(update={"warnings": {"cut_short": 2}}) for row in study.summary.rows_on(LM)]
    (warning,) = trial_warnings(rows)
    assert warning.startswith("unigram, kn5 and lstm: in 6 trials, dev was still improving")
