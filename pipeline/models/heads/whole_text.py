"""From a text's logits to its loss and its probabilities: a softmax over the classes, or a sigmoid for each label."""

from torch import Tensor, nn

from ...forms.base import MULTI_LABEL


def text_loss(logits: Tensor, labels: Tensor, form: str, smoothing: float = 0) -> Tensor:
    if form != MULTI_LABEL:
        return nn.functional.cross_entropy(logits, labels, label_smoothing=smoothing)
    targets = labels * (1 - smoothing) + smoothing / logits.shape[1]
    # Summed over the labels, so that the same rates suit any number of them.
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)


def text_probabilities(logits: Tensor, form: str) -> Tensor:
    return logits.sigmoid() if form == MULTI_LABEL else logits.softmax(1)
