"""Where tasks meet: in one study, in one model, and in one command."""

import json

import pytest

import sentlab
from tests.programs import ROOT, call, mlflow_runs, predictions_by_trial, run, set_params
from tests.tasks.cases import CASES, SMALL
from tests.tasks.pages import Page
from tests.tasks.user import GRID, tune

TAGS, LABELS, PAIRS = CORPORA = ["synthetic-tags", "synthetic-labels", "synthetic-pairs"]
ENCODER_PLUGIN = """
import torch
import sentlab

class Settings(sentlab.SequenceSettings):
    characters: int = 7  # a setting of its own, whose name sentlab has since come to use

class Mixer(sentlab.Encoder):
    def __init__(self, dim, size):
        super().__init__()
        self.size, self.layer = size, torch.nn.Linear(dim, size)

    def forward(self, vectors, lengths):
        return self.layer(vectors).tanh().cumsum(1)

@sentlab.register("mixer", "running sums")
class Model(sentlab.SequenceModel):
    Settings = Settings
    traits = sentlab.Traits(order_sensitive=True, causal=True)

    def encoder(self, dim):
        return Mixer(dim, self.settings.hidden)
"""


def grid_of_every_task(name, arms_of):
    # An ensemble names no corpus, and is made wherever its members are.
    arms = [arm | {"corpora": [case.corpus]} for case in CASES for arm in arms_of(case) if "ensemble" not in arm]
    ensembles = {str(arm): arm for case in CASES for arm in arms_of(case) if "ensemble" in arm}
    arms += [arm | {"name": f"ensemble-{number}"} for number, arm in enumerate(ensembles.values())]
    return GRID | {"name": name, "corpora": [case.corpus for case in CASES], "arms": arms}


def test_each_corpus_of_a_study_has_its_own_metric_everywhere(studies):
    study = tune(studies, grid_of_every_task("baselines", lambda case: case.arms[:1]))
    assert study.table[["corpus", "metric"]].to_numpy().tolist() == [[case.corpus, case.metrics[0]] for case in CASES]
    for_dvc = json.loads((study.folder / "metrics.json").read_text())
    logged = {run.info.run_name: run.data.metrics for run in mlflow_runs(studies, "baselines", "arm")}
    for row in study.table.itertuples():
        assert for_dvc.get(row.metric, for_dvc)[row.corpus][row.arm] == round(row.mean, 4)
        in_mlflow = logged[f"{row.arm} on {row.corpus} (2 seeds)"][f"test_{row.metric}"]
        assert in_mlflow == pytest.approx(row.mean, abs=1e-4)
    assert for_dvc["span_f1"][TAGS]["majority"] == 0
    assert "synthetic-tags: majority (span F1)" in (study.folder / "plots/accuracy.json").read_text()
    assert Page(study.report.read_text()).flaws() == []
    assert study.export("majority", studies / "exported", corpus=LABELS).description["task"] == "multi-label"
    (studies / "answers.csv").write_text(call(studies, "predictions", "baselines", "majority", "--corpus", TAGS).stdout)
    call(studies, "import", "baselines", "answers.csv", "--name", "copy", "--corpus", TAGS)
    compared = study.compare("majority", "copy", corpus=TAGS)
    assert (compared.metric, compared.difference) == ("span_f1", 0)


def test_the_flag_for_seeds_wins_over_an_arms_own(tmp_path):
    arms = [{"model": "kn5", "corpora": ["synthetic-lm"]}, {"model": "lstm", "seeds": 1}]
    (tmp_path / "grid.yaml").write_text(json.dumps({"corpora": ["synthetic-lm", "synthetic-seq2seq"], "arms": arms}))
    assert "9 to do" in call(tmp_path, "tune", "--grid", "grid.yaml", "--seeds", 3, "--dry-run").stdout


