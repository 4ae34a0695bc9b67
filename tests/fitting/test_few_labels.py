"""`fit` with few labels or none, from files to a bundle."""

import json

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

import sentlab
from sentlab.pipeline.features.bert import open_bert
from sentlab.pipeline.features.frozen import FrozenEncoder
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.portable.running.bundled import Bundled
from tests.builders import reviews, tiny_sentence_encoder
from tests.programs import call

TEXTS = [text for text, _ in reviews()]
MOODS = pd.DataFrame({"text": TEXTS, "label": [text.split()[-1] for text in TEXTS]})
NAMES = ["lovely", "superb", "dreary", "awful"]
# Every text has one of these words, among others that matter more to the encoder.
VERBS = MOODS.assign(label=[f"class {['is', 'was', 'seems', 'felt'].index(text.split()[2])}" for text in TEXTS])


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """It gives each of the names an axis, and puts all other words near one more."""
    folder = tiny_sentence_encoder(tmp_path_factory.mktemp("encoder"))
    weights, pieces = load_file(folder / "model.safetensors"), Tokenizer.from_file(str(folder / "tokenizer.json"))
    table = weights["embeddings.word_embeddings.weight"]
    table[:, -1] = 0.2
    table[[pieces.token_to_id(name) for name in NAMES]] = np.eye(16)[:4]
    weights["embeddings.position_embeddings.weight"][:] = 0
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def right(model, rows):
    return np.mean([answer.label for answer in model.predict(rows["text"])] == rows["label"])


def test_with_no_labels_it_saves_an_ordinary_model_and_gives_no_score(here, encoder):
    (here / "classes.txt").write_text("\n".join(NAMES))
    MOODS[["text"]].replace({TEXTS[0]: "<b>the plot is lovely"}).to_csv("texts.csv", index=False)
    command = "fit", "--classes", "classes.txt", "--unlabelled", "texts.csv", "--encoder", encoder, "--out", "out"
    said = call(here, *command).stdout
    assert "no score" in said and "not calibrated" in said and "100 labelled rows" in said
    printed = json.loads(call(here, *command, "--json").stdout)
    assert (printed["expected"], printed["unlabelled_rows"], printed["columns"]["used"]) == (None, 80, ["text"])
    model = sentlab.load("out")
    assert right(model, MOODS) > 0.9 and not model.is_calibrated and not model.description["scores"]
    assert "<b>" not in (here / "out/report.html").read_text()
    sentlab.bundle(model, "bundle", eight_bit=False)  # which refuses if any answer differs
    assert "It has no score" in "".join(path.read_text() for path in here.glob("bundle/*.md"))
    suggested = call(here, "suggest", "texts.csv", "--model", "out", "--rows", 20, "--out", "next.csv")
    assert "--classes out/classes-used.csv" in suggested.stdout + suggested.stderr
    # The first labels may replace it.
    assert sentlab.fit(MOODS[:12], classes="classes.txt", encoder=encoder, out="out").assessment.trained_rows == 12
    assert not (here / "out/classes-used.csv").exists()


def test_with_no_labels_it_gives_several_and_takes_a_table_that_has_none(here, encoder):
    fitted = sentlab.fit(MOODS[["text"]], classes=NAMES, task="multi-label", encoder=encoder)
    assert "lovely" in fitted.model.predict("the cast is lovely").labels
    assert "awful" not in fitted.model.predict("the cast is lovely").labels
    with pytest.raises(AttributeError, match="nothing was scored"):
        _ = fitted.assessment


def test_a_class_for_the_rest_needs_no_description(here, encoder):
    model = sentlab.fit(classes=[*NAMES[:3], "Other"], unlabelled=TEXTS, encoder=encoder).model
    assert right(model, MOODS.replace({"label": {"awful": "Other"}})) > 0.7
    # It takes no fixed share.
    assert right(sentlab.fit(classes=[*NAMES, "Other"], unlabelled=TEXTS, encoder=encoder).model, MOODS) > 0.95


def test_with_no_labels_it_reads_several_columns_as_one(here, encoder):
    rows = MOODS.assign(title="the plot")
    fitted = sentlab.fit(classes=NAMES, unlabelled=rows[["title", "text"]], text=["title", "text"], encoder=encoder)
    assert [answer.label for answer in fitted.model.predict(rows)] == [*rows["label"]]
    assert fitted.as_json()["columns"]["used"] == ["title", "text"]


def test_one_row_of_each_nameless_class_gives_a_model_and_no_score(here, encoder):
    rows = MOODS.replace({"label": {name: str(number) for number, name in enumerate(NAMES)}})
    fitted = sentlab.fit(rows[:4], encoder=encoder, out="out")
    assert fitted.as_json()["expected"] is None and not fitted.model.description["scores"]
    assert right(fitted.model, rows) > 0.9 and not fitted.model.is_calibrated
    assert "There is no score" in (here / "out/report.html").read_text()
    assert sentlab.fit(rows[:4], test=rows[4:], encoder=encoder).assessment.score.mean > 0.9
    some = sentlab.fit(rows.iloc[[0, 4, 8, 1, 5, 9, 2, 3]], encoder=encoder).assessment
    assert (some.lone_rows, some.score.high) == (2, 1) and some.score.mean <= 0.75


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_a_class_with_only_a_name_is_found_beside_a_common_one(here, encoder, metric):
    rows = MOODS[MOODS.groupby("label").cumcount() < MOODS["label"].map(dict(zip(NAMES, (20, 3, 3, 0), strict=True)))]
    model = sentlab.fit(rows, classes=NAMES, unlabelled=TEXTS, encoder=encoder, metric=metric).model
    answer = model.predict("the cast is awful")
    assert answer.label == "awful" and answer.probabilities["awful"] > 0.5


