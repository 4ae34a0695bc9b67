"""The routes: JSON for programs, and one page, which loads nothing from elsewhere."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import sha256
from operator import methodcaller
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from ..answers import Json, Narrowing
from ..columns import joined_text
from ..errors import SentlabError
from ..inputs import in_batches, is_number
from ..predictor import Predictor
from . import drawing
from .asking import MOST_BYTES, MOST_GENERATED, MOST_TEXTS, SAMPLING, Question, checked_rows, question_in, sampling_in
from .guards import Guard
from .openapi import openapi
from .queues import TURN, Queues, work_of

# Each request in progress holds a thread, and some must be left for the small ones.
THREADS, _MOST_LARGE_REQUESTS = 48, 32
_WORK_OF_A_GENERATED_TOKEN = 30
_SCRIPT = (Path(__file__).parent / "templates" / "page.js").read_text("utf-8")
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'"
)


class Requests:
    """Answers checked requests, each in the lane for its size."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.answerer, self.lanes = predictor, predictor.answerer, Queues(predictor)
        self._room = BoundedSemaphore(_MOST_LARGE_REQUESTS)

    def answers(self, asked: Question) -> list[Json]:
        reads_again = asked.explain and self.answerer.explains_by_omission
        work = sum(work_of(row, reads_again) for row in asked.rows)
        with self._place_for(work):
            return list(self._in_turns(asked, work))

    @contextmanager
    def _place_for(self, work: int) -> Iterator[None]:
        if work > TURN and not self._room.acquire(blocking=False):
            raise ServiceUnavailable("too many large requests are waiting; try again soon", retry_after=5)
        try:
            yield
        finally:
            if work > TURN:
                self._room.release()

    def _in_turns(self, asked: Question, work: int) -> Iterator[Json]:
        lane = self.lanes.for_work(work)
        for rows in in_batches(asked.rows, work_of, 1 if asked.explain else MOST_TEXTS, TURN):
            if work > TURN and request.environ.get("waitress.client_disconnected", bool)():
                raise BadRequest("the client has gone")
            if asked.explain:
                yield lane.call(methodcaller("explain", rows[0][0], pair=rows[0][1], **asdict(asked.narrowing)))
            else:
                yield from (self.answerer.narrowed(answer, asked.narrowing)._asdict() for answer in lane.predict(rows))

    def generation(self, asked: Json) -> Json:
        if not self.answerer.generates:
            raise SentlabError("only a language model can generate; use /predict")
        tokens = asked["tokens"] if is_number(asked.get("tokens"), int) else 50
        if tokens > MOST_GENERATED:
            raise SentlabError(f"a request may ask for {MOST_GENERATED:,} tokens; ask for fewer")
        work = len(str(asked.get("prompt"))) + _WORK_OF_A_GENERATED_TOKEN * tokens
        with self._place_for(work):
            return self.lanes.for_work(work).call(lambda model: model.generation(**asked))


def build_app(
    predictor: Predictor,
    host: str,
    defaults: Narrowing | None = None,
    allowed_hosts: Sequence[str] = (),
    token: str | None = None,
) -> Flask:
    """Return the WSGI app. `defaults` hold for the page, and for each field that a request leaves out."""
    app, requests, about = Flask(__name__, static_folder=None), Requests(predictor), predictor.description
    usual, inputs = defaults or Narrowing(), predictor.inputs
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.before_request(Guard(host, allowed_hosts, token).check)
    app.jinja_env.globals["drawing"] = drawing
    source = predictor.answerer.page
    template = app.jinja_env.from_string(source.read_text("utf-8") if isinstance(source, Path) else source)
    shown = {"about": about, "answerer": predictor.answerer, "script": _SCRIPT, "cuts_texts": predictor.cuts_texts}

    @app.route("/", methods=["GET", "POST"])
    def page() -> str:
        # The fields go by their places, since a column may have any name.
        cells = {column.name: _typed(f"column-{number}") for number, column in enumerate(inputs, 1)}
        text, pair = joined_text(inputs, cells.values()) if inputs else _typed("text"), _typed("pair")
        found: Json = {}
        try:
            found = _for_the_page(requests, text, pair, cells, usual)
        except SentlabError as refusal:
            found["error"] = str(refusal)
        return render_template(template, text=text, pair=pair, inputs=inputs, cells=cells, **shown, **found)

    @app.post("/predict")
    def predict() -> Json:
        asked = question_in(request.get_data(), predictor, usual)
        answers = requests.answers(asked)
        found = answers[0] if asked.is_one else {"predictions": answers}
        return found | {"warnings": asked.warnings} if asked.warnings else found

    @app.post("/generate")
    def generate() -> Json:
        return requests.generation(sampling_in(request.get_data()))

    @app.get("/health")
    def health() -> Json:
        return {"status": "ok"}

    @app.get("/model")
    def model() -> Json:
        return about | {"most_texts": MOST_TEXTS, "most_bytes": MOST_BYTES}

    @app.get("/openapi.json")
    def specification() -> Json:
        return openapi(predictor, needs_token=bool(token))

    @app.errorhandler(SentlabError)
    def refused(error: SentlabError) -> Any:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Any:
        too_much = f"a request may hold {MOST_BYTES:,} bytes and {MOST_TEXTS:,} texts; send fewer at a time"
        headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
        return {"error": too_much if error.code == 413 else error.description}, error.code, headers

    @app.after_request
    def confine(response: Response) -> Response:
        if request.path == "/":
            response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _typed(field: str) -> str:
    return request.values.get(field, "").replace("\r\n", "\n")  # a form sends each line's end as two characters


def _for_the_page(requests: Requests, text: str, pair: str, cells: Json, narrowing: Narrowing) -> Json:
    if "generate" in request.values:
        # What is no number stays text, for the model to refuse.
        typed = {name: given for name in SAMPLING if (given := request.values.get(name, "").strip())}
        numbers = {name: request.values.get(name, given, SAMPLING[name]) for name, given in typed.items()}
        return {"written": requests.generation({"prompt": text, **numbers})}
    if ("column-1" if cells else "text") not in request.values:
        return {}
    paired = requests.predictor.paired
    if not text.strip() or (paired and not pair.strip()):
        raise SentlabError("type a text in each box first" if paired else "type a text first")
    try:
        rows, cut = checked_rows([cells or text], [pair] if paired else None, requests.predictor)
    except SentlabError as refusal:
        raise SentlabError(str(refusal).removeprefix("row 1: ")) from None
    return {"why": requests.answers(Question(rows, True, True, narrowing, []))[0], "was_cut": bool(cut)}
