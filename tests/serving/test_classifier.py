"""Saved models, through the public API."""

import json
import shutil

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.corpora.trees import read_tree
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.portable.inputs import Query
from tests.builders import SMALL_ENCODER, saved_model

TEXTS = ["The plot is not very good.", "", "<b>新</b> 👍", "dull " * 300]


@pytest.mark.parametrize("name", [name for name, entry in models().items() if "label" in entry.model.tasks()])
@pytest.mark.slow
def test_every_model_answers_raw_text_as_it_did_in_its_trial(name, sample, small_parser, tmp_path):
    settings = {"pretrained": {"encoder": SMALL_ENCODER}, "paragraph-vec": {"dim": 16}}.get(name, {})
    fit = saved_model(tmp_path / "model", name, sample, small_parser, **settings)
    classifier, rows = sentlab.load(tmp_path / "model"), fit.split.dev
    for_mlflow = {".yaml", ".txt", ".whl"}
    assert {file.suffix for file in tmp_path.rglob("*.*")} - for_mlflow == {".json", ".arrow", ".safetensors"}
    texts = zip(sample.corpus.sentences["text"].take(rows).to_pylist(), sample.trees(rows), strict=True)
    found = classifier.answers_to([Query(text, tree=tree) for text, tree in texts])
    expected = fit.model.predict(fit.sentences.take(rows))
    np.testing.assert_allclose([list(answer.probabilities.values()) for answer in found], expected, atol=1e-5)
    for text, answer in zip(TEXTS, classifier.predict(TEXTS), strict=True):
        why = json.loads(json.dumps(classifier.explain(text), allow_nan=False))
        assert why["probabilities"] == pytest.approx(answer.probabilities, abs=1e-4)
        assert sum(why["probabilities"].values()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("name", "method"), [("cnn-rand", "filters"), ("binb", "weights"), ("nbsvm", "weights")])
def test_the_phrases_add_up_to_the_lead_but_for_a_constant(name, method, sample, tmp_path):
    saved_model(tmp_path / "model", name, sample, rows=600)
    rests = []
    for row in range(8):
        why = sentlab.load(tmp_path / "model").explain(sample.corpus.sentences["text"][row].as_py())
        shares = sum(phrase["weight"] for phrase in why["phrases"]) + why["other_phrases"]
        lead = np.log(why["probabilities"]["positive"] / why["probabilities"]["negative"])
        rests.append(lead - (shares if why["label"] == "positive" else -shares))
        assert why["method"] == method
        assert all(p["text"] == " ".join(why["tokens"][p["start"] : p["end"]]) for p in why["phrases"])
    assert np.ptp(rests) < 1e-3


def test_a_tree_model_parses_new_text_unless_it_is_given_a_tree(sample, small_parser, tmp_path):
    saved_model(tmp_path / "model", "rntn", sample, small_parser)
    classifier, given = (
        sentlab.load(tmp_path / "model"),
        read_tree("(2 (2 (2 (2 (2 the) (2 plot)) (2 is)) (2 not)) (2 good))"),
    )

    def spans(*tree):
        return {(node["start"], node["end"]) for node in classifier.explain("the plot is not good", *tree)["tree"]}

    assert spans() == set(small_parser.parse([given.leaves])[0].spans()) != spans(given) == set(given.spans())


@pytest.fixture(scope="module")
def saved(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    saved_model(folder, "nb", sample)
    return folder


def test_what_is_no_text_is_refused(saved):
    with pytest.raises(sentlab.SentlabError, match="text 2 is of type NoneType"):
        sentlab.load(saved).predict(["a", None])


def test_a_long_text_is_cut_and_counted(saved, caplog):
    cut, start = sentlab.load(saved).predict(["a" * 50_000 + " awful", "a" * 50_000])
    assert cut == start
    assert "1 row has a text that was cut to 50,000 characters" in caplog.text


@pytest.mark.parametrize("file", ["classifier.json", "model.json", "words.arrow", "weights.safetensors"])
def test_a_file_that_is_cut_short_is_named(saved, tmp_path, file):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:-20])
    with pytest.raises(sentlab.SentlabError, match=file):
        sentlab.load(folder)


def test_a_later_format_is_refused(saved, tmp_path):
    description = shutil.copytree(saved, tmp_path / "model") / "classifier.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 6}))
    with pytest.raises(sentlab.SentlabError, match="newer sentlab; upgrade"):
        sentlab.load(description.parent)
