"""Files as labelling tools and hubs write them."""

import bz2
import gzip
import json
import lzma

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import sentlab
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.labelled import read_labelled

ROWS = [(f"the kettle is number {n}", "ab"[n % 2]) for n in range(12)]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])


def read(path, content=None, **columns):
    if isinstance(content, list):
        content = json.dumps(content) if path.suffix == ".json" else "\n".join(map(json.dumps, content))
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = read_labelled(path, ReadOptions(**columns))
    return [(row.text, row.label) for row in file.rows], file.source.account.left_out


def hub_table(rows, names=("a", "b")):
    features = {"label": {"names": names, "_type": "ClassLabel"}, "text": {"dtype": "string", "_type": "Value"}}
    table = pa.table({"text": [text for text, _ in rows], "label": [names.index(label) for _, label in rows]})
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


@pytest.mark.parametrize("options", [{"orient": "records"}, {"orient": "table", "indent": 1}, {}, {"indent": 2}])
def test_json_as_pandas_writes_it(tmp_path, options):
    assert read(tmp_path / "a.json", FRAME.to_json(**options)) == (ROWS, {})


def test_json_lines_named_json_and_a_list_on_one_long_line(tmp_path):
    assert read(tmp_path / "a.json", FRAME.to_json(orient="records", lines=True)) == (ROWS, {})
    assert len(read(tmp_path / "a.json", [{"text": "a" * 40_000, "label": "x"}] * 30)[0]) == 30


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    for name, text in {"a.tsv": FRAME.to_csv(sep="\t"), "a.json": FRAME.to_json(orient="records")}.items():
        packed = module.compress(text.encode("utf-16"))
        assert read(tmp_path / (name + suffix), packed) == (ROWS, {})
        with pytest.raises(SentlabError, match=f"is not a whole {suffix.lower()} file"):
            read(tmp_path / (name + suffix), packed[:-20])


def test_label_studios_full_export(tmp_path):
    def task(text, *answers, cancelled=False):
        results = [[{"from_name": "mood", "type": "choices", "value": {"choices": [answer]}}] for answer in answers]
        annotations = [{"result": result, "was_cancelled": cancelled} for result in results]
        guess = {"result": [{"from_name": "mood", "type": "choices", "value": {"choices": ["guess"]}}]}
        return {"id": 1, "data": {"text": text}, "annotations": annotations, "predictions": [guess]}

    tasks = [
        task("one", "a"),
        task("two", "b", "b"),
        task("three", "a", "b"),
        task("4"),
        task("5", "a", cancelled=True),
    ]
    left_out = {"having labellers who disagree": ["row 3"], "having no label": ["row 4", "row 5"]}
    assert read(tmp_path / "a.json", tasks) == ([("one", "a"), ("two", "b")], left_out)


def test_label_studios_short_export_with_its_own_name_for_the_label(tmp_path):
    records = [{"text": text, "id": 7, "choice": label, "annotator": 1, "lead_time": 2.5} for text, label in ROWS]
    assert read(tmp_path / "a.json", records) == (ROWS, {})


def test_prodigys_choices_and_its_questions_about_one_label(tmp_path):
    answers = {"one": "accept", "two": "reject", "three": "ignore"}
    choices = [{"text": text, "accept": ["a"], "answer": answer} for text, answer in answers.items()]
    assert read(tmp_path / "a.jsonl", choices)[0] == [("one", "a")]
    questions = [{"text": text, "label": "SPAM", "answer": answer} for text, answer in answers.items()]
    assert read(tmp_path / "a.jsonl", questions)[0] == [("one", "SPAM"), ("two", "not SPAM")]
    assert read(tmp_path / "a.jsonl", label="answer")[0] == list(answers.items())


def test_spacys_own_file(tmp_path):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    for cats, labels in ((("a", "b"), ["a", "b"]), (("a",), ["a", "not a"])):
        docs = [Doc(Vocab(), text.split(), [True] * 4 + [False]) for text, _ in ROWS[:2]]
        for doc, (_, label) in zip(docs, ROWS, strict=False):
            doc.cats = {name: float(name == label) for name in cats}
        DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
        assert read(tmp_path / "a.spacy")[0] == [(ROWS[0][0], labels[0]), (ROWS[1][0], labels[1])]


@pytest.mark.parametrize(
    ("label", "message"),
    [(["a", "b"], "has 2 labels"), ({"choices": ["a", "b"]}, "has 2 labels"), ([[0, 3, "ORG"]], "not a class's name")],
)
def test_several_labels_or_spans_are_no_class(tmp_path, label, message):
    with pytest.raises(SentlabError, match=f"line 2.* {message}"):
        read(tmp_path / "a.jsonl", [{"text": "one", "label": ["a"]}, {"text": "two", "label": label}])


