"""The file that `suggest` writes, and what `fit` reads of it."""

import csv
import json
import shlex
import stat

import openpyxl
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from tests.builders import reviews
from tests.programs import call

TRUTH = dict(reviews())
AWKWARD = ["=1+1", "@you thanks", "'=guarded", "'tis so", "- a dash", 'a "quote", and\na line', "tab\there", "naïve 猫"]
AWKWARD += ["007", "a bell \x07"]
QUICK = ("--model", "tfidf", "--encoder", "none", "--seeds", "1", "--folds", "2", "--workers", "0")


def suggest(folder, file, out, *flags, rows=20, ok=True):
    return call(folder, "suggest", file, "--rows", rows, "--out", out, "--encoder", "none", *flags, ok=ok)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def fill_in(path, text="text", label="label"):
    rows = read(path)
    rows.assign(**{label: rows[text].map(TRUTH)}).to_csv(path, index=False)


@pytest.fixture
def pool(here):
    pd.DataFrame({"id": [f"r{n}" for n in range(80)], "review": list(TRUTH)}).to_csv("pool.csv", index=False)
    return here / "pool.csv"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json"])
def test_texts_cannot_run_and_come_back_unchanged(here, suffix):
    sentlab.suggest(AWKWARD, rows=len(AWKWARD), out=(out := here / f"new/next.{suffix}"))
    if suffix == "xlsx":
        book = openpyxl.load_workbook(out)
        for number, (_, _, text, label) in enumerate(list(book.active.rows)[1:]):
            assert text.data_type == "s"
            label.value = "ab"[number % 2]
        book.save(out)
    elif suffix.startswith("json"):
        content = out.read_text("utf-8")
        rows = json.loads(content) if suffix == "json" else list(map(json.loads, content.splitlines()))
        assert all(row["label"] == [] and row["text"] == AWKWARD[row["line"] - 1] for row in rows)
        out.write_text("\n".join(json.dumps(row | {"label": ["ab"[row["line"] % 2]]}) for row in rows))
    else:
        assert out.read_bytes().startswith(b"\xef\xbb\xbfline")
        delimiter = "," if suffix == "csv" else "\t"
        with out.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file, delimiter=delimiter)
        assert not any(text.startswith(("=", "@", "-")) for _, _, text, _ in rows)
        with out.open("w", encoding="utf-8", newline="") as file:
            filled = ([*row[:3], "ab"[number % 2]] for number, row in enumerate(rows))
            csv.writer(file, delimiter=delimiter).writerows([header, *filled])
    assert sorted(row.text for row in read_own(OwnFiles(path=out)).rows) == sorted(AWKWARD)


def test_two_rounds_by_the_commands_that_it_prints(here, pool):
    said = suggest(here, "pool.csv", "one.csv").stdout
    assert said.endswith("  sentlab fit one.csv --unlabelled pool.csv --text review --out one\n")
    first, lines = read("one.csv"), pool.read_text().splitlines()
    assert list(first) == ["line", "chosen", "id", "review", "label"] and set(first.label) == {""}
    assert [lines[int(line) - 1] for line in first.line] == list(first.id + "," + first.review)

    fill_in("one.csv", "review")
    advice = call(here, "fit", "one.csv", "--out", "one", *QUICK).stdout
    assert "Another round of labels is likely to pay" in advice and "sentlab suggest" in advice
    assert "It lacks 20 texts" in suggest(here, "pool.csv", "alone.csv", "--model", "one/model").stdout
    said = suggest(here, "pool.csv", "two.csv", "--model", "one/model", "--labelled", "one.csv").stdout
    assert "where the model is unsure" in said and "It lacks" not in said
    assert shlex.split(said.splitlines()[-1])[-2:] == ["--out", "one"]
    second = read("two.csv")
    assert second[20:].reset_index(drop=True).equals(read("one.csv")) and second.review.is_unique
    assert set(second.label[:20]) == {""}

    fill_in("two.csv", "review")
    suggest(here, "pool.csv", "three.csv", "--labelled", "one.csv", "--labelled", "two.csv")
    assert len(third := read("three.csv")) == 60 and third.review.is_unique


