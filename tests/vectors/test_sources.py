import os
import re
import sys

import pytest
from pydantic import ValidationError

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.vectors.sources import VectorSource

parse = VectorSource.model_validate


@pytest.mark.parametrize("value", ["word2vec", "my.vec", "spacy:x", "corpus", {"source": "text:a", "dim": 8}])
def test_a_dump_validates_again(value):
    assert parse(parse(value).model_dump()) == parse(value)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"source": "word2vec", "dim": 300}, "already trained, so remove dim"),
        ({"source": "my.vec", "epochs": 1}, "already trained, so remove epochs"),
        ({"source": "corpus", "dims": 8}, "dims"),
        ({"source": "corpus", "window": 0}, "greater than 0"),
    ],
)
def test_bad_settings_are_refused(value, message):
    with pytest.raises(ValidationError, match=message):
        parse(value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("glove-840B", "did you mean 'glove-840b'"),
        ("corpsu", "did you mean 'corpus'"),
        ("absent.vec", r"no file at .*absent\.vec"),
        ("text:absent", "no file at .*absent"),
        ("https://ann:secret@127.0.0.1/my.vec", "^vectors cannot be read from a URL; [a-z ]+$"),
    ],
)
def test_check_names_the_fault(name, message):
    with pytest.raises(SentlabError, match=message):
        parse(name).check()


def test_check_says_when_spacy_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(SentlabError, match="need spaCy; install"):
        parse("spacy:en_core_web_lg").check()


def test_only_published_sets_download_and_only_paths_are_files(tmp_path):
    sources = [parse(name) for name in ("glove-6b-50d", "corpus", "spacy:x", f"text:{tmp_path}", str(tmp_path))]
    assert [source.download and source.download.name for source in sources] == ["glove.6B.zip", *[None] * 4]
    assert [source.file for source in sources] == [None, None, None, tmp_path, tmp_path]


def test_slugs_are_safe_distinct_and_readable():
    names = [
        "word2vec",
        "./word2vec",
        "corpus",
        "a/My set.vec",
        "../b/My set.vec",
        "text:a/My set.vec",
        "词",
        "x" * 300,
    ]
    slugs = [parse(value).slug for value in [*names, {"source": "corpus", "dim": 8}]]
    assert len(set(slugs)) == len(slugs)
    assert all(re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,63}", slug) for slug in slugs)
    assert (slugs[0], slugs[2], slugs[5][:-8]) == ("word2vec", "corpus", "text-my-set-vec-")


def test_fingerprint_follows_the_set_and_the_settings():
    values = ["glove-6b-50d", "glove-6b-100d", "corpus", {"source": "corpus", "epochs": 1}]
    assert len({parse(value).fingerprint() for value in values}) == len(values)
    assert parse("corpus").fingerprint() == parse({"source": "corpus", "dim": 300}).fingerprint()


@pytest.mark.parametrize("prefix", ["", "text:"])
def test_fingerprint_follows_a_files_size_and_time(tmp_path, prefix):
    def fingerprint(content, time):
        (tmp_path / "file").write_text(content)
        os.utime(tmp_path / "file", ns=(time, time))
        return parse(f"{prefix}{tmp_path / 'file'}").fingerprint()

    assert fingerprint("a", 10**9) == fingerprint("a", 10**9)
    assert len({fingerprint("a", 10**9), fingerprint("b", 2 * 10**9), fingerprint("ab", 10**9)}) == 3
