"""`--classes`: its formats, how it meets the labels, and classes with a row or none."""

import json

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.audit import is_imbalanced
from sentlab.pipeline.user_files.few_labels.alone import classes_alone
from tests.builders import reviews, tiny_sentence_encoder
from tests.user_files.own_samples import problems, read, written

DESCRIBED = {"spam": "adverts, and scams", "ham": "real mail", "news": ""}
REVIEWS = pd.DataFrame(reviews(), columns=["text", "label"])


def rows(folder, labels):
    lines = [f'"{text}","{label}"' for text, label in zip(REVIEWS["text"], labels, strict=False)]
    return written(folder / "rows.csv", "\n".join(["text,label", *lines]))


def described(path, **options):
    info = read(path, **options)[0].info
    return dict(zip(info.classes, info.descriptions, strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'name,description\nspam,"adverts, and scams"\nham,real mail\nnews,\n'),
        ("a.csv", 'spam,"adverts, and scams"\nham,real mail\nnews\n'),
        ("a.csv", "Our classes\n\nDescription;Label\nadverts, and scams;spam\nreal mail;ham\n;news\n"),
        ("a.csv", '```csv\nname,description\nspam,"adverts, and scams"\nham,real mail\nnews,\n```\n'),
        ("a.txt", "spam\tadverts, and scams\nham\treal mail\nnews\n"),
        ("a.tsv", "0\tspam\tadverts, and scams\n1\tham\treal mail\n2\tnews\t\n"),
        ("a.json", json.dumps(DESCRIBED)),
        ("a.jsonl", [{"label": name, "description": text} for name, text in DESCRIBED.items()]),
        ("a.yaml", "spam: adverts, and scams\nham: real mail\nnews:\n"),
    ],
)
def test_a_table_gives_names_and_descriptions(tmp_path, name, content):
    assert classes_alone(written(tmp_path / name, content)).descriptions == DESCRIBED


def test_python_values_and_a_workbook_give_the_same(tmp_path):
    series = pd.Series(DESCRIBED)
    frame = pd.DataFrame(DESCRIBED.items())
    frame.to_excel(tmp_path / "a.xlsx", index=False, header=["Class", "Meaning"])
    for given in (DESCRIBED, series, series.to_frame("description"), frame, tmp_path / "a.xlsx"):
        assert classes_alone(given).descriptions == DESCRIBED
    for names in (list(DESCRIBED), np.array(list(DESCRIBED)), pd.Series(list(DESCRIBED))):
        assert classes_alone(names).descriptions == dict.fromkeys(DESCRIBED, "")