def test_models_of_two_tasks_are_not_scored_against_each_other(user_of):
    tagger, other = user_of("tags"), user_of("label-pairs")
    refused = tagger.call("score", tagger.out, tagger.new_file, "--against", other.out, ok=False)
    assert "compare two of a kind" in refused.stderr


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (TAGS, {"models": ["nb"]}, "'nb' cannot serve tags.*these can: commonest-tag, crf, gru, lstm"),
        (LABELS, {"models": ["rntn"]}, "'rntn' cannot serve several labels.*these can: binb, cnn"),
        (PAIRS, {"models": ["nb"]}, "'nb' cannot serve pairs.*hybrid.*with the setting `sees`"),
        ("synthetic", {"models": ["crf"]}, "'crf' cannot serve one label a text"),
        ("synthetic", {"models": ["lstm"], "set": {"crf": False}}, "unknown setting 'crf'"),
        (TAGS, {"models": ["lstm"], "set": {"lstm.pooling": "mean"}}, "unknown setting 'pooling'"),
    ],
)
def test_what_cannot_work_is_refused_before_training(corpus, options, message, here):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.tune(corpora=[corpus], **options)


def test_a_plugins_encoder_serves_several_tasks_unchanged(here):
    (here / "mixer.py").write_text(ENCODER_PLUGIN)
    changes = SMALL | {"hidden": 32, "rate": 0.01}
    study = sentlab.tune(corpora=CORPORA, models=["mixer", "majority"], plugins=["mixer.py"], seeds=1, set=changes)
    scores = study.table.set_index(["corpus", "arm"])["mean"]
    assert all(scores[corpus, "mixer"] > scores[corpus, "majority"] + 0.1 for corpus in CORPORA)


def test_a_plugin_that_builds_its_own_network_serves_only_single_labels(here):
    with pytest.raises(sentlab.SentlabError, match="'attention-pool' cannot serve several labels"):
        sentlab.tune(corpora=[LABELS], models=["attention-pool"], plugins=[ROOT / "examples/attention_pool.py"])


def test_causal_classifiers_and_taggers_stream_and_others_say_why_not(here):
    causal = {"vectors": "random", "epochs": 1, "hidden": 16, "directions": 1, "crf": False}
    arms = [
        "gru",
        {
            "name": "both-ways",
            "model": "gru",
            "corpora": ["synthetic-tags"],
            "settings": {"directions": 2, "crf": True},
        },
    ]
    study = sentlab.tune(
        {"corpora": ["synthetic-tags", "synthetic-labels"], "seeds": 1, "defaults": causal, "arms": arms}
    )
    tagger, labeller = (study.export("gru", name, corpus=name) for name in study.summary.corpora)
    words, stream = ["now", "Kolim", "Saden", "hired", "staff"], tagger.stream()
    assert list(map(stream.push, words)) == tagger.predict([words])[0].tags
    words, stream = ["The", "parcel", "didn't", "come,", "thanks"], labeller.stream()
    for count, word in enumerate(words, 1):
        whole = labeller.predict(" ".join(words[:count]))
        assert stream.push(word).probabilities == pytest.approx(whole.probabilities, abs=1e-4)
    with pytest.raises(sentlab.SentlabError, match=r"cannot stream.*`directions: 1` and set `crf: false`"):
        study.export("both-ways", "other", corpus="synthetic-tags").stream()


@pytest.mark.integration
def test_dvc_and_ray_give_what_one_process_does_and_can_search(studies, tmp_path):
    grid = grid_of_every_task("every-task", lambda case: case.arms)
    study, work = tune(studies, grid), tmp_path / "work"
    call(tmp_path, "init", "work")
    # The word vectors stand still, so that nothing is learnt at the lower rate.
    settings = SMALL | {"epochs": 2, "batch_size": 10, "word_rate": 1e-9}
    searched = {"name": "searched", "model": "gru", "corpora": CORPORA, "settings": settings}
    searched["search"] = {"budget": 2, "space": {"rate": [1e-7, 0.01]}}
    (work / "grids/every-task.yaml").write_text(json.dumps(grid | {"arms": [*grid["arms"], searched]}))
    set_params(work, grid="every-task", workers=2)
    run(work, "dvc", "repro")
    through_ray = sentlab.results(work / "results/every-task")
    assert through_ray.table.query("arm != 'searched'")["mean"].tolist() == study.table["mean"].tolist()
    assert predictions_by_trial(through_ray.folder).items() > predictions_by_trial(study.folder).items()
    assert [row.settings["rate"] for row in through_ray.summary.rows if row.arm == "searched"] == [0.01] * 3
    shown = run(work, "dvc", "metrics", "show").stdout
    assert all(case.metrics[0] in shown for case in CASES if case.metrics[0] != "accuracy")
