"""Turn the objects that Label Studio, Prodigy and spaCy export into flat rows. Other objects pass as they are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ...storage import Json
from ..labels import is_chosen
from .suggested import CHOSEN

Flat = tuple[Json, Mapping[str, str] | None]  # the row, and why any of its cells is no label

UNTAGGED = "-"  # spaCy's tag for a word that nobody has judged
UNTAGGED_WORD, ONE_SPAN_JUDGED = "having words that nobody has tagged", "being a yes or no to one span in Prodigy"
HAS_UNTAGGED = "_has_untagged_words"  # a key for spaCy's documents, which does not become a column
_SPANS = "spans"
_NOTES = ("meta", "metadata")  # where Prodigy and older doccano keep a row's other fields
_NOT_ACCEPTED = {"reject": "being rejected in Prodigy", "ignore": "being ignored in Prodigy"}


class Flattener:
    """It first sees every object, to learn the columns and whether all ask about one label."""

    def __init__(self, records: Iterable[Json]) -> None:
        self.keys: dict[str, None] = {}
        self._asked: set[str] = set()
        self.questions: set[str] = set()
        for record in records:
            self.keys |= dict.fromkeys(self.flatten(record)[0])
            if isinstance(record.get("cats"), dict):
                self._asked.update(record["cats"])
            elif _is_from_prodigy(record) and ("label" in record or "accept" in record):
                self._asked.add(str(record.get("label")))

    def flatten(self, record: Json) -> Flat:
        for key in _NOTES:
            if isinstance(notes := record.get(key), dict) and CHOSEN in notes:
                record = {CHOSEN: notes[CHOSEN]} | record
        if isinstance(record.get("data"), dict) and ("annotations" in record or "text" not in record):
            return self._label_studio(record)
        if _is_from_prodigy(record):
            return self._prodigy(record)
        if isinstance(cats := record.get("cats"), dict) and len(cats) == len(self._asked) == 1:
            ((label, score),) = cats.items()
            record = record | {"cats": label if is_chosen(score) else f"not {label}"}
        if HAS_UNTAGGED in record:
            return {key: value for key, value in record.items() if key != HAS_UNTAGGED}, {"ents": UNTAGGED_WORD}
        return record, None

    def _label_studio(self, task: Json) -> Flat:
        """Return a task's data and a column for each question, as in Label Studio's own short export."""
        answers = _answers_in(task)
        self.questions.update(answers)
        disputed = [name for name, given in answers.items() if any(answer != given[0] for answer in given)]
        # What was imported under a question's name is no answer to it.
        labels = dict.fromkeys(self.questions & task["data"].keys())
        labels |= {name: None if name in disputed else given[0] for name, given in answers.items()}
        if answers:
            labels["annotation_id"] = _objects(task["annotations"])[0].get("id")
        marked = [_spans_in(annotation) for annotation in _annotations(task)]
        if any(marked):
            labels[_SPANS] = marked[0]
            disputed += [_SPANS] if any(spans != marked[0] for spans in marked) else []
        unusable = dict.fromkeys(disputed, "having labellers who disagree")
        if not marked:  # unlike a text in which a labeller found nothing
            unusable = dict.fromkeys((*self.questions, _SPANS), "having no label")
        return {"id": task.get("id")} | task["data"] | labels, unusable

    def _prodigy(self, record: Json) -> Flat:
        """A rejected label says only what a text is not. That is a class if the whole file asks about one label."""
        if _judges_one_span(record):
            return record, {_SPANS: ONE_SPAN_JUDGED}
        if isinstance(record.get("accept"), list):
            record = record | {"label": record["accept"]}
        elif record["answer"] == "reject" and len(self._asked) == 1 and "label" in record:
            return record | {"label": f"not {record['label']}"}, None
        if record["answer"] in _NOT_ACCEPTED:
            return record, dict.fromkeys(("label", "accept", _SPANS), _NOT_ACCEPTED[record["answer"]])
        return record, None


def _is_from_prodigy(record: Json) -> bool:
    is_answered = record.get("answer") in ("accept", "reject", "ignore")
    return is_answered and any(key in record for key in ("label", "accept", _SPANS, "_task_hash"))


def _judges_one_span(record: Json) -> bool:
    """Say whether a row is from a recipe such as ner.teach, which shows one of a model's guesses and hides the rest."""
    if "_view_id" in record:
        return record["_view_id"] == "ner"
    return any("score" in of for of in _objects([record.get("meta")])) and len(_objects(record.get(_SPANS))) == 1


def _annotations(task: Json) -> list[Json]:
    return [annotation for annotation in _objects(task.get("annotations")) if not annotation.get("was_cancelled")]


def _spans_in(annotation: Json) -> list[Json]:
    """Return the spans that one labeller marked in Label Studio, in an order that does not depend on the labeller."""
    values = (result.get("value") for result in _objects(annotation.get("result")) if result.get("type") == "labels")
    keys = ("start", "end", "labels", "text")
    return sorted(({key: value.get(key) for key in keys} for value in _objects(list(values))), key=str)


def _answers_in(task: Json) -> dict[str, list[Any]]:
    """Return each question's answers in a Label Studio task. A model's `predictions` are no answers."""
    answers = defaultdict(list)
    for annotation in _annotations(task):
        for result in _objects(annotation.get("result")):
            value = result.get("value")
            if result.get("type") in ("choices", "rating", "taxonomy") and isinstance(value, dict):
                answers[str(result.get("from_name"))].append(_as_answer(value.get(result["type"])))
    return answers


def spacy_rows(value: Any) -> list[Json] | None:
    """Return the rows of spaCy's training data in JSON, or None if this is something else.

    That is a list of [text, annotations], or version 2's documents, which hold paragraphs of tagged sentences.
    """
    if isinstance(value, dict):
        value = value.get("annotations")
    if not isinstance(value, list) or not value:
        return None
    if all(isinstance(item, list) and list(map(type, item)) == [str, dict] for item in value):
        return [{"text": text} | annotations for text, annotations in value]
    paragraphs = (paragraph for document in _objects(value) for paragraph in _objects(document.get("paragraphs")))
    sentences = [_objects(of.get("tokens")) for paragraph in paragraphs for of in _objects(paragraph.get("sentences"))]
    keys = {"orth": "tokens", "ner": "ner", "tag": "pos"}
    rows = [
        {
            name: [of.get(key) or UNTAGGED for of in tokens]
            for key, name in keys.items()
            if any(key in of for of in tokens)
        }
        for tokens in sentences
    ]
    return rows or None


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _as_answer(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    # A taxonomy's choice is the path to it.
    return sorted(" > ".join(map(str, choice)) if isinstance(choice, list) else str(choice) for choice in value)
