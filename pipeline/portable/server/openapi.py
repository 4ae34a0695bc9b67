"""The server's routes for one model, as an OpenAPI 3.1 document."""

from ..answers import Json
from ..columns import InputColumn
from ..predictor import Predictor
from ..schema import schema_of
from .asking import MOST_BYTES, MOST_GENERATED, MOST_TEXTS

_TEXT, _NUMBER, _WHOLE = {"type": "string"}, {"type": "number"}, {"type": "integer"}


def _list(item: Json, **more: object) -> Json:
    return {"type": "array", "items": item, **more}


def _object(properties: Json, required: list[str] | None = None) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties) if required is None else required}


def _json(schema: Json, **more: object) -> Json:
    return {"content": {"application/json": {"schema": schema}}, **more}


def _cell(column: InputColumn, text: Json) -> Json:
    others: dict[str, Json] = {
        "category": {"type": ["string", "number", "boolean", "null"], "description": "A category, which may be new."},
        "number": {"type": ["number", "string", "null"], "description": "A number."},
        "date": {"type": ["string", "null"], "description": "A date, such as 2024-12-31, with any time of day."},
    }
    return others.get(column.kind, text | {"type": ["string", "null"]})


def _question(model: Predictor) -> Json:
    about, answerer, longest = model.description, model.answerer, model.description["longest_text"]
    limit = {"description": f"Only the first {longest:,} characters are read."}
    text: Json = _TEXT | (limit if model.cuts_texts else {"maxLength": longest})
    text = {"oneOf": [text, _list(_TEXT)]} if answerer.takes_words else text
    options: Json = {"explain": {"type": "boolean", "description": "Add what the answer rests on."}}
    if answerer.narrows:
        least = {"type": ["number", "null"], "minimum": 0, "maximum": 1}
        options["min_confidence"] = least | {"description": "Decline an answer that is less likely."}
        options["top"] = {"type": ["integer", "null"], "minimum": 1, "description": "Keep so many probabilities."}
    if one := {column.name: _cell(column, text) for column in model.inputs}:
        several = {"rows": _list(_object(one), maxItems=MOST_TEXTS)}
    else:
        one = dict.fromkeys(["text", "pair"][: 1 + about["paired"]], text)
        several = {f"{name}s": _list(text, maxItems=MOST_TEXTS) for name in one}
    return {"oneOf": [_object(options | texts, list(texts)) for texts in (one, several)]}


def _route(summary: str, answer: Json, question: Json | None = None) -> Json:
    error = _json(_object({"error": _TEXT}), description="The cause and the cure. The status is 400, 401, 413 or 503.")
    route = {"summary": summary, "responses": {"200": _json(answer, description=summary), "default": error}}
    if question is None:
        return {"get": route}
    body = _json(question, required=True, description=f"At most {MOST_BYTES:,} bytes.")
    return {"post": route | {"requestBody": body}}


def openapi(model: Predictor, needs_token: bool) -> Json:
    about, answerer = model.description, model.answerer
    answer = schema_of(answerer.answer, answerer.labels)
    warnings = {"warnings": _list(_TEXT, description="Texts that were cut, and fields that were ignored.")}
    answers = {"oneOf": [answer, _object({"predictions": _list(answer)})], "properties": warnings}
    paths = {
        "/predict": _route("Answer a text, or several", answers, _question(model)),
        "/model": _route("What the model does, how well, and its limits", {"type": "object"}),
        "/health": _route("Whether the server is up", _object({"status": {"const": "ok"}})),
    }
    paths["/health"]["get"]["security"] = []
    if answerer.generates:
        tokens = _WHOLE | {"maximum": MOST_GENERATED}
        asked = {"prompt": _TEXT, "tokens": tokens, "temperature": _NUMBER, "seed": _WHOLE}
        written = {"text": _TEXT, "tokens": _list(_TEXT), "seed": _WHOLE, "ended": {"type": "boolean"}}
        paths["/generate"] = _route("Continue a sentence", _object(written), _object(asked, []))
    return {
        "openapi": "3.1.0",
        "info": {"title": about["title"], "description": about["summary"], "version": about["saved_at"] or "1"},
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}] if needs_token else [],
    }
