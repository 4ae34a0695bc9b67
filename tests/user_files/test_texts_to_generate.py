"""Users' files of sentences, and of sources with their targets."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.catalog.drawing import distinct_rows
from sentlab.pipeline.fitting.plans.planning import Choices, Planner
from sentlab.pipeline.portable.text.tokens import as_written, written_tokens
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.tasks.seq2seq.corpora import translated
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from sentlab.pipeline.workspace import Workspace

PAIRS = [(row.text, row.label) for row in distinct_rows(translated)][:60]


def lines(name, texts, **options):
    Path(name).write_text("".join(f"{text}\n" for text in texts), **options)
    return name


def read(path, **options):
    return read_own(OwnFiles(path=Path(path), **options))


def pairs_of(own):
    return list(zip(own.corpus.sentences["text"].to_pylist(), own.corpus.targets, strict=True))


def test_pairs_are_the_same_however_they_are_saved(here):
    frame = pd.DataFrame(PAIRS, columns=["english", "other"])
    frame.to_csv("a.csv")
    frame.set_axis(["source", "target"], axis=1).to_json("b.jsonl", orient="records", lines=True)
    lines("c.txt", map("\t".join, PAIRS), encoding="utf-16", newline="\r\n")
    lines("d.en", frame.english), lines("d.xx", [*(f" {target}  " for target in frame.other), ""])
    lines("e.jsonl", (json.dumps({"id": n, "translation": {"en": a, "xx": b}}) for n, (a, b) in enumerate(PAIRS)))
    lines("other", ["a file that only shares a column's name"])
    for own in (
        read("e.jsonl", task="seq2seq"),
        read("e.jsonl", target="xx"),
        read("a.csv", text="english", target="other"),
        read("a.csv", target="other"),
        read("b.jsonl"),
        read("c.txt", task="seq2seq"),
        read("d.en", target="d.xx"),
    ):
        assert (own.corpus.info.form, pairs_of(own)) == ("seq2seq", PAIRS)


def test_a_target_with_few_values_is_still_a_label(here):
    pd.DataFrame({"input": [text for text, _ in PAIRS], "target": ["yes", "no"] * 30}).to_csv("a.csv", index=False)
    assert read("a.csv").corpus.info.form == "label"
    pd.DataFrame(PAIRS, columns=["input", "output"]).assign(intent=["yes", "no"] * 30).to_csv("b.csv", index=False)
    with pytest.raises(sentlab.SentlabError, match="which column"):
        read("b.csv")


def test_parallel_files_of_unequal_length_are_refused(here):
    sources, targets = zip(*PAIRS, strict=True)
    with pytest.raises(sentlab.SentlabError, match=r"a.en has 60 lines, but \S*a.xx has 59"):
        sentlab.check(lines("a.en", sources), target=lines("a.xx", targets[1:]))
    with pytest.raises(sentlab.SentlabError, match="line 2 holds a lone carriage return"):
        sentlab.check("a.en", target=lines("a.xx", [targets[0], "one\rline", *targets[2:]]))
    with pytest.raises(sentlab.SentlabError, match=r"no file at \S*missing.xx"):
        sentlab.check("a.en", target="missing.xx")


def test_a_folders_test_file_with_no_targets_is_set_aside(here):
    pd.DataFrame(PAIRS[:50], columns=["source", "target"]).to_csv("train.csv", index=False)
    pd.DataFrame(PAIRS[50:], columns=["source", "target"]).assign(target="").to_csv("test.csv", index=False)
    assert (list(read(".").without_labels), read(".").corpus.info.test_is_drawn) == (["test"], True)


def test_commas_in_a_file_of_one_column_stay_in_its_sentences(here):
    texts = [f"Well, {text}." if n % 3 else f"{text}." for n, (text, _) in enumerate(PAIRS)]
    assert read(lines("a.csv", texts), task="lm").corpus.sentences["text"].to_pylist() == texts


@pytest.mark.parametrize(
    ("usual", "stray"), [("这是第{}个句子。", "什么 ?"), ("Here is {}, a cat.", "It has <unk> in it.")]
)
def test_one_stray_line_does_not_make_a_file_count_as_cut(usual, stray, here):
    assert read(lines("a.txt", [stray, *map(usual.format, range(50))]), task="lm").corpus.info.tokeniser == "written"


def test_a_test_files_targets_are_found_by_their_name(here):
    for split, rows in {"train": PAIRS[:50], "test": PAIRS[50:]}.items():
        for suffix, texts in zip(("en", "xx"), zip(*rows, strict=True), strict=True):
            lines(f"en-{split}.{suffix}", texts)
    own = read("en-train.en", target="en-train.xx", test=Path("en-test.en"))
    assert (pairs_of(own), len(own.corpus.rows("test")), own.corpus.info.test_is_drawn) == (PAIRS, 10, False)
    lines("en-test.xx", ["changed"] * 10)
    assert own.options.fingerprint() != own.fingerprint


def test_empty_targets_and_long_texts_are_left_out_by_line(here):
    sources, targets = map(list, zip(*PAIRS, strict=True))
    targets[2], sources[4], sources[6], targets[6], targets[8] = " ", "word " * 300, "", "", "far too long " * 20
    found = sentlab.check(lines("a.en", sources), target=lines("a.xx", targets))
    assert str(found.files["train"].lines) == "60 lines = 57 read + 1 empty + 2 left out"
    for said in (
        "having no target: line 3",
        "over 1,000 characters, the limit of a source or a target: line 5",
        "odd length for its source: line 9",
    ):
        assert said in str(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "seq2seq", "label": "b"}, "give `target=` instead"),
        ({"task": "lm", "target": "b"}, "`target=` is for sequence-to-sequence"),
        ({"target": "nope"}, "no column named 'nope'; give `target=` one of"),
        ({"text": "a", "target": "a"}, "`text=` and `target=` are one column"),
        ({"task": "seq2seq"}, "which column holds the text"),
    ],
)
def test_columns_that_cannot_be_meant(options, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.check(pd.DataFrame([(a, b, b) for a, b in PAIRS], columns=["a", "b", "c"]), **options)


def test_a_language_models_lines_are_lines_whatever_they_hold(here):
    texts = [
        "text,label",
        "Well,\tI don't know.",
        '"(So) (it) goes',
        "",
        "__label__x 3.5 e-mail",
        *(a for a, _ in PAIRS),
    ]
    found = sentlab.check(lines("a.txt", texts), task="lm")
    assert [example.text for example in found.examples] == texts[:3]
    assert found.examples[1].tokens == ["Well", ",", "I", "don't", "know", "."]
    assert str(found.files["train"].lines) == "65 lines = 64 read + 1 empty"
    with pytest.raises(sentlab.SentlabError, match='`task="lm"`'):
        sentlab.check(lines("b.txt", texts[5:]))


def test_text_that_is_already_cut_keeps_its_tokens(here):
    own = read(lines("a.txt", [f"the u.s. is n't <unk> {n}" for n in range(30)]), task="lm")
    assert own.corpus.sentences["tokens"][0].as_py() == ["the", "u.s.", "is", "n't", "<unk>", "0"]


def test_copies_of_a_line_stay_in_one_split_and_too_few_are_refused(here):
    corpus = read(lines("a.txt", [text for text, _ in PAIRS] * 3), task="lm").corpus
    texts = [set(corpus.sentences["text"].take(corpus.rows(split)).to_pylist()) for split in ("train", "dev", "test")]
    assert all(texts)
    assert sum(map(len, texts)) == 60
    with pytest.raises(sentlab.SentlabError, match="too small to split"):
        sentlab.fit(lines("b.txt", ["one line", "another"] * 20), task="lm")


@pytest.mark.parametrize(
    ("target", "scoring"),
    [
        ("It is number {}, you see.", ("bleu", "13a")),
        ("it is number {} .", ("bleu", "none")),
        ("n{}", ("chrf", "13a")),
        ("这是第{}个句子了", ("bleu", "zh")),
        ("我用 iPhone {} 拍了 3 张 photo", ("bleu", "zh")),
        ("これは{}番目の文章です", ("bleu", "char")),
        ("นี่คือประโยคที่{}", ("chrf", "char")),
        ("이것은 {} 번째 문장 입니다.", ("bleu", "13a")),
    ],
)
def test_the_targets_decide_how_outputs_are_scored(target, scoring, here):
    rows = (json.dumps({"source": text, "target": target.format(n)}) for n, (text, _) in enumerate(PAIRS))
    found = read(lines("a.jsonl", rows)).corpus.info.scoring
    assert (found.metric, found.words) == scoring


@pytest.mark.parametrize(
    "text",
    [
        '"Well," she said (twice), "it\'s 3.5% more!"',
        "今天天气很好，我们走吧。",
        "¿Qué pasa?",
        "Er sagt „ja“ und/oder 'nein' dazu.",
        "مرحبا، كيف؟",
        "“Yes,” he said.",
    ],
)
def test_written_tokens_join_as_they_were(text):
    assert as_written(written_tokens(text)) == text


@cache
def long_pairs(rows):
    text = "extraordinarily " * 44 + "{:05}"
    return read(lines("a.tsv", (f"{text.format(n)}\t{text.format(n)}" for n in range(rows))), task="seq2seq").corpus


@pytest.mark.parametrize(
    ("rows", "minutes", "arms", "seeds", "epochs"),
    [(30, None, 3, 3, 30), (2000, None, 2, 2, 7), (2000, 2.5, 2, 1, 2), (2000, 60, 3, 3, 8)],
)
def test_fit_sizes_its_work_to_the_file_and_the_time(rows, minutes, arms, seeds, epochs, here):
    planner = Planner.of("seq2seq")(long_pairs(rows), "a.tsv", Choices(Overrides(), minutes=minutes), Workspace.find())
    grid, notes = planner.grid(), planner.notes
    assert (len(grid.arms), grid.seeds, grid.arms[1].settings["epochs"], bool(notes)) == (
        arms,
        seeds,
        epochs,
        epochs < 8,
    )
