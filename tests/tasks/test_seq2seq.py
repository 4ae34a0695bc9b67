"""What is particular to sequence-to-sequence."""

import json
import shutil

import pytest
import requests
import sacrebleu

import sentlab
from sentlab.pyfunc import _load_pyfunc
from tests.programs import MARKUP, browser_page, classify, served


@pytest.fixture
def user(user_of):
    return user_of("seq2seq")


def test_fit_saves_the_very_network_that_it_scored(user):
    scores = sentlab.results(user.out).table.set_index("arm")["mean"]
    assert scores.index.tolist() == user.case.short_list
    assert user.winner["arm"] in ("lstm", "convs2s")
    assert user.winner["score"]["mean"] == pytest.approx(scores[user.winner["arm"]], rel=1e-5)


def test_its_score_is_sacrebleus_on_what_predict_writes(user):
    outputs, targets = [answer.output for answer in user.answers], user.new_table.other.tolist()
    scored = user.json("score", user.out, user.new_file)
    assert scored["metrics"]["bleu"]["mean"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [targets]).score / 100)
    for name, texts in {"new.en": user.texts, "new.xx": targets}.items():
        (user.folder / name).write_text("\n".join(texts))
    assert user.json("score", user.out, "new.en", "--target", "new.xx") == scored
    assert _load_pyfunc(str(user.out / "model")).predict(user.new_table).output.tolist() == outputs


def test_it_shows_its_attention_and_refuses_what_is_too_long(user):
    why = user.model.explain("the wet dög sees the cat")
    attention = why["attention"]
    assert ("".join(attention["source"][:-1]), why["unknown"]) == (" the wet dög sees the cat", ["ö"])
    assert "".join(attention["output"][:-1]).strip() == why["output"]
    assert list(map(sum, attention["weights"])) == pytest.approx([1] * len(attention["output"]), abs=0.01)
    assert user.model.predict(["", " "]) == [("",), ("",)]
    (user.folder / "long.txt").write_text("the cat\n" + "word " * 300)
    refused = user.call("predict", user.out, "long.txt", ok=False)
    assert "line 2 has 1,500 characters, and the limit" in refused.stderr


def test_the_report_has_its_sections_and_bleu_is_no_percentage(user):
    page = user.study.report.read_text()
    assert [heading in page for heading in ("Score by length", "Example outputs", "BLEU, %")] == [True, True, False]


def test_another_systems_outputs_are_imported_as_an_arm(user, tmp_path):
    folder = shutil.copytree(user.study.folder, tmp_path / "out")
    rows = [row for row in user.json_lines("predictions", folder, "nearest") if row["seed"] == 0]
    lines = (json.dumps({"row": row["row"], "prediction": row["label"]}) for row in rows)
    (tmp_path / "right.jsonl").write_text("\n".join(lines))
    user.call("import", folder, tmp_path / "right.jsonl", "--name", "right", "--fixed")
    compared = sentlab.results(folder).compare("right", "nearest")
    assert (compared.winner, compared.difference) == ("right", pytest.approx(1 - user.study.table["mean"][0]))


@pytest.mark.integration
def test_the_page_writes_and_shows_attention(user):
    text = user.table.english[0]
    with served(user.out) as url, browser_page() as page:
        output = requests.post(f"{url}predict", json={"text": text}, timeout=60).json()["output"]
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            for typed in (MARKUP, text):
                page.goto(url)
                classify(page, typed, "button:text('Write')")
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.inner_text("#output") == output
            assert len(page.query_selector_all("#attention tbody tr")) > len(output.split())