def test_a_line_of_plain_text_is_one_name_whatever_it_holds(tmp_path):
    names = ["description", "cars, used", "cars, new"]
    assert list(classes_alone(written(tmp_path / "a.txt", "\n".join(names) + "\n\n")).descriptions) == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "names no class"),
        ("name,description\n", "names no class"),
        ("spam\n", "only one class, 'spam'"),
        ("spam\nham\nSpam \n", "two classes with the name 'Spam', on line 1 and line 3"),
        ("spam,mail\nham,Mail\n", "two classes with the description 'Mail'"),
        ("spam,adverts, and scams\nham,real mail\n", "line 1 has more than a name and a description"),
        ("name,description\nspam,adverts\n,real mail\n", "line 3 has no name"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(SentlabError, match=message):
        classes_alone(written(tmp_path / "a.csv", content))


def test_names_meet_labels_as_labels_meet_each_other(tmp_path):
    path = rows(tmp_path, ["Spam", "ham", "nwes"] * 4)
    assert described(path, classes=DESCRIBED) == {"Spam": DESCRIBED["spam"], "ham": "real mail", "news": "", "nwes": ""}
    said = problems(path, classes=DESCRIBED)
    assert said.keys() == {"unlisted labels", "named classes"}  # and no scolding for 4 rows a class
    assert "'nwes' (is it 'news'?)" in said["unlisted labels"].what
    assert not is_imbalanced(read(path, classes=DESCRIBED)[0])
    with pytest.raises(SentlabError, match="seems to list other things"):
        read(path, classes=DESCRIBED, merge_labels=False)
    assert described(rows(tmp_path, ["0.0", "1.0"]), classes={0: "no", 1: "yes"}) == {"0.0": "no", "1.0": "yes"}
    assert read(rows(tmp_path, ["a", "null"]), classes=["a", "null"])[1] == ["a", "null"]


def test_a_plain_list_describes_labels_that_count_from_zero(tmp_path):
    names, path = ["sad", "calm", "glad"], rows(tmp_path, "0220")
    assert described(path, classes=names) == {"0": "sad", "1": "calm", "2": "glad"}
    assert "0 is 'sad'" in problems(path, classes=names)["numbered classes"].what
    for labels in ("123", "12", "04"):
        with pytest.raises(SentlabError, match="would be numbered from 0 to 2"):
            read(rows(tmp_path, labels), classes=names)
    table = written(tmp_path / "a.csv", "id,name,description\n2,glad,full of joy\n1,sad,\n")
    assert described(rows(tmp_path, "12"), classes=table) == {"1": "sad", "2": "glad: full of joy"}


def test_several_labels_may_have_a_class_with_only_a_name(tmp_path):
    options = {"task": "multi-label", "classes": ["sad", "calm", "glad"]}
    path = rows(tmp_path, ["0,2", "0", "2"] * 3)
    assert described(path, **options) == {"0": "sad", "1": "calm", "2": "glad"}
    assert problems(path, **options).keys() == {"numbered classes", "named classes"}


@pytest.mark.parametrize("keywords", [{"classes": ["1", "2"]}, {"unlabelled": ["a text"]}])
def test_other_tasks_and_pairs_refuse_both_options(here, keywords):
    frame = REVIEWS.assign(label=[1, 2] * 40)
    for task in ("number", "ordinal", "lm"):
        with pytest.raises(SentlabError, match=f"`{min(keywords)}=` is for .*label.*; leave it out"):
            sentlab.check(frame, task=task, **keywords)
    with pytest.raises(SentlabError, match="is for single texts"):
        sentlab.check(frame.assign(pair="another"), pair="pair", **keywords)


@pytest.mark.parametrize("task", ["label", "multi-label"])
def test_macro_f1_passes_over_a_class_that_is_neither_tested_nor_given(task):
    form, labels = form_named(task, ["a", "b", "c"]), np.array([0, 0, 1, 1])
    targets = labels if task == "label" else np.eye(3, dtype=bool)[labels]
    assert form.score(form.given(np.arange(4), targets, targets), "macro_f1").value == 1


@pytest.mark.parametrize(("good", "bad"), [(1, 1), (3, 0), (4, 4)])
def test_a_class_with_a_row_or_none_goes_through_check_and_fit(here, tmp_path, good, bad):
    frame = pd.concat([REVIEWS.query("label == 'good'")[:good], REVIEWS.query("label == 'bad'")[:bad]])
    classes = pd.DataFrame({"name": ["good", "bad", "mixed"], "description": ["liked", "disliked", None]})
    kinds = {problem.kind for problem in sentlab.check(frame, classes=classes).problems}
    assert kinds == {"named classes", *["one labelled class"] * (not bad), *["no folds"] * (bad < 2)}
    fitted = sentlab.fit(frame, classes=classes, encoder=tiny_sentence_encoder(tmp_path / "encoder"))
    assert list(fitted.model.labels) == ["bad", "good", "mixed"] and not fitted.assessment.tiny_classes
    assert fitted.assessment.tested_rows == len(frame) and fitted.assessment.score.low < 0.6
    assert "fit refuses" in {problem.kind for problem in sentlab.check(frame[:1], classes=classes).problems}


def test_like_takes_over_the_classes(here):
    sentlab.fit(REVIEWS, classes={"good": "liked", "bad": "disliked"}, model="nb", seeds=1, out="first")
    again = sentlab.fit(REVIEWS[:60], like="first/model")
    assert list(again.summary.corpora["DataFrame"]["info"]["descriptions"]) == ["disliked", "liked"]
