import logging

import numpy as np
import pytest

from sentlab.pipeline.features.cache import encoded_texts
from sentlab.pipeline.features.encoded import keys_of
from sentlab.pipeline.features.frozen import open_encoder
from sentlab.pipeline.features.sources import locate
from tests.builders import reviews, tiny_sentence_encoder

TEXTS = [text for text, _ in reviews()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_sentence_encoder(tmp_path_factory.mktemp("encoder"))


def test_vectors_are_those_of_sentence_transformers_in_the_order_asked(folder):
    texts = ["the plot is lovely the cast is awful", "", *TEXTS * 3, "superb"]
    expected = open_encoder(folder).network.encode(texts, normalize_embeddings=True)
    assert open_encoder(folder).encode(texts) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("place", [0, 19, 20, 31, 100, 199])
def test_every_word_of_a_long_text_counts(folder, place):
    words = ["plot"] * 200
    changed = [*words[:place], "awful", *words[place + 1 :]]
    first, second = open_encoder(folder).encode([" ".join(words), " ".join(changed)])
    assert np.linalg.norm(first) == pytest.approx(1)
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
