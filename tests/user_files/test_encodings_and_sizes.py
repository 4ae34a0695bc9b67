"""Files in old encodings, and files that are far larger than they look."""

import gzip
import json
import logging

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl.styles import Font

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.accounting import file_problems, line_counts, reading_problems
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_predict
from sentlab.pipeline.user_files.formats.sizes import MOST_LINES
from sentlab.pipeline.user_files.labelled import read_labelled
from tests.user_files.own_samples import written

TEXTS = {
    "cp1251": "отличный фильм и мне очень понравилось",
    "koi8-r": "отличный фильм и мне очень понравилось",
    "cp1250": "Świetny film i bardzo mi się podobał",
    "cp1252": "Não gostei e é uma decepção",
    "cp1253": "Εξαιρετική ταινία και μου άρεσε πολύ",
    "cp1256": "فيلم رائع وأعجبني كثيرا",
    "shift_jis": "とても良い映画でしたが、最後の場面は時間の無駄だと思います",
    "gbk": "这部电影非常好看",
    "big5": "這部電影非常好看",
    "euc-kr": "정말 좋은 영화였습니다",
}
# Nothing would guess these files' encoding.
FILES = {
    "a.csv": ("text,label\nété,a\n", {}),
    "a.jsonl": (json.dumps({"text": "été", "label": "a"}, ensure_ascii=False), {}),
    "a.json": (json.dumps([{"text": "été", "label": "a"}], ensure_ascii=False), {}),
    "fasttext.txt": ("__label__a été\n", {}),
    "trees.txt": ("(a (a été))\n", {}),
    "a.conll": ("été B-X\n", {}),
    "lines.txt": ("été\n", {"task": "lm"}),
    "pairs.tsv": ("source\ttarget\nété\tsummer\n", {"task": "seq2seq"}),
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_common_encodings_are_found_and_named(tmp_path, encoding):
    path = written(tmp_path / "a.csv", ("text,label\n" + f"{TEXTS[encoding]},a\n" * 5).encode(encoding))
    source = read_to_predict(path, ReadOptions(), "label", False, {})
    assert {row.text for row in source.rows} == {TEXTS[encoding]}
    assert "is not UTF-8, and was read as" in next(reading_problems(path, source)).what


@pytest.mark.parametrize("text", ["Très bon film, déjà vu", "Ça m'a déçu, à éviter", "Perché è così lento? Più caro"])
def test_french_and_italian_are_not_read_as_russian(tmp_path, text):
    path = written(tmp_path / "a.csv", ("text,label\n" + f'"{text}",a\n' * 100).encode("cp1252"))
    assert {row.text for row in read_to_predict(path, ReadOptions(), "label", False, {}).rows} == {text}


@pytest.mark.parametrize("name", FILES)
def test_every_reader_takes_the_encoding_that_is_named(tmp_path, name):
    content, options = FILES[name]
    file = read_labelled(written(tmp_path / name, content.encode("cp850")), ReadOptions(encoding="cp850", **options))
    assert [row.text for row in file.rows] == ["été"]
    assert line_counts(file)["rows"] == 1
    assert any("read as cp850" in problem.what for problem in file_problems(file))


def test_a_file_of_targets_takes_it_too(tmp_path):
    sources, targets = (written(tmp_path / name, "été\n".encode("cp850")) for name in ("a.fr", "a.en"))
    file = read_labelled(sources, ReadOptions(task="seq2seq", target_file=targets, encoding="cp850"))
    assert file.rows[0].target == "été"


@pytest.mark.parametrize(
    ("saved", "named", "message"),
    [
        ("cp1251", "klingon", "unknown encoding 'klingon'"),
        ("cp1251", "base64", "unknown encoding"),
        ("cp1251", "utf-8", "is not utf-8 text, and looks like cp1251"),
        ("utf-8", "cp1251", "is not cp1251 text, and looks like utf-8"),
        ("utf-16", "cp1251", "looks like utf-16"),
    ],
)
def test_a_wrong_name_is_refused(tmp_path, saved, named, message):
    path = written(tmp_path / "a.csv", f"text,label\n{TEXTS['cp1251']},a\n".encode(saved))
    with pytest.raises(SentlabError, match=message):
        read_labelled(path, ReadOptions(encoding=named))


def test_empty_cells_far_to_the_right_are_no_columns(tmp_path):
    book = openpyxl.Workbook()
    for number, row in enumerate([("text", "label"), ("so good", "a"), ("so bad", "b")], 1):
        book.active.append(row)
        book.active[f"XFD{number}"].font = Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    written(tmp_path / "a.csv", "text,label\nso good,a\nso bad,b\n".replace("\n", "," * 16_382 + "\n"))
    for name in ("a.xlsx", "a.csv"):
        assert [row.cells for row in read_labelled(tmp_path / name, ReadOptions()).rows] == [
            ["so good", "a"],
            ["so bad", "b"],
        ]
    book.active["XFD2"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(SentlabError, match="row 2 has a cell beyond column 5,000"):
        read_labelled(tmp_path / "a.xlsx", ReadOptions())


def test_too_many_rows_are_refused_for_training_but_not_for_prediction(tmp_path):
    path = written(tmp_path / "a.csv.gz", gzip.compress(b"text,label\n" + b"ok,a\n" * MOST_LINES, 1))
    with pytest.raises(SentlabError, match="has over 5,000,000 lines"):
        read_labelled(path, ReadOptions())
    assert next(read_to_predict(path, ReadOptions(), "label", False, {}).rows).text == "ok"
    pyarrow.parquet.write_table(pa.table({"text": pa.repeat("ok", MOST_LINES + 1)}), tmp_path / "a.parquet")
    with pytest.raises(SentlabError, match="has over 5,000,000 rows"):
        read_labelled(tmp_path / "a.parquet", ReadOptions())


def test_a_long_file_reports_its_progress(tmp_path, caplog):
    with caplog.at_level(logging.DEBUG, "sentlab"):
        read_labelled(written(tmp_path / "a.csv", "text,label\n" + "ok,a\n" * 40_000), ReadOptions())
    assert [record.progress.done for record in caplog.records if hasattr(record, "progress")] == [20_001, 40_001]
