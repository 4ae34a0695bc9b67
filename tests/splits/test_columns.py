"""What the columns that hold neither text nor label are taken to mean."""

import csv
import os

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.corpora.splits import split_rows
from sentlab.pipeline.user_files import reading
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from tests.splits.made_up import by_authors, noise, retweeted

ROWS = np.arange(320)


def read(folder, frame, **options):
    frame.to_csv(folder / "rows.csv", index=False, quoting=csv.QUOTE_ALL)
    return read_own(OwnFiles(path=folder / "rows.csv", **options))


def is_parted(own, values):
    splits = [split_rows(own.corpus, 0, fold) for fold in range(own.corpus.info.folds)]
    return any(set(values[s.train]) & set(values[np.append(s.dev, s.test)]) for s in splits)


@pytest.mark.parametrize("name", ["author", "doc_id", "threadId", "User Name", "conversation_id", "topic_id"])
def test_a_column_of_sources_groups_the_rows(tmp_path, name):
    frame = by_authors().rename(columns={"author": name})
    own = read(tmp_path, frame)
    assert own.roles["group"] == [name]
    assert not is_parted(own, frame[name].to_numpy())
    own = read(tmp_path, frame, group="none")
    assert own.columns_left_out == [name]
    assert is_parted(own, frame[name].to_numpy())


@pytest.mark.parametrize(
    "column",
    [
        {"product": ROWS % 5},
        {"product_id": ROWS % 5},
        {"status_id": ROWS % 4},
        {"id": ROWS},
        {"ticket_id": [f"T-{row}" for row in ROWS]},
        {"retweet_count": ROWS % 40},
        {"weight": ROWS % 40 + 0.5},
        {"colour": [f"c{row % 31}" for row in ROWS]},
        {"user": "anonymous"},
    ],
    ids=lambda column: next(iter(column)),
)
def test_other_columns_do_not(tmp_path, column):
    own = read(tmp_path, noise(320).assign(**column))
    assert (own.together.sources, own.columns_left_out) == ([], list(column))


def test_a_column_that_is_the_label_under_another_name_does_not(tmp_path):
    frame = by_authors()
    assert read(tmp_path, frame.assign(label=frame["author"].str.upper())).together.sources == []


def test_an_id_that_begins_with_its_document_groups_the_rows(tmp_path):
    frame = by_authors()
    own = read(
        tmp_path, frame.assign(id=frame["author"] + [f"_{row}_{row + 9}" for row in ROWS]).drop(columns="author")
    )
    assert not is_parted(own, frame["author"].to_numpy())


def test_a_stock_phrase_neither_links_all_authors_nor_leaks(tmp_path):
    frame = by_authors()
    frame.loc[:39, "text"] = "Thanks!"
    own = read(tmp_path, frame)
    assert len(set(own.together.groups)) == 40
    assert not is_parted(own, frame["author"].to_numpy())
    assert not is_parted(own, frame["text"].to_numpy())