def test_the_files_own_label_column_is_emptied_and_its_labelled_rows_can_be_copied(here):
    moods = [*list(TRUTH.values())[:10], *["N/A"] * 70]
    pd.DataFrame({"mood": moods, "text": list(TRUTH)}).to_csv("some.csv", index=False)
    said = suggest(here, "some.csv", "next.csv", "--label", "mood", "--labelled", "some.csv").stdout
    assert "passed over 10 for having a label" in said and "--label mood" in said
    found = read("next.csv")
    assert list(found) == ["line", "chosen", "mood", "text"]
    assert list(found.mood) == [""] * 20 + moods[:10]
    assert list(found.line[20:]) == [str(line) for line in range(2, 12)]


def test_a_clash_of_names_loses_no_column(here):
    pd.DataFrame({"Line": "red", "chosen": "no", "text": list(TRUTH)}).to_csv("pool.csv", index=False)
    assert "'Line' is written as 'original_Line'" in suggest(here, "pool.csv", "one.csv").stderr
    fill_in("one.csv")
    suggest(here, "pool.csv", "two.csv", "--labelled", "one.csv")
    found = read("two.csv")
    assert list(found) == ["line", "chosen", "original_Line", "original_chosen", "text", "label"]
    assert set(found.original_Line + found.original_chosen) == {"redno"}
    assert set(found.chosen) == {"random", "picked"}


@pytest.mark.parametrize(
    ("name", "line", "flags", "columns"),
    [
        ("pool.txt", "{}", (), ["text", "label"]),
        ("pool.tsv", "7\t{}", ("--no-header", "--text", "2"), ["column 1", "text", "label"]),
    ],
)
def test_a_file_with_no_header_gets_one(here, name, line, flags, columns):
    (here / name).write_text("".join(f"{line.format(text)}\n" for text in TRUTH))
    suggest(here, name, "one.csv", *flags)
    assert list(found := read("one.csv"))[2:] == columns
    assert [list(TRUTH)[int(line) - 1] for line in found.line] == list(found.text)
    fill_in("one.csv")
    suggest(here, name, "two.csv", "--labelled", "one.csv", *flags)
    assert read("two.csv").text.nunique() == 40


def test_a_model_with_a_column_for_each_label_gets_those_columns(here, pool):
    flags = [(f"{text} too", int(label == "good"), int("plot" in text)) for text, label in TRUTH.items()]
    pd.DataFrame(flags, columns=["review", "good", "plot"]).to_csv("flags.csv", index=False)
    call(here, "fit", "flags.csv", "--out", "flags", *QUICK)
    said = suggest(here, "pool.csv", "next.csv", "--model", "flags/model", "--labelled", "flags.csv").stdout
    assert "--label good,plot --task multi-label" in said
    found = read("next.csv")
    assert list(found)[-2:] == ["good", "plot"] and list(found.good) == [""] * 20 + [str(row[1]) for row in flags]


def test_no_file_is_written_over_and_the_new_one_is_as_private_as_its_source(here, pool):
    pool.chmod(0o600)
    suggest(here, "pool.csv", "one.csv")
    assert stat.S_IMODE((here / "one.csv").stat().st_mode) == 0o600
    before = {path: path.read_bytes() for path in here.iterdir()}
    for out in ("one.csv", "pool.csv"):
        assert "is there already" in suggest(here, "pool.csv", out, "--seed", "1", ok=False).stderr
    assert {path: path.read_bytes() for path in here.iterdir()} == before and len(before) == 2


def test_a_cell_that_excel_would_cut_is_refused_and_nothing_is_left(here):
    with pytest.raises(sentlab.SentlabError, match="line 1 has a cell of over 32,767"):
        sentlab.suggest(["long " * 7000], rows=1, out="next.xlsx")
    assert not list(here.iterdir())
