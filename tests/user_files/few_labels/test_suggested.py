"""Reading back what `sentlab suggest` wrote, and scoring on its random rows alone."""

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.corpora.splits import counted_rows, leaving_one_out, split_rows
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.report.fitted.advice import headline
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own
from tests.builders import tiny_sentence_encoder
from tests.user_files.own_samples import problems, read, written


def suggested(fair, picked):
    """A word gives away each random row's label, of which three in four are "a". The picked rows' labels are noise."""
    random = np.random.default_rng(0)
    words = ["".join(word) for word in random.choice(list("abcdefghijklmnop"), (fair + picked, 8))]
    labels = [*np.resize(list("aaab"), fair), *random.choice(list("ab"), picked, p=[0.2, 0.8])]
    cues = [{"a": "superb", "b": "dreary"}[label] for label in labels[:fair]] + ["plot"] * picked
    texts = [f"{cue} {word}" for cue, word in zip(cues, words, strict=True)]
    chosen = ["random"] * fair + ["picked"] * picked
    return pd.DataFrame({"text": texts, "line": range(len(texts)), "chosen": chosen, "label": labels})


def own_of(frame, path, **options):
    frame.to_csv(path, index=False)
    return read_own(OwnFiles(path=path, **options))


def test_its_columns_have_no_other_role_whatever_the_users_are_called(tmp_path):
    frame = suggested(30, 30).rename(columns={"text": "words", "label": "verdict"})
    frame["line"] = [number % 12 + 100 * (label == "a") for number, label in enumerate(frame["verdict"])]
    own = own_of(frame, tmp_path / "a.csv")
    assert own.roles == {"text": ["words"], "label": ["verdict"], "sampling": ["chosen"]}
    assert own.columns_left_out == ["line"] and not own.together.sources
    with pytest.raises(SentlabError, match="has no labels"):
        own_of(frame.assign(verdict=""), tmp_path / "a.csv")


def test_another_column_of_that_name_is_spare_and_a_mistyped_mark_is_refused(tmp_path):
    frame = suggested(30, 30)
    own = own_of(frame.assign(chosen=["random", "yes", "no"] * 20), tmp_path / "a.csv")
    assert "picked" not in own.corpus.sentences.column_names and own.columns_left_out == ["line", "chosen"]
    frame.loc[40, "chosen"] = "pickd"
    with pytest.raises(SentlabError, match="line 42 has 'pickd'"):
        _ = own_of(frame, tmp_path / "a.csv").corpus


def test_two_rounds_filled_in_part_are_read_beside_the_original(tmp_path):
    frame = suggested(30, 30)
    frame[["text"]].to_csv(tmp_path / "all.csv", index=False)
    first, second = frame[:20].copy(), frame[15:40].copy()
    first.loc[:1, "chosen"], first.loc[13:, "label"] = "", ""
    path = written(tmp_path / "a.csv", first.to_csv(index=False) + "\ufeff" + second.to_csv(index=False))
    corpus, _ = read(path, unlabelled=tmp_path / "all.csv")
    assert (len(corpus.sentences), corpus.picked.sum(), len(counted_rows(corpus))) == (38, 10, 28)
    assert set(corpus.unlabelled_texts) == {*frame["text"][13:15], *frame["text"][40:]}


@pytest.mark.parametrize("tool", ["doccano", "Prodigy", "Label Studio"])
def test_a_labelling_tools_export_keeps_the_marks(tmp_path, tool):
    def exported(number, text, line, chosen, label):
        marks, labels = {"line": line, "chosen": chosen}, [label] * (number > 0)
        if tool == "doccano":
            return {"id": number, "text": text, **marks, "label": labels}
        if tool == "Prodigy":
            return {"text": text, "meta": marks, "accept": labels, "answer": "accept"}
        result = [{"type": "choices", "from_name": "choice", "value": {"choices": labels}}]
        done = [{"id": number, "result": result}] * len(labels)
        return {"id": number, "data": {"text": text, **marks, "label": ""}, "annotations": done}

    frame = suggested(12, 8)
    corpus, labels = read(written(tmp_path / "a.json", [exported(*row) for row in frame.itertuples()]))
    assert labels == frame["label"][1:].tolist() and corpus.unlabelled_texts == (frame["text"][0],)
    assert counted_rows(corpus).tolist() == list(range(11))


def test_with_several_labels_an_empty_cell_of_a_suggested_row_is_not_yet_judged(tmp_path):
    rows = "one,1,random,a;b\ntwo,2,picked,\nthree,3,picked,[]\nfour,,,\n"
    corpus, labels = read(written(tmp_path / "a.csv", f"text,line,chosen,label\n{rows}"), task="multi-label")
    assert labels == [["a", "b"], [], []] and corpus.unlabelled_texts == ("two",)
    rows = "one,1,random,1,1\ntwo,2,picked,,\nthree,3,picked,0,0\n"
    corpus, labels = read(written(tmp_path / "a.csv", f"text,line,chosen,a,b\n{rows}"))
    assert labels == [["a", "b"], []] and corpus.unlabelled_texts == ("two",)


@pytest.mark.parametrize(("fair", "dev"), [(20, 50), (60, 60)])
def test_all_rows_are_trained_on_and_enough_random_ones_calibrate_alone(tmp_path, fair, dev):
    split = split_rows(leaving_one_out(own_of(suggested(fair, 30), tmp_path / "a.csv").corpus), 0, 0)
    assert len(split.train) == fair + 30 and split.dev.tolist() == list(range(dev))


@pytest.mark.parametrize("folds", [None, 3])
def test_every_figure_counts_only_the_random_rows(here, tmp_path, folds):
    encoder = tiny_sentence_encoder(tmp_path / "encoder")
    fitted = sentlab.fit(suggested(40, 60), encoder=encoder, folds=folds, seeds=1, precision=0.8)
    found = fitted.assessment
    assert (found.trained_rows, found.tested_rows, found.sample, found.baseline) == (100, 40, "random", 0.75)
    assert found.score.mean == fitted.winner.metrics["accuracy"].mean > 0.95
    assert found.declining.checked.rows == 40
    assert "The score is from the 40 rows chosen at random" in (fitted.folder / "report.html").read_text()


def test_with_too_few_random_rows_the_figure_is_called_biased_unless_there_is_a_test_file(here):
    frame = suggested(4, 40)
    frame.to_csv("a.csv", index=False)
    assert "biased score" in problems(here / "a.csv")
    fitted = sentlab.fit(frame, model="nb", seeds=1)
    assert (fitted.as_json()["sample"], fitted.assessment.tested_rows) == ("biased", 44)
    assert "that is biased" in (said := " ".join(headline(fitted.assessment))) and "Expect" not in said
    assert fitted.model.description["is_biased"]
    found = sentlab.fit(frame, test=suggested(80, 0)[44:], model="nb", seeds=1).assessment
    assert (found.sample, found.tested_rows) == (None, 36)
    assert "picked test rows" in problems(here / "a.csv", test=here / "a.csv")
