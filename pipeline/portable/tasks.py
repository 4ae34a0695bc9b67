"""The names of the task forms, as saved models store them."""

LABEL, MULTI_LABEL, TAGS, LM, SEQ2SEQ = "label", "multi-label", "tags", "lm", "seq2seq"
