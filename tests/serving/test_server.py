"""`sentlab serve` as a real process, with a real browser."""

import math
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import psutil
import pytest
import requests

import sentlab
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.portable.server.drawing import shaded
from sentlab.pipeline.portable.text.tokens import any_script_tokens
from tests.builders import plugin_source, reviews, saved_model
from tests.programs import browser_page, command, environment, wait_for

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script> {{ 7*7 }} good'


@contextmanager
def running(arguments, **variables):
    with subprocess.Popen(arguments, env=environment(**variables), stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert {found.laddr.ip for found in psutil.Process(process.pid).net_connections()} <= {"127.0.0.1", "::1"}
            yield url, process
        finally:
            process.terminate()


@contextmanager
def served(model, *options, **variables):
    with running(command("sentlab", "serve", model, "--port", 0, *options), **variables) as (url, _):
        yield url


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
        ('{"text": "a",\n}', 400, "at line 2, column 1); send JSON such as"),
        (b'{"text": "caf\xe9"}', 400, "not UTF-8"),
        ('{"text": "a", "explain": "false"}', 400, "give true or false"),
        ('{"texts": ["a", 5], "explain": true}', 400, "text 2 is of type int"),
        (iter([b'{"text": "a"', b" " * 1_000_000, b"}"]), 413, "1,000,000 bytes"),
        ("[" * 100_000, 400, "send JSON such as"),
        ('{"texts": "one"}', 400, "send JSON such as"),
        ('{"text": "a", "min_confidence": "0.8"}', 400, "min_confidence is '0.8'; give a probability"),
        ('{"text": "a", "top": 0, "explain": true}', 400, "top is 0"),
        ('{"texts": ["a", 5]}', 400, "text 2 is of type int"),
        ('{"texts": [' + '"a",' * 1000 + '"a"]}', 413, "1,000 texts"),
        (" " * 1_000_001, 413, "1,000,000 bytes"),
    ],
    ids=range(12),
)
def test_a_bad_request_is_told_why(linear, body, status, message):
    response = requests.post(linear[0] + "predict", data=body)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_a_long_text_is_cut_with_a_warning(linear):
    found = requests.post(linear[0] + "predict", json={"texts": ["a" * 50_000 + " awful", "a" * 50_000]}).json()
    assert found["predictions"][0] == found["predictions"][1]
    assert found["warnings"] == ["1 row has a text that was cut to 50,000 characters"]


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
        assert f"push it towards <b><bdi>{label}</bdi></b>" in page


def test_it_answers_only_to_a_loopback_name(linear):
    assert requests.get(linear[0], headers={"Host": "example.org"}).status_code == 400
    assert requests.get(linear[0], headers={"Host": "localhost:8000"}).status_code == 200


def test_an_unknown_field_is_named_in_the_answer(linear):
    answer = requests.post(linear[0] + "predict", json={"text": "dull", "top_k": 1}).json()
    assert answer["warnings"] == ["'top_k' is no field, and was ignored; did you mean 'top'?"]
    assert len(answer["probabilities"]) == 2


def test_it_describes_itself_and_its_answers_fit_the_description(linear):
    from jsonschema import ValidationError, validate

    url, classifier = linear
    assert requests.get(url + "model").json()["labels"] == classifier.labels
    route = requests.get(url + "openapi.json").json()["paths"]["/predict"]["post"]
    asks, answers = (
        part["content"]["application/json"]["schema"] for part in (route["requestBody"], route["responses"]["200"])
    )
    for body in ({"text": "dull", "min_confidence": 1}, {"texts": ["a", "b"], "explain": True, "top": None}):
        validate(body, asks)
        validate(requests.post(url + "predict", json=body).json(), answers)
    with pytest.raises(ValidationError):
        validate({"text": "a", "top": 0}, asks)


def test_a_token_and_a_proxys_name(linear):
    with served(linear[1].folder, "--allow-host", "Models.example.org", SENTLAB_TOKEN="s3cret") as url:

        def status(path="model", **options):
            return requests.get(url + path, **options).status_code

        bearer = {"Authorization": "Bearer s3cret"}
        assert [status(path) for path in ("", "model", "openapi.json", "health")] == [401, 401, 401, 200]
        assert (
            requests.post(url + "predict", json={"text": "a"}, headers={"Authorization": "Bearer é"}).status_code == 401
        )
        assert requests.get(url).headers["WWW-Authenticate"].startswith("Basic")
        assert (status(headers=bearer), status("", auth=("anyone", "s3cret"))) == (200, 200)
        assert status(headers=bearer | {"Host": "models.example.org:443"}) == 200
        assert status(headers=bearer | {"Host": "example.org"}) == 400


def test_it_listens_on_the_loopback_of_ipv6(linear):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with served(linear[1].folder, "--host", "::1") as url:
        assert url.startswith("http://[::1]:")
        assert requests.get(url + "model").status_code == 200


def test_many_clients_each_get_their_own_answer(linear):
    url, classifier = linear
    texts = [[" ".join(["good"] * (n % 5) + ["dull"] * (n % 3) + ["not"] * (n % 2))] * (1 + n % 4) for n in range(120)]
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(lambda own: requests.post(url + "predict", json={"texts": own}).json(), texts))
    assert found == [{"predictions": [answer._asdict() for answer in classifier.predict(own)]} for own in texts]


