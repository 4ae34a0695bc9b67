"""The forms, by name."""

from collections.abc import Sequence

from ..messages import SentlabError
from ..tasks.label.form import OneLabel
from ..tasks.lm.form import Language
from ..tasks.multi_label.form import SeveralLabels
from ..tasks.seq2seq.form import SequenceToSequence
from ..tasks.tags.form import Tags
from .base import Form, Scoring

FORMS: dict[str, type[Form]] = {
    form.name: form for form in (OneLabel, SeveralLabels, Tags, Language, SequenceToSequence)
}


def form_named(name: str, classes: Sequence[str], scoring: Scoring | None = None) -> Form:
    if name not in FORMS:
        raise SentlabError(f"this sentlab does not know the task {name!r}; upgrade to open what a newer one wrote")
    return FORMS[name](tuple(classes), scoring)


def checked_metric(form: Form, metric: str | None, corpus: str) -> str:
    """Return the metric that was asked for, if it suits the form, or else the form's default."""
    if metric is not None and metric not in form.metrics:
        raise SentlabError(f"{corpus} cannot be scored by the metric {metric!r}; choose {' or '.join(form.metrics)}")
    return metric or form.metrics[0]
