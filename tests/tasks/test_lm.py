"""What is particular to language models."""

import math

import pytest
import requests

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.report.wording import trial_warnings
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import MARKUP, browser_page, classify, served

CORPUS = "synthetic-lm"


@pytest.fixture(scope="module")
def user(user_of):
    return user_of("lm")


@pytest.fixture(scope="module")
def url(user):
    with served(user.out) as url:
        yield url


def test_fit_saves_the_very_network_that_it_scored(user):
    scores = sentlab.results(user.out).table.set_index("arm")["mean"]
    assert scores.index.tolist() == user.case.short_list
    assert user.winner["arm"] in ("lstm", "transformer")
    assert user.winner["score"]["mean"] == pytest.approx(scores[user.winner["arm"]], rel=1e-5)


def test_predict_starts_each_line_afresh_and_score_adds_them_up(user):
    found, model = user.json_lines("predict", user.out, user.new_file), user.model
    assert found[7]["log_probability"] == pytest.approx(model.predict(user.texts[7]).log_probability, abs=1e-4)
    assert found[7]["tokens"] == [*user.texts[7][:-1].split(), "."]
    mean = sum(row["log_probability"] for row in found) / sum(len(row["tokens"]) + 1 for row in found)
    scored = user.json("score", user.out, user.new_file)
    assert scored["metrics"]["perplexity"]["mean"] == pytest.approx(math.exp(-mean))
    assert model.predict("The zebra.").unknown == ["zebra"]
    assert model.predict("").log_probability < model.predict(user.table.text[0]).log_probability / 2


def test_generation_is_seeded_limited_and_the_same_everywhere(user, url):
    model = user.model
    text = model.generate("The  wet", seed=3)
    assert text.startswith("The  wet ")
    assert user.call("generate", user.out, "The  wet", "--seed", 3).stdout == f"{text}\n"
    assert requests.post(url + "generate", json={"prompt": "The  wet", "seed": 3}).json()["text"] == text
    assert len({model.generate(seed=seed) for seed in range(5)}) > 1
    assert len({model.generate(seed=seed, temperature=0) for seed in range(5)}) == 1
    short = user.json("generate", user.out, "--tokens", 2)
    assert (len(short["tokens"]), short["ended"]) == (2, False)
    assert model.generate(tokens=2, seed=short["seed"]) == short["text"]
    for wrong in ({"tokens": 0}, {"tokens": 5000}, {"temperature": -1}, {"seed": "x"}, {"prompt": 3}, {"text": "a"}):
        assert requests.post(url + "generate", json=wrong).status_code == 400


def test_its_stream_agrees_with_predict(user):
    answer, stream = user.model.predict("The zebra near the wet dog sees us."), user.model.stream()
    pushed = [stream.push(word).log_probability for word in answer.tokens]
    assert pushed == pytest.approx(answer.log_probabilities[:-1], abs=1e-4)
    assert (stream.end(), sum(stream.next_words().values())) == pytest.approx((answer.log_probability, 1), abs=1e-4)
    assert list(stream.next_words(1)) == ["</s>"]


def test_perplexities_under_different_vocabularies_are_never_compared(user):
    for name, extra in {"few": [], "more": ["A new word, a new word."] * 2}.items():
        (user.folder / f"{name}.txt").write_text("\n".join([*user.table.text[:60], *extra]))
        options = ["--dev", user.new_file, "--test", user.new_file, "--workers", 0, "--seeds", 1]
        user.call("fit", f"{name}.txt", "--task", "lm", "--model", "bigram", "--out", name, *options)
    for command in (["score", "few", user.new_file], ["compare", "few", "bigram", "bigram"]):
        assert "different vocabularies" in user.call(*command, "--against", "more", ok=False).stderr


def test_a_study_says_what_its_perplexities_are_of(user):
    assert "No context crosses sentences" in repr(user.study)
    assert list(user.study.predictions("kn5")) == ["text", "predicted_tokens", "log_probability", "seed"]
    for heading in ("Why counting fails", "Rare and common words", "What they write"):
        assert heading in user.study.report.read_text()


def test_an_arm_may_have_one_seed_of_its_own_and_then_wins_nothing(user):
    assert user.study.table[["arm", "seeds"]].to_numpy().tolist() == [["unigram", 2], ["kn5", 2], ["lstm", 1]]
    assert user.study.compare("unigram", "lstm").winner is None


def test_the_bins_make_up_its_perplexity(user):
    found = diagnose(find_arm(Results(user.study.folder), CORPUS, "kn5"))
    for bins in (found["by_frequency"], found["by_ngram_seen"]):
        total = math.prod(bin["mean"] ** (bin["cases"] / (250 * 11)) for bin in bins)
        assert total == pytest.approx(user.study.table["mean"][1])


def test_a_warning_that_many_arms_share_is_given_once(user):
    rows = [row.model_copy(update={"warnings": {"cut_short": 2}}) for row in user.study.summary.rows]
    (warning,) = trial_warnings(rows)
    assert warning.startswith("unigram, kn5 and lstm: in 6 trials, dev was still improving")


def test_a_model_remembers_nothing_beyond_its_reach(here):
    arms = [{"model": "ngram-lm", "settings": {"order": 5}}]
    study = sentlab.tune({"corpora": ["memory-2", "memory-8"], "seeds": 1, "arms": arms})
    near, far = study.table["mean"]
    assert (near > 0.95, far < 0.32) == (True, True)
    assert "sees 4" in study.report.read_text()


@pytest.mark.integration
@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_generates_and_scores(user, url, width):
    with browser_page() as page:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(url)
        page.fill("[name=seed]", "3")
        classify(page, "The wet", "button:text('Continue it')")
        assert page.inner_text("#output") == user.model.generate("The wet", seed=3)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.goto(url)
        classify(page, MARKUP, "button:text('Score it')")
        assert "(the end)" in page.inner_text("#tokens")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
