"""`--unlabelled`, and the rows of a training file that have no label."""

import json

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.catalog.recipes import forget_own_corpora
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import read_json, write_json
from sentlab.pipeline.studies.grid import Grid
from sentlab.pipeline.user_files.few_labels.alone import unlabelled_alone
from sentlab.pipeline.user_files.few_labels.sampling import MOST_TEXTS, draw
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.context import run_stage
from tests.builders import reviews
from tests.programs import call
from tests.user_files.own_samples import problems, read, written

REVIEWS = pd.DataFrame(reviews(), columns=["text", "label"])
LONG = "nobody who sat through all three hours of this sequel will ever want to see another one"
ROWS = "review,label\nso good,a\nso bad,b\nnot yet read,\nSo  good,\n"


def texts(path, **options):
    return sorted(read(path, **options)[0].unlabelled_texts)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("more.txt", "one, two\n\nthree\nthree\nso bad\n"),
        ("more.csv", 'id,label,review\n1,a,"one, two"\n2,,three\n3,,\n4,b,so bad\n'),
        ("more.jsonl", [{"text": "one, two"}, {"text": "three"}, {"text": "Not yet read"}]),
    ],
)
def test_a_file_and_the_rows_without_a_label_give_different_new_texts(tmp_path, name, content):
    path, more = written(tmp_path / "a.csv", ROWS), written(tmp_path / name, content)
    assert texts(path) == ["not yet read"]
    assert texts(path, unlabelled=more) == ["not yet read", "one, two", "three"]
    said = problems(path, unlabelled=more)
    assert ("ignored labels" in said) == (name == "more.csv") and "having no label" not in said


def test_rows_that_are_held_out_never_become_unlabelled(tmp_path):
    test = written(tmp_path / "test.csv", "review,label\nfine,a\nwithheld,\n")
    assert texts(written(tmp_path / "a.csv", ROWS), test=test) == ["not yet read"]
    path = written(tmp_path / "b.csv", "text,label,split\nso good,a,train\nso bad,b,train\nours,,train\ntheirs,,test\n")
    assert texts(path) == ["ours"] and problems(path)["having no label"].rows == 1


def test_other_tasks_leave_such_rows_out_and_several_labels_keep_them(tmp_path):
    path = written(tmp_path / "a.csv", "text,label\nso good,1\nso bad,2\nnot yet read,\n")
    assert not texts(path, task="ordinal") and problems(path, task="ordinal")["having no label"].rows == 1
    corpus, labels = read(path, task="multi-label")
    assert corpus.unlabelled is None and labels == [["1"], ["2"], []]


def test_copies_and_near_copies_of_test_rows_are_left_out_and_counted(tmp_path):
    test = written(tmp_path / "test.csv", f"review,label\nfine,a\n{LONG},b\n")
    more = written(tmp_path / "more.txt", f"Fine\nRT @fan: {LONG} https://t.co/x\nsomething else\n")
    options = {"path": written(tmp_path / "a.csv", ROWS), "test": test, "unlabelled": more}
    assert texts(**options) == ["not yet read", "something else"]
    overlap = problems(**options)["unlabelled overlap"]
    assert overlap.rows == 2 and "1 have the text of a test or dev row, and 1 a near-copy" in overlap.what


def test_several_text_columns_are_joined_and_no_feature_is_needed(tmp_path):
    path = written(tmp_path / "a.csv", "title,body,shop,label\nOh,so good,x,a\nNo,so bad,x,b\nHm,unread,x,\n")
    options = {"text": ["title", "body"], "feature": ["shop"]}
    more = written(tmp_path / "more.csv", "body,title\nthe rest,First\n")
    assert texts(path, unlabelled=more, **options) == ["First\n\nthe rest", "Hm\n\nunread"]
    assert "a whole text" in texts(path, unlabelled=written(tmp_path / "more.txt", "a whole text\n"), **options)
    with pytest.raises(SentlabError, match="lacks the column 'body'"):
        texts(path, unlabelled=written(more, "id,title\n1,First of all\n"), **options)


def test_many_texts_give_a_fair_shuffled_sample_whatever_their_order():
    many = [f"text {number}" for number in range(3 * MOST_TEXTS)]
    drawn = draw(many + many[:500], labelled=many[:7], tested=many[7:10])
    assert drawn[1:] == (len(many) + 500, 14, 6, True) and len(set(drawn.texts)) == MOST_TEXTS
    assert drawn.texts == draw(reversed(many[10:])).texts
    first = [int(text.split()[1]) for text in drawn.texts[:1000]]
    assert sum(first) / len(first) == pytest.approx(len(many) / 2, rel=0.06)
    found = unlabelled_alone(many, "label")
    assert found.columns == {"text": "text"} and "10,000 is the limit" in next(found.problems()).cure


