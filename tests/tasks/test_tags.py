"""What is particular to tags."""

import csv
import json

import pandas as pd
import pytest
import requests

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pyfunc import _load_pyfunc
from tests.programs import MARKUP, browser_page, classify, served

CORPUS = "synthetic-tags"


@pytest.fixture
def user(user_of):
    return user_of("tags")


def test_spans_have_the_offsets_of_the_raw_text(user):
    text = "😀  now Kolim Saden hired staff, and they say Vuzi had snow."
    answer = user.model.predict(text)
    assert answer.tokens[:7] == ["😀", "now", "Kolim", "Saden", "hired", "staff", ","]
    named = [span for span in answer.spans if span["text"] != "😀"]
    assert named == [
        {"start": 7, "end": 18, "label": "FIRM", "text": "Kolim Saden"},
        {"start": 45, "end": 49, "label": "PLACE", "text": "Vuzi"},
    ]
    (user.folder / "raw.txt").write_text(f"{text}\n")
    assert user.json("predict", user.out, "raw.txt") == {"text": text, **answer._asdict()}


def test_words_that_come_ready_cut_are_kept(user):
    model, words = user.model, ["now", "New Vuzi's", "had", "snow", "."]
    assert model.predict([words])[0].tokens == words
    assert model.predict("") == ([], [], [])
    for answer, tokens in zip(user.json_lines("predict", user.out, user.new_file), user.new_table.tokens, strict=True):
        assert answer["tokens"] == tokens
        assert all(answer["text"][span["start"] : span["end"]] == span["text"] for span in answer["spans"])
    with pytest.raises(sentlab.SentlabError, match="no probabilities"):
        model.predict("now", min_confidence=0.5)


def test_a_dataframe_may_have_a_word_in_each_row(user):
    model, sentences = user.model, user.new_table.tokens[:5].tolist()
    frame = pd.DataFrame([(n, word) for n, of in enumerate(sentences) for word in of], columns=["sentence_id", "word"])
    assert model.predict(frame) == model.predict(sentences)
    for given in (frame, sentences, {"tokens": sentences}):
        assert _load_pyfunc(str(user.out / "model")).predict(given).tokens.tolist() == sentences
    frame["sentence_id"] = frame.sentence_id.mask(frame.sentence_id.duplicated())
    assert model.predict(frame) == model.predict(sentences)


def test_a_file_of_spans_is_scored_on_the_words_that_predict_reads(user):
    (user.folder / "pay.conll").write_text("".join(f"Pay O\n{n}.50 B-SUM\nnow O\n\n" for n in range(40)))
    user.call("fit", "pay.conll", "--out", "pay", "--model", "crf", "--workers", 0, "--seeds", 1, "--folds", 2)
    rows = ({"text": f"Pay {n}.25 now", "spans": [[4, 9, "SUM"]]} for n in range(50, 60))
    (user.folder / "pay.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = user.json("score", "pay", "pay.jsonl", "--against", user.out)
    assert (found["metrics"]["span_f1"]["mean"], found["against"]["metrics"]["span_f1"]["mean"]) == (1, 0)


def test_a_tag_that_the_model_lacks_is_reported_and_counted_as_missed(user):
    (user.folder / "odd.conll").write_text("now O\nVuzi B-PLACE\nhad O\nsnow O\n. B-MARK\n")
    done = user.call("score", user.out, "odd.conll", "--json")
    assert "such as 'B-MARK'" in done.stderr
    assert json.loads(done.stdout)["metrics"]["span_f1"]["mean"] == pytest.approx(2 / 3)


def test_a_large_file_gets_one_split_unless_folds_are_asked_for(user, here, monkeypatch):
    monkeypatch.setattr("sentlab.pipeline.tasks.tags.fit._MOST_TAGGED_WORDS_FOR_FOLDS", 500)
    frame = user.table[:100].set_axis(range(500, 600))
    fitted = sentlab.fit(frame, model="commonest-tag", seeds=1, out="out")
    found, tested = fitted.assessment, fitted.predictions("commonest-tag")
    assert (found.tested_on, len(tested), found.trained_rows) == ("held-out rows", pytest.approx(20, abs=2), 100)
    assert found.tested_rows == len(tested) - 3  # three of them are near-copies of others
    assert tested.label.tolist() == frame.tags[tested.index].tolist()
    wrong = next(csv.DictReader((here / "out/errors.csv").open()))
    assert wrong["label"].partition(": ")[2].partition(";")[0] in " ".join(frame.tokens.iloc[int(wrong["line"]) - 1])
    assert fitted.export("commonest-tag", "again", all_data=True).about["provenance"]["training"]["rows"] == 100
    assert sentlab.fit(frame, model="commonest-tag", seeds=1, folds=5).assessment.tested_on == "cross-validation"


def test_a_causal_tagger_pays_for_not_seeing_the_next_word(user):
    (found,) = user.study.summary.attribution
    assert (found.metric, found.gap.mean < -0.3) == ("span_f1", True)


def test_the_diagnostics_count_every_word_and_span_once(user):
    found = diagnose(find_arm(Results(user.study.folder), CORPUS, "window+after-0"))
    tested = user.study.predictions("crf").query("seed == 0")
    taught = {word for words in sentlab.load_corpus(CORPUS).tokens for word in words}
    is_known = [word in taught for words in tested.tokens for word in words]
    assert (found["known_words"]["cases"], found["unknown_words"]["cases"]) == (sum(is_known), is_known.count(False))
    spans = sum(tag.startswith("B-") for tags in tested.label for tag in tags)
    assert sum(found[key]["cases"] for key in ("known_spans", "unknown_spans")) == spans
    assert [kind["class"] for kind in found["classes"]] == ["FIRM", "PLACE"]
    for sentence in found["sentences"]:
        assert sentence["true"] != sentence["said"]
        assert " ".join(text for text, _ in sentence["said"]) in tested.text.tolist()
    assert "Errors in their sentences" in user.study.report.read_text()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"metric": "accuracy", "arms": ["crf"]}, "choose span_f1 or token_accuracy"),
        ({"arms": ["crf", "majority", {"ensemble": ["crf", "majority"]}]}, "no probabilities to combine"),
        ({"arms": [{"model": "crf", "settings": {"class_weights": "balanced"}}]}, "is no setting for tags"),
    ],
)
def test_a_grid_that_does_not_suit_tags_is_refused(grid, message, here):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.tune({"corpora": [CORPUS], **grid})


@pytest.mark.integration
def test_the_page_highlights_spans_and_keeps_markup_as_text(user):
    with served(user.out) as url, browser_page() as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(url)
        classify(page, f"now Kolim hired staff {MARKUP}")
        assert page.locator("#spans mark").first.text_content() == "KolimFIRM"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert requests.post(url + "predict", json={"text": "now Vuzi had snow ."}).json()["spans"][0]["start"] == 4
