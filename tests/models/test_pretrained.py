import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import scan_cache_dir
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from sentlab.pipeline.contract import checks as contract
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.pretrained import networks
from sentlab.pipeline.models.pretrained.fine_tuned import Pretrained, PretrainedSettings
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.training.saving import load_model, save_model
from tests.builders import SMALL_ENCODER
from tests.programs import call, rows_by_arm

PIECES = ["<s>", "<pad>", "</s>", "<unk>", "a", "good", "bad", "film", "plot"]
SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
CONFIGS = {
    "bert": SIZES | {"initializer_range": 0.3, "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0},
    "roberta": SIZES | {"max_position_embeddings": 514},
    "gpt2": {"n_embd": 8, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 2},
    "xlnet": {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 16, "initializer_range": 0.3},
    "t5": {"d_model": 8, "num_layers": 1, "num_heads": 2, "d_ff": 16, "d_kv": 4},
}
TEXTS, LABELS = ["bad", "good", "a bad film", "a good film", "bad plot", "good plot"], [0, 1, 0, 1, 0, 1]


def tiny_encoder(folder, kind="bert", loader=transformers.AutoModel):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(PIECES), **CONFIGS[kind])
    loader.from_config(config).save_pretrained(folder)
    tokeniser = Tokenizer(models.WordLevel({piece: number for number, piece in enumerate(PIECES)}, "<unk>"))
    tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
    padding = {}
    if kind != "gpt2":
        marks = [("<s>", 0), ("</s>", 2)]
        tokeniser.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=marks)
        padding = {"pad_token": "<pad>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokeniser, **padding).save_pretrained(folder)
    return folder


def examples(texts, labels=None):
    return replace(Examples.of([[0] * len(text.split()) for text in texts], labels), texts=np.array(texts, object))


def fingerprint(encoder, **settings):
    return Pretrained.fingerprint(PretrainedSettings(encoder=str(encoder), **settings))


def trained(encoder, texts=TEXTS, labels=LABELS, classes=2, seed=0, **settings):
    fingerprint(encoder, **settings)
    model = Pretrained(PretrainedSettings(encoder=str(encoder), epochs=1, **settings), Task([""], classes, seed))
    model.train_epoch(examples(texts, labels), 1)
    return model


@pytest.mark.integration
def test_an_encoder_on_the_hub_is_known_by_its_commit():
    commit = fingerprint(SMALL_ENCODER, revision="main")
    cached = next(repo for repo in scan_cache_dir().repos if repo.repo_id == SMALL_ENCODER)
    assert commit == cached.refs["main"].commit_hash


def test_an_encoder_in_a_folder_is_known_by_its_files(tmp_path):
    first, changed = tiny_encoder(tmp_path / "first"), tiny_encoder(tmp_path / "changed", "roberta")
    copy = shutil.copytree(first, tmp_path / "copy")
    assert fingerprint(first) == fingerprint(copy) != fingerprint(changed)
    assert fingerprint(tiny_encoder(copy, "roberta")) == fingerprint(changed)


@pytest.mark.integration
def test_tune_trains_an_encoder_named_by_the_user(tmp_path):
    grid = f"corpora: [synthetic]\nseeds: 1\narms: [{{model: pretrained, settings: {{encoder: {SMALL_ENCODER}}}}}]\n"
    (tmp_path / "mine.yaml").write_text(grid + "defaults: {epochs: 1, unit: sentences, longest: 8}\n")
    call(tmp_path, "tune", "--grid", "mine.yaml", "--out", "out", "--workers", 0)
    assert rows_by_arm(tmp_path / "out")["pretrained"]["metrics"]["accuracy"]["mean"] > 0.55


@pytest.mark.parametrize("labels", [LABELS, [0, 1, 2, 0, 1, 2], [0, 2, 0, 2, 0, 2]])
@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_the_head_starts_as_logistic_regression_on_the_encoders_own_vectors(tmp_path, pooling, labels):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    encoder = SentenceTransformer(modules=[Transformer(str(tiny_encoder(tmp_path / "bare"))), Pooling(8, pooling)])
    encoder.save(str(tmp_path / "pooled"), create_model_card=False)
    vectors = encoder.encode(TEXTS, normalize_embeddings=True)
    expected = LogisticRegression(C=20).fit(vectors, labels).predict_proba(vectors)
    model = trained(tmp_path / "pooled", labels=labels, classes=1 + max(labels), rate=1e-12, head_rate=1e-12)
    assert model.predict(examples(TEXTS))[:, sorted(set(labels))] == pytest.approx(expected, abs=5e-3)


def test_pooling_is_read_in_its_older_spelling_too(tmp_path):
    (tiny_encoder(tmp_path) / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert trained(tmp_path).classifier.description["pooling"] == "cls"


@pytest.mark.parametrize("tune_pieces", [False, True])
def test_the_word_pieces_are_tuned_only_if_asked(tmp_path, tune_pieces):
    before = transformers.AutoModel.from_pretrained(tiny_encoder(tmp_path)).get_input_embeddings().weight
    after = trained(tmp_path, tune_pieces=tune_pieces).classifier.encoder.get_input_embeddings().weight
    assert torch.equal(before, after) != tune_pieces


@pytest.mark.parametrize(("share", "tuned"), [(0.5, {"1"}), (1, {"0", "1"})])
def test_only_the_upper_layers_are_tuned(tmp_path, share, tuned):
    before = transformers.AutoModel.from_pretrained(tiny_encoder(tmp_path)).encoder.layer.state_dict()
    after = trained(tmp_path, tuned_layers=share).classifier.encoder.encoder.layer.state_dict()
    assert {name[0] for name in before if not torch.equal(before[name], after[name])} == tuned


def test_an_anchor_of_as_many_rows_as_there_are_halves_the_change_without_steering_training(tmp_path):
    def after_three_epochs(**settings):
        model = Pretrained(PretrainedSettings(encoder=str(tmp_path), **settings), Task([""], 2))
        for epoch in (1, 2, 3):
            model.train_epoch(examples(TEXTS, LABELS), epoch)
        return model.weights()["head.weight"]

    tiny_encoder(tmp_path)
    start, tuned = after_three_epochs(head_rate=1e-12), after_three_epochs(head_rate=0.1, anchor=0)
    assert np.abs(tuned - start).max() > 0.05
    assert after_three_epochs(head_rate=0.1, anchor=3) == pytest.approx((start + tuned) / 2, abs=1e-4)


@pytest.mark.parametrize(
    "check", [contract.goes_on_from_a_snapshot_as_if_never_stopped, contract.repeats_under_its_seed]
)
@pytest.mark.parametrize("settings", [{}, PretrainedSettings.if_not_stored], ids=["default", "stored"])
def test_either_head_repeats_and_resumes_exactly(tmp_path, settings, check):
    chosen = PretrainedSettings(encoder=str(tiny_encoder(tmp_path)), **settings)
    assert check(contract.Subject.of("label")(entry_for("pretrained"), chosen)) is None


def test_a_long_text_is_learnt_and_read_to_its_end(tmp_path):
    texts = ["a film " * 10 + word for word in ("bad", "good")]
    model = trained(tiny_encoder(tmp_path), texts, [0, 1], max_pieces=8, rate=1e-12, head_rate=1e-12)
    assert model.predict(examples(texts)).argmax(1).tolist() == [0, 1]
    assert model.classifier.read(["a good film a bad plot a"]) == [[[0, 4, 5, 7, 4, 2], [0, 6, 8, 4, 2]]]


def test_a_batch_that_is_split_to_save_memory_gives_the_same_gradients(tmp_path, monkeypatch):
    whole = trained(tiny_encoder(tmp_path)).classifier.head.weight.grad
    monkeypatch.setattr(networks, "_PIECES_AT_ONCE", 20)
    assert torch.allclose(trained(tmp_path).classifier.head.weight.grad, whole, atol=1e-4)


def test_a_head_that_cuts_texts_says_so_in_training_and_in_prediction(tmp_path, caplog):
    model = trained(tiny_encoder(tmp_path), head="random", max_pieces=4)
    model.predict(examples(["good plot"]))
    model.predict(examples(["a good plot"]))
    assert [message.partition(";")[0] for message in caplog.messages] == [
        "2 of 6 texts are cut after 4 word pieces",
        "1 of 1 texts are cut after 4 word pieces",
    ]


@pytest.mark.parametrize(("kind", "max_pieces"), [("gpt2", 128), ("xlnet", 128), ("roberta", 512)])
def test_other_architectures_train_and_load_without_their_files(tmp_path, kind, max_pieces):
    texts = [*TEXTS, "", "good " * 1020]
    model = trained(tiny_encoder(tmp_path / "encoder", kind), texts, [*LABELS, 0, 1], max_pieces=max_pieces)
    save_model(tmp_path / "model", "pretrained", model, ("bad", "good"))
    shutil.rmtree(tmp_path / "encoder")
    probabilities = load_model(tmp_path / "model").predict(examples(texts))
    assert np.array_equal(probabilities, model.predict(examples(texts)))
    assert probabilities[:2].argmax(1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("roberta", {"max_pieces": 513}, "reads 512 pieces"),
        ("roberta", {"max_pieces": 514, "head": "random"}, "reads 512 pieces"),
        ("bert", {"max_pieces": 513}, "reads 512 pieces"),
        ("gpt2", {"head": "random"}, "no padding token"),
        ("xlnet", {"head": "random"}, "padding changes the answers"),
        ("t5", {}, "choose a text encoder"),
    ],
)
def test_what_cannot_work_is_refused_before_training(tmp_path, kind, settings, cause):
    with pytest.raises(SentlabError, match=cause):
        fingerprint(tiny_encoder(tmp_path, kind), **settings)


def test_bertweets_tokeniser_is_refused_before_training(tmp_path):
    (tiny_encoder(tmp_path, "roberta") / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("a 1\n")
    (tmp_path / "bpe.codes").write_text("a a 1\n")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertweetTokenizer"}))
    with pytest.raises(SentlabError, match=r"choose one with a tokenizer\.json"):
        fingerprint(tmp_path)


@pytest.mark.parametrize(
    ("file", "renamed", "cause"),
    [("tokenizer.json", "other", "no tokeniser files"), ("model.safetensors", "pytorch_model.bin", "no .safetensors")],
)
def test_a_folder_that_lacks_a_file_is_refused_before_training(tmp_path, file, renamed, cause):
    (tiny_encoder(tmp_path) / file).rename(tmp_path / renamed)
    with pytest.raises(SentlabError, match=cause):
        fingerprint(tmp_path)


@pytest.mark.parametrize(("head", "kept"), [("random", False), ("inherited", True)])
def test_a_checkpoints_head_is_kept_only_if_asked(tmp_path, head, kept):
    tiny_encoder(tmp_path, loader=transformers.AutoModelForSequenceClassification)
    first, second = (trained(tmp_path, seed=seed, head=head, rate=1e-12).weights() for seed in (0, 1))
    assert np.allclose(first["classifier.weight"], second["classifier.weight"]) == kept
