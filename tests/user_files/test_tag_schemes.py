"""Spans are read as spans, however their tags are spelt and their offsets counted."""

import re

import pytest

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_score
from sentlab.pipeline.user_files.labelled import read_labelled
from tests.user_files.own_samples import problems, written
from tests.user_files.test_own_tags import CONLLU, FILES, TAGS, WORDS, columns, studio, tagged

CLASSES = {tag for tags in TAGS for tag in tags}
SPELLINGS = {
    "suffix": {"B-PER": "PER_B", "I-PER": "PER_I", "B-LOC": "LOC_B", "O": "-"},
    "dashed suffix": {"B-PER": "PER-B", "I-PER": "PER-I", "B-LOC": "LOC-B"},
    "dotted": {"B-PER": "B.PER", "I-PER": "I.PER", "B-LOC": "B.LOC"},
    "lower case": {"B-PER": "b-PER", "I-PER": "i-PER", "B-LOC": "b-LOC", "O": "o"},
    "zero": {"O": "0"},
    "bare": {"B-PER": "PER", "I-PER": "PER", "B-LOC": "LOC"},
}


def respelt(content, spellings):
    return re.sub(r"\b(?:[BI]-[A-Z]+|O)\b", lambda found: spellings.get(found[0], found[0]), content)


def rows_of(path, **wanted):
    file = read_labelled(path, ReadOptions(**wanted))
    return [list(row.labels) for row in file.rows], file.source.account.left_out


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", ["plain.txt", "tabs.tsv", "commas.csv", "counted.csv", "lists.jsonl"])
def test_other_spellings_are_read_as_spans(tmp_path, name, spelling):
    path = written(tmp_path / name, respelt(FILES[name], SPELLINGS[spelling]))
    assert tagged(path) == (WORDS, TAGS)
    assert "respelt tags" in problems(path)
    assert [list(row.labels) for row in read_to_score(path, ReadOptions(), "tags", False, CLASSES, {}).rows] == TAGS


def test_a_model_that_learnt_bare_tags_is_scored_on_them(tmp_path):
    path = written(tmp_path / "a.conll", respelt(columns(), SPELLINGS["bare"]))
    assert read_to_score(path, ReadOptions(), "tags", False, ["O", "PER", "LOC"], {}).labels == {"O", "PER", "LOC"}


def test_parts_of_speech_with_single_letters_mark_no_spans(tmp_path):
    path = written(tmp_path / "a.conll", "I O\nlike V\nbig A\ncats N\n\ndogs N\nchase V\ncars N\n")
    assert rows_of(path)[0] == [["O", "V", "A", "N"], ["N", "V", "N"]]


def test_merging_gives_a_kind_of_span_one_spelling(tmp_path):
    path = written(tmp_path / "a.conll", columns().replace("I-PER", "I-per").replace("left O", "left o"))
    assert tagged(path, merge_labels=True)[1] == TAGS


@pytest.mark.parametrize("misc", ["SpaceAfter=No|name={tag}", "NER={tag}|Lang=en"])
def test_names_in_the_last_column_of_conllu(tmp_path, misc):
    whole = columns("{n}\t{word}\t_\tX{n}\t_\t_\t0\t_\t_\t" + misc)
    for content in (whole, whole.replace("|name=O", "").replace("NER=O|", "")):
        path = written(tmp_path / "a.conllu", content)
        assert tagged(path, test=path) == (WORDS * 2, TAGS * 2)
        assert tagged(path, label="upos")[1][2] == ["X1", "X2", "X3"]


@pytest.mark.parametrize("opening", ["#sent_id=0\n", "#\n", "#text = so so\n#\n"])
@pytest.mark.parametrize("content", [CONLLU, columns("{word}\t{tag}")], ids=["conllu", "columns"])
def test_a_comment_needs_no_space(tmp_path, opening, content):
    assert tagged(written(tmp_path / "a.txt", opening + content)) == (WORDS, TAGS)


@pytest.mark.parametrize(
    ("name", "blank"), [("tabs.tsv", "\tO"), ("tabs.tsv", " \tO"), ("plain.txt", "  O"), ("commas.csv", ",O")]
)
def test_a_blank_word_is_left_out(tmp_path, name, blank):
    path = written(tmp_path / name, FILES[name].replace("wrote", f"{blank}\nwrote"))
    assert tagged(path) == (WORDS, TAGS)
    assert rows_of(path)[1] == {"having no word": ["line 3"]}


