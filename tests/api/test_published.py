import pytest

import sentlab


@pytest.mark.parametrize(
    ("name", "columns", "task"),
    [
        ("synthetic-pairs", ["text_a", "text_b", "label"], "label"),
        ("synthetic-labels", ["text", "labels"], "multi-label"),
        ("synthetic-tags", ["tokens", "tags"], "tags"),
        ("synthetic-lm", ["text"], "lm"),
        ("synthetic-seq2seq", ["source", "target"], "seq2seq"),
    ],
)
def test_a_corpus_comes_as_a_frame_that_is_read_as_its_own_task(name, columns, task, here):
    frame = sentlab.load_corpus(name)
    assert list(frame) == columns
    assert [len(sentlab.load_corpus(name, split)) for split in ("train", "dev", "test")] == [600, 150, 250]
    found = sentlab.check(frame, task="lm" if task == "lm" else None)
    assert (found.task, found.paired, found.rows) == (task, "text_b" in columns, 600)


@pytest.mark.mirror
def test_real_corpora_have_their_published_rows_and_the_names_of_their_classes():
    assert sentlab.load_corpus("sst2")["label"].value_counts().to_dict() == {"positive": 3610, "negative": 3310}
    assert len(sentlab.load_corpus("cr")) == 3775
    with pytest.raises(sentlab.SentlabError, match="trec has no dev split"):
        sentlab.load_corpus("trec", "dev")


@pytest.mark.parametrize(("arguments", "said"), [(["terc"], "did you mean 'trec'"), (["trec", "val"], "unknown split")])
def test_an_unknown_name_is_refused_before_any_download(arguments, said, here):
    with pytest.raises(sentlab.SentlabError, match=said):
        sentlab.load_corpus(*arguments)
