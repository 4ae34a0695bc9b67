"""Which rows `suggest` chooses."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.suggesting.covering import covering_order, weights_of
from sentlab.pipeline.suggesting.margins import margins_of
from sentlab.pipeline.user_files.records import Record
from sentlab.pipeline.workspace import Workspace
from tests.builders import reviews, tiny_sentence_encoder

pytestmark = pytest.mark.usefixtures("here")

REVIEWS = pd.DataFrame(reviews(), columns=["text", "label"])
TEXTS = list(REVIEWS.text)


def suggest(data, **keywords):
    return sentlab.suggest(data, **{"encoder": "none"} | keywords)


def fit(data, **keywords):
    return sentlab.fit(data, **{"model": "tfidf", "encoder": "none", "seeds": 1, "folds": 2} | keywords).model


def test_lazy_picks_are_those_of_plain_greedy_search():
    random = np.random.default_rng(0)
    points = random.standard_normal((60, 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    cosines, weights = points @ points.T, random.random(60)
    nearest, plain = cosines[0].clip(min=0), []
    for _ in range(20):
        plain.append(int((np.maximum(cosines, nearest) @ weights).argmax()))
        nearest = np.maximum(nearest, cosines[plain[-1]])
    assert list(islice(covering_order(cosines, cosines[0], weights), 20)) == plain
    assert sorted(covering_order(cosines, cosines[0], weights)) == list(range(60))


def test_weights_depend_only_on_the_order_of_the_margins():
    margins = np.array([0.1, 5, 2, 2])
    weights = weights_of(margins)
    assert weights[0] > weights[2] == weights[3] > weights[1] > 0
    assert np.array_equal(weights, weights_of(100 * margins))


def test_each_kind_of_text_gets_a_pick_unless_a_labelled_row_covers_it():
    kinds = {"refund my order": 60, "password is lost": 12, "where's the branch": 6}
    rows = pd.DataFrame([(f"{kind} {n}", kind) for kind, size in kinds.items() for n in range(size)])
    rows = rows.set_axis(["text", "kind"], axis=1).assign(label="")
    assert set(suggest(rows, rows=3, random_share=0).kind) == set(kinds)
    rows.loc[:29, "label"] = "refund"
    assert set(suggest(rows, rows=2, random_share=0).kind) == {"password is lost", "where's the branch"}
    # An earlier round's random rows cover nothing, so that the score on them stays fair.
    assert "refund my order" in set(suggest(rows.assign(chosen="random"), rows=2, random_share=0).kind)


def test_no_labelled_empty_or_repeated_text_is_suggested(caplog):
    texts = ["one cat", "One  cat", " ", None, "two dogs", "a bird", "two dogs", "a fish", "an ant"]
    rows = pd.DataFrame({"text": texts, "label": ["", "", "", "", "", "x", "y", "NA", "[]"]})
    found = suggest(rows, rows=5)
    assert sorted(found.line) == [1, 8, 9]
    assert set(found.chosen) == {"random"} and found.label.isna().all()
    assert "only 3 different texts left" in caplog.text
    assert sorted(suggest(rows, rows=5, keep_na=True).line) == [1, 9]


def test_each_distinct_text_is_as_likely_to_be_drawn_and_to_come_first():
    texts = ["thanks a lot"] * 200 + [f"text number {n}" for n in range(9)]
    found = Counter(text for seed in range(150) for text in suggest(texts, rows=2, random_share=1, seed=seed).text)
    assert len(found) == 10 and 15 < min(found.values()) <= max(found.values()) < 45
    first = [suggest(TEXTS, rows=4, seed=seed).chosen.iloc[0] for seed in range(40)]
    assert 10 < first.count("random") < 30


@pytest.mark.parametrize(("rows", "share", "random"), [(60, None, 15), (30, None, 13), (6, None, 3), (20, 0.1, 2)])
def test_the_random_share(rows, share, random):
    found = suggest(TEXTS, rows=rows, random_share=share)
    assert Counter(found.chosen) == {"random": random, "picked": rows - random}
    assert found.text.is_unique
    assert found.equals(suggest(TEXTS, rows=rows, random_share=share))


def test_a_large_file_is_sampled_from_end_to_end_and_that_is_said(caplog):
    with caplog.at_level("INFO", "sentlab"):
        found = suggest([f"text {n}" for n in range(20_000)], rows=40)
    assert "from a random sample of 3,000 different texts" in caplog.text
    assert all(of.min() < 8000 and of.max() > 12_000 for _, of in found.groupby("chosen").line)


@pytest.mark.parametrize("several", [False, True])
def test_a_model_draws_the_picks_to_what_it_is_unsure_of_and_its_own_rows_are_not_suggested(several):
    rows = REVIEWS.assign(label=[[label, f"very {label}"] for label in REVIEWS.label]) if several else REVIEWS
    model, things = fit(rows), [f"{a}{b}" for a in "bcdfg" for b in ("ax", "ox", "ix", "ux")]
    sure, unsure = ([f"{word} {thing}" for thing in things] for word in ("lovely superb", "zzz qqq"))
    rows = [Record("", text) for text in (*sure, *unsure)]
    margins = margins_of(model, rows, None)
    assert margins[:20].min() > margins[20:].max()
    found = suggest(sure + unsure + TEXTS, rows=6, model=model, random_share=0)
    assert sum(found.text.isin(unsure)) >= 5
    assert set(suggest(sure + TEXTS, rows=30, model=model).text) == set(sure)


def test_a_model_of_numbers_gets_varied_rows_and_a_language_model_is_refused(caplog):
    numbers = fit(REVIEWS[:40].assign(label=np.linspace(0, 1, 40)), task="number")
    with caplog.at_level("INFO", "sentlab"):
        assert len(suggest(TEXTS, rows=8, model=numbers)) == 8
    assert "4 varied ones, from 40" in caplog.text
    with pytest.raises(sentlab.SentlabError, match="leave out `model=`"):
        suggest(TEXTS, rows=8, model=fit(REVIEWS[["text"]], task="lm", model="unigram", encoder=None, folds=None))


def test_an_encoder_reads_each_text_once_and_cached_vectors_give_the_models_own_margins(here, tmp_path, caplog):
    encoder = tiny_sentence_encoder(tmp_path / "encoder")
    model = sentlab.fit(REVIEWS[::3], encoder=encoder, out="first").model
    assert len(sentlab.suggest(TEXTS, rows=8, model=model, encoder=encoder)) == 8
    with caplog.at_level("INFO", "sentlab"):
        assert len(sentlab.suggest(TEXTS, rows=12, model="first/model", encoder=encoder)) == 12
    assert "the model is unsure" in caplog.text and "encoding" not in caplog.text

    rows, cache = [Record("", text) for text in TEXTS], Workspace(here / "first")
    own = margins_of(model, rows, None)
    assert margins_of(model, rows, cache) == pytest.approx(own, abs=1e-2)
    tiny_sentence_encoder(encoder, seed=1)
    assert margins_of(model, rows, cache) == pytest.approx(own, abs=1e-2)


def test_a_dataframes_rows_keep_their_index_and_types():
    rows = pd.DataFrame({"id": range(80), "review": TEXTS, "on": pd.Timestamp("2024-01-01")}).set_axis(range(100, 180))
    found = suggest(rows, rows=8)
    assert list(found) == ["line", "chosen", "id", "review", "on", "label"]
    assert found[list(rows)].equals(rows.loc[found.index])
    assert list(found.line) == list(found.id + 1)
    again = suggest(rows, rows=80, labelled=found.assign(label="good"))
    assert sorted([*again.id, *found.id]) == list(range(80))


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (TEXTS, {"rows": 0}, "rows"),
        (TEXTS, {"random_share": 25}, "random_share"),
        (TEXTS, {"model": 3}, "give a saved model's folder"),
        (TEXTS, {"out": "next.docx"}, "one of .csv"),
        (TEXTS, {"label": "text"}, "are one column"),
        (TEXTS, {"labelled": REVIEWS}, "only texts that are labelled already"),
        (TEXTS, {"labelled": REVIEWS[["text"]]}, "has no labels"),
        (REVIEWS, {}, "every text of the DataFrame has a label in 'label'"),
        (["", " "], {}, "has no text"),
        ([], {}, "has no text"),
        ("nowhere.csv", {}, "there is no file"),
    ],
)
def test_bad_input_is_refused(data, keywords, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        suggest(data, **{"rows": 5} | keywords)
