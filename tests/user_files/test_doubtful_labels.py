"""Which column is the label, and which of its cells are classes."""

import pandas as pd
import pytest

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_score
from sentlab.pipeline.user_files.labelled import read_labelled
from sentlab.pipeline.user_files.labels import alike
from tests.user_files.own_samples import problems, read, written

ROWS = 60
TOPICS, SIDES = ["Climate", "Atheism", "Feminism"], ["for", "against"]
DATES = ["2026-01-05", "2026-01-06 10:00:00"]


def table(folder, **columns):
    """Write a CSV whose columns each go round their values."""
    cells = {name: [values[n % len(values)] for n in range(ROWS)] for name, values in columns.items()}
    frame = pd.DataFrame({"text": [f"this is ticket {n}" for n in range(ROWS)]} | cells)
    return written(folder / "a.csv", frame.to_csv(index=False))


@pytest.mark.parametrize(
    "columns",
    [
        {"Target": TOPICS, "Stance": SIDES},
        {"target": TOPICS, "verdict": SIDES},
        {"category": TOPICS, "is_spam": [0, 1]},
        {"class": [0, 1, 2], "y": [0, 1]},
        {"topic": TOPICS, "score": [1, 2, 3, 4, 5]},
        {"rating": [1, 2, 3], "gold_label": SIDES},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_two_columns_that_could_be_the_label_are_asked_about(tmp_path, columns):
    with pytest.raises(SentlabError, match="which column holds the label"):
        read(table(tmp_path, **columns))


@pytest.mark.parametrize(
    ("label", "others"),
    [
        ("label", {"verdict": SIDES, "category": SIDES}),
        ("sentiment", {"product": ["lamp", "kettle"]}),
        ("category", {"author_id": [7, 8], "user": ["al", "bo"], "when": DATES, "split": ["train", "test"]}),
        ("category", {"category_id": [0, 1, 2], "part": ["train", "dev"], "shop": ["only"]}),
        ("category", {"reply": ["we are sorry to hear that", "thank you for the kind words"]}),
        ("mood", {"split": ["train", "test"], "date": DATES, "doc_id": ["a", "b"]}),
    ],
)
def test_ordinary_files_are_not_asked_about(tmp_path, label, others):
    assert read(table(tmp_path, **{label: TOPICS}, **others))[1][:3] == TOPICS


def test_votes_beside_numbered_classes_are_no_rival(tmp_path):
    assert read(table(tmp_path, **{"class": [0, 1, 2]}, votes=[0, 1, 2, 3, 6]))[0].info.classes == ("0", "1", "2")


@pytest.mark.parametrize("columns", [{"split": ["train", "test"]}, {"created_at": DATES}, {"user_id": [1, 2]}])
def test_a_split_a_date_or_an_id_is_never_the_label(tmp_path, columns):
    with pytest.raises(SentlabError, match="has no labels"):
        read(table(tmp_path, **columns))


@pytest.mark.parametrize("missing", ["NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "None"])
def test_missing_labels_are_left_out_and_counted(tmp_path, missing):
    path = table(tmp_path, label=["pos", "neg", missing])
    assert read(path)[1] == ["pos", "neg"] * 20
    assert problems(path)["having a label such as NA"].rows == 20
    assert missing in read_labelled(path, ReadOptions(keep_na=True)).labels
    assert len(read_to_score(path, ReadOptions(), "label", False, ["pos", "neg"], {}).rows) == 40
    assert len(read_to_score(path, ReadOptions(), "label", False, ["pos", "neg", missing], {}).rows) == ROWS


@pytest.mark.parametrize(
    "labels",
    [
        ["EU", "NA"],
        ["DE", "FR", "KE", "NA"],
        ["None", "low", "high"],
        ["None", "Racism"],
        ["FAVOR", "NONE"],
        ["none", "a"],
    ],
    ids=",".join,
)
def test_na_and_none_are_classes_where_the_others_show_it(tmp_path, labels):
    assert set(read(table(tmp_path, label=labels))[1]) == set(labels)


def test_missing_and_alike_among_several_labels(tmp_path):
    path = table(tmp_path, labels=["bill;late", "NA", "bill;N/A", "Bill;bill"])
    assert read(path, task="multi-label", merge_labels=True)[1] == [["bill", "late"], ["bill"], ["bill"]] * 15


def test_a_file_to_score_is_spelt_as_the_model_is(tmp_path):
    file = read_to_score(table(tmp_path, label=["Pos ", "neg"]), ReadOptions(), "label", False, ["pos", "neg"], {})
    assert file.labels == {"pos", "neg"}


def test_merging_keeps_numbers_apart_and_drops_stray_spaces(tmp_path):
    assert set(read(table(tmp_path, label=["1 2", "12", "a ", "a ", "a"]), merge_labels=True)[1]) == {"1 2", "12", "a"}


@pytest.mark.parametrize(("labels", "is_said"), [([-1, 0, 1], True), ([-1, 1], False), ([-2, -1, 0, 1, 2], False)])
def test_minus_one_stays_a_class(tmp_path, labels, is_said):
    path = table(tmp_path, label=labels)
    assert "-1" in read(path)[1]
    assert ("minus one" in problems(path)) == is_said


@pytest.mark.parametrize(
    ("labels", "is_said"), [([-100, 0, 1], True), (["?", "a", "b"], True), (["-", "0", "+"], False)]
)
def test_other_marks_of_a_missing_label_are_pointed_out(tmp_path, labels, is_said):
    assert ("placeholder" in problems(table(tmp_path, label=labels))) == is_said


@pytest.mark.parametrize("point", ".,")
def test_decimal_ratings_are_a_number_unless_they_are_said_to_be_classes(tmp_path, point):
    path = table(tmp_path, rating=["NA", *(f"{1 + n / 7:.2f}".replace(".", point) for n in range(28))])
    assert (read(path)[0].info.form, len(set(read(path)[0].targets))) == ("number", 28)
    assert len(read(path, task="label")[0].info.classes) == 28


def test_a_row_of_totals_and_a_wide_digit_make_no_class(tmp_path):
    path = table(tmp_path, rating=[1, 1, 2, "１"])
    written(path, path.read_text("utf-8") + "Total,75\n")
    assert read(path, merge_labels=True)[0].info.classes == ("1", "2")
    assert "being a row of totals" in problems(path, merge_labels=True)


def test_half_stars_are_classes(tmp_path):
    assert len(read(table(tmp_path, rating=[n / 2 for n in range(11)]))[0].info.classes) == 11


@pytest.mark.parametrize("items", [("np.int64(0)", "np.int64(1)"), ("np.False_", "np.True_"), ("False", "True")])
def test_numpys_own_numbers_in_a_list(tmp_path, items):
    cells = [f"[{', '.join(items[flag] for flag in flags)}]" for flags in ((1, 1, 1), (0, 0, 1), (1, 0, 0))]
    assert read(table(tmp_path, labels=cells))[1][:3] == [["0", "1", "2"], ["2"], ["0"]]


def test_numpys_own_names_in_a_list(tmp_path):
    assert read(table(tmp_path, labels=["[np.str_('a'), np.str_('b')]"]))[1][0] == ["a", "b"]


def test_label_studios_short_export_of_a_rating(tmp_path):
    rows = [{"text": f"so {n}", "id": n, "rating": [{"rating": n}], "annotation_id": n} for n in (4, 5)]
    assert read(written(tmp_path / "a.json", rows))[1] == ["4", "5"]


@pytest.mark.parametrize("unknown", ["", "NA"])
def test_an_unknown_cell_among_0_and_1_is_not_0(tmp_path, unknown):
    path = table(tmp_path, bill=[1, 0, 0, unknown], late=[1, 1, 0, 1])
    assert read(path)[1] == [["bill", "late"], ["late"], []] * 15
    assert problems(path)["having neither 0 nor 1 in a label's column"].rows == 15


def test_an_empty_cell_among_ticks_is_0_and_is_counted(tmp_path):
    path = table(tmp_path, bill=["x", ""], late=["x"])
    assert read(path)[1] == [["bill", "late"], ["late"]] * 30
    assert problems(path)["empty flag"].rows == 30


def test_a_space_of_no_width_makes_no_other_label():
    assert alike(["\u200bpos", "\u200bpos", "pos", "neg"]) == [["pos", "\u200bpos"]]
