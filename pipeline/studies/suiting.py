"""Refuse a model that cannot serve a corpus's task."""

from ..corpora.corpus import CorpusInfo
from ..forms.base import LABEL
from ..forms.names import TASK_NAMES
from ..messages import SentlabError
from ..models.registry import Entry, models


def require_serving(entry: Entry, corpus: CorpusInfo, sees: str) -> None:
    reads_one_text = LABEL in entry.model.tasks() and entry.model.reads != "trees"
    sees_one_text = corpus.paired and sees != "both"
    if (sees_one_text and reads_one_text) or (not sees_one_text and corpus.task in entry.model.tasks()):
        return
    able = ", ".join(sorted(name for name, other in models().items() if corpus.task in other.model.tasks()))
    or_one = (
        f". {entry.name} can read one text of each pair, with the setting `sees`"
        if corpus.paired and reads_one_text
        else ""
    )
    raise SentlabError(
        f"the model {entry.name!r} cannot serve {TASK_NAMES[corpus.task]}, which {corpus.name} has; "
        f"these can: {able}{or_one}"
    )
