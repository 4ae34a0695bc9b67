import bz2
import gzip
import lzma
import tracemalloc
import zipfile
from codecs import BOM_UTF8

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.vectors.vector_file import read_vector_file

WORDS = ["1990", "good", ".", "很好", "хорошо", "अच्छा", "🙂", "no\u00a0break", "next\u0085line"]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)
HEADER = b"%d %d\n" % MATRIX.shape
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, MATRIX, strict=True)).encode()


def binary(words, matrix, row_end=b"\n"):
    rows = (word.encode() + b" " + row.tobytes() + row_end for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(rows)


LAYOUTS = {
    "glove": GLOVE,
    "word2vec text": HEADER + GLOVE,
    "fasttext, trailing spaces": HEADER + GLOVE.replace(b"\n", b" \n"),
    "crlf": (HEADER + GLOVE).replace(b"\n", b"\r\n"),
    "bom before a word": BOM_UTF8 + GLOVE,
    "bom before the header": BOM_UTF8 + HEADER + GLOVE,
    "blank last lines": HEADER + GLOVE + b"\n \r\n",
    "no final newline": GLOVE.rstrip(),
    "binary": binary(WORDS, MATRIX),
    "binary, no newlines": binary(WORDS, MATRIX, b""),
}


@pytest.fixture
def read(tmp_path):
    def read(content, wanted=WORDS, name="vectors"):
        (tmp_path / name).write_bytes(content)
        return read_vector_file(tmp_path / name, wanted)

    return read


def assert_whole(rows):
    assert list(rows) == WORDS
    np.testing.assert_array_equal(list(rows.values()), MATRIX, strict=True)


def as_lists(rows):
    return {word: row.tolist() for word, row in rows.items()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(read, layout):
    assert_whole(read(LAYOUTS[layout]))


@pytest.mark.parametrize("is_binary", [False, True])
def test_reads_what_gensim_writes(tmp_path, is_binary):
    vectors = KeyedVectors(MATRIX.shape[1])
    vectors.add_vectors(WORDS, MATRIX)
    vectors.save_word2vec_format(str(tmp_path / "vectors"), binary=is_binary)
    assert_whole(read_vector_file(tmp_path / "vectors", WORDS))


@pytest.mark.parametrize("layout", ["glove", "binary"])
@pytest.mark.parametrize(("name", "codec"), [("v.gz", gzip), ("v.bz2", bz2), ("v.xz", lzma)])
def test_compressed_files(read, layout, name, codec):
    packed = codec.compress(LAYOUTS[layout])
    assert_whole(read(packed, name=name))
    for damaged in (packed[:-20], LAYOUTS[layout]):
        with pytest.raises(SentlabError, match=f"cannot read .*{name}"):
            read(damaged, name=name)


@pytest.mark.parametrize("layout", ["glove", "binary"])
def test_zip_needs_one_file_or_a_named_member(tmp_path, layout):
    path = tmp_path / "vectors.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("folder")
        archive.writestr("folder/wide", LAYOUTS[layout])
    assert_whole(read_vector_file(path, WORDS))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("narrow", "good 1 2\n")
    assert as_lists(read_vector_file(path, WORDS, member="narrow")) == {"good": [1, 2]}
    with pytest.raises(SentlabError, match=r"holds 2 files.*unzip"):
        read_vector_file(path, WORDS)


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_tokens_holding_spaces_do_not_overwrite_the_full_stop(read, header):
    expected = {". . .": [1, 1], ".\u00a0.": [2, 2], ".": [3, 3], "route 66": [4, 4]}
    content = header + ". . . 1 1\n.\u00a0. 2 2\n. 3 3\nroute 66 4 4\n"
    assert as_lists(read(content.encode(), expected)) == expected


@pytest.mark.parametrize("content", [b"a 1 2\na 3 4\n", binary("aa", np.float32([[1, 2], [3, 4]]))])
def test_first_duplicate_wins(read, content):
    assert as_lists(read(content, ["a"])) == {"a": [1, 2]}


def test_unwanted_rows_are_neither_decoded_nor_parsed(read):
    assert as_lists(read(b"3 2\ncaf\xe9 1 2\na 3 4\nb nan x\n", ["a", "absent"])) == {"a": [3, 4]}


@pytest.mark.parametrize("row_end", [b"", b"\n"])
def test_binary_rows_survive_every_block_boundary(read, monkeypatch, row_end):
    # Numbers made of the very bytes that separate rows.
    matrix = np.random.default_rng(1).choice(np.uint8([10, 32, 0]), (len(WORDS), 20)).view(np.float32)
    for block_bytes in range(32, 64):
        monkeypatch.setattr("sentlab.pipeline.vectors.vector_file.BLOCK_BYTES", block_bytes)
        np.testing.assert_array_equal(list(read(binary(WORDS, matrix, row_end)).values()), matrix)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\n\nunwanted 1\nb 1 2\n", "line 3 should have 2 numbers but has 1"),
        (b"a 1\nb 1 2\nc 1 2\n", "line 1 should have 2 numbers but has 1"),
        (b"2 3\na 0.1 0.2\nb 0.1 0.2 0.3\n", "line 2 should have 3 numbers but has 2"),
        (b"2 2\na 0.1 0.2\nb 0.1 0.2 0.3\n", "line 3 should have 2 numbers but has 3"),
        (b"a 1 2\nb 1 x\n", r"line 2 \('b'\) holds something that is not a number"),
        (b"a 1 2\nb 1 nan\n", r"line 2 \('b'\) holds NaN"),
        (b"a 1 2\nb 1 1e99\n", r"line 2 \('b'\) holds NaN or infinity"),
        (b"3 2\na 1 2\nb 1 2\n", "line 1 promises 3 words but the file has 2"),
        (b"1 2\na 1 2\nb 1 2\n", "line 1 promises 1 words but the file has 2"),
        (binary("ab", np.float32([[1, 2], [3, np.inf]])), r"word 2 \('b'\) holds NaN or infinity"),
        (binary("ab", np.float32([[1, 2], [3, 4]]))[:-3], r"word 2 \('b'\) is cut short"),
        (b"3" + binary("ab", np.float32([[1, 2], [3, 4]]))[1:], "promises 3 words but the file has 2"),
        (b"1" + binary("ab", np.float32([[1, 2], [3, 4]]))[1:], "promises 1 words but the file has 2"),
        (b"", "does not begin with rows"),
        (b"text,label\na fine film,1\n", "does not begin with rows"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(SentlabError, match=message):
        read(content, ["a", "b"])


@pytest.mark.parametrize("row", [b"0.25 " * 50, np.full(50, 0.25, np.float32).tobytes()], ids=["text", "binary"])
def test_memory_follows_the_vocabulary(tmp_path, row):
    path = tmp_path / "vectors"
    with path.open("wb") as file:
        file.write(b"200000 50\n")
        file.writelines(b"w%d %b\n" % (index, row) for index in range(200_000))
    wanted = [f"w{index}" for index in range(9_999, 200_000, 10_000)]
    tracemalloc.start()
    try:
        rows = read_vector_file(path, wanted)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert as_lists(rows) == {word: [0.25] * 50 for word in wanted}
    assert peak < path.stat().st_size / 5


@given(
    st.sampled_from([b"2 2\na 1 2\nb 3 4\n", b"a 1 2\nb 3 4\n", binary("ab", np.float32([[1, 2], [3, 4]]))]), st.data()
)
@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_a_damaged_file_gives_whole_rows_or_a_message(tmp_path_factory, name, content, data):
    content = gzip.compress(content, mtime=0) if name.endswith(".gz") else content
    start = data.draw(st.integers(0, len(content)))
    damage = data.draw(st.sampled_from([b"", b" ", b"\n", b"0", b"9" * 12, b"-", b"\xff"]))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:start] + damage + content[start + data.draw(st.integers(0, 9)) :])
    try:
        rows = list(read_vector_file(path, ["a", "b"]).values())
    except SentlabError as error:
        assert name in str(error)
    else:
        assert len({len(row) for row in rows}) <= 1
        assert np.isfinite(rows).all()
