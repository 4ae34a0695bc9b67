"""An encoder is loaded whole or not at all, with its prompt, and then needs its files no more."""

import json
import shutil

import numpy as np
import pytest
import sentencepiece
import transformers
from safetensors.numpy import load_file, save_file

from sentlab.pipeline.features.cache import encoded_texts
from sentlab.pipeline.features.frozen import FrozenEncoder
from sentlab.pipeline.features.opening import open_encoder
from sentlab.pipeline.features.sources import is_a_folder_of_e5, locate
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.linear.encoder import EncoderSettings
from sentlab.pipeline.models.pretrained.loading import from_files
from tests.builders import reviews, tiny_sentence_encoder

TEXTS = [text for text, _ in reviews()]


def frozen(folder):
    encoder = open_encoder(folder)
    return lambda: (encoder.encode(TEXTS[:1]), encoder.encode(TEXTS[:4]))[1]  # it remembers its last answer


def tuned(folder, head="fitted"):
    classifier = from_files(folder, folder.name, head, 32, 2)
    classifier.network.eval()
    return lambda: classifier.logits(classifier.read(TEXTS[:4])).detach().numpy()


def with_its_own_head(folder):
    return tuned(folder, "random")


every_use = pytest.mark.parametrize("load", [frozen, tuned, with_its_own_head])


@pytest.fixture
def folder(tmp_path):
    return tiny_sentence_encoder(tmp_path / "encoder")


def rewrite(folder, change):
    weights = change(load_file(folder / "model.safetensors"))
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def without(part):
    return lambda weights: {name: array for name, array in weights.items() if part not in name}


@every_use
@pytest.mark.parametrize(
    "change",
    [
        without("layer.0.output.dense.weight"),
        without("embeddings.LayerNorm.bias"),
        lambda weights: {f"module.{name}": array for name, array in weights.items()},
    ],
)
def test_an_encoder_that_lacks_a_weight_is_refused(folder, load, change):
    rewrite(folder, change)
    with pytest.raises(SentlabError, match=r"lack \d+ of the 23 weights that its config.json asks for, such as"):
        load(folder)


@every_use
def test_an_encoder_with_nan_weights_is_refused(folder, load):
    name = "embeddings.LayerNorm.bias"
    rewrite(folder, lambda weights: weights | {name: weights[name] * np.nan})
    with pytest.raises(SentlabError, match=f"NaN in its weight .*{name}"):
        load(folder)


def test_a_weight_of_another_shape_is_refused_though_a_heads_may_differ(folder):
    rewrite(folder, lambda weights: weights | {"embeddings.LayerNorm.bias": np.zeros(3, np.float32)})
    with pytest.raises(SentlabError, match="lack 1 of"):
        with_its_own_head(folder)


@every_use
def test_only_a_pooler_or_a_head_may_be_missing(folder, load):
    rewrite(folder, without("pooler"))
    assert np.isfinite(load(folder)()).all()


def test_an_encoder_in_a_numbered_folder_is_checked_too(folder, tmp_path):
    FrozenEncoder(folder).save(saved := tmp_path / "saved")
    modules = json.loads((saved / "modules.json").read_text())
    modules[0]["path"] = "0_Transformer"
    (saved / "modules.json").write_text(json.dumps(modules))
    inner = shutil.copytree(saved, tmp_path / "inner").rename(saved / "0_Transformer")
    frozen(saved)
    rewrite(inner, without("word_embeddings"))
    with pytest.raises(SentlabError, match="lack 1 of"):
        frozen(saved)


def test_a_copy_without_its_list_of_modules_is_refused(folder, tmp_path):
    FrozenEncoder(folder).save(tmp_path / "saved")
    (tmp_path / "saved/modules.json").unlink()
    with pytest.raises(SentlabError, match=r"lacks modules\.json"):
        frozen(tmp_path / "saved")


@every_use
def test_writing_over_its_weights_does_not_change_a_loaded_encoder(folder, tmp_path, load):
    before = (answer := load(folder))()
    shutil.copyfile(tiny_sentence_encoder(tmp_path / "other", 1) / "model.safetensors", folder / "model.safetensors")
    assert np.array_equal(answer(), before)


@every_use
def test_an_encoder_with_only_a_sentencepiece_file_loads(tmp_path, load):
    options = {"model_prefix": tmp_path / "sentencepiece.bpe", "vocab_size": 30, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXTS), **options)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.XLMRobertaModel(transformers.XLMRobertaConfig(vocab_size=40, **sizes)).save_pretrained(tmp_path)
    assert len(np.unique(load(locate(str(tmp_path)).folder)(), axis=0)) == 4


def test_each_prompt_has_its_own_cached_vectors(folder, tmp_path):
    def vectors(text, prompt):
        return encoded_texts([text], locate(str(folder), prompt=prompt), tmp_path / "cache", False).vectors

    assert vectors("awful", None) != pytest.approx(vectors("awful", "the plot "), abs=1e-3)
    assert vectors("awful", "the plot ") == pytest.approx(vectors("the plot awful", None), abs=1e-6)


@pytest.mark.parametrize(
    ("path", "is_e5"),
    [
        *((path, True) for path in ("e5", "models/e5-small-v2/", "/a/multilingual-e5-large", "/a/intfloat_e5-base")),
        ("/hub/models--intfloat--e5-small-v2/snapshots/ffb93f", True),
        *((path, False) for path in ("runs/bert-e5", "e5/bert", "rate_1e5", "intfloat/e5-small-v2")),
    ],
)
def test_a_copy_of_e5_is_known_by_its_name(path, is_e5):
    assert is_a_folder_of_e5(path) == is_e5


def test_a_folder_of_e5_gets_its_prompt_but_not_in_a_model_that_was_trained_without(folder):
    name = str(folder.rename(folder.with_name("e5-small-v2")))
    assert [locate(name, prompt=prompt).prompt for prompt in (None, "")] == ["query: ", ""]
    assert EncoderSettings.completed({"encoder": name, "revision": "main"}, "label")["prompt"] == ""
    assert EncoderSettings.completed({"encoder": name, "prompt": None}, "label")["prompt"] is None
