"""Rows that repeat. Two rows are the same if their tokens are, since no model could then tell them apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..forms.predictions import end_to_end
from ..storage import Json
from ..tasks.tags.form import Tags
from .corpus import DEV, PHRASES_ONLY, TEST, TRAIN, Corpus


def describe_overlap(corpus: Corpus) -> Json:
    answers = [str(label) for label in corpus.sentences["label"].to_pylist()]  # Arrow cannot compare lists
    rows = pa.table({"key": corpus.keys(), "label": answers, "split": corpus.sentences["split"]})
    rows = rows.filter(pc.field("split") != PHRASES_ONLY)
    groups = rows.group_by("key").aggregate([("label", "count"), ("label", "count_distinct")])
    sizes, labels = (groups[column].to_numpy() for column in ("label_count", "label_count_distinct"))

    def keys(split: str) -> pa.ChunkedArray:
        return rows["key"].filter(pc.equal(rows["split"], split))

    def shared(split: str, other: str) -> int:
        return pc.sum(pc.is_in(keys(split), keys(other).combine_chunks()), min_count=0).as_py()

    return {
        "rows": len(rows),
        "duplicates": int(sizes[sizes > 1].sum()),
        "conflicting": int(sizes[labels > 1].sum()),
        "test_in_train": shared(TEST, TRAIN),
        "dev_in_train": shared(DEV, TRAIN),
        "test_in_dev": shared(TEST, DEV),
    } | _odd_tags(corpus)


def _odd_tags(corpus: Corpus) -> Json:
    form = corpus.info.task_form
    if not isinstance(form, Tags):
        return {}
    taught, tested = (form.counts(corpus.targets[corpus.rows(split)]) for split in (TRAIN, TEST))
    return {
        "ill_formed": len(form.scheme.ill_formed(*end_to_end(corpus.targets))) if form.scheme else 0,
        "only_in_test": [form.classes[tag] for tag in np.flatnonzero((tested > 0) & (taught == 0))],
    }
