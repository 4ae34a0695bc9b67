"""A user's files of tags."""

import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import sentlab
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.for_models import read_to_predict, read_to_score
from sentlab.pipeline.user_files.reading import read_own
from tests.user_files.own_samples import problems, read, written

WORDS = [["Ada", "Lovelace", "wrote", "."], ["#", "Zoë", "left", "Paris"], ["It", "rains", "."]]
TAGS = [["B-PER", "I-PER", "O", "O"], ["O", "B-PER", "O", "B-LOC"], ["O", "O", "O"]]
TEXTS = ["Ada Lovelace wrote.", "# Zoë left Paris", "It rains."]
SPANS = [[[0, 12, "PER"]], [[2, 5, "PER"], [11, 16, "LOC"]], []]
LISTS = pd.DataFrame({"tokens": WORDS, "tags": TAGS})


def columns(line="{word} {tag}", before="", after="\n"):
    sentences = (enumerate(zip(words, tags, strict=True), 1) for words, tags in zip(WORDS, TAGS, strict=True))
    return "".join(
        before + "".join(line.format(s=s, n=n, word=word, tag=tag) + "\n" for n, (word, tag) in words) + after
        for s, words in enumerate(sentences)
    )


def marked(row):
    return [row(text, spans) for text, spans in zip(TEXTS, SPANS, strict=True)]


def objects(spans, keys=("start", "end", "label")):
    return [dict(zip(keys, span, strict=True)) for span in spans]


def studio(text, spans):
    values = objects([[start, end, [kind]] for start, end, kind in spans], ("start", "end", "labels"))
    results = [{"type": "labels", "from_name": "label", "value": value} for value in values]
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": results}]}


def tagged(path, **options):
    corpus, tags = read(path, **options)
    assert corpus.info.form == "tags"
    return corpus.sentences["tokens"].to_pylist(), tags


CONLLU = columns("{n}\t{word}\t_\t{tag}\tX{n}\t_\t0\t_\t_\t_", "# text = so\n1-2\tso" + "\t_" * 8 + "\n")
FILES = {
    "plain.txt": columns(),
    "no-suffix": columns("{word} NN {tag}").rstrip(),
    "tabs.tsv": columns("{word}\t{tag}", after="\t\n"),
    "tag-first.tsv": columns("{tag}\t{word}"),
    "header.tsv": "word\ttag\n" + columns("{word}\t{tag}"),
    "documents.conll": "-DOCSTART- -X- O\n\n" + columns("{word} -X- _ {tag}", "# sent_id = 4\n"),
    "numbered.iob2": columns("{n}\t{word}\t{tag}", "#\tsource\t2009\tweb\n"),
    "windows.bio": columns().replace("\n", "\r\n").encode("utf-8-sig"),
    "wide.txt.gz": gzip.compress(columns().encode("utf-16")),
    "universal.conllu": CONLLU,
    "commas.csv": columns("{word},{tag}", after=",\n"),
    "counted.csv": "sentence_id,word,tag\n" + columns("{s},{word},{tag}", after=""),
    "counted.tsv": "sentence_id\tword\ttag\n" + columns("{s}\t{word}\t{tag}", after=""),
    "lists.jsonl": LISTS.to_json(orient="records", lines=True),
    "lists.json": LISTS.to_json(orient="records"),
    "lists.csv": LISTS.to_csv(),
    "numpy.csv": LISTS.to_csv(index=False).replace("', '", "' '"),
    "spaced.csv": LISTS.map(" ".join).to_csv(index=False),
    "doccano.jsonl": marked(lambda text, spans: {"id": 1, "text": text, "label": spans, "Comments": []}),
    "relations.jsonl": marked(
        lambda text, spans: {"text": text, "entities": objects(spans, ("start_offset", "end_offset", "label"))}
    ),
    "prodigy.jsonl": [
        *marked(lambda text, spans: {"text": text, "spans": objects(spans), "answer": "accept"}),
        {"text": "Not this", "spans": [], "answer": "reject"},
    ],
    "studio.json": [*marked(studio), {"id": 4, "data": {"text": "Not yet"}, "annotations": []}],
    "spacy.json": marked(lambda text, spans: [text, {"entities": spans}]),
    "spacy2.json": [
        {"paragraphs": [{"sentences": [{"tokens": objects(zip(words, tags, strict=True), ("orth", "ner"))}]}]}
        for words, tags in zip(WORDS, TAGS, strict=True)
    ],
}


@pytest.mark.parametrize("task", [None, "tags"])
@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_sentences(tmp_path, name, task):
    assert tagged(written(tmp_path / name, FILES[name]), task=task) == (WORDS, TAGS)


