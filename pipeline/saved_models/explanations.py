"""Explain an answer from inside the model: each node's class, or what its filters or weights found."""

import numpy as np

from ..corpora.trees import NO_CHILD, unescaped
from ..portable.classes import OneClassAnswerer, Prediction
from ..portable.explanations import Shares, by_phrase, omissions
from ..portable.inputs import Query
from ..storage import Json
from ..training.machine import one_core
from .classifier import Classifier


class OneClassModel(Classifier):
    """A saved model that chooses one class. One that reads words or trees, alone, can be explained from inside."""

    answerer: OneClassAnswerer

    def details(self) -> Json:
        found: Json = {name: self.about[name] for name in ("min_confidence", "precision") if name in self.about}
        if self.other is not None:
            found["declines_out_of_scope"] = True
        if self.model and self.model.reads == "trees":
            found["node_labels"] = [name for name in self.about["node_classes"] if name != self.other]
        return found

    def _reasons(self, query: Query, answer: Prediction) -> Json:
        if self.paired or self.members or self.model.reads == "text":
            return super()._reasons(query, answer)
        (weight,) = self.weights or (1.0,)
        with one_core(type(self.model)):
            if self.model.reads == "trees":
                return _explain_tree(self, query, weight)
            return _explain_words(self, query.text, answer, weight)


def _explain_tree(saved: OneClassModel, query: Query, weight: float) -> Json:
    """Explain a tree model's answer by the class of each node, listing the leaves first and the root last."""
    model, node_classes, (tree,) = saved.model, saved.about["node_classes"], saved.trained.trees([query])
    sentence = saved.trained.reader.from_parses([tree])
    rows = (weight * model.logits_by_node(sentence).double()).softmax(1).numpy()
    if node_classes == saved.classes:
        rows = saved.answerer.calibrated(rows)[:, : len(saved.labels)]
        given, set_aside = saved.answerer.chosen(rows), []
    else:
        counted = zip(node_classes, model.task.class_of_node_label, strict=True)
        given, set_aside = rows.argmax(axis=1), [name for name, counts_as in counted if counts_as < 0]
    nodes = [
        {
            "start": start,
            "end": end,
            "children": [] if left == NO_CHILD else [left, right],
            "label": node_classes[best],
            "probability": float(row[best]),
        }
        for (start, end), left, right, row, best in zip(tree.spans(), tree.left, tree.right, rows, given, strict=True)
    ]
    tokens = list(map(unescaped, tree.leaves))
    return {
        "tokens": tokens,
        "unknown": _unknown(tokens, sentence.flat()),
        "tree": nodes,
        "phrases_were_labelled": model.settings.unit != "sentences",
        "set_aside": set_aside,  # the labels that a node may have, but that count towards no answer
    }


def _explain_words(saved: OneClassModel, text: str, answer: Prediction, weight: float) -> Json:
    """Explain the answer of a model that reads tokens. Calibration scales every share, and may shift the bias."""
    model, reader, rivals = saved.model, saved.trained.reader, saved.answerer.rivals(answer)
    first, second = rivals.first, rivals.second
    sentence, tokens = reader.from_texts([text]), reader.tokenise(text)
    if hasattr(model, "windows_found"):
        found = model.windows_found(sentence)
        pulls = found.activations[0] * (found.pulls[first] - found.pulls[second])
        method, parts = "filters", [(found.span(0, number), pull) for number, pull in enumerate(pulls)]
    elif hasattr(model, "ngrams_found"):
        method, parts = "weights", [(span, adds[first] - adds[second]) for span, adds in model.ngrams_found(sentence)]
    else:
        method, parts = "omission", []

    def without(spans: list[slice]) -> np.ndarray:
        return rivals.lead(saved.trained.predict_words([tokens[: span.start] + tokens[span.stop :] for span in spans]))

    if method == "omission":
        shares = omissions(without, [range(len(tokens))])
    else:
        shares = Shares(parts, model.class_biases[first] - model.class_biases[second])
    shares = saved.answerer.calibrated_shares(shares.times(weight), rivals)
    return by_phrase(tokens, method, rivals.named, shares) | {"unknown": _unknown(tokens, sentence.flat())}


def _unknown(tokens: list[str], words: np.ndarray) -> list[str]:
    return list(dict.fromkeys(token for token, word in zip(tokens, words, strict=True) if token and not word))
