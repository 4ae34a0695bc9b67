import os
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.corpora.corpus import DEV, PHRASES_ONLY, POOL, TEST, TRAIN, Corpus, CorpusInfo
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import read_json
from sentlab.pipeline.vectors import embed as embed_module
from sentlab.pipeline.vectors.embed import EmbedJob, embed
from sentlab.pipeline.vectors.sources import VectorSource
from sentlab.pipeline.vectors.vocabulary import Vocabulary, WordVectors
from sentlab.pipeline.vectors.word2vec import TextFile

QUICK = {"dim": 8, "epochs": 2, "min_count": 1}


def make_job(out, rows, tokenise=str.split, leaves=None):
    rows = [(TRAIN, rows)] if isinstance(rows, str) else rows
    columns = {"split": [split for split, _ in rows], "tokens": [tokenise(text) for _, text in rows]}
    info = CorpusInfo(name=out.name, classes=("no", "yes"), credit="", class_of_node_label=(0, 1) if leaves else ())
    corpus = Corpus(info, pa.table(columns | ({"leaves": leaves} if leaves else {})))
    return EmbedJob(corpus, Vocabulary.of(corpus), tokenise, out)


def file_source(path, content):
    path.write_text(content, encoding="utf-8")
    return VectorSource(source=str(path))


def found_rows(job):
    vectors = WordVectors.load(job.out)
    assert vectors.matrix.dtype == np.float32
    assert not vectors.matrix[~vectors.found].any()
    words = job.vocabulary.words.filter(vectors.found).to_pylist()
    return dict(zip(words, vectors.matrix[vectors.found].tolist(), strict=True))


def about(job):
    return read_json(job.out / "vectors.json")


def test_exact_form_beats_capitalised_which_beats_lower_case(tmp_path):
    source = file_source(tmp_path / "v", " 9 9\nGood 1 1\ngood 2 2\nParis 3 3\nwhat 4 4\nnasa 5 5\nNasa 6 6\n")
    job = make_job(tmp_path / "out", "good paris What NASA absent")
    embed([job], source, None)
    assert found_rows(job) == {"good": [2, 2], "paris": [3, 3], "What": [4, 4], "NASA": [6, 6]}


def test_coverage_counts_tokens_but_not_tree_leaves(tmp_path, capsys, caplog):
    caplog.set_level("INFO")
    source = file_source(tmp_path / "v", "good 1 3\n. 1 3\n")
    job = make_job(tmp_path / "toy", "good good good film", leaves=[["good", "film", ".", "-LRB-"]])
    embed([job], source, None)
    assert found_rows(job).keys() == {"good", "."}
    expected = {"source": source.source, "dim": 2, "words": 2, "found": 1, "word_coverage": 0.5, "token_coverage": 0.75}
    assert about(job) == {**expected, "sd": 1.0, "saw_test_text": False, "hash": about(job)["hash"]}
    assert caplog.messages == [f"toy: {source.source} has 1 of 2 words (50.0%), 75.0% of running tokens"]
    assert capsys.readouterr() == ("", "")


def test_one_scan_serves_every_job(tmp_path, monkeypatch):
    scans, read = [], embed_module.read_vector_file
    monkeypatch.setattr(embed_module, "read_vector_file", lambda *args: scans.append(args) or read(*args))
    jobs = [make_job(tmp_path / "first", "a b"), make_job(tmp_path / "second", "b c")]
    embed(jobs, file_source(tmp_path / "v", "a 1 1\nb 2 2\nc 3 3\n"), None)
    assert [found_rows(job) for job in jobs] == [{"a": [1, 1], "b": [2, 2]}, {"b": [2, 2], "c": [3, 3]}]
    assert len(scans) == 1


