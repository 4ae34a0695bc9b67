"""Several texts and features, from a user's table to a corpus."""

import json

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.portable.inputs import LONGEST_TEXT
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.frames import as_files
from sentlab.pipeline.user_files.reading import read_own
from sentlab.pipeline.workspace import Workspace
from tests.programs import call, set_params
from tests.user_files.columns.tickets import FLAGS, NAMED, in_german, tickets

KINDS = {"title": "text", "body": "text", "team": "category", "price": "number", "opened": "date"}
ROWS = range(60)


def read(folder, table, **options):
    table.to_csv(folder / "tickets.csv", index=False)
    return read_own(OwnFiles(path=folder / "tickets.csv", **options))


def problems(table, kind, **options):
    return [problem for problem in sentlab.check(table, **options).problems if problem.kind == kind]


def test_a_row_has_a_cell_for_each_column_and_needs_only_one_text(tmp_path):
    table = tickets().astype(str)
    table.iloc[0, :5] = [" a title ", "a body", "quillon", "1,200.5", "1970-01-03"]
    table.iloc[1, :5] = ["", "only a body", "", "cheap", ""]
    table.iloc[2, :2] = ""
    own = read(tmp_path, table, **NAMED)
    assert dict(own.corpus.info.inputs) == KINDS
    assert own.corpus.sentences.select(["text", "cells"])[:2].to_pylist() == [
        {"text": "a title\n\na body", "cells": ["a title", "a body", "quillon", "1200.5", "2.0"]},
        {"text": "only a body", "cells": ["", "only a body", "", "", ""]},
    ]
    assert own.source.account.left_out == {"having no text": ["line 4"]}
    assert (own.roles, own.columns_left_out) == (NAMED | {"label": ["label"], "time": ["opened"]}, [])
    printed = call(tmp_path, "check", "tickets.csv", *FLAGS).stdout
    assert "'team' as a category, with 3 values; 'price' as a number; 'opened' as a date" in printed
    assert "1 row has a cell of 'price' that cannot be read as a number, and was taken as empty: line 3" in printed


def test_one_text_alone_is_read_as_it_always_was(tmp_path):
    listed, plain = (read(tmp_path, tickets(), text=text, feature=None) for text in (["body"], "body"))
    assert listed.fingerprint == plain.fingerprint
    assert "feature" not in listed.options.model_dump()
    assert "cells" not in listed.corpus.sentences.column_names
    assert listed.columns == {"text": "body", "label": "label"}


def test_a_workspace_names_the_columns_of_a_corpus(here):
    (here / "grids").mkdir()
    tickets().to_csv("tickets.csv", index=False)
    set_params(here, corpora={"tickets": {"path": "tickets.csv", "text": ["title", "body"], "feature": "team"}})
    own = read_own(Workspace(here).params.corpora["tickets"])
    assert [column.name for column in own.inputs] == ["title", "body", "team"]


def test_columns_without_a_header_are_found_only_among_as_many(tmp_path):
    for name, table in {"train.csv": tickets(), "test.csv": tickets().drop(columns="opened")}.items():
        table.to_csv(tmp_path / name, index=False, header=False)
    options = {"text": [1, 2], "feature": 3, "header": False}
    assert read_own(OwnFiles(path=tmp_path / "train.csv", **options)).inputs[2].name == "column 3 of 6"
    with pytest.raises(sentlab.SentlabError, match="lacks the columns 'column 1 of 6'"):
        read_own(OwnFiles(path=tmp_path, **options))


def test_a_test_file_is_read_by_the_names_and_notation_of_training(tmp_path):
    (tmp_path / "test.csv").write_text("opened,price,label,Team,body,title\n02.01.1970,1.250,bug,new,b,a\n")
    files = {"path": in_german(tmp_path / "train.csv", tickets()), "test": tmp_path / "test.csv"}
    own = read_own(OwnFiles(**files, text=[1, 2], feature=[3, 4, 5]))
    assert own.rows[-1].inputs == ("a", "b", "new", "1250.0", "1.0")
    (tmp_path / "test.csv").write_text("opened,price,label,body,title\n02.01.1970,1.250,bug,b,a\n")
    with pytest.raises(sentlab.SentlabError, match=r"test\.csv lacks the column 'team'"):
        read_own(OwnFiles(**files, **NAMED))


def test_a_dataframe_is_saved_with_its_features_and_names_the_text_that_it_drops(tmp_path, caplog):
    table = tickets().assign(opened=lambda table: pd.to_datetime(table.opened), price=[1.125, 500] * 30)
    with as_files({"data": table, "text": 2, "feature": table.columns[3:5]}, tmp_path) as files:
        own = read_own(files)
    assert own.rows[0].inputs == (table.body[0], "1.125", repr(table.opened[0].timestamp() / 86_400))
    assert own.columns_left_out == ["title", "team"]
    assert "--text title --text body" in caplog.text