def test_an_empty_token_in_a_list_is_dropped(tmp_path):
    path = written(tmp_path / "a.jsonl", [{"tokens": ["Ada", "", "wrote"], "tags": ["B-PER", "O", "O"]}])
    assert tagged(path) == ([["Ada", "wrote"]], [["B-PER", "O"]])
    assert "empty token" in problems(path)


@pytest.mark.parametrize(
    ("mark", "content"),
    [("-DOCSTART- O\n\n", columns()), ("# newdoc id = a\n", CONLLU), ("#newdoc\n", columns("{word}\t{tag}"))],
    ids=["docstart", "conllu", "columns"],
)
def test_sentences_are_grouped_by_their_documents(tmp_path, mark, content):
    def groups(documents):
        path = written(tmp_path / "a.conll", (mark + content) * documents)
        return [row.group for row in read_labelled(path, ReadOptions()).rows]

    assert [groups(2).index(group) for group in groups(2)] == [0, 0, 0, 3, 3, 3]
    assert not any(groups(1))


def spans_of(text, *phrases, utf_16):
    def offset(place):
        return len(text[:place].encode("utf-16-le")) // 2 if utf_16 else place

    return [[offset(text.index(of)), offset(text.index(of) + len(of)), "X"] for of in phrases]


@pytest.mark.parametrize("utf_16", [False, True])
@pytest.mark.parametrize(
    "rows",
    [
        [("🎉 Odile moved to Oslo today.", "Odile", "Oslo"), ("Tobin left 🎉", "Tobin")],
        [("😀林小舟去了杭州了吧。", "林小舟", "杭州"), ("林小舟离开杭州了吧。", "林小舟", "杭州")],
    ],
    ids=["English", "Chinese"],
)
def test_offsets_are_read_in_the_unit_that_the_file_shows(tmp_path, rows, utf_16):
    marked = [(text, spans_of(text, *phrases, utf_16=utf_16)) for text, *phrases in rows]
    files = {
        "a.jsonl": [{"text": text, "label": spans} for text, spans in marked],
        "a.json": [studio(*m) for m in marked],
    }
    for name, content in files.items():
        path = written(tmp_path / name, content)
        for words, tags, (_, *phrases) in zip(*tagged(path), rows, strict=True):
            assert "".join(word for word, tag in zip(words, tags, strict=True) if tag != "O") == "".join(phrases)
        assert ("UTF-16" in problems(path)) == utf_16


def test_rows_whose_unit_does_not_show_are_left_out(tmp_path):
    rows = [{"text": "😀他去了杭州了吧", "spans": [[5, 7, "X"]]}, {"text": "北京好", "spans": [[0, 2, "X"]]}]
    left_out = rows_of(written(tmp_path / "a.jsonl", rows))[1]
    assert left_out == {"having spans that may count UTF-16 units or characters": ["line 1"]}
    rows[0]["spans"] = [{"start": 5, "end": 7, "label": "X", "text": "杭州"}]
    assert rows_of(written(tmp_path / "a.jsonl", rows))[0][0] == [*"OOOO", "B-X", "I-X", *"OO"]


def test_words_that_spacy_marks_as_missing_are_not_outside(tmp_path):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    docs = [Doc(Vocab(), WORDS[0], ents=ents) for ents in (TAGS[0], ["B-PER", "I-PER", "", "O"], None)]
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    reason = "having words that nobody has tagged"
    assert rows_of(tmp_path / "a.spacy") == ([TAGS[0]], {reason: ["row 2", "row 3"]})
    path = written(
        tmp_path / "a.jsonl", [{"tokens": WORDS[0], "ner": of} for of in (TAGS[0], ["U-PER", "-", "O", "O"])]
    )
    assert rows_of(path) == ([TAGS[0]], {reason: ["line 2"]})


def test_prodigys_yes_to_one_span_says_nothing_of_the_other_words(tmp_path):
    row = {"text": "Ada met Bo", "spans": [{"start": 0, "end": 3, "label": "PER"}], "answer": "accept"}
    path = written(tmp_path / "a.jsonl", [row | {"_view_id": "ner"}, row | {"_view_id": "ner_manual"}])
    assert rows_of(path) == ([["B-PER", "O", "O"]], {"being a yes or no to one span in Prodigy": ["line 1"]})
    with pytest.raises(SentlabError, match="1 left out for being a yes or no"):
        rows_of(written(path, [row | {"meta": {"score": 0.5}}]))
