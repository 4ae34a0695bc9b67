"""Studies of tags, several labels and pairs: what they refuse, what they report, and the models that they save."""

import csv
import io
import json
import shutil

import pytest

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.catalog import sample_forms
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import ROOT, call, mlflow_runs, run

TAGS, LABELS, PAIRS = CORPORA = ["synthetic-tags", "synthetic-labels", "synthetic-pairs"]
SMALL = {"epochs": 3, "hidden": 16, "vectors": "random"}
GRID = {
    "corpora": CORPORA,
    "vectors": [{"source": "corpus", "dim": 8, "epochs": 1}],
    "seeds": 2,
    "arms": [
        "majority",
        {"model": "crf", "corpora": [TAGS]},
        {"model": "window", "corpora": [TAGS], "settings": SMALL | {"crf": False}, "factors": {"after": [2, 0]}},
        {"model": "tfidf", "corpora": [LABELS, PAIRS]},
        {"model": "nb", "corpora": [LABELS]},
        {"name": "second", "model": "nb", "corpora": [PAIRS], "settings": {"sees": "second"}},
        {"ensemble": ["tfidf", "nb"]},
    ],
}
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


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    (folder / "forms.yaml").write_text(json.dumps(GRID))
    call(folder, "tune", "--grid", "forms.yaml", "--workers", 0, "--out", "out")
    return sentlab.results(folder / "out")


def score(study, corpus, arm):
    (row,) = study.table.query("corpus == @corpus and arm == @arm").itertuples()
    return row.mean


def test_each_corpus_has_its_own_metric_everywhere(study):
    metrics = {TAGS: "span_f1", LABELS: "macro_f1", PAIRS: "accuracy"}
    assert dict(zip(study.table.corpus, study.table.metric, strict=True)) == metrics
    assert study.compare("tfidf", "majority", corpus=LABELS).metric == "macro_f1"
    for_dvc = json.loads((study.folder / "metrics.json").read_text())
    assert (for_dvc["span_f1"][TAGS]["majority"], for_dvc[PAIRS]["tfidf"]) == (
        0,
        round(score(study, PAIRS, "tfidf"), 4),
    )
    assert "synthetic-tags: crf (span F1)" in (study.folder / "plots/accuracy.json").read_text()
    (logged,) = (run for run in mlflow_runs(study.folder.parent, "forms", "arm") if run.data.params["arm"] == "crf")
    assert logged.data.metrics["test_span_f1"] == pytest.approx(score(study, TAGS, "crf"), abs=1e-4)


def test_a_causal_tagger_pays_for_not_seeing_the_next_word(study):
    (found,) = study.summary.attribution
    assert (found.metric, found.gap.mean < -0.3) == ("span_f1", True)


def test_the_second_text_alone_is_not_enough(study):
    compared = study.compare("tfidf", "second", corpus=PAIRS)
    assert (compared.winner, ("sees", "both", "second") in compared.differences) == ("tfidf", True)
    assert score(study, PAIRS, "second") > score(study, PAIRS, "majority") + 0.1


def test_a_taggers_diagnostics_count_every_word_and_span_once(study):
    results = Results(study.folder)
    found, tested = diagnose(find_arm(results, TAGS, "window+after-0")), results.test_rows(TAGS)
    taught = {word for row in sample_forms.tagged() if row.split == "train" for word in row.tokens}
    is_known = [word in taught for words in tested["tokens"].to_pylist() for word in words]
    assert (found["known_words"]["cases"], found["unknown_words"]["cases"]) == (sum(is_known), is_known.count(False))
    spans = sum(
        tag.startswith("B-") for tags in study.predictions("crf", corpus=TAGS).query("seed == 0").label for tag in tags
    )
    assert sum(found[key]["cases"] for key in ("known_spans", "unknown_spans")) == spans
    assert [kind["class"] for kind in found["classes"]] == ["FIRM", "PLACE"]
    for sentence in found["sentences"]:
        assert sentence["true"] != sentence["said"]
        assert " ".join(text for text, _ in sentence["said"]) in tested["text"].to_pylist()
    assert "Errors in their sentences" in study.report.read_text()


