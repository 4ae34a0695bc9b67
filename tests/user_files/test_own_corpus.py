"""Labels, problems and folds of a user's corpus."""

import csv

import numpy as np
import pytest

from sentlab.pipeline.corpora.splits import split_rows
from sentlab.pipeline.corpora.splittable import check_splits
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.audit import describe
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own


def table(path, rows, header=("text", "label")):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def problems(files):
    return {problem["kind"]: problem["rows"] for problem in describe(read_own(files))["problems"]}


def test_labels_that_look_alike_are_merged_and_reported(tmp_path):
    path = table(tmp_path / "a.csv", enumerate(["Pos"] * 3 + ["pos", "Pos "] + ["10", "9"]))
    assert describe(read_own(OwnFiles(path=path)))["labels"] == {"9": 1, "10": 1, "Pos": 5}
    assert problems(OwnFiles(path=path))["labels alike"] == 2
    apart = describe(read_own(OwnFiles(path=path, merge_labels=False)))["labels"]
    assert apart == {"9": 1, "10": 1, "Pos": 3, "Pos ": 1, "pos": 1}


def test_duplicates_conflicts_and_overlap_are_counted(tmp_path):
    others = [(f"row {letter}", "ab"[n % 2]) for n, letter in enumerate("abcdefghij")]
    table(tmp_path / "train.csv", [("So good", "a"), ("so  good", "a"), ("meh", "a"), ("meh", "b"), *others])
    table(tmp_path / "test.csv", [("row a", "a"), ("new", "b")])
    assert problems(OwnFiles(path=tmp_path)) == {"duplicates": 3, "conflicts": 2, "overlap": 1}
    assert problems(OwnFiles(path=table(tmp_path / "clean.csv", others))) == {}


def test_given_splits_are_kept(tmp_path):
    for split, size in (("train", 20), ("valid", 3), ("test", 4)):
        table(tmp_path / f"{split}.csv", [(f"{split} {n}", n % 2) for n in range(size)])
    split = split_rows(read_own(OwnFiles(path=tmp_path)).corpus, 0, 0)
    assert [list(rows) for rows in split] == [list(range(20)), [20, 21, 22], [23, 24, 25, 26]]


@pytest.mark.parametrize("seed", [0, 1])
def test_folds_are_stratified_and_never_part_copies_or_groups(tmp_path, seed):
    rows = [(f"text {n % 280}", int(n % 10 < 2), f"author {n // 3}" * (n < 150)) for n in range(300)]
    path = table(tmp_path / "a.csv", rows, ("text", "label", "author"))
    corpus = read_own(OwnFiles(path=path, group="author")).corpus
    folds = [split_rows(corpus, seed, fold) for fold in range(5)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(300))
    for fold in folds:
        for column in (0, 2):
            train, dev, test = ({rows[row][column] for row in part} - {""} for part in fold)
            assert not (train & dev or train & test or dev & test)
        assert 57 <= len(fold.test) <= 63
        assert 10 <= sum(rows[row][1] for row in fold.test) <= 14


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(n, "a") for n in range(50)], "every training row"),
        ([(n % 3, n % 2) for n in range(50)], "too small to split"),
    ],
)
def test_a_corpus_that_cannot_be_split_is_refused(tmp_path, rows, message):
    with pytest.raises(SentlabError, match=message):
        check_splits(read_own(OwnFiles(path=table(tmp_path / "a.csv", rows))).corpus, 1)


def test_another_parsers_trees_take_the_rows_label_at_the_root_alone(tmp_path):
    rows = [("(ROOT (S (NP (PRP It)) (VP (VBZ is) (JJ good)) (. .)))", "pos"), ("( (JJ Bad))", "neg")]
    corpus = read_own(OwnFiles(path=table(tmp_path / "a.csv", rows, ("tree", "label")))).corpus
    assert corpus.sentences["node_labels"].to_pylist() == [[-1] * 6 + [1], [0]]
    assert corpus.info.has_trees
    assert not corpus.info.has_phrases
