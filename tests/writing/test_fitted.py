"""From a user's file to a saved language model or translator, and all that is then done with it."""

import csv
import io
import json
import math

import pandas as pd
import pytest
import requests
import sacrebleu

import sentlab
from sentlab.pipeline.catalog import sample_forms
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.saved_models.pyfunc import _load_pyfunc
from tests.programs import browser_page, call
from tests.serving.test_server import MARKUP, classify, served

SENTENCES = [row.text.capitalize().replace(" .", ".") for row in sample_forms.agreeing()]
PAIRS = pd.DataFrame([(row.text, row.label) for row in sample_forms.translated()], columns=["english", "other"])
SMALL = ["--workers", 0, "--seeds", 1, "--set", "hidden=32", "--set", "word_dim=32"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("writers")
    for prefix, rows in {"": slice(400), "new-": slice(800, 860)}.items():
        (folder / f"{prefix}lines.txt").write_text("\n".join(SENTENCES[rows]))
        PAIRS[rows].to_csv(folder / f"{prefix}pairs.csv", index=False)
    for out, arguments in {
        "lm": ["lines.txt", "--task", "lm"],
        "s2s": ["pairs.csv", "--target", "other", "--set", "epochs=4"],
    }.items():
        (folder / f"{out}.txt").write_text(call(folder, "fit", *arguments, "--out", out, *SMALL).stdout)
    return folder


def answers(folder, *arguments):
    return list(map(json.loads, call(folder, *arguments, "--json").stdout.splitlines()))


@pytest.mark.parametrize(
    ("out", "arms", "says"),
    [
        ("lm", ["unigram", "kn5", "lstm", "transformer"], "Expect a perplexity of about"),
        ("s2s", ["nearest", "lstm", "convs2s"], "Expect a BLEU of about"),
    ],
)
def test_fit_saves_the_very_model_that_it_scored(folder, out, arms, says):
    study, saved = sentlab.results(folder / out), json.loads((folder / out / "winner.json").read_text())
    assert study.table.arm.tolist() == arms
    assert saved["arm"] in arms[-2:]
    assert saved["score"]["mean"] == pytest.approx(study.table.set_index("arm")["mean"][saved["arm"]], rel=1e-5)
    assert says in (folder / f"{out}.txt").read_text()
    assert says in study.report.read_text()
    for row in pd.read_csv(folder / out / "errors.csv").itertuples():
        assert row.text == (SENTENCES[row.line - 1] if out == "lm" else PAIRS.english[row.line - 2])


def test_predict_starts_each_line_afresh_and_score_adds_them_up(folder):
    found, model = answers(folder, "predict", "lm", "new-lines.txt"), sentlab.load(folder / "lm")
    assert found[7]["log_probability"] == pytest.approx(model.predict(SENTENCES[807]).log_probability, abs=1e-4)
    assert found[7]["tokens"] == [*SENTENCES[807][:-1].split(), "."]
    mean = sum(row["log_probability"] for row in found) / sum(len(row["tokens"]) + 1 for row in found)
    (scored,) = answers(folder, "score", "lm", "new-lines.txt")
    assert scored["metrics"]["perplexity"]["mean"] == pytest.approx(math.exp(-mean))
    assert model.predict("The zebra.").unknown == ["zebra"]
    assert model.predict("").log_probability < model.predict(SENTENCES[0]).log_probability / 2
    assert call(folder, "predict", "lm", "new-lines.txt").stdout.startswith("text,log_probability,perplexity,")


def test_generation_is_seeded_limited_and_the_same_everywhere(folder):
    model = sentlab.load(folder / "lm")
    text = model.generate("The  wet", seed=3)
    assert text.startswith("The  wet ")
    assert call(folder, "generate", "lm", "The  wet", "--seed", 3).stdout == f"{text}\n"
    client = build_app(model, "127.0.0.1", model.narrowing(None, None)).test_client()
    assert client.post("/generate", json={"prompt": "The  wet", "seed": 3}).json["text"] == text
    assert len({model.generate(seed=seed) for seed in range(5)}) > 1
    assert len({model.generate(seed=seed, temperature=0) for seed in range(5)}) == 1
    (short,) = answers(folder, "generate", "lm", "--tokens", 2)
    assert (len(short["tokens"]), short["ended"]) == (2, False)
    assert model.generate(tokens=2, seed=short["seed"]) == short["text"]
    for wrong in ({"tokens": 0}, {"tokens": 5000}, {"temperature": -1}, {"seed": "x"}, {"prompt": 3}, {"text": "a"}):
        assert client.post("/generate", json=wrong).status_code == 400
    assert "only a language model" in call(folder, "generate", "s2s", ok=False).stderr


def test_a_language_models_stream_agrees_with_predict(folder):
    model = sentlab.load(folder / "lm")
    answer, stream = model.predict("The zebra near the wet dog sees us."), model.stream()
    pushed = [stream.push(word).log_probability for word in answer.tokens]
    assert pushed == pytest.approx(answer.log_probabilities[:-1], abs=1e-4)
    assert (stream.end(), sum(stream.next_words().values())) == pytest.approx((answer.log_probability, 1), abs=1e-4)
    assert list(stream.next_words(1)) == ["</s>"]


def test_causal_classifiers_and_taggers_stream_and_others_say_why_not(here):
    causal = {"vectors": "random", "epochs": 1, "hidden": 16, "directions": 1, "crf": False}
    arms = [
        "gru",
        {
            "name": "both-ways",
            "model": "gru",
            "corpora": ["synthetic-tags"],
            "settings": {"directions": 2, "crf": True},
        },
    ]
    study = sentlab.tune(
        {"corpora": ["synthetic-tags", "synthetic-labels"], "seeds": 1, "defaults": causal, "arms": arms}
    )
    tagger, labeller = (study.export("gru", name, corpus=name) for name in study.summary.corpora)
    words, stream = ["now", "Kolim", "Saden", "hired", "staff"], tagger.stream()
    assert list(map(stream.push, words)) == tagger.predict([words])[0].tags
    words, stream = ["The", "parcel", "didn't", "come,", "thanks"], labeller.stream()
    for count, word in enumerate(words, 1):
        whole = labeller.predict(" ".join(words[:count]))
        assert stream.push(word).probabilities == pytest.approx(whole.probabilities, abs=1e-4)
    with pytest.raises(sentlab.SentlabError, match=r"cannot stream.*`directions: 1` and set `crf: false`"):
        study.export("both-ways", "other", corpus="synthetic-tags").stream()


def test_perplexities_under_different_vocabularies_are_never_compared(folder):
    for name, extra in {"few": [], "more": ["A new word, a new word."] * 2}.items():
        (folder / f"{name}.txt").write_text("\n".join([*SENTENCES[:60], *extra]))
        splits = ["--dev", "new-lines.txt", "--test", "new-lines.txt"]
        call(folder, "fit", f"{name}.txt", "--task", "lm", "--model", "bigram", "--out", name, *splits, "--workers", 0)
    for command in (["score", "few", "new-lines.txt"], ["compare", "few", "bigram", "bigram"]):
        assert "different vocabularies" in call(folder, *command, "--against", "more", ok=False).stderr
    assert "own vocabulary" in call(folder, "import", "few", "pairs.csv", "--name", "theirs", ok=False).stderr
    call(folder, "export", "lm", "unigram", "--out", "unigram")
    assert answers(folder, "score", "unigram", "new-lines.txt", "--against", "lm")[0]["winner"] == "lm"


def test_a_translators_score_is_sacrebleus_on_what_predict_writes(folder):
    rows = list(csv.DictReader(io.StringIO(call(folder, "predict", "s2s", "new-pairs.csv").stdout)))
    outputs, targets = ([row[column] for row in rows] for column in ("prediction", "other"))
    assert [row["output"] for row in answers(folder, "predict", "s2s", "new-pairs.csv")] == outputs
    (scored,) = answers(folder, "score", "s2s", "new-pairs.csv")
    assert scored["metrics"]["bleu"]["mean"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [targets]).score / 100)
    for name, texts in {"new.en": PAIRS.english[800:860], "new.xx": targets}.items():
        (folder / name).write_text("\n".join(texts))
    assert answers(folder, "score", "s2s", "new.en", "--target", "new.xx") == [scored]
    assert _load_pyfunc(str(folder / "s2s/model")).predict(PAIRS[800:860]).output.tolist() == outputs


