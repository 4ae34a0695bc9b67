"""What a saved model tells of itself: to the server's page, to its `/model`, and to a bundle's card."""

from typing import Any

from ..metrics.metric import METRICS
from ..report import wording
from ..storage import Json
from .contents import what_it_holds


def describe(model: Any) -> Json:
    provenance, form = model.about["provenance"], model.form
    # What `fit` said to expect. A model that `export` saved has only its arm's scores.
    expected = provenance.get("expected", {})
    scores = expected.get("scores") or provenance.get("scores_of_the_arm", {})
    metric = provenance.get("metric", form.metrics[0])
    return {
        "title": model.title,
        "task": model.task,
        "paired": model.paired,
        "inputs": [column._asdict() for column in model.inputs],
        "labels": list(model.labels),
        "models": [part.family for part in model.parts],
        "calibrated": model.is_calibrated,
        "scores": {name: {key: score[key] for key in ("mean", "low", "high")} for name, score in scores.items()},
        "metric": metric,
        "baseline": expected.get("baseline"),
        "with_repeats": expected.get("with_repeats"),
        **({"is_biased": True} if expected.get("sample") == "biased" else {}),
        "summary": _summary(scores, metric),
        # Those who read this are seldom the owner of the data.
        "credit": model.about["credit"].replace("your own data", "its maker's own"),
        "training_rows": provenance.get("training", {}).get("rows"),
        "holds": what_it_holds(model),
        "saved_at": provenance.get("saved_at"),
        "longest_text": model.answerer.longest_text,
        **model.details(),
    }


def _summary(scores: Json, metric: str) -> str:
    if metric not in scores:
        return ""
    mean, interval = scores[metric]["mean"], f"(95% interval {wording.interval(scores[metric], metric)})"
    if metric == "accuracy":
        return f"Expect about {mean:.0%} of its answers to be right {interval}."
    return f"Its {METRICS[metric].title} on held-out text is {wording.with_unit(mean, metric)} {interval}."
