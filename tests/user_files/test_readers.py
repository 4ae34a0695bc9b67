"""What a new task's reader can build on, and what is read only once."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import sentlab
from sentlab.pipeline.catalog.recipe import Corpora
from sentlab.pipeline.catalog.recipes import add_corpus, recipe_for
from sentlab.pipeline.forms.base import Form
from sentlab.pipeline.identity import code_hash
from sentlab.pipeline.portable import tasks
from sentlab.pipeline.portable.tasks import Emits, all_tasks, register_task
from sentlab.pipeline.studies.preparing import reading_code
from sentlab.pipeline.user_files.accounting import Problem
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.frames import as_files
from sentlab.pipeline.user_files.labels import is_number
from sentlab.pipeline.user_files.readers.base import Reader
from sentlab.pipeline.user_files.readers.one_class import OneClassReader
from sentlab.pipeline.user_files.reading import read_own

SIZES = ("small", "medium", "large")
ROWS = pd.DataFrame({"text": [f"parcel {n * 7919} of {n}" for n in range(60)], "label": SIZES * 20})


@pytest.fixture
def new_tasks(monkeypatch):
    """Add a task of weights, which claims a table, and one of ordered sizes, which only hints."""
    classes = Form.of("label")
    for name in (task.name for task in all_tasks()):
        Reader.find(name), Form.find(name), Corpora.find(name)
    monkeypatch.setattr(tasks, "_TASKS", dict(tasks._TASKS))
    register_task("weight", title="weights", model="a scale", emits=Emits.VALUES, reads_pairs=True)
    register_task("size", title="sizes", model="a sizer", emits=Emits.CLASSES)

    class Weights(classes, task="weight"):
        column_type = pa.float64()

        def targets(self, column):
            return column.to_numpy()

        def strata(self, targets):
            return targets.argsort().argsort() // 10

        def named(self, targets):
            return targets.tolist()

    class WeightReader(Reader, task="weight"):
        certainty, summary, answer_key = 20, "a weight for each text", "value"

        def claim_table(self, table, sample, wanted):
            return self.open_table(table, sample, wanted) if "kilos" in sample.names else None

        def open_table(self, table, sample, wanted):
            wanted = replace(wanted, fits_label=lambda cells: bool(cells) and all(map(is_number, cells)))
            source = super().open_table(table, sample, wanted)
            return replace(source, complete=lambda row: row._replace(value=float(row.label)))

        def target(self, row, numbers):
            return row.value

        def notes(self, corpus):
            return [f"The heaviest is {corpus.targets.max()}."]

    class Sizes(classes, task="size"):
        pass

    class SizeReader(OneClassReader, task="size"):
        own_options, summary = ("order",), "a size for each text"

        def in_order(self, classes, own):
            return own.options.order

        def hints(self, own):
            if set(own.corpus.info.classes) == set(SIZES):
                yield Problem("sizes", 0, "These look like sizes.", "Give the task.")


def test_a_reader_of_numbers_claims_a_table_and_keeps_a_float_for_each_row(new_tasks):
    frame = pd.DataFrame({"text": [f"parcel {n * 7919} of {n}" for n in range(1100)]})
    found = sentlab.check(frame.assign(kilos=[n / 8 for n in range(1100)]))
    assert (found.task, found.labels, found.examples[1].value) == ("weight", {}, 0.125)
    assert "The task is a weight for each text." in str(found) and "The heaviest is 137.375." in str(found)
    assert "fit refuses" not in [problem.kind for problem in found.problems]


def test_a_reader_of_classes_orders_them_and_hints_at_itself(new_tasks):
    assert list(sentlab.check(ROWS, task="size", order=SIZES).labels) == list(SIZES)
    found = sentlab.check(ROWS)
    assert (found.task, found.problems[0].kind) == ("label", "sizes")
    with pytest.raises(sentlab.SentlabError, match=r"`order=` is for .*sizes, and the task is one label a text"):
        sentlab.check(ROWS, task="label", order=SIZES)


def test_an_unknown_task_is_refused_and_an_empty_order_is_not_stored():
    with pytest.raises(sentlab.SentlabError, match="there is no task 'tagz'; choose from"):
        sentlab.check(ROWS, task="tagz")
    assert "order" not in OwnFiles(path="a.csv").model_dump()


@pytest.mark.parametrize("task", [task.name for task in all_tasks()])
def test_a_task_has_a_synthetic_corpus_and_only_recipes_of_its_own(task):
    part = Corpora.of(task)
    assert recipe_for(part.synthetic_name).info.synthetic
    assert {recipe.info.form for recipe in part.recipes} == {task}


def test_a_cached_corpus_is_named_by_the_code_that_read_it(tmp_path, monkeypatch):
    def modules_behind(name):
        hashed.clear()
        reading_code._hash_of.cache_clear()
        reading_code.reading_code_hash(recipe_for(name))
        return {module.removeprefix("sentlab.pipeline.") for module in code_hash.modules_under(*hashed)}

    hashed = []
    monkeypatch.setattr(reading_code, "code_hash", lambda module: hashed.append(module) or code_hash.code_hash(module))
    (tmp_path / "a.txt").write_text("Ada B-PER\nwrote O\n\nBo B-PER\nleft O\n")
    add_corpus("mine", OwnFiles(path=tmp_path / "a.txt"))
    assert {"tasks.tags.reading.conll_files", "user_files.reading"} <= modules_behind("mine")
    assert {"tasks.label.corpora", "catalog.sample", "catalog.memory"} <= modules_behind("synthetic")
    assert "tasks.label.corpora" not in modules_behind("synthetic-lm")


def test_a_dataframe_is_written_only_to_train_on_and_without_its_unused_columns(tmp_path):
    frame = ROWS.assign(secret=[f"s{n}" for n in range(60)])
    assert sentlab.check(frame).rows == 60
    with as_files({"data": frame}, tmp_path) as files:
        assert list(tmp_path.rglob("*.parquet")) == [files.path]
        assert pyarrow.parquet.read_schema(files.path).names == ["text", "label"]
        assert read_own(files).columns_left_out == ["secret"]


def test_rows_that_are_only_split_anew_are_not_read_again_unless_their_file_changed(tmp_path):
    ROWS.to_csv(path := tmp_path / "a.csv", index=False)
    add_corpus("mine", OwnFiles(path=path))
    first = recipe_for("mine").own
    add_corpus("mine", files := OwnFiles(path=path, one_split=True))
    own, fresh = recipe_for("mine").own, read_own(files)
    assert own.shards is first.shards
    assert (own.fingerprint, own.corpus) == (fresh.fingerprint, fresh.corpus)
    ROWS[:30].to_csv(path, index=False)
    add_corpus("mine", OwnFiles(path=path))
    assert len(recipe_for("mine").own.rows) == 30
