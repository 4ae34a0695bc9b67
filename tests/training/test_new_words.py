"""Words that only held-out rows have. Their vectors give the label away, but a served model has no such vectors."""

from dataclasses import replace

import numpy as np
import pytest

from sentlab.pipeline.corpora.splits import Split
from sentlab.pipeline.portable.text.tokens import TOKENISERS
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.inspection import neighbours
from sentlab.pipeline.training.reading import Reader
from sentlab.pipeline.training.saving import load_model, save_model
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from sentlab.pipeline.vectors.vocabulary import Vocabulary, WordVectors
from tests.builders import spec_for


def texts(split, count):
    return [f"it is {label}{split}{n}" for n in range(count) for label in ("bad", "good")]


@pytest.fixture
def dataset(tmp_path):
    for split, count in (("train", 100), ("dev", 10), ("test", 10)):
        rows = (f"{text},{'good' if 'good' in text else 'bad'}\n" for text in texts(split, count))
        (tmp_path / f"{split}.csv").write_text("text,label\n" + "".join(rows))
    corpus = read_own(OwnFiles(path=tmp_path)).corpus
    return Dataset(corpus, Vocabulary.of(corpus))


def fit_on(dataset, split=None):
    words = dataset.words("tokens")
    matrix = np.array([[word.startswith("bad"), word.startswith("good")] for word in words], np.float32)
    spec = spec_for("cnn-static", unit="sentences", epochs=5, batch_size=5, maps=10)
    return Fit(spec, dataset, WordVectors(matrix, np.array(words) != ""), split=split)


def served(fit, folder, sentences):
    save_model(folder, "cnn", fit.model, ("bad", "good"))
    model = load_model(folder)
    return model.predict(Reader(model, TOKENISERS[fit.dataset.corpus.info.tokeniser]).from_texts(sentences))


def scored(fit):
    list(fit.epochs())
    return np.array(fit.predictions()["probabilities"].to_pylist())[len(fit.split.dev) :]


def test_a_users_trial_scores_what_its_saved_model_gives_for_new_words(dataset, tmp_path):
    probabilities = scored(fit := fit_on(dataset))
    assert (probabilities.argmax(axis=1) == [0, 1] * 10).mean() == 0.5
    for sentences in (texts("test", 10), texts("new", 10)):
        np.testing.assert_allclose(served(fit, tmp_path / "model", sentences), probabilities, atol=1e-6)


def test_a_model_trained_on_all_the_data_knows_dev_words_and_no_test_word(dataset, tmp_path):
    nothing = np.array([], np.int64)
    fit = fit_on(dataset, Split(dataset.corpus.rows("train", "dev"), nothing, nothing))
    for epoch in range(1, 6):
        fit.model.train_epoch(fit.weighted, epoch)
    dev, test, new = (served(fit, tmp_path / "model", texts(split, 10)) for split in ("dev", "test", "new"))
    assert dev.argmax(axis=1).tolist() == [0, 1] * 10
    np.testing.assert_array_equal(test, new)


def test_a_published_corpus_keeps_the_vectors_of_held_out_words(dataset):
    corpus = replace(dataset.corpus, info=dataset.corpus.info.model_copy(update={"own": False}))
    assert scored(fit_on(replace(dataset, corpus=corpus))).argmax(axis=1).tolist() == [0, 1] * 10


def test_a_word_that_the_model_lacks_is_no_neighbour(dataset):
    vectors = fit_on(dataset).model.task.vectors
    tuned = Fit(spec_for("cnn-non-static", unit="sentences"), dataset, vectors).model
    (found,) = neighbours(tuned, vectors, ["goodtrain0"])
    assert [word[:9] for word in found["before"] + found["after"]] == ["goodtrain"] * 10
