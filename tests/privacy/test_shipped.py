"""Nothing that is shipped or uploaded spells what only one row has."""

import socket
import subprocess

import numpy as np
import pandas as pd
import psutil
import pycrfsuite
import pytest
import requests
from mlflow import MlflowClient

import sentlab
from sentlab.pipeline.catalog.drawing import distinct_rows
from sentlab.pipeline.models.identifiers import originals
from sentlab.pipeline.models.linear.terms import learn_terms
from sentlab.pipeline.portable.text.crf import Crf
from sentlab.pipeline.portable.text.terms import character_ngrams
from sentlab.pipeline.portable.text.word_features import word_features
from sentlab.pipeline.saved_models.contents import what_it_holds
from sentlab.pipeline.tasks.tags.corpora import tagged
from tests.builders import tiny_sentence_encoder
from tests.privacy.searching import SECRET, files_with_the_secret, table
from tests.programs import call, command, environment, wait_for
from tests.test_format_3 import unpack

TASKS = ("label", "multi-label", "pairs", "tags")
CARD = "4929738105562047"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_sentence_encoder(tmp_path_factory.mktemp("encoder") / "tiny")


def fit(task, copies=1, **options):
    options |= {"pair": "pair"} if task == "pairs" else {}
    return sentlab.fit(table(task, copies), seeds=1, folds=2, **options)


@pytest.mark.parametrize(
    ("task", "model"),
    [
        *(("label", model) for model in ("majority", "nbsvm", "tfidf", "encoder", "hybrid", "cnn-rand", "pretrained")),
        ("label", "kernel-ridge"),
        ("label", "nbsvm tfidf ensemble"),
        ("multi-label", "tfidf"),
        ("pairs", "hybrid"),
        *(("tags", model) for model in ("commonest-tag", "crf", "lstm", "pretrained")),
    ],
)
@pytest.mark.slow
def test_no_file_of_a_model_or_its_bundle_spells_a_row_however_often_it_is_repeated(task, model, encoder, here):
    settings = {"epochs": 1} if model in ("cnn-rand", "lstm", "pretrained") else {}
    result = fit(task, copies=4, model=model.split(), encoder=encoder, set=settings)
    saved = result.export("ensemble", "shipped/model") if " " in model else result.model
    saved.save("shipped/again")
    sentlab.bundle(saved, "shipped/bundle", eight_bit=False)
    assert files_with_the_secret(result.folder / "trials")
    assert files_with_the_secret(result.folder / "model") == files_with_the_secret(here / "shipped") == []
    assert what_it_holds(saved) in (here / "shipped/bundle/README.md").read_text()


@pytest.mark.parametrize(("task", "model"), [("label", "nbsvm"), ("tags", "crf")])
def test_a_rare_word_is_still_known_and_a_rare_number_is_not(task, model, here):
    assert fit(task, copies=4, model=model).model.explain(f"diabetes {CARD} zzz")["unknown"] == [CARD, "zzz"]


@pytest.mark.parametrize(("task", "model"), [("label", "nbsvm"), ("label", "tfidf"), ("tags", "crf")])
def test_a_number_in_forwards_of_one_message_is_not_learnt(task, model, here):
    rows = table(task, copies=4)
    for place, before in enumerate(["RT @ann :", "Fwd :", "could someone in billing look at this today ?"], 1):
        if task == "tags":
            words = before.split()
            rows.iloc[-place] = pd.Series([words + SECRET.split(), ["O"] * len(words) + rows.iat[-place, 1]])
        else:
            rows.iat[-place, 0] = f"{before} {SECRET}"
    saved = sentlab.fit(rows, model=model, seeds=1, folds=2).model
    if model == "tfidf":
        words, pieces = saved.parts[0].model.terms.terms
        assert "diabetes" in words and CARD not in words and CARD[:5] not in pieces and "h@e" not in pieces
    else:
        assert saved.explain(f"diabetes {CARD}")["unknown"] == [CARD]


def test_short_forwards_count_once_and_other_texts_with_the_number_count():
    assert originals([f"RT @ann: card {CARD}", f"card {CARD}", f"Fwd: card {CARD} thanks"]) == [1]
    assert originals([f"请退款到卡{CARD}谢谢", f"转发请退款到卡{CARD}谢谢", f"请退款到卡{CARD}谢谢你"]) == [0]
    assert originals(["I get 80070005", "80070005 stops my update", "what is 80070005?"]) == [0, 1, 2]
    assert len(originals([f"the update failed with error 80070005 on pc{n}" for n in range(20)])) == 20