def test_a_list_in_a_csv_is_unwrapped_and_other_brackets_are_text(tmp_path):
    content = "text,label\none,['a']\ntwo,[deleted]\nthree,__label__b\n"
    assert [label for _, label in read(tmp_path / "a.csv", content)[0]] == ["a", "[deleted]", "b"]


def test_a_hubs_shards_are_all_read_or_the_missing_one_is_named(tmp_path):
    (data := tmp_path / "data").mkdir()
    for number in range(2):
        shard = hub_table(ROWS[5 * number : 5 * number + 5])
        pyarrow.parquet.write_table(shard, data / f"train-0000{number}-of-00002-0a1b.parquet")
    (data / "test.csv").write_text("text,label\nnew,0\nnewer,1\n")
    found = sentlab.check(tmp_path)
    assert (found.labels, found.files["train"].lines.total) == ({"a": 6, "b": 6}, 10)
    (data / "train-00001-of-00002-0a1b.parquet").unlink()
    with pytest.raises(SentlabError, match="is one of 2"):
        sentlab.check(tmp_path)


def test_a_dataset_that_was_saved_to_disk(tmp_path):
    (split := tmp_path / "train").mkdir()
    (split / "state.json").write_text("{}")
    with pa.ipc.new_stream(split / "data-00000-of-00001.arrow", (table := hub_table(ROWS)).schema) as writer:
        writer.write_table(table)
    assert sentlab.check(tmp_path).labels == {"a": 6, "b": 6}


@pytest.mark.parametrize(
    "test", ["text,label\none,-1\ntwo,-1\n", "text,label\none,\n", "id,kind,text\n0,x,one\n1,x,two\n"]
)
def test_a_test_file_that_is_asked_for_must_have_labels(tmp_path, test):
    (tmp_path / "test.csv").write_text(test)
    with pytest.raises(SentlabError, match=r"test\.csv has no labels, so it cannot be the test file"):
        sentlab.check(FRAME, test=tmp_path / "test.csv")


def test_a_test_file_is_read_by_the_training_files_columns(tmp_path):
    FRAME.rename(columns={"label": "mood"}).to_csv(tmp_path / "reviews_train.csv", index=False)
    (tmp_path / "reviews_test.csv").write_text("text,topic,mood\none,x,a\ntwo,x,b\n")
    assert sentlab.check(tmp_path).labels == {"a": 7, "b": 7}


@pytest.mark.parametrize("other", ["verified", "category"])
@pytest.mark.parametrize("asked", [None, "label"])
def test_another_column_of_the_training_file_never_becomes_the_test_label(tmp_path, other, asked):
    frame = FRAME.assign(**{other: ["a"] * 6 + ["b"] * 6})
    frame.to_csv(tmp_path / "train.csv", index=False)
    frame.drop(columns="label").to_csv(tmp_path / "test.csv", index=False)
    found = sentlab.check(tmp_path, label=asked)
    assert (list(found.files), found.problems[0].kind) == (["train"], "no labels")


def test_plain_lines_beside_fasttext_lines_have_no_labels(tmp_path):
    (tmp_path / "train.txt").write_text("".join(f"__label__{label} {text}\n" for text, label in ROWS))
    (tmp_path / "test.txt").write_text("well, yes\nno, no, no\nso, so, so, so\nfine\n" * 3)
    assert sentlab.check(tmp_path).problems[0].kind == "no labels"


def test_a_file_that_is_named_like_a_split_and_not_read_is_reported(tmp_path):
    for name in ("train.csv", "train.py", "Test_data.csv"):
        FRAME.to_csv(tmp_path / name, index=False)
    assert sentlab.check(tmp_path).problems[0].what.endswith("not read: Test_data.csv.")


def test_what_was_imported_into_label_studio_is_not_taken_for_its_answers(tmp_path):
    def tasks(imported):
        answer = {"result": [{"from_name": "mood", "type": "choices", "value": {"choices": ["new"]}}]}
        return [{"data": {"text": text, imported: "old"}, "annotations": [answer] * (text == "one")} for text in texts]

    texts = ["one", "two"]
    assert read(tmp_path / "a.json", tasks("mood")) == ([("one", "new")], {"having no label": ["row 2"]})
    with pytest.raises(SentlabError, match="which column holds the label"):
        read(tmp_path / "a.json", tasks("label") * 2)


def test_feather_and_fasttext_lines_from_a_csv_writer(tmp_path):
    FRAME.to_feather(tmp_path / "a.feather")
    assert read(tmp_path / "a.feather") == (ROWS, {})
    assert read(tmp_path / "a.csv", '"__label__a so, so"\n__label__b fine\n')[0] == [("so, so", "a"), ("fine", "b")]
