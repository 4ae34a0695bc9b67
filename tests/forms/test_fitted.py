"""From a user's file of tags, several labels or pairs to a saved model, and all that is then done with it."""

import csv
import io
import json

import pandas as pd
import pytest
import requests

import sentlab
from sentlab.pipeline.catalog import sample_forms
from sentlab.pipeline.fitting import sizing
from sentlab.pipeline.saved_models.pyfunc import _load_pyfunc
from tests.programs import browser_page, call
from tests.serving.test_server import MARKUP, classify, served

TAGGED = [(row.tokens, [sample_forms.TAGS[tag] for tag in row.label]) for row in sample_forms.tagged()]
TOPICS = [(row.text, [list(sample_forms.TOPICS)[label] for label in row.label]) for row in sample_forms.with_topics()]
PAIRS = [(row.text, row.pair, sample_forms.RELATIONS[row.label]) for row in sample_forms.paired()]
FILES = {"tags": "names.conll", "labels": "topics.jsonl", "pairs": "pairs.csv"}
QUICK = ["--encoder", "none", "--workers", 0, "--seeds", 2, "--folds", 2]


def write(folder, rows, prefix=""):
    blocks = ("".join(f"{word} {tag}\n" for word, tag in zip(*sentence, strict=True)) for sentence in TAGGED[rows])
    (folder / f"{prefix}names.conll").write_text("\n".join(blocks))
    pd.DataFrame(TOPICS[rows], columns=["text", "labels"]).to_json(
        folder / f"{prefix}topics.jsonl", orient="records", lines=True
    )
    pd.DataFrame(PAIRS[rows], columns=["claim", "reply", "label"]).to_csv(folder / f"{prefix}pairs.csv", index=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    write(folder, slice(240))
    write(folder, slice(800, 900), "new-")
    options = {
        "tags": ["--set", "epochs=2"],
        "labels": ["--set", "epochs=1"],
        "pairs": ["--text", "claim", "--pair", "reply"],
    }
    for out, file in FILES.items():
        printed = call(folder, "fit", file, "--out", out, *QUICK, *options[out], SENTLAB_MIRROR="").stdout
        (folder / f"{out}.txt").write_text(printed)
    return folder


def answers(folder, model, file, *options):
    return list(map(json.loads, call(folder, "predict", model, file, "--json", *options).stdout.splitlines()))


@pytest.mark.parametrize(
    ("out", "arms", "says"),
    [
        ("tags", {"commonest-tag", "crf", "lstm"}, "Expect a span F1 of about"),
        ("labels", {"majority", "tfidf", "cnn-rand", "ensemble"}, "Expect a macro-F1 of about"),
        ("pairs", {"majority", "second-text-only", "tfidf"}, "of the model's answers to be right"),
    ],
)
def test_fit_compares_models_that_suit_the_file(folder, out, arms, says):
    study = sentlab.results(folder / out)
    dropped = {found["arm"] for found in json.loads((folder / out / "trials/study.json").read_text())["dropped"]}
    assert arms - {"ensemble"} <= {*study.table.arm, *dropped} <= arms
    assert says in (folder / f"{out}.txt").read_text()
    assert json.loads((folder / out / "model/classifier.json").read_text())["format"] == 4


def test_a_tagger_gives_spans_with_the_offsets_of_the_raw_text(folder):
    text = "😀  now Kolim Saden hired staff, and they say Vuzi had snow."
    answer = sentlab.load(folder / "tags").predict(text)
    assert answer.tokens[:7] == ["😀", "now", "Kolim", "Saden", "hired", "staff", ","]
    named = [span for span in answer.spans if span["text"] != "😀"]
    assert named == [
        {"start": 7, "end": 18, "label": "FIRM", "text": "Kolim Saden"},
        {"start": 45, "end": 49, "label": "PLACE", "text": "Vuzi"},
    ]
    (folder / "raw.txt").write_text(f"{text}\n")
    assert answers(folder, "tags", "raw.txt") == [{"text": text, **answer._asdict()}]


def test_a_tagger_keeps_words_that_come_ready_cut(folder):
    model, words = sentlab.load(folder / "tags"), ["now", "New Vuzi's", "had", "snow", "."]
    assert model.predict([words])[0].tokens == words
    assert model.predict("") == ([], [], [])
    for answer, (tokens, _) in zip(answers(folder, "tags", "new-names.conll"), TAGGED[800:900], strict=True):
        assert answer["tokens"] == tokens
        assert all(answer["text"][span["start"] : span["end"]] == span["text"] for span in answer["spans"])
    with pytest.raises(sentlab.SentlabError, match="no probabilities"):
        model.predict("now", min_confidence=0.5)


def test_a_tagger_takes_a_dataframe_with_a_word_in_each_row(folder):
    model, sentences = sentlab.load(folder / "tags"), [words for words, _ in TAGGED[800:805]]
    frame = pd.DataFrame([(n, word) for n, of in enumerate(sentences) for word in of], columns=["sentence_id", "word"])
    assert model.predict(frame) == model.predict(sentences)
    for given in (frame, sentences, {"tokens": sentences}):
        assert _load_pyfunc(str(folder / "tags/model")).predict(given).tokens.tolist() == sentences
    frame["sentence_id"] = frame.sentence_id.mask(frame.sentence_id.duplicated())
    assert model.predict(frame) == model.predict(sentences)


def test_a_file_of_spans_is_scored_on_the_words_that_predict_reads(folder):
    (folder / "pay.conll").write_text("".join(f"Pay O\n{n}.50 B-SUM\nnow O\n\n" for n in range(40)))
    call(folder, "fit", "pay.conll", "--out", "pay", "--model", "crf", *QUICK)
    rows = ({"text": f"Pay {n}.25 now", "spans": [[4, 9, "SUM"]]} for n in range(50, 60))
    (folder / "pay.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = json.loads(call(folder, "score", "pay", "pay.jsonl", "--against", "tags", "--json").stdout)
    assert (found["metrics"]["span_f1"]["mean"], found["against"]["metrics"]["span_f1"]["mean"]) == (1, 0)


def test_score_warns_of_rows_with_no_label_and_top_keeps_the_given_labels(folder):
    assert "with no label" in call(folder, "score", "labels", "new-topics.jsonl").stderr
    found = answers(folder, "labels", "new-topics.jsonl", "--top", 1)
    assert max(len(row["labels"]) for row in found) > 1
    assert all(set(row["labels"]) <= set(row["probabilities"]) for row in found)


def test_a_text_gets_several_labels_or_none(folder):
    model = sentlab.load(folder / "labels")
    both, none = model.predict(["hello, the parcel came late, it costs too much, thanks anyway", "hello, to be honest"])
    assert (sorted(both.labels), none.labels) == (["delivery", "price"], [])
    assert {label for label, least in model.thresholds.items() if both.probabilities[label] >= least} == {*both.labels}
    assert model.predict("the parcel came late", min_confidence=1, top=1).labels == []
    assert model.explain("hello, it costs too much")["runner_up"] == "not price"


def test_a_pair_is_given_in_any_of_the_usual_ways(folder):
    model, frame = sentlab.load(folder / "pairs"), pd.read_csv(folder / "new-pairs.csv")
    detailed, plain = "a wet dog is eating in the park", "a dog is eating in the park"
    assert [model.predict(a, pair=b).label for a, b in ((detailed, plain), (plain, detailed))] == ["follows", "open"]
    expected = model.predict(list(frame.claim), pair=list(frame.reply))
    assert model.predict(frame[["reply", "claim"]]) == expected
    assert model.predict(frame.set_axis(["a", "b", "c"], axis=1), text="a", pair="b") == expected
    assert [row["label"] for row in answers(folder, "pairs", "new-pairs.csv")] == [found.label for found in expected]
    for texts, pair, message in (
        (plain, None, "give `pair`"),
        ([plain], [], "`pair` has 0"),
        (frame.claim, "reply", "give `pair`"),
    ):
        with pytest.raises(sentlab.SentlabError, match=message):
            model.predict(texts, pair=pair)
    with pytest.raises(sentlab.SentlabError, match="reads one text"):
        sentlab.load(folder / "labels").predict(plain, pair=plain)


@pytest.mark.parametrize(
    ("out", "metrics"),
    [
        ("tags", ["span_f1", "token_accuracy"]),
        ("labels", ["macro_f1", "micro_f1"]),
        ("pairs", ["accuracy", "macro_f1"]),
    ],
)
def test_score_and_predict_read_a_new_file(folder, out, metrics):
    found = json.loads(call(folder, "score", out, f"new-{FILES[out]}", "--against", out, "--json").stdout)
    assert (list(found["metrics"]), found["rows"], found["metric"], found["winner"]) == (metrics, 100, metrics[0], None)
    assert found["metrics"][metrics[0]]["mean"] > 0.85
    assert "95% interval" in call(folder, "score", out, f"new-{FILES[out]}").stdout
    rows = list(csv.reader(io.StringIO(call(folder, "predict", out, f"new-{FILES[out]}").stdout)))
    assert (len(rows), len(set(map(len, rows)))) == (101, 1)
    assert call(folder, "predict", out, f"new-{FILES[out]}", "--explain").stdout.count("\n\n") == 100


def test_a_tag_that_the_model_lacks_is_reported_and_counted_as_missed(folder):
    (folder / "odd.conll").write_text("now O\nVuzi B-PLACE\nhad O\nsnow O\n. B-MARK\n")
    done = call(folder, "score", "tags", "odd.conll", "--json")
    assert "such as 'B-MARK'" in done.stderr
    assert json.loads(done.stdout)["metrics"]["span_f1"]["mean"] == pytest.approx(2 / 3)
    assert "compare two of a kind" in call(folder, "score", "tags", "odd.conll", "--against", "pairs", ok=False).stderr


def test_a_missing_label_heads_the_suspects(folder):
    first = next(csv.DictReader((folder / "labels/suspect-labels.csv").open()))
    text, labels = TOPICS[int(first["line"]) - 1]
    meant = [topic for topic, clauses in sample_forms.TOPICS.items() if any(clause in text for clause in clauses)]
    assert (first["text"], first["label"], first["prediction"]) == (text, ", ".join(labels), ", ".join(meant))


def test_a_large_file_gets_one_split_unless_folds_are_asked_for(here, monkeypatch):
    monkeypatch.setattr(sizing, "_MOST_TAGGED_WORDS_FOR_FOLDS", 500)
    frame = pd.DataFrame(TAGGED[:100], columns=["tokens", "tags"], index=range(500, 600))
    fitted = sentlab.fit(frame, model="commonest-tag", out="out")
    found = fitted.assessment
    tested = fitted.predictions("commonest-tag").query("seed == 0")
    assert (found.tested_on, len(tested), found.trained_rows) == ("held-out rows", pytest.approx(20, abs=2), 100)
    assert found.tested_rows == len(tested) - 3  # three of them are near-copies of others
    assert tested.label.tolist() == frame.tags[tested.index].tolist()
    wrong = next(csv.DictReader((here / "out/errors.csv").open()))
    assert wrong["label"].partition(": ")[2].partition(";")[0] in " ".join(frame.tokens.iloc[int(wrong["line"]) - 1])
    assert fitted.export("commonest-tag", "again", all_data=True).about["provenance"]["training"]["rows"] == 100
    assert sentlab.fit(frame, model="commonest-tag", folds=5).assessment.tested_on == "cross-validation"


@pytest.mark.parametrize("out", FILES)
def test_mlflow_loads_the_model(folder, out):
    import mlflow.pyfunc

    table = pd.DataFrame({"text": ["now Vuzi had snow"], "pair": ["it caught fire"]})
    (found,) = mlflow.pyfunc.load_model(str(folder / out / "model")).predict(table).to_dict("records")
    assert found == sentlab.load(folder / out).predict(table)[0]._asdict()


@pytest.mark.integration
def test_the_page_highlights_spans_and_keeps_markup_as_text(folder):
    with served(folder / "tags") as url, browser_page() as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(url)
        classify(page, f"now Kolim hired staff {MARKUP}")
        assert page.locator("#spans mark").first.text_content() == "KolimFIRM"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert requests.post(url + "predict", json={"text": "now Vuzi had snow ."}).json()["spans"][0]["start"] == 4


@pytest.mark.integration
def test_the_server_and_its_page_take_pairs(folder):
    text, pair, label = PAIRS[0]
    with served(folder / "pairs") as url, browser_page() as page:
        assert requests.post(url + "predict", json={"text": text, "pair": pair}).json()["label"] == label
        assert requests.post(url + "predict", json={"texts": [text], "pairs": [pair], "explain": True}).ok
        assert '"pairs"' in requests.post(url + "predict", json={"texts": [text]}).json()["error"]
        page.goto(url)
        page.fill("[name=pair]", pair)
        classify(page, text)
        assert page.locator(".shaded").all_inner_texts() == [text, pair]
        assert page.inner_text("#label") == label