def test_a_translator_shows_its_attention_and_refuses_what_is_too_long(folder):
    model = sentlab.load(folder / "s2s")
    why = model.explain("the wet dög sees the cat")
    attention = why["attention"]
    assert ("".join(attention["source"][:-1]), why["unknown"]) == (" the wet dög sees the cat", ["ö"])
    assert "".join(attention["output"][:-1]).strip() == why["output"]
    assert list(map(sum, attention["weights"])) == pytest.approx([1] * len(attention["output"]), abs=0.01)
    assert model.predict(["", " "]) == [("",), ("",)]
    (folder / "long.txt").write_text("the cat\n" + "word " * 300)
    refused = call(folder, "predict", "s2s", "long.txt", ok=False)
    assert "line 2 has 1,500 characters, and the limit" in refused.stderr


@pytest.mark.integration
@pytest.mark.parametrize("width", [1280, 390])
def test_the_pages_generate_score_and_show_attention(folder, width):
    with browser_page() as page:
        page.set_viewport_size({"width": width, "height": 800})

        def ask(url, text, button):
            page.goto(url)
            if button == "Continue it":
                page.fill("[name=seed]", "3")
            classify(page, text, f"button:text('{button}')")
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        with served(folder / "lm") as url:
            ask(url, "The wet", "Continue it")
            assert page.inner_text("#output") == sentlab.load(folder / "lm").generate("The wet", seed=3)
            ask(url, MARKUP, "Score it")
            assert "(the end)" in page.inner_text("#tokens")
        with served(folder / "s2s") as url:
            ask(url, MARKUP, "Write")
            ask(url, PAIRS.english[0], "Write")
            output = requests.post(f"{url}predict", json={"text": PAIRS.english[0]}, timeout=60).json()["output"]
            assert page.inner_text("#output") == output
            assert len(page.query_selector_all("#attention tbody tr")) > len(output.split())
