"""Bundles of encoders that have a prompt, another architecture, or more weights than one ONNX file holds."""

import shutil

import pytest
import torch
import transformers

import sentlab
from sentlab.pipeline.bundling import checking, graphs
from sentlab.pipeline.features import bert
from sentlab.pipeline.portable.running.bundled import Bundled
from tests.builders import tiny_sentence_encoder
from tests.serving.test_bundles import NEW, assert_answers_alike, fitted

pytestmark = pytest.mark.slow


@pytest.fixture
def encoder(tmp_path):
    return tiny_sentence_encoder(tmp_path / "tiny")


@pytest.mark.parametrize(
    ("task", "model"), [("label", "kernel-ridge"), ("label", "pretrained"), ("tags", "pretrained")]
)
def test_modernbert_is_bundled(task, model, encoder, here):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    marks = {"pad_token_id": 0, "cls_token_id": 2, "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    # Its second layer sees only near pieces: all of those that are traced, and not all of a long text's.
    config = transformers.ModernBertConfig(vocab_size=32, local_attention=16, initializer_range=0.5, **sizes, **marks)
    torch.manual_seed(0)
    transformers.ModernBertModel(config).save_pretrained(encoder)
    saved = fitted(task, model, encoder, set={"epochs": 1} if model == "pretrained" else {}).model
    sentlab.bundle(saved, here / "bundle")
    assert_answers_alike(saved, here / "bundle")


def test_a_prompt_goes_into_the_saved_model_and_its_bundle(encoder, here):
    plain = fitted("label", "encoder", encoder).model
    fitted("label", "encoder", encoder, set={"prompt": "the plot "}, out=here / "fitted")
    shutil.rmtree(encoder)
    saved = sentlab.load(here / "fitted")
    assert saved.model.encodes[0](["awful"]) == pytest.approx(plain.model.encodes[0](["the plot awful"]))
    assert saved.model.learnt["centre"] != pytest.approx(plain.model.learnt["centre"], abs=1e-3)
    sentlab.bundle(saved, here / "bundle")
    assert_answers_alike(saved, here / "bundle")


@pytest.mark.parametrize("keeps_eight_bits", [True, False])
def test_a_graph_too_large_for_one_file_is_kept_with_its_data(encoder, here, monkeypatch, keeps_eight_bits):
    monkeypatch.setattr(graphs, "LARGEST_FILE", 1000)
    monkeypatch.setattr(bert, "_LARGEST_GRAPH", 1000)
    monkeypatch.setattr(checking, "LEAST_AGREEMENT", 0.9 if keeps_eight_bits else 2)
    saved = fitted("label", "hybrid", encoder, seeds=3, folds=5, out=here / "fitted").model
    assert sentlab.bundle(saved, here / "bundle").is_eight_bit == keeps_eight_bits
    if not keeps_eight_bits:
        assert_answers_alike(saved, here / "bundle")
    before = (loaded := Bundled(here / "bundle")).predict(NEW)
    data = here / "bundle/weights/encoder-1.onnx.data"
    data.write_bytes(bytes(data.stat().st_size))
    assert loaded.predict(NEW[::-1]) == before[::-1]
    with pytest.raises(sentlab.SentlabError, match=r"encoder-1\.onnx\.data is missing or damaged"):
        Bundled(here / "bundle")