def test_a_stray_answer_of_a_class_with_only_a_name_is_one_miss():
    form, labels = form_named("label", "abc", only_named="c"), np.repeat([0, 1], 10)
    found = form.given(np.arange(20), labels, np.where(np.arange(20), labels, 2))
    assert form.score(found, "macro_f1").value == pytest.approx((18 / 19 + 1) / 2)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"classes": None}, "nothing to learn from"),
        ({"classes": ["0", "1"]}, "these say nothing: '0'; '1'"),
        ({"encoder": "none"}, "only a sentence encoder"),
        ({"test": MOODS}, "`sentlab score`"),
        ({"precision": 0.9}, "needs labelled rows"),
        ({"task": "number"}, "cannot be learnt from names"),
        ({"set": {"strenght": 1}}, "strenght"),
    ],
)
def test_what_needs_labels_is_refused_without_them(here, encoder, keywords, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.fit(**{"classes": NAMES, "unlabelled": TEXTS, "encoder": encoder} | keywords)


@pytest.mark.parametrize("rows", [[0, 1], [0, 4, 8, 12, 2], [0, 4, 8, 12]])
def test_the_baseline_never_wins_by_the_luck_of_a_few_rows(here, encoder, rows):
    fitted = sentlab.fit(MOODS.iloc[rows], classes=NAMES, unlabelled=TEXTS, encoder=encoder)
    assert fitted.assessment.arm == fitted.winner.arm != "majority"
    assert right(fitted.model, MOODS) > 0.7


def test_names_that_are_not_used_are_named_in_a_note(here, encoder):
    swapped = MOODS[:24].replace({"label": dict(zip(NAMES, NAMES[::-1], strict=True))})
    for rows, why in ((swapped, "speak against them"), (VERBS[:24], "say nothing")):
        assert why in " ".join(sentlab.fit(rows, encoder=encoder, model="few-shot").assessment.notes)


def test_a_tuned_encoder_is_saved_and_bundled_as_it_was_scored(here):
    encoder = tiny_sentence_encoder(here / "encoder")
    rows = VERBS.sample(frac=1, random_state=0)
    rows["label"] = np.where(np.arange(80) % 8, rows["label"], "class 0")  # or there would be nothing to gain
    fitted = sentlab.fit(rows[:32], test=rows[32:], encoder=encoder, set={"contrastive.steps": 3}, out="out")
    assert fitted.table["arm"].tolist() == ["majority", "few-shot", "contrastive"]
    assert fitted.assessment.arm == "contrastive" and fitted.assessment.blocks["the tuned encoder"] > 0.1
    assert right(sentlab.load("out"), rows[32:]) == pytest.approx(fitted.winner.metrics["accuracy"].mean)
    sentlab.bundle(fitted.model, "bundle", eight_bit=False)
    assert Bundled("bundle").description["models"] == ["contrastive"]
    assert len(list(here.glob("bundle/**/*.onnx"))) == 2


def test_tuning_is_left_out_where_there_is_nothing_to_gain(here, encoder):
    fitted = sentlab.fit(MOODS, encoder=encoder)
    assert fitted.assessment.arm == "few-shot" and "left untuned" in " ".join(fitted.assessment.notes)


def test_both_kinds_of_encoder_change_alike_and_leave_the_original(encoder):
    changes = {"encoder.layer.0.output.dense.weight": np.random.default_rng(0).normal(size=(16, 16)).astype(np.half)}
    quick, plain = open_bert(encoder, ""), FrozenEncoder(encoder)
    before = quick.encode(TEXTS[:3])
    changed = quick.changed_by(changes).encode(TEXTS[:3])
    assert np.allclose(changed, plain.changed_by(changes).encode(TEXTS[:3]), atol=1e-4)
    assert not np.allclose(changed, before, atol=1e-2)
    assert all(np.allclose(of.encode(TEXTS[:4])[:3], before, atol=1e-4) for of in (quick, plain))


@pytest.mark.integration
@pytest.mark.mirror
def test_tuning_gains_on_questions_of_the_training_split(here, mirror, monkeypatch):
    monkeypatch.setenv("SENTLAB_MIRROR", str(mirror))
    rows = sentlab.load_corpus("trec")[["text", "label"]].drop_duplicates("text").sample(frac=1, random_state=0)
    table = sentlab.fit(rows[300:].groupby("label").head(8), test=rows[:300]).summary
    scores = {row.arm: row.metrics["accuracy"].mean for row in table.rows}
    assert scores["contrastive"] > scores["few-shot"] + 0.05