def test_a_large_request_holds_nobody_up_and_is_finished_before_the_server_stops(here):
    started, may_end = here / "started", here / "may-end"
    waits = f"""def predict(self, examples):
        from pathlib import Path
        while max(examples.lengths) > 5000 and not Path({str(may_end)!r}).exists():
            Path({str(started)!r}).touch()
            time.sleep(0.02)"""
    (here / "mine.py").write_text(plugin_source().replace("def predict(self, examples):", waits))
    frame = pd.DataFrame(reviews(), columns=["text", "label"])
    sentlab.fit(frame, model="mine", plugins=here / "mine.py", seeds=1, folds=2, out=here / "out")
    arguments = command("sentlab", "serve", here / "out", "--port", 0, "--trust-plugin")
    with running(arguments) as (url, process), ThreadPoolExecutor() as pool:
        try:
            large = pool.submit(requests.post, url + "predict", json={"texts": ["a " * 20_000] * 20})
            wait_for(started.exists)
            for body in ({"text": "a"}, {"text": "a b c", "explain": True}, {"text": "a " * 2000, "explain": True}):
                assert requests.post(url + "predict", json=body, timeout=60).status_code == 200
            process.send_signal(signal.SIGTERM)
            wait_for(lambda: requests.get(url + "health").status_code == 503)
        finally:
            may_end.touch()
        assert len(large.result().json()["predictions"]) == 20
        assert process.wait(60) == 0


@pytest.mark.parametrize("name", ["binb", "nbsvm", "cnn-rand", "tfidf", "vecavg"])
def test_the_shares_of_an_explanation_add_up_to_the_answers_lead(name, sample, tmp_path):
    saved_model(tmp_path / "model", name, sample, rows=101)
    for text in ("", "the plot is not good but the cast is fine and the music is dull, I think", "很好看的 good"):
        why = sentlab.load(tmp_path / "model").explain(text)
        first, second = sorted(why["probabilities"].values(), reverse=True)
        parts = [phrase["weight"] for phrase in why["phrases"]] + [
            why[key] for key in ("other_phrases", "bias", "together")
        ]
        assert sum(parts) == pytest.approx(why["lead"]) == pytest.approx(math.log(first / second), abs=1e-3)
        assert len(why["token_weights"]) == len(why["tokens"])
    assert name != "tfidf" or why["tokens"] == [*"很好看的", "good"]


def classify(page, text, button="button"):
    page.fill("textarea", text)
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.click(button)
    page.wait_for_selector("#answer:not([aria-busy])")
    assert page.input_value("textarea") == text
    assert page.locator("#answer img, #answer script").count() == 0


@pytest.mark.integration
def test_the_page_shades_the_words_and_keeps_markup_as_text(linear):
    (url, classifier), loaded = linear, []
    with browser_page() as page:
        page.on("request", lambda request: loaded.append(request.url))
        page.goto(url)
        classify(page, MARKUP + "\nIt ISN’T dull")
        assert page.inner_text("#label") == classifier.predict(MARKUP + " it isn't dull").label
        assert page.inner_text(".shaded") == MARKUP + "\nIt ISN’T dull"
        assert {"good", "dull"} <= set(page.locator(".shaded .push").all_inner_texts())
        page.keyboard.type("good")
        assert page.input_value("textarea") == "good"
        classify(page, "  ")
        assert (page.text_content("[role=alert]"), page.locator("#label").count()) == ("type a text first", 0)
    assert set(loaded) == {url}


@pytest.mark.integration
def test_the_page_keeps_the_text_when_the_server_is_gone(linear):
    with browser_page() as page:
        with running(command("sentlab", "serve", linear[1].folder, "--port", 0)) as (url, _):
            page.goto(url)
        page.fill("textarea", "good")
        page.press("textarea", "Enter")
        page.wait_for_selector("[role=alert]:has-text('The server does not answer')")
        assert page.input_value("textarea") == "good"


@pytest.mark.integration
def test_the_page_draws_a_tree_whole_or_outlines_it(sample, small_parser, tmp_path):
    saved_model(tmp_path / "model", "rntn", sample, small_parser)
    with served(tmp_path / "model") as url, browser_page() as page:
        page.goto(url)
        classify(page, "This movie is not very good")
        assert page.locator("text.leaf").all_text_contents() == ["this", "movie", "is", "not", "very", "good"]
        assert (page.locator("g.node").count(), page.locator("svg path").count()) == (11, 10)
        assert "sets neutral aside" in page.inner_text("#answer")
        classify(page, "wonderfully " * 25)
        drawn, box = page.locator("svg").bounding_box(), page.locator("#answer").bounding_box()
        assert 0.9 * float(page.get_attribute("svg", "width")) <= drawn["width"] <= box["width"]
        page.set_viewport_size({"width": 360, "height": 700})
        for text in (MARKUP, "good " * 2000):
            classify(page, text)
            assert 0 < page.locator(".outline li:visible").count() <= 100
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("text", ["İstanbul a bul good", "твои\u0306 и ΟΔΟΣ good", "It ISN’T a nice cafe\u0301 a good"])
def test_shading_falls_on_the_words_as_they_were_typed(text):
    tokens = any_script_tokens(text)
    (pieces,) = shaded([text], {"tokens": tokens, "token_weights": [1.0] * len(tokens)})
    assert "".join(piece for piece, _ in pieces) == text
    assert [piece for piece, push in pieces if push] == text.replace("ISN", "IS N").split()


def test_large_requests_are_answered_where_the_model_cannot_be_copied(linear, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/no/such/folder")
    answer = build_app(linear[1], "127.0.0.1").test_client().post("/predict", json={"texts": ["dull"] * 1000})
    assert answer.json["predictions"] == [linear[1].predict("dull")._asdict()] * 1000


@pytest.mark.integration
def test_an_answer_larger_than_the_sockets_buffers_arrives_whole(linear):
    answer = requests.post(linear[0] + "predict", json={"texts": ["!" * 900] * 600, "explain": True}, timeout=100)
    assert len(answer.content) > 4_000_000
    assert len(answer.json()["predictions"]) == 600
