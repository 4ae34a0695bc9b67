"""Compare two arms, of one study or of two."""

import json
from pathlib import Path

import numpy as np

from sentlab.pipeline.analysis.arms import TrainedArm, arms_on, find_arm
from sentlab.pipeline.analysis.attribution import attribute
from sentlab.pipeline.analysis.comparison import Comparison, what_would_settle
from sentlab.pipeline.analysis.differences import differences, warnings
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.report.verdict import comparison_lines, verdict
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.results import Results


def compare(folder: Path, a: str, b: str, against: Path | None, corpus: str | None, metric: str | None) -> Json:
    ours, theirs = Results(folder.resolve()), Results((against or folder).resolve())
    corpus, metric = ours.corpus_named(corpus), metric or ours.study.metric
    # The same rows may go by another name in another study.
    their_corpus = theirs.corpus_named(corpus if len(theirs.study.corpora) > 1 else None)
    if ours.test_rows_hash(corpus) != theirs.test_rows_hash(their_corpus):
        raise SentlabError(
            f"{folder} ({corpus}) and {against} ({their_corpus}) were tested on different rows or labels, "
            "so their scores cannot be paired; run both arms on the same data"
        )
    if not _grouped_alike(ours.test_groups(corpus), theirs.test_groups(their_corpus)):
        raise SentlabError(f"{folder} and {against} group their test rows differently; give both the same --group")
    first, second = find_arm(ours, corpus, a), find_arm(theirs, their_corpus, b)
    comparison = Comparison.of(first, second, metric)
    found = comparison.as_json() | {"corpus": corpus, "attribution": None}
    if against and a == b:
        found |= {"b": f"{b} of {against}"} | ({"winner": f"{b} of {against}"} if _lost(found) else {})
    if comparison.seeds_known and not found["winner"]:
        found |= what_would_settle(comparison.estimate)
    ways = differences(first, second)
    if ours == theirs and len(ways) > 1 and isinstance(first, TrainedArm) and isinstance(second, TrainedArm):
        trained = [arm for arm in arms_on(ours, corpus) if isinstance(arm, TrainedArm)]
        found["attribution"] = attribute(second, first, trained, metric)
    return found | {
        "verdict": verdict(found),
        "differences": [way._asdict() for way in ways],
        "warnings": warnings(ways),
    }


def _grouped_alike(*groups: np.ndarray | None) -> bool:
    first, second = (None if of is None else np.unique(of, return_inverse=True)[1].tolist() for of in groups)
    return first == second


def _lost(comparison: Json) -> bool:
    return bool(comparison["winner"]) and comparison["difference"] < 0


def print_comparison(comparison: Json, as_json: bool) -> None:
    print(json.dumps(comparison) if as_json else "\n".join(comparison_lines(comparison)))