def test_published_set_reads_its_member_of_the_download(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.6B.zip", "w") as archive:
        for dim in (50, 100):
            archive.writestr(f"glove.6B.{dim}d.txt", "good" + " 0.5" * dim)
    job = make_job(tmp_path / "out", "good")
    embed([job], VectorSource(source="glove-6b-100d"), tmp_path / "glove.6B.zip")
    assert found_rows(job) == {"good": [0.5] * 100}


def test_finding_no_word_is_an_error(tmp_path):
    job = make_job(tmp_path / "reviews", "很好 很差")
    with pytest.raises(SentlabError, match="none of the words of reviews"):
        embed([job], file_source(tmp_path / "v", "good 1 2\n"), None)
    assert not job.out.exists()


def test_spacy_source_is_matched_and_checked_like_a_file(tmp_path):
    nlp = pytest.importorskip("spacy").blank("xx")
    nlp.vocab.set_vector("Paris", np.float32([1, 2]))
    nlp.vocab.set_vector("broken", np.float32([1, np.nan]))
    nlp.to_disk(tmp_path / "model")
    source, job = VectorSource(source=f"spacy:{tmp_path / 'model'}"), make_job(tmp_path / "out", "paris absent")
    embed([job], source, None)
    assert found_rows(job) == {"paris": [1, 2]}
    with pytest.raises(SentlabError, match="NaN or infinity for 'broken'"):
        embed([make_job(tmp_path / "other", "paris broken")], source, None)


def test_corpus_vectors_never_see_dev_or_test(tmp_path):
    training = [(TRAIN, "a fine film"), (PHRASES_ONLY, "a film of sorts")]
    alone = make_job(tmp_path / "alone", training)
    beside = make_job(tmp_path / "beside", [(DEV, "dull dull film"), *training, (TEST, "fine fine plot")])
    embed([alone, beside], VectorSource(source="corpus", **QUICK), None)
    assert found_rows(beside).keys() == {"a", "fine", "film", "of", "sorts"}
    assert found_rows(beside) == found_rows(alone)
    assert about(beside)["saw_test_text"] is False


def test_cross_validated_corpus_admits_seeing_test_text(tmp_path, caplog):
    caplog.set_level("INFO")
    job = make_job(tmp_path / "out", [(POOL, "a fine film"), (POOL, ""), (POOL, "a dull film")])
    embed([job], VectorSource(source="corpus", dim=8), None)
    assert found_rows(job).keys() == {"a", "film"}
    assert about(job)["saw_test_text"] is True
    assert "test folds" in caplog.text


def test_text_file_is_tokenised_as_each_corpus_is(tmp_path):
    (tmp_path / "text").write_text("\ufeffхорошо film\r\n\r\nfine-film\r\n", encoding="utf-8")
    text = "хорошо fine fine-film"
    jobs = [make_job(tmp_path / "spaces", text), make_job(tmp_path / "letters", text, re.compile(r"\w+").findall)]
    embed(jobs, VectorSource(source=f"text:{tmp_path / 'text'}", **QUICK), None)
    assert [found_rows(job).keys() for job in jobs] == [{"хорошо", "fine-film"}, {"хорошо", "fine", "film"}]


def test_long_lines_are_cut_to_fit_gensim(tmp_path):
    (tmp_path / "text").write_text("word " * 10_001)
    assert [len(tokens) for tokens in TextFile(tmp_path / "text", str.split)] == [10_000, 1]


@pytest.mark.parametrize(("content", "message"), [(b"caf\xe9 film", "not UTF-8"), (b"a film", "lower min_count")])
def test_unusable_text_is_explained(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(SentlabError, match=message):
        embed([make_job(tmp_path / "out", "film")], VectorSource(source=f"text:{tmp_path / 'text'}"), None)


def train_on_random_text(out, **settings):
    sentences = np.random.default_rng(0).integers(500, size=(2_000, 12))
    job = make_job(out, [(TRAIN, " ".join(map(str, sentence))) for sentence in sentences])
    embed([job], VectorSource(source="corpus", **QUICK | settings), None)
    return job


def test_every_training_setting_has_an_effect(tmp_path):
    changes = [{}, {"dim": 4}, {"window": 1}, {"epochs": 1}, {"min_count": 45}]
    assert len({about(train_on_random_text(tmp_path / "out", **change))["hash"] for change in changes}) == len(changes)


def test_output_is_byte_equal_under_another_hash_seed(tmp_path):
    train_on_random_text(tmp_path / "here")
    script = f"from tests.vectors.test_embed import *; train_on_random_text(Path({str(tmp_path / 'there')!r}))"
    environment = os.environ | {"PYTHONHASHSEED": "4321"}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[2], check=True)
    for name in ("vectors.arrow", "vectors.json"):
        assert (tmp_path / "here" / name).read_bytes() == (tmp_path / "there" / name).read_bytes()


def kim_tokens(text):
    text = re.sub(r"[^A-Za-z0-9(),!?'`]", " ", text)
    text = re.sub(r"('s|'ve|n't|'re|'d|'ll)", r" \1", text)
    return re.sub(r"([(),!?])", r" \1 ", text).lower().split()


@pytest.mark.mirror
def test_word2vec_44k_on_mr(mirror, tmp_path):
    texts = [(mirror / f"rt-polarity.{label}").read_text("latin-1") for label in ("pos", "neg")]
    job = make_job(tmp_path / "mr", [(POOL, text) for text in texts], kim_tokens)
    source = VectorSource(source="word2vec-44k")
    # With no URLs, a mirror that lacks the file fails the test without a download.
    embed([job], source, locate(replace(source.download, urls=())))
    assert (about(job)["words"], about(job)["found"], about(job)["dim"]) == (18_765, 12_415, 300)
    assert about(job)["sd"] == pytest.approx(0.058, abs=0.001)