@pytest.mark.parametrize("name", ["universal.conllu", "lists.jsonl", "doccano.jsonl", "counted.csv"])
def test_a_held_out_file_need_not_have_the_training_files_layout(tmp_path, name):
    for training in (name, "plain.txt"):
        own = read_own(OwnFiles(path=written(tmp_path / training, FILES[training])))
        path = written(tmp_path / name, FILES[name])
        rows = read_to_score(path, ReadOptions(), "tags", False, own.corpus.info.classes, own.columns).rows
        assert [(list(row.tokens), list(row.labels)) for row in rows] == list(zip(WORDS, TAGS, strict=True))


def test_another_column_by_its_name_or_number(tmp_path):
    path = written(tmp_path / "a.conllu", CONLLU)
    assert tagged(path, label="xpos")[1][2] == tagged(path, label="5")[1][2] == ["X1", "X2", "X3"]


def test_hugging_faces_numbers_get_their_names(tmp_path):
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    numbers = [list(map(names.index, tags)) for tags in TAGS]
    features = {"ner_tags": {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "Sequence"}}
    table = pa.table({"tokens": WORDS, "pos_tags": numbers, "ner_tags": numbers})
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert tagged(tmp_path / "a.parquet") == (WORDS, TAGS)
    assert "numbered tags" in [problem.kind for problem in sentlab.check(table.to_pandas()).problems]


def test_spacys_own_words_are_kept(tmp_path):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    doc = Doc(Vocab(), ["10", "km", "away"], [False, True, False], ents=["B-NUM", "O", "O"])
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert tagged(tmp_path / "a.spacy") == ([["10", "km", "away"]], [["B-NUM", "O", "O"]])


def test_dataframes_of_lists_and_of_spans():
    spans = pd.DataFrame({"text": TEXTS, "entities": [list(map(tuple, of)) for of in SPANS]})
    for found in (sentlab.check(LISTS), sentlab.check(spans), sentlab.check(LISTS, text="tokens", label="tags")):
        assert (found.task, found.labels) == ("tags", {"B-LOC": 1, "B-PER": 2, "I-PER": 1, "O": 7})
        assert "Ada/B-PER · Lovelace/I-PER" in str(found)


def test_parts_of_speech_are_tags_and_a_list_of_words_is_not(tmp_path):
    speech = "the\tDET\ndog\tNOUN\nruns\tVERB\n\na\tDET\ncat\tNOUN\n\n"
    assert tagged(written(tmp_path / "a.tsv", speech))[1] == [["DET", "NOUN", "VERB"], ["DET", "NOUN"]]
    by_class = "\n".join("".join(f"{kind}{n}\t{kind}\n" for n in "abcd") for kind in ("fish", "bird", "tree"))
    spaced = "".join(f"word{n}\t{'xyz'[n % 3]}\n\n" for n in range(12))
    phrases = "".join(f"so good{n},{'xyz'[n % 3]}\n" + "\n" * (n % 4 == 3) for n in range(12))
    for content in (by_class, spaced, phrases):
        assert read(written(tmp_path / "b.txt", content), text="1")[0].info.form == "label"


