"""The forms, by name."""

from collections.abc import Sequence

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import Form, Scoring
from sentlab.pipeline.forms.label import OneLabel
from sentlab.pipeline.forms.language import Language
from sentlab.pipeline.forms.multi_label import SeveralLabels
from sentlab.pipeline.forms.seq2seq import SequenceToSequence
from sentlab.pipeline.forms.tags import Tags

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
