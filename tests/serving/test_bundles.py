"""Bundles answer as the models that they were made from, on nothing but their own requirements."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
import requests

import sentlab
from sentlab.pipeline.bundling import checking
from sentlab.pipeline.bundling.checking import Cost
from sentlab.pipeline.catalog.drawing import distinct_rows
from sentlab.pipeline.portable.running import parts
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.saved_models.packing import ensemble_of
from sentlab.pipeline.tasks.label.corpora import RELATIONS, paired
from sentlab.pipeline.tasks.multi_label.corpora import TOPICS, with_topics
from sentlab.pipeline.tasks.tags.corpora import TAGS, tagged
from tests.builders import plugin_source, reviews, saved_model, tiny_sentence_encoder
from tests.programs import ROOT, call
from tests.serving.test_server import running

DATA = {
    "label": pd.DataFrame(
        [(f"{text} {more}", label) for text, label in reviews() for more in ("", "plot", "cast", "is", "was")],
        columns=["text", "label"],
    ),
    "multi-label": pd.DataFrame(
        [(row.text, [list(TOPICS)[label] for label in row.label]) for row in distinct_rows(with_topics)][:100],
        columns=["text", "labels"],
    ),
    "pairs": pd.DataFrame(
        [(row.text, row.pair, RELATIONS[row.label]) for row in distinct_rows(paired)][:100],
        columns=["text", "second", "label"],
    ),
    "tags": pd.DataFrame(
        [(row.tokens, [TAGS[tag] for tag in row.label]) for row in distinct_rows(tagged)][:100],
        columns=["tokens", "tags"],
    ),
}
NEW = ["The PLOT was lovely!", "", "zzz", "awful cast, " * 40, "Anna  met Dr. Bo in Oslo's café", "很好看 👍"]
# In place of a new environment: all but the standard library and these fails to import.
ONLY_REQUIREMENTS = """
import sys
ALLOWED = {"numpy", "regex", "flask", "waitress", "onnxruntime", "tokenizers", "sentlab_label", "predict"}
ALLOWED |= {"werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker", *sys.stdlib_module_names}
class Refuse:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in ALLOWED and not name.startswith("_sysconfig"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Refuse())
import runpy
sys.argv.pop(0)
sys.path[0] = __import__("os").path.dirname(sys.argv[0])
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tiny_sentence_encoder(tmp_path_factory.mktemp("encoder") / "tiny")
    (folder / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")
    return folder


def fitted(task, models, encoder, **more):
    options = {"seeds": 1, "folds": 2} | ({"pair": "second"} if task == "pairs" else {})
    return sentlab.fit(DATA[task], models=models, encoder=encoder, **options | more)


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    for our, their in zip(ours, theirs, strict=True):
        assert our.keys() == their.keys()
        assert our.get("probabilities") == pytest.approx(their.get("probabilities"), abs=1e-4)
        assert {**our, "probabilities": None} == {**their, "probabilities": None}


def assert_answers_alike(model, folder):
    pair = NEW[::-1] if model.paired else None
    assert_same(*([found._asdict() for found in of.predict(NEW, pair=pair)] for of in (Bundled(folder), model)))


def bundled_run(folder, *arguments, text="", ok=True, python=(sys.executable, "-c", ONLY_REQUIREMENTS)):
    arguments = [*python, folder / "predict.py", *arguments]
    done = subprocess.run(arguments, input=text.encode(), capture_output=True, cwd=folder.parent, timeout=120)
    assert (done.returncode == 0) == ok, done.stderr.decode()
    return done.stdout.decode() if ok else done.stderr.decode()


@pytest.mark.parametrize(
    ("task", "model", "settings"),
    [
        *(("label", model, {}) for model in ("majority", "nbsvm", "tfidf", "encoder", "hybrid")),
        ("label", "cnn-rand", {"epochs": 2, "extra_dims": 3, "widths": [1, 4]}),
        ("label", "pretrained", {"epochs": 1, "max_pieces": 12}),
        ("multi-label", "hybrid", {}),
        ("multi-label", "cnn-rand", {"epochs": 2}),
        ("pairs", "hybrid", {}),
        ("pairs", "tfidf", {"sees": "second"}),
        ("pairs", "pretrained", {"epochs": 1, "max_pieces": 12}),
        *(("tags", model, {}) for model in ("majority", "commonest-tag", "crf")),
        ("tags", "lstm", {"epochs": 3}),
        ("tags", "lstm", {"epochs": 3, "crf": False, "characters": False, "layers": 2, "outside_penalty": 1}),
        ("tags", "pretrained", {"epochs": 1, "max_pieces": 12}),
    ],
)
@pytest.mark.slow
def test_each_kind_of_model_answers_as_it_did(task, model, settings, encoder, here):
    saved = fitted(task, model, encoder, set=settings).model
    made = sentlab.bundle(saved, here / "bundle", eight_bit=False)
    assert not made.is_eight_bit
    assert_answers_alike(saved, made.folder)


def test_an_svm_of_many_classes_answers_as_it_did(here, monkeypatch):
    monkeypatch.setattr("sentlab.pipeline.models.counting.coefficients.MOST_DENSE", 10)
    frame = DATA["label"].assign(label=[" ".join(text.split()[1:3]) for text in DATA["label"].text])
    saved = sentlab.fit(frame, model="nbsvm", seeds=1, folds=2).model
    assert "by_feature" in saved.model.learnt
    assert_answers_alike(saved, sentlab.bundle(saved, here / "bundle").folder)


@pytest.fixture(scope="module")
def ensemble(encoder, tmp_path_factory):
    """A folder with a saved ensemble of which two members share an encoder, and its bundle."""
    folder = tmp_path_factory.mktemp("ensemble")
    members = [replace(fitted("label", model, encoder).model, weights=()) for model in ("nbsvm", "encoder", "hybrid")]
    ensemble_of(members, [0.3, 0.5, 1.2], members[0].about["provenance"]).save(folder / "model")
    (folder / "printed.txt").write_text(call(folder, "bundle", "model", "--out", "bundle").stdout)
    return folder


def test_predict_py_prints_what_sentlab_does_with_only_its_requirements(ensemble):
    (ensemble / "new.txt").write_text(text := "\n".join(NEW) + "\n")
    options = ["--top", "1", "--min-confidence", "0.6"]
    theirs = call(ensemble, "predict", "model", "new.txt", "--json", *options).stdout
    ours = bundled_run(ensemble / "bundle", *options, text="\ufeff" + text.replace("\n", "\r\n"))
    assert_same(*([json.loads(line) for line in printed.splitlines()] for printed in (ours, theirs)))
    assert len(list((ensemble / "bundle/weights").glob("*.onnx"))) == 1
    needed = ("flask", "numpy", "onnxruntime", "regex", "tokenizers", "waitress")
    assert (ensemble / "bundle/requirements.txt").read_text().split() == [f"{name}=={version(name)}" for name in needed]


def test_its_server_explains_as_sentlab_does_with_only_its_requirements(ensemble):
    theirs = sentlab.load(ensemble / "model").explain("the plot was awful")
    with running([sys.executable, "-c", ONLY_REQUIREMENTS, ensemble / "bundle/serve.py", "--port", "0"]) as (url, _):
        ours = requests.post(url + "predict", json={"text": "the plot was awful", "explain": True}).json()
        assert "Blue" in requests.get(url, params={"text": "awful"}).text
        assert len(requests.post(url + "predict", json={"texts": ["awful"] * 1000}).json()["predictions"]) == 1000
    assert ours["token_weights"] == pytest.approx(theirs["token_weights"], abs=1e-3)


def test_its_code_is_a_copy_of_sentlabs(ensemble):
    package = ensemble / "bundle/sentlab_label"
    copies = [path for path in package.glob("*/**/*.*") if "__pycache__" not in path.parts]
    assert len(copies) > 30
    assert {path.name for path in copies if path.is_relative_to(package / "tasks")} == {"__init__.py", "answer.py"}
    for path in copies:
        assert path.read_bytes() == (ROOT / "pipeline" / path.relative_to(package)).read_bytes()


def test_the_card_has_the_scores_and_the_encoders_licence_and_no_path(ensemble, encoder):
    card = (ensemble / "bundle/README.md").read_text()
    assert "| accuracy | 100.0 |" in card
    assert "encoder tiny, whose licence is cc-by-4.0" in card
    assert "8-bit" not in card
    assert "give --check a file" in (ensemble / "printed.txt").read_text()
    assert str(encoder.parent) not in card + (ensemble / "bundle/bundle.json").read_text()


def test_bad_input_and_damaged_weights_are_named(ensemble, tmp_path):
    assert json.loads(bundled_run(ensemble / "bundle", text="b" * 50_001))["text"] == "b" * 50_000
    with pytest.raises(sentlab.SentlabError, match="not a DataFrame"):
        Bundled(ensemble / "bundle").predict(DATA["label"])
    weights = sentlab.bundle(ensemble / "model", tmp_path / "copy").folder / "weights/encoder-1.onnx"
    weights.write_bytes(weights.read_bytes()[:-900] + bytes(40) + weights.read_bytes()[-860:])
    assert "encoder-1.onnx is missing or damaged" in bundled_run(tmp_path / "copy", text="a", ok=False)


def test_any_change_to_its_description_is_noticed_but_line_endings(ensemble, tmp_path):
    path = shutil.copytree(ensemble / "bundle", tmp_path / "copy") / "bundle.json"
    written, label = path.read_text(), Bundled(path.parent).labels[0]
    path.write_bytes(written.replace("\n", "\r\n").encode())
    Bundled(path.parent)
    for changed in [
        (json.dumps(label), '"other"'),
        ("0.3", "0.4"),
        ('"format": 2', '"format": 1'),
        ('"checksum"', '"x"'),
    ]:
        path.write_text(written.replace(*changed))
        with pytest.raises(sentlab.SentlabError, match=r"bundle\.json is missing or damaged"):
            Bundled(path.parent)


def test_a_bundle_that_would_answer_otherwise_is_not_written(ensemble, tmp_path, monkeypatch):
    scores = parts.Ngrams.scores
    monkeypatch.setattr(parts.Ngrams, "scores", lambda *given: 1.01 * scores(*given))
    with pytest.raises(sentlab.SentlabError, match="probabilities differ from the model's by up to"):
        sentlab.bundle(ensemble / "model", tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize(
    ("agreement", "score", "is_small"), [(0.98, 0.8951, True), (0.979, 0.91, False), (1, 0.8949, False)]
)
def test_eight_bits_need_both_agreement_and_score(agreement, score, is_small):
    assert Cost("rows", 1000, agreement, "accuracy", 0.9, score).is_small == is_small


def test_eight_bits_may_raise_a_score_without_bounds_by_a_share_of_itself():
    assert [Cost("rows", 1000, 1, "perplexity", 200, of).is_small for of in (150, 200.9, 201.1)] == [True, True, False]


@pytest.mark.slow
def test_eight_bits_are_tried_on_held_out_rows_and_kept_only_if_harmless(encoder, here, monkeypatch):
    saved = fitted("label", "hybrid", encoder, seeds=3, folds=5, out=here / "fitted").model
    DATA["label"].to_csv(here / "old.csv", index=False)
    DATA["label"].assign(text="the " + DATA["label"].text).to_csv(here / "new.csv", index=False)
    with pytest.raises(sentlab.SentlabError, match="has 0 rows that the model was not trained on"):
        sentlab.bundle(saved, here / "small", check=here / "old.csv")
    made = sentlab.bundle(here / "fitted", here / "small")
    assert (made.is_eight_bit, made.cost.source) == (True, "held-out rows")
    assert "**Its encoder has 8-bit weights**" in (here / "small/README.md").read_text()
    small = Bundled(here / "small")
    assert small.predict(NEW[0]).probabilities == pytest.approx(small.predict(NEW)[0].probabilities, abs=1e-6)
    assert small.predict(NEW[0]).probabilities != saved.predict(NEW[0]).probabilities

    def round_badly(source, path):
        other = fitted("label", "encoder", tiny_sentence_encoder(here / "other", seed=1)).model
        next(iter(other.model.opened.values())).write_graph(path)

    monkeypatch.setattr("sentlab.pipeline.bundling.folder.write_in_eight_bits", round_badly)
    saved = fitted("label", "encoder", encoder, seeds=3, folds=5, out=here / "fitted").model
    for check in (None, here / "new.csv"):
        made = sentlab.bundle(saved, here / "exact", check=check)
        assert made.cost.agreement < checking.LEAST_AGREEMENT
        assert_answers_alike(saved, here / "exact")


def test_other_models_are_refused_with_what_to_use(sample, here):
    saved_model(here / "model", "gru", sample)
    assert "`sentlab serve` serves it" in call(here, "bundle", "model", "--out", "bundle", ok=False).stderr
    (here / "mine.py").write_text(plugin_source())
    fitted("label", "mine", None, plugins=here / "mine.py", out=here / "own")
    assert "serve --trust-plugin" in call(here, "bundle", "own", "--out", "bundle", ok=False).stderr
    assert not (here / "bundle").exists()
    assert "holds something other than a bundle" in call(here, "bundle", "model", "--out", "own", ok=False).stderr


def test_a_model_saved_by_the_first_release_can_be_bundled(here, caplog):
    for name in ("nbsvm", "cnn-rand"):
        model = sentlab.load(ROOT / "tests/format_1/models" / name)
        assert_answers_alike(model, sentlab.bundle(model, here / name).folder)
        assert "not calibrated" in (here / name / "README.md").read_text()
    Bundled(here / name).predict("good", min_confidence=0.5)
    assert "not calibrated" in caplog.text


def test_the_best_path_is_the_compiled_one():
    from sentlab.pipeline.models.kernels.crf_kernels import best_paths
    from sentlab.pipeline.portable.running.taggers import best_path

    random = np.random.default_rng(0)
    for length in (1, 2, 9):
        scores, moves = random.normal(size=(length, 4)).astype("f"), 2 * random.normal(size=(5, 5)).astype("f")
        assert best_path(scores, moves).tolist() == best_paths(scores[None], moves, np.array([length]))[0].tolist()


@pytest.mark.integration
def test_it_runs_in_a_new_environment(ensemble, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = [tmp_path / "env/bin/python", "-I"]
    subprocess.run([*python, "-m", "pip", "install", "-q", "-r", ensemble / "bundle/requirements.txt"], check=True)
    answer = json.loads(bundled_run(ensemble / "bundle", text=NEW[0], python=python))
    assert_same([answer], [{"text": NEW[0], **sentlab.load(ensemble / "model").predict(NEW[0])._asdict()}])
    with running([python[0], "-E", ensemble / "bundle/serve.py", "--port", "0"]) as (url, _):
        assert requests.post(url + "predict", json={"text": NEW[0]}).json()["label"] == answer["label"]
