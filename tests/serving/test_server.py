"""`sentlab serve` as a real process, with a real browser."""

import re
import subprocess
from contextlib import contextmanager

import psutil
import pytest
import requests

import sentlab
from tests.builders import saved_model
from tests.programs import browser_page, command, environment

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script> {{ 7*7 }} good'


@contextmanager
def served(model, *options):
    arguments = command("sentlab", "serve", model, "--port", 0, *options)
    with subprocess.Popen(arguments, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert {found.laddr.ip for found in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
            yield url
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def linear(sample, tmp_path_factory):
    model = tmp_path_factory.mktemp("served") / "model"
    saved_model(model, "binb", sample, rows=600)
    with served(model) as url:
        yield url, sentlab.load(model)


def test_the_endpoint_answers_as_the_model_does(linear):
    (url, classifier), texts = linear, ["the plot is good", "", "dull"]
    expected = [prediction._asdict() for prediction in classifier.predict(texts)]
    assert requests.post(url + "predict", json={"texts": texts}).json() == {"predictions": expected}
    assert requests.post(url + "predict", json={"text": texts[0]}).json() == expected[0]
    assert requests.post(url + "predict", json={"text": "dull", "explain": True}).json()["phrases"][0]["text"] == "dull"


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("not JSON", 400, "send JSON such as"),
        ("[" * 100_000, 400, "send JSON such as"),
        ('{"texts": "one"}', 400, "send JSON such as"),
        ('{"text": "a", "min_confidence": "0.8"}', 400, "min_confidence is '0.8'; give a probability"),
        ('{"text": "a", "top": 0, "explain": true}', 400, "top is 0"),
        ('{"texts": ["a", 5]}', 400, "text 2 is of type int"),
        ('{"text": "' + "a" * 50_001 + '"}', 400, "the limit is 50,000"),
        ('{"texts": [' + '"a",' * 1000 + '"a"]}', 413, "1,000 texts"),
        (" " * 1_000_001, 413, "1,000,000 bytes"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_told_why(linear, body, status, message):
    response = requests.post(linear[0] + "predict", data=body)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_a_request_may_change_the_servers_own_threshold_and_top(linear, tmp_path):
    linear[1].save(tmp_path / "model")
    label, probabilities = linear[1].predict("dull")
    with served(tmp_path / "model", "--min-confidence", 1, "--top", 1) as url:

        def ask(**fields):
            return requests.post(url + "predict", json={"text": "dull", **fields}).json()

        assert ask() == {"label": None, "probabilities": {label: probabilities[label]}}
        assert ask(explain=True)["label"] is None
        assert ask(min_confidence=0.5, top=None) == {"label": label, "probabilities": probabilities}
        page = requests.get(url, params={"text": "dull"}).text
        assert "not sure enough" in page
        assert f"log-odds of <b>{label}</b>" in page


def test_it_answers_only_to_a_loopback_name(linear):
    assert requests.get(linear[0], headers={"Host": "example.org"}).status_code == 400
    assert requests.get(linear[0], headers={"Host": "localhost:8000"}).status_code == 200


def classify(page, text):
    page.fill("input", text)
    with page.expect_navigation():
        page.click("button")
    assert page.input_value("input") == text
    assert page.locator("img, script").count() == 0


@pytest.mark.integration
def test_the_page_shows_the_phrases_and_keeps_markup_as_text(linear):
    (url, classifier), loaded = linear, []
    with browser_page() as page:
        page.on("request", lambda request: loaded.append(request.url))
        page.goto(url)
        classify(page, MARKUP)
        assert page.inner_text("#label") == classifier.predict(MARKUP).label
        assert "good" in page.locator("#phrases th").all_inner_texts()
        assert "onerror" in page.inner_text("body")
    assert set(loaded) == {url}


@pytest.mark.integration
def test_the_page_draws_a_tree_models_tree(sample, small_parser, tmp_path):
    saved_model(tmp_path / "model", "rntn", sample, small_parser)
    with served(tmp_path / "model") as url, browser_page() as page:
        page.goto(url)
        classify(page, "This movie is not very good")
        assert page.locator("text.leaf").all_text_contents() == ["this", "movie", "is", "not", "very", "good"]
        assert (page.locator("g.node").count(), page.locator("svg path").count()) == (11, 10)
        page.set_viewport_size({"width": 360, "height": 700})
        classify(page, MARKUP)
        assert "<script>" in "".join(page.locator("text.leaf").all_text_contents())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
