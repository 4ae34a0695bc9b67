import pandas as pd
import pytest

from benchmarks.few_labels.corpora import BANKING, ENGLISH, OTHER_LANGUAGES, draw, without_copies
from benchmarks.few_labels.record import Record
from benchmarks.few_labels.scores import PARTS, tables
from benchmarks.few_labels.timing import training_and_answering
from benchmarks.honesty.files import few_rows
from sentlab.pipeline.randomness import stream


def line(corpus, system, sample, right, **more):
    accuracy = right.count("1") / len(right)
    return {"corpus": corpus, "system": system, "sample": sample, "accuracy": accuracy, "right": right, **more}


def table_of(tmp_path, part, lines):
    record = Record(tmp_path / "record.jsonl")
    for found in lines:
        record.add(found)
    return list(tables(PARTS[part].only(["mr", "cr"]), record.read(), 2))


def test_a_mean_needs_every_corpus_and_a_runs_last_line_counts(tmp_path):
    runs = [("mr", "fit", 0, "0000"), ("mr", "fit", 0, "1111"), ("mr", "fit", 1, "1100"), ("mr", "fit", 2, "0000")]
    runs += [("cr", "fit", 0, "1000"), ("mr", "earlier", 0, "1000")]
    found = table_of(tmp_path, "few", [line(*run) for run in runs])
    assert "| `fit` | 75.0 (2) | 25.0 (1) | 50.0 |" in found
    assert "| `fit`, on SetFit's sample | 100.0 (1) | 25.0 (1) | 62.5 |" in found
    assert "| The older `fit` | 25.0 (1) |  |  |" in found


def test_nli_is_compared_on_its_own_rows_and_only_its_answers_are_scaled(tmp_path):
    found = table_of(tmp_path, "none", [line("mr", "nli", 0, "10"), line("mr", "fit-no-labels", 0, "1100")])
    assert "| `fit`, no labels, on NLI's test rows | 100.0 (1) |  |  |" in found
    costs = {"cost": {"seconds": 5, "cpu_seconds": 4}, "answering": {"seconds": 2, "cpu_seconds": 1}}
    assert training_and_answering(line("mr", "nli", 0, "10", test_rows=10, **costs)).tolist() == [15, 9]


def test_copies_of_test_rows_leave_the_pool():
    pool = pd.DataFrame({"text": ["Who is it ?", "a film", "A film.", "other"]})
    assert without_copies(pool, pd.DataFrame({"text": ["who is it?"]}))["text"].tolist() == ["a film", "other"]


def test_a_file_of_few_rows_is_judged_on_other_rows_with_its_shares():
    rows = pd.DataFrame({"text": [f"text {n}" for n in range(3000)], "label": ["rare"] * 60 + ["usual"] * 2940})
    (train, others, unlabelled), (_, again, _) = (few_rows(rows, 16, stream(seed, "file")) for seed in (0, 1))
    assert (train["label"].value_counts().tolist(), others["label"].value_counts().tolist()) == ([16, 16], [30, 30])
    assert pd.concat([train["text"], others["text"], unlabelled]).is_unique
    assert others.equals(again)


@pytest.mark.mirror
@pytest.mark.parametrize("corpus", [*ENGLISH, *OTHER_LANGUAGES, *BANKING])
def test_samples_share_their_test_rows_and_never_hold_one(corpus):
    first, second = draw(corpus, 0), draw(corpus, 1)
    assert set(first.labelled["label"].value_counts()) == {{"banking77-5": 5, "banking77-10": 10}.get(corpus, 8)}
    assert set(first.names) == set(first.test["label"])
    assert pd.concat([first.labelled["text"], first.unlabelled["text"], first.test["text"].drop_duplicates()]).is_unique
    assert first.test.equals(second.test)
    assert not first.labelled.equals(second.labelled)