def test_a_file_with_no_texts_is_refused(tmp_path):
    for given in (written(tmp_path / "a.txt", "\n"), written(tmp_path / "a.csv", "text\n"), []):
        with pytest.raises(SentlabError, match="has no texts"):
            unlabelled_alone(given, "label")


def test_python_values_are_counted_and_only_their_texts_are_saved(here):
    more = pd.DataFrame({"text": [LONG, "quite another matter", None], "email": "a@example.org"})
    for given in (more, more["text"], more["text"].tolist()):
        assert sentlab.check(REVIEWS, unlabeled=given).unlabelled_rows == 2
    fitted = sentlab.fit(REVIEWS, unlabelled=more, model="nb", seeds=1, out="out")
    assert fitted.as_json()["unlabelled_rows"] == 2
    assert "It also kept 2 unlabelled rows." in (here / "out/report.html").read_text()
    (saved,) = here.rglob("unlabelled-DataFrame.parquet")
    assert list(pd.read_parquet(saved)) == ["text"]


def test_check_takes_both_flags(here):
    written(here / "a.csv", ROWS), written(here / "more.txt", "three\n"), written(here / "names.txt", "a\nb\nc\n")
    printed = call(here, "check", "a.csv", "--unlabeled", "more.txt", "--classes", "names.txt", "--json").stdout
    found = json.loads(printed)
    assert (found["unlabelled_rows"], found["labels"]) == (2, {"a": 1, "b": 1, "c": 0})
    assert "5 lines = 1 in the header + 2 read + 2 unlabelled" in call(here, "check", "a.csv").stdout


def test_the_fingerprint_follows_both_files_but_not_their_folder(tmp_path):
    def fingerprint(folder, more="three", names="a\nb"):
        (folder := tmp_path / folder).mkdir(exist_ok=True)
        written(folder / "a.csv", ROWS), written(folder / "more.txt", more), written(folder / "names.txt", names)
        return OwnFiles(path="a.csv", unlabeled="more.txt", classes="names.txt").under(folder).fingerprint()

    assert fingerprint("x") == fingerprint("y")
    assert len({fingerprint("x"), fingerprint("x", more="four"), fingerprint("x", names="b\na")}) == 3
    inline = (OwnFiles(path=tmp_path / "x/a.csv", classes=names).fingerprint() for names in (None, ["ab"], [1, 2]))
    assert len(set(inline)) == 3


def test_a_stage_refuses_a_file_that_dvc_does_not_follow(here):
    (here / "grids").mkdir()
    grid = Grid(name="mine", corpora=["mine"], arms=[{"model": "nb"}])
    written(here / "grids/mine.yaml", grid.model_dump_json(exclude_unset=True, exclude={"name"}))
    written(here / "a.csv", ROWS), written(here / "more.txt", "three\n")
    params = "grid: mine\ncorpora:\n  mine: {path: a.csv, unlabelled: more.txt, classes: {a: liked, b: disliked}}\n"
    written(here / "params.yaml", params)
    with pytest.raises(SentlabError, match=r"add `mine-unlabelled: \{path: more\.txt\}`"):
        run_stage(print)
    written(here / "params.yaml", params + "  mine-unlabelled: {path: more.txt}\n")
    run_stage(print)
    corpus = read_own(Workspace(here).params.corpora["mine"]).corpus
    assert corpus.info.descriptions == ("liked", "disliked") and "three" in corpus.unlabelled_texts


def test_a_study_that_left_such_rows_out_is_exported_from_the_same_corpus(here):
    pd.concat([REVIEWS, pd.DataFrame({"text": [LONG]})]).to_csv("a.csv", index=False)
    REVIEWS.to_csv("b.csv", index=False)
    # Without that row, today's study is the one that an earlier release made of the whole file.
    fitted = sentlab.fit("b.csv", model="nb", seeds=1, out="out")
    (here / "a.csv").replace("b.csv")
    study = read_json(path := next((here / "out").rglob("study.json")))
    forget_own_corpora()
    with pytest.raises(SentlabError, match="the corpus changed"):
        sentlab.results("out").export("nb", "again", all_data=True)
    del study["corpora"]["b.csv"]["unlabelled"]
    write_json(path, study)
    exported = sentlab.results("out").export("nb", "again", all_data=True)
    assert exported.about["provenance"]["hashes"]["corpus"] == fitted.model.about["provenance"]["hashes"]["corpus"]
