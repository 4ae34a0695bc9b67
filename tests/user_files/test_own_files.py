"""However a file was saved, it gives the rows of a clean one, or a message that names the cause."""

import csv
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_predict
from sentlab.pipeline.user_files.labelled import read_labelled

ROWS = [
    ("A naïve café, and proud of it", "Très bon"),
    ('"Dull" is too kind; it’s worse', "bad"),
    ("Two lines\nin one cell", "Très bon"),
    ("=1+1 costs 5 €", "bad"),
    ("NA", "None"),
    ("007", "01"),
    *((f"Plain sentence number {n}", "bad") for n in range(8)),
]
HEADER = ("text", "label")


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def read(path, content=None, **columns):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(record.text, record.label) for record in read_labelled(path, ReadOptions(**columns)).rows]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


LAYOUTS = {
    "clean": lambda rows: [HEADER, *rows],
    "header case": lambda rows: [(" TEXT", "Label "), *rows],
    "a title": lambda rows: [("Survey of reviews",), (), HEADER, *rows],
    "a padded title": lambda rows: [("Survey, 2026", ""), ("", ""), HEADER, *rows],
    "empty rows": lambda rows: [HEADER, (), *rows[:3], ("", ""), *rows[3:], ("", ""), ()],
    "an index": lambda rows: [("", "Label", "Text"), *((n, label, text) for n, (text, label) in enumerate(rows))],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_people_save_it(tmp_path, layout, delimiter, encoding):
    for ending, quoting in (("\n", csv.QUOTE_MINIMAL), ("\r\n", csv.QUOTE_MINIMAL), ("\r\n", csv.QUOTE_ALL)):
        text = delimited(LAYOUTS[layout](ROWS), delimiter=delimiter, lineterminator=ending, quoting=quoting)
        assert read(tmp_path / "rows.csv", text.encode(encoding)) == ROWS


@pytest.mark.mirror
@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "cp1252"), ("\t", "utf-16"), (",", "utf-8-sig")])
def test_trec_saved_again(tmp_path, mirror, delimiter, encoding):
    recipe = recipe_for("trec")
    sentences = recipe.read([mirror / source.name for source in recipe.sources]).sentences.to_pylist()
    rows = [(row["text"], recipe.info.classes[row["label"]]) for row in sentences]
    text = delimited([("TREC",), ("Question", "Class"), *rows], delimiter=delimiter, lineterminator="\r\n")
    assert read(tmp_path / "trec.csv", text.encode(encoding)) == rows


@pytest.mark.parametrize("layout", LAYOUTS)
def test_xlsx(tmp_path, layout):
    rows = [row for row in ROWS if not row[0].startswith("=")]
    assert read(workbook(tmp_path / "a.xlsx", Notes=[("Ask first",)], Data=LAYOUTS[layout](rows))) == rows


