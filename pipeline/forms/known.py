"""The forms, by name."""

from collections.abc import Sequence

from ..messages import SentlabError
from .base import Form, Scoring


def form_named(name: str, classes: Sequence[str], scoring: Scoring | None = None) -> Form:
    return Form.of(name)(tuple(classes), scoring)


def checked_metric(form: Form, metric: str | None, corpus: str) -> str:
    """Return the metric that was asked for, if it suits the form, or else the form's default."""
    if metric is not None and metric not in form.metrics:
        raise SentlabError(f"{corpus} cannot be scored by the metric {metric!r}; choose {' or '.join(form.metrics)}")
    return metric or form.metrics[0]
