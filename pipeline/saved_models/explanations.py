"""Explain an answer from inside the model: each node's class, or what its filters or weights found."""

from typing import Any

import numpy as np

from ..corpora.trees import NO_CHILD, Tree, unescaped
from ..portable.explanations import Rivals, Shares, by_phrase, omissions
from ..portable.pooling import by_slope_and_shifts, standings
from ..storage import Json
from ..training.reading import Reader


def explain_tree(reader: Reader, tree: Tree, node_classes: list[str], weight: float, rule: Json) -> Json:
    """Explain a tree model's answer by the class of each node, listing the leaves first and the root last."""
    model: Any = reader.model
    sentence = reader.from_parses([tree])
    rows = by_slope_and_shifts((weight * model.logits_by_node(sentence).double()).softmax(1).numpy(), rule)
    given = standings(rows, rule).argmax(axis=1)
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
    }


def set_aside(class_of_node_label: tuple[int, ...], node_classes: list[str], labels: list[str]) -> list[str]:
    """Return the labels that a node may have, but that count towards no answer."""
    if node_classes == labels:
        return []
    return [name for name, counts_as in zip(node_classes, class_of_node_label, strict=True) if counts_as < 0]


def explain_words(reader: Reader, text: str, rivals: Rivals, weight: float, rule: Json) -> Json:
    """Explain the answer of a model that reads tokens. Calibration scales every share, and may shift the bias."""
    model: Any = reader.model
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
        return model.predict(reader.from_tokens([tokens[: span.start] + tokens[span.stop :] for span in spans]))

    if method == "omission":
        shares = omissions(without, [range(len(tokens))], rivals)
    else:
        shares = Shares(parts, model.class_biases[first] - model.class_biases[second])
    shares = shares.times(weight * rule.get("slope", 1))
    if rule:
        shares = shares._replace(bias=shares.bias + rule["shifts"][first] - rule["shifts"][second])
    return by_phrase(tokens, method, rivals, shares) | {"unknown": _unknown(tokens, sentence.flat())}


def _unknown(tokens: list[str], words: np.ndarray) -> list[str]:
    return list(dict.fromkeys(token for token, word in zip(tokens, words, strict=True) if token and not word))