@pytest.mark.parametrize("task", ["label", "multi-label", "tags", "lm", "seq2seq", "pairs"])
def test_near_copies_and_authors_stay_together_in_every_task(tmp_path, task):
    plain = noise(120).assign(author=ROWS[:120] // 2, origin=ROWS[:120])
    frame = retweeted(plain, 2)
    frame["text"] += [" so" * (row % 3) for row in frame.index]
    changes = {
        "multi-label": {"label": [str(["a", "b"][: 1 + row % 2]) for row in frame["origin"]]},
        "tags": {"label": ['[[0, 2, "X"]]'] * len(frame)},
        "seq2seq": {"label": frame["text"].str.upper()},
        "pairs": {"second": list(plain["text"][::-1]) * 2},
    }.get(task, {})
    options = {"pairs": {"pair": "second"}, "seq2seq": {"target": "label"}}.get(task, {"task": task})
    for unused in (["origin"], ["origin", "author"]):
        own = read(tmp_path, frame.assign(**changes).drop(columns=unused), text="text", **options)
        assert not is_parted(own, frame["origin" if "author" in unused else "author"].to_numpy())


def test_a_test_file_moves_no_training_row_to_another_group(tmp_path):
    frame = retweeted(noise(60), 2)
    frame.assign(label="b", text=frame["text"] + " and more").to_csv(tmp_path / "test.csv", index=False)
    alone, tested = read(tmp_path, frame), read(tmp_path, frame, test=tmp_path / "test.csv")
    assert tested.together.groups[:120].tolist() == alone.together.groups.tolist()


@pytest.mark.parametrize(
    ("name", "marks"), [("split", ("train", "dev", "test")), ("Usage", ("Training", "VALID", "test"))]
)
def test_a_split_column_is_obeyed(tmp_path, name, marks):
    own = read(tmp_path, noise(100).assign(**{name: [marks[max(0, row % 5 - 2)] for row in range(100)]}))
    train, dev, test = split_rows(own.corpus, 0, 0)
    assert (len(train), dev.tolist(), test.tolist()) == (60, list(range(3, 100, 5)), list(range(4, 100, 5)))
    assert own.roles["split"] == [name]


@pytest.mark.parametrize(("name", "marks"), [("is_test", (False, True)), ("isTrain", (1, 0))])
def test_a_column_that_says_yes_or_no_to_a_split_is_obeyed(tmp_path, name, marks):
    own = read(tmp_path, noise(100).assign(**{name: [marks[row >= 80] for row in range(100)]}))
    assert split_rows(own.corpus, 0, 0).test.tolist() == list(range(80, 100))


def test_a_pair_and_its_reverse_stay_together(tmp_path):
    pairs = noise(100).assign(second=noise(100, seed=1)["text"])
    frame = pd.concat([pairs, pairs.rename(columns={"text": "second", "second": "text"})])
    assert not is_parted(read(tmp_path, frame, pair="second"), frame.index.to_numpy())


def test_rows_of_no_split_are_left_out_and_counted(tmp_path):
    found = sentlab.check(noise(100).assign(split=["train"] * 70 + ["test"] * 27 + ["extra", "", "extra"]))
    assert (found.rows, found.files["train"].lines.left_out) == (97, 3)
    with pytest.raises(sentlab.SentlabError, match="marks no row as train"):
        sentlab.check(noise(100).assign(split=["dev", "test"] * 50))
    assert sentlab.check(noise(100).assign(split="test")).folds == 5


DAYS = pd.date_range("2024-01-01", periods=100, freq="3D")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%d/%m/%Y",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%d %B %Y",
        "%Y%m%d",
        "%s",
    ],
)
def test_dates_are_read_in_their_order(tmp_path, form):
    order = np.random.default_rng(0).permutation(100)
    own = read(tmp_path, noise(100).assign(created=[DAYS[day].strftime(form) for day in order]))
    assert own.dates.times.argsort().argsort().tolist() == order.tolist()


@pytest.mark.parametrize("forms", [["%d %b %Y"], ["%b %d, %Y %H:%M"], ["%d/%m/%Y", "%d/%m/%Y %H:%M"]])
def test_dates_need_not_have_the_format_that_the_first_suggests(tmp_path, forms):
    order = np.roll(np.arange(100), -45)  # from a day in May, whose short name is its long one
    own = read(tmp_path, noise(100).assign(created=[DAYS[day].strftime(forms[day % len(forms)]) for day in order]))
    assert own.dates.times.argsort().argsort().tolist() == order.tolist()


def test_dates_that_could_be_read_two_ways_are_not_guessed():
    frame = noise(100).assign(date=[f"{1 + row * 5 % 12}/{1 + row * 7 % 11}/2024" for row in range(100)])
    assert [problem.kind for problem in sentlab.check(frame).problems] == ["unclear dates"]
    with pytest.raises(sentlab.SentlabError, match="may have the day first, or the month"):
        sentlab.check(frame, time="date")
    with pytest.raises(sentlab.SentlabError, match=r"no column named 'when'.*'date'"):
        sentlab.check(frame, time="when")


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, monkeypatch):
    def read_after_a_save(path, wanted):
        noise(50, seed=1).assign(label=["x", "y"] * 25).to_csv(path, index=False)
        os.utime(path, ns=(0, 0))
        return read_labelled(path, wanted)

    read_labelled = reading.read_labelled
    monkeypatch.setattr(reading, "read_labelled", read_after_a_save)
    with pytest.raises(sentlab.SentlabError, match="changed while it was being read"):
        read(tmp_path, noise(50))