@pytest.mark.parametrize(
    ("corpus", "arm", "field"),
    [
        (TAGS, "crf", "tags"),
        (TAGS, "window+after-0", "tags"),
        (LABELS, "nb", "labels"),
        (PAIRS, "tfidf", "label"),
        (PAIRS, "second", "label"),
    ],
)
def test_what_is_scored_is_what_is_served(study, corpus, arm, field, tmp_path):
    model = study.export(arm, tmp_path / "model", corpus=corpus)
    seed = Results(study.folder).outcomes[model.about["provenance"]["training"]["trial"]].record["spec"]["seed"]
    scored = study.predictions(arm, corpus=corpus).query(f"seed == {seed}")
    served = [getattr(answer, field) for answer in model.predict(scored, text="text")]
    assert (list(map(sorted, served)) if field == "labels" else served) == scored.prediction.tolist()


@pytest.mark.parametrize(("corpus", "arm"), [(TAGS, "window+after-0"), (LABELS, "nb"), (PAIRS, "second")])
def test_printed_predictions_can_be_imported_as_an_equal_arm(study, corpus, arm, tmp_path):
    shutil.copytree(study.folder, tmp_path / "out")
    (tmp_path / "answers.csv").write_text(call(tmp_path, "predictions", "out", arm, "--corpus", corpus).stdout)
    call(tmp_path, "import", "out", "answers.csv", "--name", "copy", "--corpus", corpus)
    compared = sentlab.results(tmp_path / "out").compare(arm, "copy", corpus=corpus)
    assert compared.difference == 0
    listed = next(csv.DictReader(io.StringIO(call(tmp_path, "test-rows", "out", "--corpus", corpus).stdout)))
    assert list(listed)[2:] == {TAGS: ["tokens"], LABELS: [], PAIRS: ["pair"]}[corpus]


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


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"metric": "accuracy", "arms": ["crf"]}, "choose span_f1 or token_accuracy"),
        ({"arms": ["crf", "majority", {"ensemble": ["crf", "majority"]}]}, "no probabilities to combine"),
        ({"arms": [{"model": "crf", "settings": {"class_weights": "balanced"}}]}, "is no setting for tags"),
    ],
)
def test_a_grid_that_does_not_suit_tags_is_refused(grid, message, here):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.tune({"corpora": [TAGS], **grid})


def test_a_plugins_encoder_serves_every_form_unchanged(here):
    (here / "mixer.py").write_text(ENCODER_PLUGIN)
    changes = SMALL | {"hidden": 32, "rate": 0.01}
    study = sentlab.tune(corpora=CORPORA, models=["mixer", "majority"], plugins=["mixer.py"], seeds=1, set=changes)
    assert all(score(study, corpus, "mixer") > score(study, corpus, "majority") + 0.1 for corpus in CORPORA)


def test_a_plugin_that_builds_its_own_network_serves_only_single_labels(here):
    with pytest.raises(sentlab.SentlabError, match="'attention-pool' cannot serve several labels"):
        sentlab.tune(corpora=[LABELS], models=["attention-pool"], plugins=[ROOT / "examples/attention_pool.py"])


@pytest.mark.integration
def test_dvc_and_ray_give_what_one_process_does_and_can_search(study, tmp_path):
    call(tmp_path, "init", "work")
    # The word vectors stand still, so that nothing is learnt at the lower rate.
    settings = SMALL | {"epochs": 2, "batch_size": 10, "word_rate": 1e-9}
    searched = {"name": "searched", "model": "gru", "settings": settings}
    searched["search"] = {"budget": 2, "space": {"rate": [1e-7, 0.01]}}
    (tmp_path / "work/grids/forms.yaml").write_text(json.dumps(GRID | {"arms": [*GRID["arms"], searched]}))
    params = tmp_path / "work/params.yaml"
    params.write_text(params.read_text().replace("grid: sst2", "grid: forms"))
    run(tmp_path / "work", "dvc", "repro")
    through_ray = sentlab.results(tmp_path / "work/results/forms")
    assert through_ray.table.query("arm != 'searched'")["mean"].tolist() == study.table["mean"].tolist()
    assert [row.settings["rate"] for row in through_ray.summary.rows if row.arm == "searched"] == [0.01] * 3
    assert "span_f1" in run(tmp_path / "work", "dvc", "metrics", "show").stdout
