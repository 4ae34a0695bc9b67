"""What messages call each task. It is apart from the forms, so that rewording one changes no trial's id."""

from .base import LABEL, LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS

TASK_NAMES = {
    LABEL: "one label a text",
    MULTI_LABEL: "several labels",
    TAGS: "tags",
    PAIRS: "pairs of texts",
    LM: "language modelling",
    SEQ2SEQ: "sequence-to-sequence",
}
