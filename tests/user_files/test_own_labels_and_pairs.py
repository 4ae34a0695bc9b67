"""A user's files of several labels, and of pairs."""

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.for_models import read_to_predict, read_to_score, typed_pairs
from sentlab.pipeline.user_files.reading import read_own
from tests.user_files.own_samples import problems, read, written

LABELS = [["bill"], ["late"], ["bill", "late"], []] * 3
TEXTS = [f"this is ticket {letter}" for letter in "abcdefghijkl"]
FRAME = pd.DataFrame({"text": TEXTS, "labels": LABELS})
FLAGS = pd.DataFrame({"text": TEXTS} | {name: [int(name in of) for of in LABELS] for name in ("bill", "late")})
FILES = {
    "lists.jsonl": FRAME.to_json(orient="records", lines=True),
    "lists.csv": FRAME.to_csv(),
    "flags.csv": FLAGS.to_csv(index=False),
    "flags.jsonl": FLAGS.astype({"bill": bool, "late": float}).to_json(orient="records", lines=True),
    "cats.jsonl": [{"text": row.pop("text"), "cats": row} for row in FLAGS.to_dict("records")],
    "fasttext.txt": "".join(
        "".join(f"__label__{label} " for label in of) + f"{text}\n" for text, of in zip(TEXTS, LABELS, strict=True)
    ),
}
PAIRS = [("a dog runs", "it moves", "yes"), ("it moves", "a dog runs", "no"), ("a dog runs", "it sits", "no")]


def joined(separator):
    return FRAME.assign(labels=FRAME.labels.map(separator.join)).to_csv(index=False)


def pairs(names, rows=PAIRS):
    return pd.DataFrame(rows, columns=names).to_csv(index=False)


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_labels_and_is_refused_as_one_label(tmp_path, name):
    path = written(tmp_path / name, FILES[name])
    assert read(path)[1] == read(path, task="multi-label")[1] == LABELS
    assert problems(path)["rows with no label"].rows == 3
    with pytest.raises(SentlabError, match=r"line [34] has 2 labels.*--task multi-label"):
        read(path, task="label")


@pytest.mark.parametrize("separator", [",", "; ", "|", "#"])
def test_separators_part_labels_only_when_asked(tmp_path, separator):
    path = written(tmp_path / "a.csv", joined(separator))
    assert read(path)[0].info.form == "label"
    assert "--task multi-label" in problems(path)["odd labels"].cure
    assert read(path, task="multi-label")[1] == LABELS


def test_lists_of_one_label_are_one_label(tmp_path):
    rows = [{"text": text, "label": of[:1]} for text, of in zip(TEXTS, LABELS, strict=True)]
    assert read(written(tmp_path / "a.jsonl", rows))[0].info.form == "label"


def test_columns_of_flags_can_be_named_and_a_bad_cell_has_its_line(tmp_path):
    path = written(tmp_path / "a.csv", FLAGS.assign(paid=1).to_csv(index=False))
    assert read(path, label="bill,late")[1] == LABELS
    with pytest.raises(SentlabError, match="line 13 has '2' in the column 'late'"):
        read(written(path, FILES["flags.csv"][:-2] + "2\n"))


def test_dataframes_of_lists_or_flags():
    for frame in (FRAME, FLAGS, FRAME.assign(labels=FRAME.labels.map(set))):
        assert sentlab.check(frame).labels == {"bill": 6, "late": 6}
    with pytest.raises(SentlabError, match='`task="multi-label"`'):
        sentlab.check(FRAME, task="label")


@pytest.mark.parametrize("training", [FILES["flags.csv"], joined("|")])
def test_a_held_out_file_is_read_as_the_training_file_was(tmp_path, training):
    own = read_own(OwnFiles(path=written(tmp_path / "a.csv", training), task="multi-label"))
    for name, content in {"b.csv": training, "b.jsonl": FILES["lists.jsonl"]}.items():
        path = written(tmp_path / name, content)
        file = read_to_score(path, ReadOptions(), "multi-label", False, own.corpus.info.classes, own.columns)
        assert [list(row.labels) for row in file.rows] == LABELS
        assert [
            row.text for row in read_to_predict(path, ReadOptions(), "multi-label", False, own.columns).rows
        ] == TEXTS


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["premise", "hypothesis", "gold_label"], {}),
        (["sentence_A", "sentence_B", "label"], {}),
        (["question1", "question2", "is_duplicate"], {}),
        (["query", "answer", "label"], {"pair": "answer"}),
    ],
)
def test_pairs_keep_their_order(tmp_path, names, options):
    path = written(tmp_path / "a.csv", pairs(names))
    corpus, labels = read(path, **options)
    texts = (corpus.sentences[name].to_pylist() for name in ("text", "pair"))
    assert list(zip(*texts, labels, strict=True)) == PAIRS
    assert corpus.sentences["group"].to_pylist() == [0, 1, 2]
    assert problems(path, **options).keys().isdisjoint({"duplicates", "conflicts"})


