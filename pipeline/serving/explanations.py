"""Explain an answer from inside the model: each node's class, or what its filters or weights found."""

from typing import Any

import numpy as np

from sentlab.pipeline.corpora.trees import NO_CHILD, Tree, unescaped
from sentlab.pipeline.portable.explanations import Shares, by_phrase, first_two, omissions
from sentlab.pipeline.storage import Json
from sentlab.pipeline.training.reading import Reader


def explain_tree(reader: Reader, tree: Tree, node_classes: list[str], weight: float) -> Json:
    """Explain a tree model's answer by the class of each node, listing the leaves first and the root last."""
    model: Any = reader.model
    sentence = reader.from_parses([tree])
    rows = (weight * model.logits_by_node(sentence).double()).softmax(1).numpy()
    nodes = [
        {
            "start": start,
            "end": end,
            "children": [] if left == NO_CHILD else [left, right],
            "label": node_classes[row.argmax()],
            "probability": float(row.max()),
        }
        for (start, end), left, right, row in zip(tree.spans(), tree.left, tree.right, rows, strict=True)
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


def explain_words(reader: Reader, text: str, labels: list[str], probabilities: np.ndarray, weight: float) -> Json:
    """Explain the answer of a model that reads tokens. Calibration multiplies every share by `weight`."""
    model: Any = reader.model
    first, second = first_two(probabilities)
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
        shares = omissions(without, [range(len(tokens))], first, second)
    else:
        shares = Shares(parts, model.class_biases[first] - model.class_biases[second])
    why = by_phrase(tokens, method, labels[second], shares.times(weight))
    return why | {"unknown": _unknown(tokens, sentence.flat())}


def _unknown(tokens: list[str], words: np.ndarray) -> list[str]:
    return list(dict.fromkeys(token for token, word in zip(tokens, words, strict=True) if token and not word))
