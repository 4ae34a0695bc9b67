import json
import logging
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from sentlab.pipeline.features.bert import BertEncoder
from sentlab.pipeline.features.cache import encoded_texts
from sentlab.pipeline.features.encoded import keys_of
from sentlab.pipeline.features.frozen import FrozenEncoder
from sentlab.pipeline.features.opening import open_encoder
from sentlab.pipeline.features.sources import ENGLISH, MULTILINGUAL, OTHER_ENGLISH, locate
from tests.builders import reviews, tiny_sentence_encoder

TEXTS = [text for text, _ in reviews()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_sentence_encoder(tmp_path_factory.mktemp("encoder"))


def test_vectors_are_those_of_sentence_transformers_in_the_order_asked(folder):
    texts = ["the plot is lovely the cast is awful", "", *TEXTS * 3, "superb"]
    plain = SentenceTransformer(str(folder)).encode(texts, normalize_embeddings=True)
    assert (expected := FrozenEncoder(folder).encode(texts))[:, 0] == pytest.approx(plain, abs=1e-6)
    assert isinstance(open_encoder(folder), BertEncoder)
    assert open_encoder(folder).encode(texts) == pytest.approx(expected, abs=1e-6)


@pytest.mark.integration
@pytest.mark.parametrize("source", [ENGLISH, OTHER_ENGLISH, MULTILINGUAL])
def test_the_usual_encoders_run_without_torch_and_give_its_vectors_even_once_saved(source, tmp_path):
    files = locate(source)
    texts = [
        "",
        " ",
        "Café NAÏVE, isn't it? ",
        "这部电影很好看",
        "👍🏽 a\tb\nc",
        "x" * 300,
        "[CLS] <s>",
        " ".join(TEXTS * 2),
    ]
    (quick := open_encoder(files.folder, files.prompt)).save(tmp_path / "ours")
    (plain := FrozenEncoder(files.folder, files.prompt)).save(tmp_path / "theirs")
    expected, reopened = plain.encode(texts), open_encoder(tmp_path / "theirs")
    assert isinstance(quick, BertEncoder) and isinstance(reopened, BertEncoder)
    for encoder in (quick, reopened, FrozenEncoder(tmp_path / "ours")):
        assert encoder.encode(texts) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("config.json", {"hidden_act": "relu"}),
        ("1_Pooling/config.json", {"pooling_mode": "cls"}),
        ("1_Pooling/config.json", {"include_prompt": False}),
        ("tokenizer_config.json", {"do_lower_case": False}),
        ("sentence_bert_config.json", {"max_seq_length": 20}),
    ],
)
def test_an_unusual_encoder_gives_the_vectors_of_sentence_transformers_too(folder, tmp_path, file, change):
    FrozenEncoder(folder).save(tmp_path)
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | change))
    texts = ["The plot is AWFUL", " ".join(TEXTS)]
    expected = FrozenEncoder(tmp_path, "the ").encode(texts)
    assert open_encoder(tmp_path, "the ").encode(texts) == pytest.approx(expected, abs=1e-6)


def test_an_encoder_needs_its_files_no_more_once_it_is_open(folder, tmp_path):
    opened = open_encoder(shutil.copytree(folder, tmp_path / "copy"))
    shutil.copyfile(
        tiny_sentence_encoder(tmp_path / "other", 1) / "model.safetensors", tmp_path / "copy/model.safetensors"
    )
    opened.save(tmp_path / "saved")
    for encoder in (opened, open_encoder(tmp_path / "saved")):
        assert np.array_equal(encoder.encode(TEXTS), open_encoder(folder).encode(TEXTS))


@pytest.mark.parametrize("place", [0, 19, 20, 31, 100, 199])
def test_every_word_of_a_long_text_counts(folder, place):
    words = ["plot"] * 200
    changed = [*words[:place], "awful", *words[place + 1 :]]
    first, second = open_encoder(folder).encode([" ".join(words), " ".join(changed)])
    assert np.linalg.norm(first, axis=1) == pytest.approx(1)
    assert np.abs(first - second).max() > 1e-4


def test_a_prompt_is_saved_with_the_encoder(folder, tmp_path):
    plain, expected = open_encoder(folder).encode(["awful", "the plot awful"])
    open_encoder(folder, "the plot ").save(tmp_path / "saved")
    found = open_encoder(tmp_path / "saved").encode(["awful"])[0]
    assert found == pytest.approx(expected, abs=1e-6)
    assert found != pytest.approx(plain, abs=1e-3)


def test_a_text_is_encoded_once_for_each_encoders_content_and_again_if_its_file_is_damaged(folder, tmp_path, caplog):
    def encode(texts, encoder=folder):
        caplog.clear()
        with caplog.at_level(logging.INFO, "sentlab"):
            found = encoded_texts(texts, locate(str(encoder)), tmp_path / "cache", False)
        rows, known = found.places(keys_of(texts))
        assert known.all()
        assert found.vectors[rows] == pytest.approx(open_encoder(encoder).encode(texts), abs=1e-6)
        return [message for message in caplog.messages if message.startswith("encoding")]

    assert encode(TEXTS[:50] * 2) == ["encoding 50 texts"]
    assert encode(TEXTS) == ["encoding 30 texts"]
    assert encode(TEXTS[::-1], tiny_sentence_encoder(tmp_path / "same")) == []
    assert encode(TEXTS, tiny_sentence_encoder(tmp_path / "same", seed=1)) == ["encoding 80 texts"]
    for path in tmp_path.glob("cache/*/*.arrow"):
        path.write_bytes(path.read_bytes()[:100])
    assert encode(TEXTS) == ["encoding 80 texts"]