def test_a_label_for_the_whole_text_wins_over_spans_beside_it(tmp_path):
    path = written(tmp_path / "a.jsonl", marked(lambda text, spans: {"text": text, "intent": "x", "spans": spans}))
    assert read(path)[1] == ["x"] * 3
    assert tagged(path, task="tags") == (WORDS, TAGS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", columns().replace("left O", "left"), "line 8 has 1 filled columns"),
        ("a.txt", columns().replace("B-LOC", "LOC"), "line 9 has the tag 'LOC' among"),
        ("a.txt", columns(after="") * 30, "nothing ends a sentence"),
        ("a.csv", "word,tag\n" + columns("{word},{tag}", after="") * 30, "nothing ends a sentence"),
        ("a.conll", columns("{n} {word}"), "has no tags in column 2"),
        ("a.jsonl", [{"tokens": ["a", "b", "c"], "tags": ["O", "B-X"]}], "line 1 has 3 tokens but 2 tags"),
        ("a.jsonl", [{"tokens": ["a"], "tags": ["N", "V"]}], "line 1 has 1 token but 2 tags"),
        ("a.jsonl", [{"text": "New York", "spans": [[0, 8, "A"], [4, 8, "B"]]}], "line 1: the spans .* overlap"),
        ("a.jsonl", [{"text": "New York", "spans": [[0, 7, "A"]]}], "line 1: .* cuts the word 'York'"),
        ("a.jsonl", [{"text": "New York", "spans": [[4, 9, "A"]]}], "line 1: .* outside the text"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(SentlabError, match=f"{name}.*{message}"):
        read(written(tmp_path / name, content))


def test_ill_formed_and_untaught_tags_are_only_reported(tmp_path):
    written(tmp_path / "en-train.conll", columns())
    written(tmp_path / "en-test.conll", "We O\nlike O\nIBM I-ORG\n\nBo B-PER\n")
    found = problems(tmp_path)
    assert "en-test.conll, line 3 (I-ORG)" in found["ill-formed tags"].what
    assert "'I-ORG' (en-test.conll, line 3)" in found["not in training"].what


def test_iob1_is_well_formed_and_spellings_can_be_merged(tmp_path):
    assert "ill-formed tags" not in problems(written(tmp_path / "a.txt", columns().replace("B-", "I-")))
    assert tagged(written(tmp_path / "a.txt", columns().replace("left O", "left o")), merge_labels=True)[1] == TAGS


@pytest.mark.parametrize("line", ["{word}", "{word} NN"])
def test_a_test_file_without_its_tags_is_set_aside(tmp_path, line):
    written(tmp_path / "train.txt", columns("{word} NN {tag}"))
    written(tmp_path / "test.txt", columns(line))
    assert "no labels" in problems(tmp_path)


def test_new_text_keeps_its_words_if_it_comes_cut(tmp_path):
    def tokens(name, content):
        source = read_to_predict(written(tmp_path / name, content), ReadOptions(), "tags", False, {"text": "1 of 2"})
        return [row.tokens for row in source.rows]

    assert tokens("a.txt", columns("{word}")) == tokens("a.txt", columns()) == tokens("a.conllu", CONLLU) == WORDS
    assert tokens("a.jsonl", [{"tokens": words} for words in WORDS]) == WORDS
    assert tokens("a.txt", "\n".join(TEXTS)) == tokens("a.jsonl", [{"text": text} for text in TEXTS]) == [None] * 3


@pytest.mark.parametrize(
    "content",
    [
        "Play some jazz\nPlay more jazz\n\nCall my mother\nCall your mother\n",
        "他在北京工作。\n我昨天去了上海。\n\n她住在广州很多年。\n我们明天见面吧。\n",
        "a\tIt rains\nb\tIt is late\n\nc\tAda wrote\nd\tZoë left\n",
    ],
)
def test_new_texts_in_paragraphs_are_not_taken_for_a_word_on_each_line(tmp_path, content):
    source = read_to_predict(written(tmp_path / "a.txt", content), ReadOptions(), "tags", False, {"text": "1 of 3"})
    assert [(row.text, row.tokens) for row in source.rows] == [(line, None) for line in content.splitlines()]


def test_a_test_file_of_spans_is_cut_as_the_saved_model_would_cut_it(tmp_path):
    written(tmp_path / "train.txt", "Pay O\n12.50 B-SUM\nto O\nMr. B-PER\nLee I-PER\n\nby O\ne-mail O\n")
    rows = [("Mr. Wu owes 7.25", [[0, 6, "PER"], [12, 16, "SUM"]]), ("by e-mail", [[5, 9, "PER"]])]
    written(tmp_path / "test.jsonl", [{"text": text, "spans": spans} for text, spans in rows])
    words, tags = tagged(tmp_path)
    assert words[2:] == [["Mr.", "Wu", "owes", "7.25"], ["by", "e-", "mail"]]
    assert tags[2:] == [["B-PER", "I-PER", "O", "B-SUM"], ["O", "O", "B-PER"]]
    assert "line 2:" in problems(tmp_path)["split word"].what


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [("B I O", "B 0 O", "line 2 has the tag '0' among tags"), ("I O O", "O B I", "line 2 has the tag 'B' though")],
)
def test_no_tag_of_a_test_file_changes_the_metric(tmp_path, training, test, message):
    for name, tags in (("train", training), ("test", test)):
        written(tmp_path / f"{name}.conll", "".join(f"word {tag}\n" for tag in tags.split()))
    with pytest.raises(SentlabError, match=message):
        read(tmp_path)


def test_a_comment_of_one_word_is_no_word(tmp_path):
    content = "".join(f"# sent{number}\n{block}\n\n" for number, block in enumerate(columns().strip().split("\n\n")))
    assert tagged(written(tmp_path / "a.conll", content)) == (WORDS, TAGS)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            {"text": "他在北京", "spans": [{"start": 2, "end": 3, "label": "LOC", "text": "北京"}]},
            "line 1.*its text is '北京'",
        ),
        ({"tokens": ["Ada", "met", "0"], "spans": [[0, 1, "PER"]]}, "spans beside lists of tokens"),
    ],
)
def test_spans_that_count_in_another_way_are_refused(tmp_path, row, message):
    with pytest.raises(SentlabError, match=message):
        read(written(tmp_path / "a.jsonl", [row]))


def test_spacys_training_examples(tmp_path):
    path = written(tmp_path / "a.jsonl", marked(lambda text, spans: {"text": text, "label": {"entities": spans}}))
    assert tagged(path) == (WORDS, TAGS)


def test_naming_a_dataframes_columns_keeps_its_sentences():
    frame = LISTS.explode(["tokens", "tags"]).rename_axis("sentence_id").reset_index()
    found = sentlab.check(frame.rename(columns={"tokens": "word"}), text="word", label="tags")
    assert (found.task, found.rows) == ("tags", 3)
