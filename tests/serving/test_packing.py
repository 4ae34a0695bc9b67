"""Calibrated models, ensembles and frozen encoders, saved and loaded."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.plugins import run_plugin, use_plugins
from sentlab.pipeline.models.ridge.kernel_ridge import KernelRidge, RidgeSettings
from sentlab.pipeline.portable.pooling import pooled
from sentlab.pipeline.saved_models.packing import calibrated, ensemble_of
from sentlab.pipeline.storage import read_json
from tests.builders import plugin_source, reviews, saved_model, tiny_sentence_encoder
from tests.programs import ROOT

EARLIER = ROOT / "tests" / "format_1" / "models"
TEXTS = ["The plot is not very good.", "", "a dull, dull film"]
PROVENANCE = {"arm": "both", "corpus": "synthetic", "scores_of_the_arm": {}}


@pytest.fixture(scope="module")
def plain(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    for name in ("nb", "nbsvm"):
        saved_model(folder / name, name, sample, rows=100)
    return {path.name: sentlab.load(path) for path in folder.iterdir()} | {"rntn": sentlab.load(EARLIER / "rntn")}


def plugins_classifier(like):
    source = plugin_source().encode()
    kind = run_plugin("mine.py", source).models["mine"].model
    model = kind(kind.Settings(), like.model.task)
    model.load_weights({"nothing": np.zeros(1)})
    return replace(like, model=model, family="mine", plugin=source)


def on_encoders(like, *folders):
    settings = RidgeSettings(
        **dict(zip(("encoder", "second_encoder"), map(str, folders), strict=False)), frequencies=16
    )
    model, texts = KernelRidge(settings, like.model.task), np.array([text for text, _ in reviews()], object)
    model.train_epoch(replace(Examples.of([[0]] * len(texts), [0, 1] * (len(texts) // 2)), texts=texts), 1)
    return replace(like, model=model, family="kernel-ridge")


def copies(classifier, folder):
    """Yield the classifier, then itself as it is loaded, saved over its own folder, and pickled."""
    yield classifier
    for _ in range(2):
        classifier.save(folder)
        yield (classifier := sentlab.load(folder, trust_plugin=True))
    yield pickle.loads(pickle.dumps(classifier))


def test_calibration_is_kept_and_scales_the_explanation(plain, tmp_path):
    before = plain["nbsvm"].explain(TEXTS[0])
    for copy in copies(calibrated(plain["nbsvm"], 6), tmp_path / "model"):
        assert (copy.is_calibrated, copy.family, copy.about) == (True, "nbsvm", plain["nbsvm"].about)
        np.testing.assert_allclose(copy.probabilities(TEXTS), pooled([plain["nbsvm"].probabilities(TEXTS)], [6]))
        assert copy.explain(TEXTS[0])["phrases"][0]["weight"] == pytest.approx(6 * before["phrases"][0]["weight"])
    # This is how 0.1.0 reads the file.
    with pytest.raises(sentlab.SentlabError, match="newer sentlab"):
        read_json(tmp_path / "model" / "classifier.json")


def test_the_root_of_a_calibrated_tree_has_the_answers_probability(plain):
    why = calibrated(plain["rntn"], 3).explain(TEXTS[0])
    root = plain["rntn"].explain(TEXTS[0])["tree"][-1]
    assert why["tree"][-1]["label"] == root["label"]
    assert why["tree"][-1]["probability"] > root["probability"]


def test_an_ensemble_pools_models_of_any_kind(plain, tmp_path):
    members = [plain["nb"], plain["nbsvm"], plain["rntn"], plugins_classifier(plain["nb"])]
    weights = [0.5, 0, 2, 0.01]
    expected = pooled([member.probabilities(TEXTS) for member in members], weights)
    for copy in copies(ensemble_of(members, weights, PROVENANCE), tmp_path / "model"):
        assert (copy.family, copy.about["provenance"]) == ("ensemble", PROVENANCE)
        assert [part.family for part in copy.parts] == ["nb", "rntn", "mine"]
        np.testing.assert_allclose([[*answer.probabilities.values()] for answer in copy.predict(TEXTS)], expected)
    with pytest.raises(sentlab.SentlabError, match="--trust-plugin"):
        sentlab.load(tmp_path / "model")


def test_an_ensemble_is_explained_by_omission(plain):
    ensemble = ensemble_of([plain["nb"], plain["nbsvm"]], [0.5, 3], PROVENANCE)
    why = json.loads(json.dumps(ensemble.explain("very dull"), allow_nan=False))
    whole, without = (
        np.log(found[why["label"]] / found[why["runner_up"]]) for _, found in ensemble.predict(["very dull", "very"])
    )
    assert {phrase["text"]: phrase["weight"] for phrase in why["phrases"]}["dull"] == pytest.approx(
        whole - without, abs=1e-4
    )
    assert ensemble.explain("")["phrases"] == []


def test_members_share_one_copy_of_each_encoder_and_a_missing_one_is_named(plain, tmp_path):
    first, second = (tiny_sentence_encoder(tmp_path / str(seed), seed) for seed in (1, 2))
    members = [on_encoders(plain["nb"], *folders) for folders in ([first], [second, first])]
    expected = (ensemble := ensemble_of(members, [1, 1], PROVENANCE)).probabilities(TEXTS)
    shutil.rmtree(first)
    shutil.rmtree(second)
    for copy in copies(ensemble, tmp_path / "model"):
        assert np.array_equal(copy.probabilities(TEXTS), expected)
    assert sorted(path.parent.name for path in tmp_path.glob("model/*/model.safetensors")) == ["encoder", "encoder-2"]
    shutil.rmtree(tmp_path / "model" / "encoder")
    with pytest.raises(sentlab.SentlabError, match="encoder is missing"):
        sentlab.load(tmp_path / "model")


def test_a_plugin_does_not_take_over_a_saved_built_in_model_of_its_name(plain, tmp_path, monkeypatch):
    monkeypatch.setattr("sentlab.pipeline.models.registry.RESERVED_MODELS", ())  # as for any model added since 0.1.0
    plain["nb"].save(tmp_path / "model")
    use_plugins({"mine.py": plugin_source("nb").encode()})
    try:
        for copy in copies(sentlab.load(tmp_path / "model"), tmp_path / "again"):
            assert copy.predict(TEXTS) == plain["nb"].predict(TEXTS)
    finally:
        use_plugins({})


def test_a_users_own_folder_named_encoder_is_not_replaced(plain, tmp_path):
    (tmp_path / "encoder").mkdir()
    with pytest.raises(sentlab.SentlabError, match="something other than a saved model"):
        plain["nb"].save(tmp_path)


def test_mlflow_serves_an_ensemble(plain, tmp_path):
    import mlflow.pyfunc

    ensemble = ensemble_of([plain["nb"], plain["nbsvm"]], [0.5, 3], PROVENANCE)
    ensemble.save(tmp_path / "model")
    found = mlflow.pyfunc.load_model(str(tmp_path / "model")).predict(TEXTS)
    assert list(found.itertuples(index=False, name=None)) == ensemble.predict(TEXTS)
