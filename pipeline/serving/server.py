"""JSON endpoints and one page, which runs no script and loads nothing from elsewhere."""

import ipaddress
from dataclasses import asdict
from threading import Lock
from typing import Any

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.ports import listen
from sentlab.pipeline.report import wording
from sentlab.pipeline.serving import drawing
from sentlab.pipeline.serving.answers import Narrowing
from sentlab.pipeline.serving.classifier import Classifier

MOST_BYTES, MOST_TEXTS = 1_000_000, 1000
MOST_GENERATED = 1000
_SAMPLING: dict[str, Any] = {"tokens": int, "temperature": float, "seed": int}
_USAGE = (
    'send JSON such as {"text": "a sentence"} or {"texts": ["one", "two"]}, '
    'and perhaps "explain": true, "min_confidence": 0.8 or "top": 3'
)


def build_app(classifier: Classifier, host: str, defaults: Narrowing) -> Flask:
    """Return the app. `defaults` hold for the page, and for each field that a request leaves out."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    if ipaddress.ip_address(host).is_loopback:
        # Or any web page could reach it, under a name of its own that it points here.
        app.config["TRUSTED_HOSTS"] = ["localhost", host]
    # A model's kernels reuse their buffers, so one request runs at a time.
    turn = Lock()

    @app.route("/", methods=["GET", "POST"])
    def page() -> str:
        text, why, written, error = request.values.get("text"), None, None, None
        pair = request.values.get("pair", "") if classifier.paired else None
        try:
            with turn:
                if "generate" in request.values:
                    written = _generation(classifier, {"prompt": text or "", **_typed_numbers()})
                elif text is not None:
                    why = classifier.explain(text, pair=pair, **asdict(defaults))
        except SentlabError as refusal:
            error = str(refusal)
        return render_template(
            "page.html",
            classifier=classifier,
            text=text or "",
            pair=pair,
            why=why,
            written=written,
            error=error,
            drawing=drawing,
            words=wording,
        )

    @app.post("/predict")
    def predict() -> Any:
        body = _json_body()
        texts = [body["text"]] if "text" in body else body["texts"]
        if len(texts) > MOST_TEXTS:
            raise RequestEntityTooLarge
        options = {name: body.get(name, default) for name, default in asdict(defaults).items()}
        pairs = _second_texts(body, len(texts)) if classifier.paired else None
        with turn:
            if body.get("explain"):
                both = zip(texts, pairs or [None] * len(texts), strict=True)
                answers = [classifier.explain(text, pair=pair, **options) for text, pair in both]
            else:
                answers = [answer._asdict() for answer in classifier.predict(texts, pair=pairs, **options)]
        return answers[0] if "text" in body else {"predictions": answers}

    @app.post("/generate")
    def generate() -> Any:
        body = _json_object()
        if body is None or not body.keys() <= {"prompt", *_SAMPLING}:
            raise BadRequest(
                'send JSON such as {"prompt": "Once"}, and perhaps "tokens": 30, "temperature": 0.8 or "seed": 1'
            )
        with turn:
            return _generation(classifier, body)

    @app.errorhandler(SentlabError)
    def refused(error: SentlabError) -> Any:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Any:
        too_much = f"a request may hold {MOST_BYTES:,} bytes and {MOST_TEXTS:,} texts; send fewer at a time"
        return {"error": too_much if error.code == 413 else error.description}, error.code

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _generation(classifier: Classifier, asked: dict[str, Any]) -> dict[str, Any]:
    if isinstance(asked.get("tokens"), int) and asked["tokens"] > MOST_GENERATED:
        raise SentlabError(f"a request may ask for {MOST_GENERATED:,} tokens; ask for fewer")
    return classifier.generation(**asked)


def _typed_numbers() -> dict[str, Any]:
    """Return the page's filled fields for sampling. What is no number stays text, for the model to refuse."""
    typed = {name: text for name in _SAMPLING if (text := request.values.get(name, "").strip())}
    return {name: request.values.get(name, text, _SAMPLING[name]) for name, text in typed.items()}


def _json_object() -> dict[str, Any] | None:
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    return body if isinstance(body, dict) else None


def _json_body() -> dict[str, Any]:
    body = _json_object()
    if body is None or ("text" in body) == isinstance(body.get("texts"), list):
        raise BadRequest(_USAGE)
    return body


def _second_texts(body: dict[str, Any], count: int) -> list[Any]:
    pairs = [body["pair"]] if "text" in body and "pair" in body else body.get("pairs")
    if not isinstance(pairs, list) or len(pairs) != count:
        raise BadRequest('this model labels pairs of texts; send "pair" with "text", or as many "pairs" as "texts"')
    return pairs


class _Quiet(WSGIRequestHandler):
    timeout = 60

    def log(self, *_: Any) -> None:
        """Log nothing, since a line per request would put users' text in the log."""


def open_server(classifier: Classifier, host: str, port: int, defaults: Narrowing) -> tuple[BaseWSGIServer, str]:
    """Return a server that is listening and ready for `serve_forever`, and its address."""
    with listen(host, port, "--host or --port") as listener:
        host, port = listener.getsockname()
        # The kernels compile now, and not during the first request.
        classifier.explain("ready", pair="ready" if classifier.paired else None)
        app = build_app(classifier, host, defaults)
        server = make_server(host, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
    return server, f"http://{host}:{port}/"
