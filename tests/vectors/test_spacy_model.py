import numpy as np
import pytest

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.vectors.sources import VectorSource
from sentlab.pipeline.vectors.spacy_model import find_vocab, read_spacy

spacy = pytest.importorskip("spacy")


def save_model(folder, **rows):
    nlp = spacy.blank("xx")
    for word, row in rows.items():
        nlp.vocab.set_vector(word, np.float32(row))
    nlp.to_disk(folder)
    return str(folder)


def test_reads_a_folder_without_its_pipeline(tmp_path):
    model = save_model(tmp_path, good=[1, 2], det=[3, 4], хорошо=[5, 6], other=[7, 8])
    (tmp_path / "config.cfg").unlink()
    rows = read_spacy(model, ["good", "det", "хорошо", "absent"])
    assert {word: row.tolist() for word, row in rows.items()} == {"good": [1, 2], "det": [3, 4], "хорошо": [5, 6]}


def test_reads_an_installed_package(tmp_path, monkeypatch):
    (tmp_path / "xx_tiny").mkdir()
    (tmp_path / "xx_tiny/__init__.py").write_text("raise AssertionError('imported')")
    save_model(tmp_path / "xx_tiny/xx_tiny-1.0.0", good=[1, 2])
    monkeypatch.syspath_prepend(tmp_path)
    assert read_spacy("xx_tiny", ["good"])["good"].tolist() == [1, 2]


def test_subword_models_give_spacys_own_vector(tmp_path):
    nlp = spacy.blank("xx")
    table = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    nlp.vocab.vectors = spacy.vectors.Vectors(data=table, mode="floret", minn=2, maxn=3, hash_count=2)
    nlp.to_disk(tmp_path)
    np.testing.assert_array_equal(read_spacy(str(tmp_path), ["hyvä"])["hyvä"], nlp.vocab.get_vector("hyvä"))


def test_saving_again_changes_the_fingerprint(tmp_path):
    source = VectorSource(source=f"spacy:{save_model(tmp_path, good=[1, 2])}")
    before = source.fingerprint()
    assert source.fingerprint() == before
    save_model(tmp_path, good=[1, 2], bad=[3, 4])
    assert source.fingerprint() != before


def test_missing_empty_and_damaged_models_are_explained(tmp_path):
    with pytest.raises(SentlabError, match="spacy download xx_absent"):
        VectorSource(source="spacy:xx_absent").check()
    with pytest.raises(SentlabError, match="has no word vectors"):
        find_vocab(save_model(tmp_path / "empty"))
    model = save_model(tmp_path / "damaged", good=[1, 2])
    (tmp_path / "damaged/vocab/vectors").write_bytes(b"")
    with pytest.raises(SentlabError, match="cannot read the spaCy model"):
        read_spacy(model, ["good"])