def test_copies_go_by_both_texts_and_a_row_needs_both(tmp_path):
    rows = [*PAIRS, ("A dog runs", "it moves", "no"), ("alone", "", "no")]
    found = problems(written(tmp_path / "a.csv", pairs(["text1", "text2", "label"], rows)))
    assert (found["conflicts"].rows, found["having no second text"].rows) == (2, 1)


def test_one_text_of_a_pair_can_be_asked_for(tmp_path):
    path = written(tmp_path / "a.csv", pairs(["premise", "hypothesis", "label"]))
    assert not read(path, text="hypothesis")[0].info.paired
    assert "--pair" in problems(path, text="hypothesis")["unread pair"].cure


@pytest.mark.parametrize("others", [{"label": ["a", "b"]}, {"label": "a", "tree": "(S (A so) (B so))"}])
def test_pairs_have_only_one_label_and_no_tree(tmp_path, others):
    path = written(tmp_path / "a.jsonl", [{"premise": "so so", "hypothesis": "no no"} | others])
    with pytest.raises(SentlabError, match="a pair can have only one label"):
        read(path)


def test_new_pairs_from_a_table_or_from_typed_lines(tmp_path):
    columns, expected = {"text": "premise", "pair": "hypothesis", "label": "label"}, [row[:2] for row in PAIRS]
    lines = [f"{text}\t{pair}\n" for text, pair in expected]
    paths = [
        written(tmp_path / "a.csv", pairs(["hypothesis", "premise"], [row[::-1] for row in expected])),
        written(tmp_path / "a.txt", "".join(lines)),
    ]
    for source in (
        typed_pairs("stdin", lines),
        *(read_to_predict(p, ReadOptions(), "label", True, columns) for p in paths),
    ):
        assert [(row.text, row.pair) for row in source.rows] == expected


def test_the_new_options_leave_old_fingerprints_alone(tmp_path):
    assert OwnFiles(path=tmp_path).model_dump().keys().isdisjoint({"task", "pair"})
    assert OwnFiles(path=tmp_path, task="tags").model_dump()["task"] == "tags"


@pytest.mark.parametrize("as_cell", [int, float, bool, lambda holds: 0.9 if holds else 0.5])
def test_a_vector_names_labels_by_their_places_even_if_it_has_only_two(tmp_path, as_cell):
    frame = FRAME.assign(labels=[[as_cell(name in of) for name in ("bill", "late")] for of in LABELS])
    path = written(tmp_path / "a.jsonl", frame.to_json(orient="records", lines=True))
    assert read(path)[1] == [["0"], ["1"], ["0", "1"], []] * 3


def test_classes_may_be_named_0_and_1_and_a_vector_cannot_be_short(tmp_path):
    def labelled(*lists):
        return written(tmp_path / "a.jsonl", [{"text": f"a {of}", "labels": of} for of in lists])

    assert read(labelled([0], [1], [0, 1]))[1] == [["0"], ["1"], ["0", "1"]]
    with pytest.raises(SentlabError, match="line 3 has 2 numbers, but most rows have 3"):
        read(labelled([0, 1, 1], [1, 0, 0], [0, 1]))


@pytest.mark.parametrize("as_cell", [tuple, set, lambda of: f"[{', '.join(of)}]", "，".join])
def test_other_ways_to_list_names_in_a_cell(tmp_path, as_cell):
    path = written(tmp_path / "a.csv", FRAME.assign(labels=FRAME.labels.map(as_cell)).to_csv(index=False))
    assert read(path, task="multi-label")[1] == LABELS


def test_numpys_lists_of_numbers(tmp_path):
    path = written(tmp_path / "a.csv", "text,labels\nso late,[ 8 20]\nthe bill,[8]\n")
    assert read(path)[1] == [["8", "20"], ["8"]]


def test_guesses_about_several_labels_are_reported(tmp_path):
    path = written(tmp_path / "a.csv", FLAGS.assign(rude=[0, 1, 2] * 4).to_csv(index=False))
    assert "column 'rude'" in problems(path, task="multi-label")["other flags"].what
    assert "split at spaces" in problems(written(tmp_path / "b.csv", joined(" ")), task="multi-label")


def test_the_columns_text_and_pair_are_known_by_name(tmp_path):
    path = written(tmp_path / "a.csv", pairs(["pair", "text", "label"]))
    source = read_to_predict(path, ReadOptions(), "label", True, {"text": "premise", "pair": "hypothesis"})
    assert [(row.pair, row.text) for row in source.rows] == [row[:2] for row in PAIRS]
    assert "unread pair" in problems(path)


def test_what_only_looks_like_another_task_stays_one_label(tmp_path):
    ranges = ["[18-25]", "[0.5-1.0]"] * 6
    frame = pd.DataFrame({"text": TEXTS, "label": ranges, "pair": "EUR/USD"})
    path = written(tmp_path / "a.csv", frame.to_csv(index=False))
    assert read(path)[1] == ranges
    assert "unread pair" not in problems(path)
    words = pd.DataFrame({"sentence_id": range(12), "word": list("abcdefghijkl"), "label": ["easy", "hard"] * 6})
    assert sentlab.check(words, text="word", label="label").task == "label"
