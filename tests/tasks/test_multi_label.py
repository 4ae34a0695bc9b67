"""What is particular to several labels."""

import csv

import pytest

import sentlab

# A word of each clause that the corpus has for a topic.
TOPICS = {
    "delivery": ("parcel", "courier", "shipping"),
    "price": ("costs", "bill", "fee"),
    "quality": ("lid", "broke", "seams"),
    "safety": ("fire", "cable"),
}


@pytest.fixture
def user(user_of):
    return user_of("multi-label")


def test_score_warns_of_rows_with_no_label_and_top_keeps_the_given_labels(user):
    assert "with no label" in user.call("score", user.out, user.new_file).stderr
    found = user.json_lines("predict", user.out, user.new_file, "--top", 1)
    assert max(len(row["labels"]) for row in found) > 1
    assert all(set(row["labels"]) <= set(row["probabilities"]) for row in found)


def test_a_text_gets_several_labels_or_none(user):
    model = user.model
    both, none = model.predict(["hello, the parcel came late, it costs too much, thanks anyway", "hello, to be honest"])
    assert (sorted(both.labels), none.labels) == (["delivery", "price"], [])
    assert {label for label, least in model.thresholds.items() if both.probabilities[label] >= least} == {*both.labels}
    assert model.predict("the parcel came late", min_confidence=1, top=1).labels == []
    assert model.explain("hello, it costs too much")["runner_up"] == "not price"


def test_a_second_text_is_refused(user):
    with pytest.raises(sentlab.SentlabError, match="reads one text"):
        user.model.predict("it caught fire", pair="it caught fire")


def test_a_missing_label_heads_the_suspects(user):
    first = next(csv.DictReader((user.out / "suspect-labels.csv").open()))
    text, labels = user.table.iloc[int(first["line"]) - 1]
    meant = [topic for topic, words in TOPICS.items() if any(word in text for word in words)]
    assert (first["text"], first["label"], first["prediction"]) == (text, ", ".join(labels), ", ".join(meant))
