"""Every line of a file is a row, the header, or reported. The files in files/ are synthetic."""

import random
from pathlib import Path

import pytest

import sentlab
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.accounting import line_counts
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_predict
from sentlab.pipeline.user_files.formats.header import GUESSED_HEADER
from sentlab.pipeline.user_files.labelled import read_labelled
from tests.user_files.fuzz import check_one, mutated, samples
from tests.user_files.random_tables import random_table

FILES = Path(__file__).with_name("files")
HALF_AND_HALF, SIX_EACH = {"negative": 30, "positive": 30}, {"neg": 6, "pos": 6}
KINDS = ("Incident", "Problem", "Question", "Task")
BODY = "".join(f"The kettle works well on day {n},{'ab'[n % 2]}\n" for n in range(12))


def adds_up(lines):
    return lines["total"] == sum(count for part, count in lines.items() if part not in ("unit", "total"))


@pytest.mark.parametrize(
    ("name", "columns", "labels", "said"),
    [
        ("headerless-two-labels.tsv", {"text": 1, "label": 2}, {"COMPLAINT": 26, "OTHER": 34}, None),
        ("spam-style.csv", {}, HALF_AND_HALF, "line 9: a cell stands in a column with no name"),
        ("zendesk.csv", {"text": 2, "label": 3}, dict.fromkeys(KINDS, 15), None),
        ("zendesk.csv", {}, dict.fromkeys(KINDS, 15), None),
        ("headerless-question.csv", {}, dict.fromkeys(map(str.lower, KINDS), 15), None),
        ("hf-hidden-test", {}, {"negative": 25, "positive": 25}, "test.parquet has no labels"),
        ("unlabelled-test", {}, {"0": 20, "1": 20}, "test.csv has no labels"),
        ("unlabelled-test", {"label": "target"}, {"0": 20, "1": 20}, "test.csv has no labels"),
        ("hf-shards", {}, HALF_AND_HALF, None),
        ("class-names.parquet", {}, SIX_EACH, "2 rows of class-names.parquet with no label"),
        ("prodigy-binary.jsonl", {}, {"negative": 18, "positive": 20}, "20 rows left out for being rejected"),
        ("doccano.jsonl", {}, {"negative": 20, "positive": 30}, "10 rows of doccano.jsonl with no label"),
        ("spacy-cats.jsonl", {}, HALF_AND_HALF, None),
        ("labelstudio-min.json", {}, HALF_AND_HALF, None),
        ("reviews.csv.gz", {}, SIX_EACH, None),
        ("ft-named.csv", {}, HALF_AND_HALF, None),
        ("ft-tab.tsv", {}, HALF_AND_HALF, None),
        ("ft-comma.txt", {}, HALF_AND_HALF, None),
        ("hidden-sheet.xlsx", {}, SIX_EACH, "'Old' (hidden)"),
        ("comma-in-header.tsv", {}, SIX_EACH, None),
        ("half-emoji.jsonl", {}, HALF_AND_HALF, "line 31: a character is broken"),
        ("carriage-return.xlsx", {}, SIX_EACH, None),
        ("binary-strings.parquet", {}, SIX_EACH, None),
        ("error-cells.xlsx", {}, SIX_EACH, "3 rows left out for holding a spreadsheet's error"),
        ("float-labels", {}, {"0": 8, "1": 8}, None),
        ("nfd-labels.csv", {}, {"négatif": 30, "positif": 30}, None),
        ("unbalanced.csv", {}, {"negative": 23, "positive": 22}, "lines 7 to 22: quotes join"),
    ],
)
def test_a_file_as_it_really_comes(name, columns, labels, said):
    found = sentlab.check(FILES / name, **columns)
    assert found.labels == labels
    assert all(adds_up(file.lines.as_json()) for file in found.files.values())
    reported = " ".join(problem.what for problem in found.problems if problem.kind not in ("duplicates", "templates"))
    assert said in reported if said else not reported
    assert all(example.text.split()[0].lower() in {"the", "i", "my", "please", "every"} for example in found.examples)
    assert not any("_x" in example.text or "\r" in example.text for example in found.examples)


def test_check_shows_the_sum(tmp_path):
    (tmp_path / "a.csv").write_text(f'Reviews\n\ntext,label\n"two\nlines",a\n,b\n{BODY},\n')
    said = str(sentlab.check(tmp_path / "a.csv"))
    assert "19 lines = 1 in the header + 13 read + 1 continuing a row + 2 empty + 2 left out" in said
    assert "1 row left out for standing above the header: line 1" in said


def test_a_random_table_comes_back_whole_or_the_user_is_told(tmp_path):
    whole = 0
    for seed in range(300):
        saved = random_table(random.Random(seed))
        (path := tmp_path / saved.name).write_bytes(saved.content)
        try:
            file = read_labelled(path, ReadOptions(**saved.columns))
        except SentlabError:
            continue
        assert adds_up(line_counts(file)) and line_counts(file)["total"] == saved.lines, seed
        if [(row.text, row.label) for row in file.rows] == saved.rows:
            whole += 1
        else:
            assert GUESSED_HEADER in [doubt.kind for doubt in file.source.account.doubts], seed
    assert whole > 270


def test_damaged_files_give_rows_that_add_up_or_a_message(tmp_path):
    generator, files = random.Random(0), samples()
    read = sum(check_one(tmp_path, *mutated(generator, files)) for _ in range(150))
    assert 30 < read < 140


