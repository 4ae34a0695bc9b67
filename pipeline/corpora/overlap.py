"""Rows that repeat. Two rows are the same if their tokens are, since no model could then tell them apart."""

import pyarrow as pa
import pyarrow.compute as pc

from ..storage import Json
from .corpus import DEV, PHRASES_ONLY, TEST, TRAIN, Corpus
from .splittable import CorpusRules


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
    } | (rules().oddities(corpus) if (rules := CorpusRules.find(corpus.info.form)) else {})