def test_json_lines_and_parquet(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    assert read(tmp_path / "a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, records))) == ROWS
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == ROWS


def test_labels_that_are_not_strings_come_back_as_written(tmp_path):
    lines = '{"text": "a", "label": 1}\n{"text": "b", "label": 1.50}\n{"text": "c", "label": false}'
    assert [label for _, label in read(tmp_path / "a.jsonl", lines)] == ["1", "1.50", "false"]
    sheet = workbook(tmp_path / "a.xlsx", Data=[HEADER, ("a", 1), ("b", 0), ("c", True)])
    assert [label for _, label in read(sheet)] == ["1", "0", "TRUE"]


def test_fasttext_lines(tmp_path):
    lines = "__label__pos so good\r\n\r\nso bad __label__neg\r\n"
    assert read(tmp_path / "a.txt", lines) == [("so good", "pos"), ("so bad", "neg")]


def test_bracketed_trees_on_one_line_or_several(tmp_path):
    trees = "(pos (x -LRB-) (pos good))\n\n(neg\n  (x not)\n  (pos good))\n"
    assert read(tmp_path / "a.txt", trees) == [("( good", "pos"), ("not good", "neg")]


def test_a_quote_in_an_unquoted_tsv_is_text(tmp_path):
    rows = [('" opens here', "a"), ("plain", "b"), ('and closes here "', "a")]
    assert read(tmp_path / "a.tsv", "".join(f"{text}\t{label}\n" for text, label in [HEADER, *rows])) == rows


def test_without_a_header_the_first_row_is_kept(tmp_path):
    rows = [(f"Sentence number {n} of them", "ab"[n % 2]) for n in range(9)]
    assert read(tmp_path / "a.csv", delimited(row[::-1] for row in rows)) == rows
    assert read(tmp_path / "a.csv", text="2", label="1") == rows


def test_columns_with_names_in_another_language_are_found_by_their_cells(tmp_path):
    rows = [(f"这是第{n}条评论", "好差"[n % 2]) for n in "一二三四五六".encode()]
    lines = [("编号", "评论", "类别"), *((n, *row) for n, row in enumerate(rows))]
    assert read(tmp_path / "a.csv", delimited(lines)) == rows


def test_an_accent_far_down_a_windows_file(tmp_path):
    rows = [*((f"Plain sentence number {n}", "a") for n in range(20_000)), ("The café is naïve", "b")]
    assert read(tmp_path / "a.csv", delimited([HEADER, *rows]).encode("cp1252")) == rows


def test_rows_that_are_left_out_are_named(tmp_path):
    (tmp_path / "a.csv").write_text('text,label\n"a\nb",x\n ,x\nc,\ntext,label\nd,y\n')
    left_out = {"having no text": ["line 4"], "having no label": ["line 5"], "repeating the header": ["line 6"]}
    assert read_labelled(tmp_path / "a.csv", ReadOptions()).source.account.left_out == left_out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no row with both"),
        ("a.csv", "text,label\nfine,a\nwell, fine,b\n", "line 3 has 3 cells"),
        ("a.csv", 'text,label\nfine,a\n"never closed,b\nfine,a\n', 'line 3: a cell opens with "'),
        ("a.csv", "review,comment,label\na b,c d,x\n", r"--text one of: 'review' \(1\), 'comment' \(2\), 'label'"),
        ("a.csv", "text,stars,topic\na b,1,x\n", "which column holds the label"),
        ("a.csv", "a" * 1_000_001, "line 1 has over 1,000,000"),
        ("a.csv", delimited([HEADER, *(("a", n) for n in range(1001))]), "over 1,000 labels"),
        ("a.csv", bytes(range(256)) * 9, "not a text file"),
        ("a.jsonl", '{"text": "a", "label": 1}\n[1]\n', "line 2 is not a JSON object"),
        ("a.txt", "__label__a __label__b both\n", "line 1 has 2 labels"),
        ("a.txt", "(a (b c))\n(a (b c)\n", "line 2: a '\\(' is never closed"),
        ("a.txt", "(a " * 1001 + "b" + ")" * 1001, "over 1,000 brackets deep"),
        ("a.xlsx", "text,label\n", "not a whole xlsx"),
        ("a.parquet", "text,label\n", "not a whole Parquet"),
        ("a.xls", "text,label\n", "save it as .xlsx or CSV"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(SentlabError, match=message):
        read(tmp_path / name, content)


def test_two_sheets_of_data_are_ambiguous(tmp_path):
    with pytest.raises(SentlabError, match=r"several sheets with rows \(May, June\)"):
        read(workbook(tmp_path / "a.xlsx", May=[HEADER, ("a", "x")], June=[HEADER, ("b", "y")]))


def test_for_prediction_every_line_is_a_row(tmp_path):
    (tmp_path / "a.txt").write_text("text\n\nwell, no\n(really)\n")
    texts = [record.text for record in read_to_predict(tmp_path / "a.txt", ReadOptions(), "label", False, {}).rows]
    assert texts == ["text", "", "well, no", "(really)"]


CELLS = st.text("ab ,;\t|\"'\né中", min_size=1, max_size=8).filter(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;"))
def test_any_cells_survive_a_csv(tmp_path_factory, rows, delimiter):
    content = delimited([HEADER, *rows], delimiter=delimiter).encode("utf-8-sig")
    assert read(tmp_path_factory.getbasetemp() / "cells.csv", content) == rows


PIECES = [b"text", b"label", b",", b";", b"\t", b'"', b"\n", b"\r", b"(", b")", b"a ", b"__label__", b"\xe9", b"\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.jsonl"])
def test_any_bytes_give_whole_rows_or_a_message(tmp_path_factory, name, content):
    try:
        assert all(
            text.strip() and label.strip() for text, label in read(tmp_path_factory.getbasetemp() / name, content)
        )
    except SentlabError as error:
        assert name in str(error)


def test_a_summary_sheet_does_not_win_by_the_name_of_a_label(tmp_path):
    sheets = {"Data": [("Ticket", "Team"), ("a", "x")], "Summary": [("Category", "Count"), ("x", 1)]}
    with pytest.raises(SentlabError, match="several sheets"):
        read(workbook(tmp_path / "a.xlsx", **sheets))