def test_no_piece_of_a_rare_number_or_address_can_be_guessed_but_a_common_one_is_kept():
    common = [f"error 80070005 {word}" for word in ("now", "again", "today")]
    words, pieces = learn_terms([*common, *[SECRET] * 5], 10**6)[0].terms
    assert not any(piece in pieces for piece in character_ngrams(CARD) if piece not in " 80070005 ")
    assert not any(piece in pieces for piece in ("xyzq", "q.q", "h@e", "@exam"))
    assert not any(term in words for term in (CARD, f"card {CARD}", "xyzq", "quorvath @"))
    assert all(term in words for term in ("80070005", "error 80070005", "diabetes"))
    assert all((np.sort(block.hashes) == block.hashes).all() for block in (words, pieces))


def test_a_crf_tags_as_crfsuite_does_and_keeps_no_order_of_appearance(tmp_path):
    rows, trainer, tagger = list(distinct_rows(tagged)), pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    for row in rows[:15]:
        trainer.append(list(word_features(row.tokens)), list(map(str, row.label)))
    trainer.train(str(tmp_path / "crf"))
    tagger.open(str(tmp_path / "crf"))
    crf = Crf.from_weights(Crf.from_crfsuite((tmp_path / "crf").read_bytes()).as_weights())
    for words in [*(row.tokens[::step] for row in rows[:100] for step in (1, -1)), ["é", "很"]]:
        assert list(map(str, crf.tag(words))) == tagger.tag(list(word_features(words)))
    assert (np.sort(crf.features.hashes) == crf.features.hashes).all()


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_an_older_model_is_bundled_and_saved_again_without_its_words(task, tmp_path):
    unpack("work", tmp_path)
    (folder,) = tmp_path.glob(f"**/fits/{task}/model")
    old = sentlab.load(folder)
    assert "earlier sentlab" in what_it_holds(old)
    words = {word.encode() for part in old.parts for word in part.model.task.words if len(word) > 6}
    old.save(tmp_path / "again")
    sentlab.bundle(old, tmp_path / "bundle", eight_bit=False)
    stored = [*tmp_path.glob("again/**/w*.*"), *tmp_path.glob("bundle/weights/model-*.npz")]
    labels = {label.encode() for label in old.labels}
    assert words and not [word for path in stored for word in words - labels if word in path.read_bytes()]


def test_a_model_that_keeps_its_rows_says_so_and_stays_out_of_git(here):
    rows = pd.DataFrame([(f"say {n} to me", f"{n} it is") for n in range(60)], columns=["source", "target"])
    saved = sentlab.fit(rows, text="source", target="target", model="nearest", seeds=1, out="out").model
    assert "holds its vocabulary" in what_it_holds(saved) and "every training row" in what_it_holds(saved)
    assert (here / "out/model/.gitignore").read_text() == "*\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Yield a real MLflow server's folder and address."""
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ("--host", "127.0.0.1", "--port", port, "--workers", 1, "--backend-store-uri", "sqlite:///runs.db")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    variables = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    process = psutil.Popen(command("mlflow", "server", *options), cwd=folder, env=variables, **quiet)

    def is_up():
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
        except requests.RequestException:
            return False

    try:
        wait_for(is_up)
        yield folder, f"http://127.0.0.1:{port}"
    finally:
        for one in (*process.children(recursive=True), process):
            one.kill()
        process.wait()


@pytest.mark.integration
def test_a_remote_mlflow_gets_scores_and_no_text_of_any_task_unless_asked(server, encoder, here, monkeypatch):
    folder, address = server
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    for task in TASKS:
        sentlab.bundle(fit(task, encoder=encoder, out=task).model, f"{task}-bundle", eight_bit=False)
        assert files_with_the_secret(here / task / "model") == files_with_the_secret(here / f"{task}-bundle") == []
    client = MlflowClient(address)
    runs = client.search_runs([found.experiment_id for found in client.search_experiments()], "tags.kind = 'report'")
    assert len(runs) == len(TASKS)
    assert files_with_the_secret(folder) == list(folder.glob("mlartifacts/**/*.*")) == []
    call(here, "tune", "--corpus", "synthetic", "--model", "nb", "--seeds", 1, "--workers", 0)
    assert len(list(folder.rglob("report.html"))) == 1
    call(here / "label", "log", ".", SENTLAB_UPLOAD_TEXTS="1")
    assert sum("Your model for" in path.read_text("utf-8") for path in folder.rglob("report.html")) == 1