@pytest.mark.parametrize(
    ("cells", "name", "kind"),
    [
        ([n % 7 for n in ROWS], "replies", "number"),
        ([n % 7 for n in ROWS], "storeId", "category"),
        ([f"0{n % 7}1" for n in ROWS], "area", "category"),
        ([n % 3 == 0 for n in ROWS], "urgent", "category"),
        ([f"1.{n % 4}.{n % 3}" for n in ROWS], "version", "category"),
        (["NA" if n % 3 else n * n for n in ROWS], "size", "number"),
        ([f"March {1 + n % 28}, 2020" for n in ROWS], "due", "date"),
    ],
)
def test_a_features_kind_is_found(cells, name, kind):
    assert sentlab.check(tickets().assign(**{name: cells}), feature=name).inputs == {"body": "text", name: kind}


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([f"T-{n}" for n in ROWS], {}, "new value in nearly every row"),
        (list(ROWS), {}, "as ids do"),
        ("", {}, "'x' is empty"),
        (["03/05/2021", "01/02/2021", "04/01/2021"] * 20, {}, "day first, or the month"),
        (["1,250", "3"] * 30, {}, "may come before decimals"),
        ("a", {"feature": "title"}, "holds free text; give it as `text=`"),
        ("a", {"feature": "tema"}, "no column named 'tema'; give `feature=` one of"),
        ("a", {"feature": "label", "label": "label"}, "'label' is named twice"),
        ("a", {"text": ["body", "body"]}, "'body' is named twice"),
        ("a", {"text": "title", "pair": "body"}, "pairs of texts, which can have no other text and no feature"),
        ("(a b)", {"tree": "x", "feature": "team"}, "as trees, which can have no other"),
        ("a", {"task": "lm"}, "read only one column"),
        ("a", {"task": "tags"}, "read only one column"),
        ("a", {"target": "title"}, "read only one column"),
    ],
    ids=range(14),
)
def test_what_cannot_be_a_feature_is_refused(cells, options, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.check(tickets().assign(x=cells), **{"feature": "x"} | options)


def test_a_feature_is_guessed_to_be_nothing_else(tmp_path):
    table = tickets().rename(columns={"label": "sentiment", "team": "category"})
    table = table.assign(author=[f"a{n // 4}" for n in ROWS], split=["train"] * 50 + ["test"] * 10)
    assert {"group", "split"} <= read(tmp_path, table, label="sentiment").roles.keys()
    own = read(tmp_path, table, feature=["category", "author", "split"])
    assert (own.roles.keys(), own.roles["label"]) == ({"text", "label", "feature", "time"}, ["sentiment"])


def test_a_feature_of_0_and_1_is_not_among_several_labels():
    table = tickets().drop(columns="label").assign(a=[0, 1] * 30, b=[0, 1, 1] * 20, paid=[0, 0, 1, 1] * 15)
    found = sentlab.check(table, text=["title", "body"], feature=["team", "paid", "price"])
    assert (found.task, list(found.labels), found.inputs["paid"]) == ("multi-label", ["a", "b"], "number")
    assert "other flags" not in {problem.kind for problem in found.problems}


def test_a_second_text_is_pointed_out_and_never_added(tmp_path):
    (hint,) = problems(tickets(), "unread text")
    assert hint.cure == "To read it too, give `text=['title', 'body']`."
    assert not problems(tickets(), "unread text", text=["title", "body"])
    for names in ({"title": "headline"}, {"body": "long story"}):
        tickets().rename(columns=names).to_csv(tmp_path / "both.csv", index=False)
        refusal = call(tmp_path, "check", "both.csv", ok=False).stderr
        assert "--text headline --text body" in refusal or "--text title --text 'long story'" in refusal


_IS_BUG = np.arange(60) % 2 == 0


@pytest.mark.parametrize(
    "cells",
    [
        np.where(_IS_BUG, ["fixed", "fixed", "stale"] * 20, "planned"),
        np.where(_IS_BUG, 100, 0) + np.random.default_rng(0).random(60),
        np.where(_IS_BUG, "2020-01-", "2023-01-") + [f"{1 + n % 27:02}" for n in ROWS],
        np.where(_IS_BUG, np.arange(60.0) ** 2, np.nan),
    ],
    ids=["category", "number", "date", "being empty"],
)
def test_only_a_feature_that_gives_the_label_away_is_warned_of(cells):
    (warning,) = problems(tickets().assign(x=cells), "leaking feature", feature=["x", *NAMED["feature"]])
    assert warning.what.startswith("The feature 'x' alone predicts the label nearly perfectly")


def test_a_value_can_be_given_away_and_test_rows_do_not_decide_that():
    table = tickets().assign(label=lambda table: table.price * 1.19)
    (warning,) = problems(table, "leaking feature", feature=NAMED["feature"], task="number")
    assert warning.what == "The feature 'price' alone predicts the value nearly perfectly."
    test = tickets(600).assign(team=lambda table: table.label)
    assert not problems(tickets(), "leaking feature", feature="team", test=test)


@pytest.mark.parametrize("options", [{"text": "body"}, {"text": "title", "pair": "body"}, NAMED])
def test_a_long_text_is_cut_and_counted(tmp_path, options):
    table = tickets()
    table.loc[3, "body"] = "x" * 202_000
    row = read(tmp_path, table, **options).rows[3]
    assert (row.text + row.pair).removeprefix(table.title[3]).strip() == "x" * LONGEST_TEXT
    assert [problem.rows for problem in problems(table, "long texts", **options)] == [1]


def test_a_task_that_needs_every_word_still_refuses_a_long_text(tmp_path):
    (tmp_path / "spans.jsonl").write_text(json.dumps({"text": "a " * 25_001, "spans": [[0, 1, "X"]]}))
    for task in ("tags", "lm"):
        with pytest.raises(sentlab.SentlabError, match="line 1 has 50,002 characters"):
            sentlab.check(tmp_path / "spans.jsonl", task=task)