def test_a_number_is_a_position_unless_a_header_has_that_name(tmp_path):
    (tmp_path / "a.csv").write_text(BODY.replace(",a", ",1").replace(",b", ",2"))
    found = sentlab.check(tmp_path / "a.csv", text=1, label=2)
    assert (found.labels, found.examples[0].text) == ({"1": 6, "2": 6}, "The kettle works well on day 0")
    (tmp_path / "a.csv").write_text("0,1\n" + BODY)
    assert sentlab.check(tmp_path / "a.csv", text=0, label=1).labels == {"a": 6, "b": 6}


def test_text_and_label_are_never_one_column(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n" + BODY)
    with pytest.raises(SentlabError, match="are one column"):
        sentlab.check(tmp_path / "a.csv", text=2, label="label")


def test_a_first_row_that_may_be_a_header_is_asked_about(tmp_path):
    (path := tmp_path / "a.csv").write_text("The lamp came a whole day late again,c\n" + BODY)
    with pytest.raises(SentlabError, match=r"is line 1 a header or a row.*`header=False`.*'The lamp came"):
        sentlab.check(path)
    assert [sentlab.check(path, header=header).rows for header in (False, True)] == [13, 12]


@pytest.mark.parametrize(
    "header", ["Beschreibung,Typ", "Customer comment,Mood", "What did you think of it?,Would you buy it again?"]
)
def test_a_header_in_the_users_own_words(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n{BODY}")
    assert sentlab.check(tmp_path / "a.csv").labels == {"a": 6, "b": 6}


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "It works really well\nfeedback\nIt broke\n", ["It works really well", "feedback", "It broke"]),
        ("a.csv", "Great\nIt broke\nAwful\n", ["Great", "It broke", "Awful"]),
        ("a.csv", 'text\nIt broke\n\n""\n', ["It broke", "", ""]),
        ("a.csv", "Reviews of the month of May\n\ntext\nIt broke\n", ["It broke"]),
        ("a.csv", "text\nso; so\nwell; fine\nok\n", ["so; so", "well; fine", "ok"]),
        ("a.csv", ",text\n0,It broke\n1,\n", ["It broke", ""]),
        ("a.csv", "Loved it\nIt broke in two days\n", ["Loved it", "It broke in two days"]),
        ("a.csv", "T-1,Thanks\nT-2,It broke\nT-3,It works\n", ["Thanks", "It broke", "It works"]),
        ("a.txt", "Hi,question,help\nIt broke\nOk\n", ["Hi,question,help", "It broke", "Ok"]),
        ("a.json", '["It broke", ""]', ["It broke", ""]),
        ("a.json", '[{"id": 1, "data": {"text": "It broke"}}]', ["It broke"]),
        ("a.txt", "id,text\n1,It broke\n", ["It broke"]),
        ("a.txt", "feedback, please\nIt broke\n", ["feedback, please", "It broke"]),
        ("a.jsonl", '{"text": "It broke"}\n{"text": null}\n{}\n', ["It broke", "", ""]),
    ],
)
def test_for_prediction_each_row_is_one_record(tmp_path, name, content, texts):
    (tmp_path / name).write_text(content)
    assert [record.text for record in read_to_predict(tmp_path / name, ReadOptions(), "label", False, {}).rows] == texts


@pytest.mark.parametrize(
    "top",
    [
        "Customer reviews of our kettles, March 2024\n\nreview,sentiment",
        "Exported on March 3, 2024\ntext,label",
        "Report:,Tickets solved in the last month\nDate:,2024-04-01\n\nDescription,Category",
    ],
)
def test_a_title_with_a_comma_hides_no_header(tmp_path, top):
    (tmp_path / "a.csv").write_text(f"{top}\n{BODY}")
    found = sentlab.check(tmp_path / "a.csv")
    assert (found.labels, found.problems[0].kind) == ({"a": 6, "b": 6}, "standing above the header")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (f"hi,greet\n{BODY}", "guessed header"),
        (f'text, label\n"It is 5, a\nfine, b\nso is 6", a\n{BODY}', "stray quote"),
        (f"text,label\n{BODY}\ufefftext,label\n", "repeating the header"),
        (f"text,label\n{BODY}both,a#b\n", "odd labels"),
        (f"text,label\n{BODY}neither,NA\n", "having a label such as NA"),
    ],
)
def test_what_may_be_misread_is_reported(tmp_path, content, kind):
    (tmp_path / "a.csv").write_text(content)
    assert kind in [problem.kind for problem in sentlab.check(tmp_path / "a.csv").problems]


@pytest.mark.parametrize(
    ("content", "doubt"), [('text\n"It is 5\nfine\nso is 6"\nok\n', "stray quote"), ("id,text\n1,ok\n,\n", "blank end")]
)
def test_rows_that_get_no_answer_are_reported(tmp_path, content, doubt):
    (tmp_path / "a.csv").write_text(content)
    source = read_to_predict(tmp_path / "a.csv", ReadOptions(), "label", False, {})
    list(source.rows)
    assert [found.kind for found in source.account.doubts] == [doubt]


def test_ids_are_no_labels(tmp_path):
    (tmp_path / "a.csv").write_text("ticket,text\n" + "".join(f"{n},It broke on day {n}\n" for n in range(12)))
    with pytest.raises(SentlabError, match="has no labels"):
        sentlab.check(tmp_path / "a.csv")
