"""What is particular to one label, for a text or a pair."""

import pytest
import requests

import sentlab
from tests.programs import browser_page, classify, served


@pytest.fixture
def user(user_of):
    return user_of("label-pairs")


def test_a_pair_is_given_in_any_of_the_usual_ways(user):
    model, frame = user.model, user.new_table
    detailed, plain = "a wet dog is eating in the park", "a dog is eating in the park"
    assert [model.predict(a, pair=b).label for a, b in ((detailed, plain), (plain, detailed))] == ["follows", "open"]
    assert model.predict(frame[["reply", "claim"]]) == user.answers
    assert model.predict(frame.set_axis(["a", "b", "c"], axis=1), text="a", pair="b") == user.answers
    for texts, pair, message in (
        (plain, None, "give `pair`"),
        ([plain], [], "`pair` has 0"),
        (frame.claim, "reply", "give `pair`"),
    ):
        with pytest.raises(sentlab.SentlabError, match=message):
            model.predict(texts, pair=pair)


def test_the_second_text_alone_is_not_enough(user):
    compared, scores = user.study.compare("tfidf", "second"), user.study.table.set_index("arm")["mean"]
    assert (compared.winner, ("sees", "both", "second") in compared.differences) == ("tfidf", True)
    assert scores["second"] > scores["majority"] + 0.1


@pytest.mark.integration
def test_the_server_and_its_page_take_pairs(user):
    text, pair, label = user.table.iloc[0]
    with served(user.out) as url, browser_page() as page:
        assert requests.post(url + "predict", json={"text": text, "pair": pair}).json()["label"] == label
        assert '"pairs"' in requests.post(url + "predict", json={"texts": [text]}).json()["error"]
        page.goto(url)
        page.fill("[name=pair]", pair)
        classify(page, text)
        assert page.locator(".shaded").all_inner_texts() == [text, pair]
        assert page.inner_text("#label") == label
