"""A published corpus as a DataFrame."""

from typing import TYPE_CHECKING

from sentlab.api.calls import python_call
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import CORPORA
from sentlab.pipeline.corpora.corpus import DEV, POOL, TEST, TRAIN
from sentlab.pipeline.forms.base import LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS
from sentlab.pipeline.messages import SentlabError, unknown
from sentlab.pipeline.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

# By task, the names from which `fit` can tell that task.
_INPUTS = {PAIRS: {"text": "text_a", "pair": "text_b"}, TAGS: {"tokens": "tokens"}, SEQ2SEQ: {"text": "source"}}
_ANSWERS = {MULTI_LABEL: "labels", TAGS: "tags", SEQ2SEQ: "target"}


def load_corpus(name: str, split: str = TRAIN) -> "pd.DataFrame":
    """Return one split of a published or synthetic corpus, with the columns that `fit` reads.

    Those are `text` and `label`, or `labels` if a row may have several. Pairs have `text_a` and `text_b` in place of
    `text`. Tagged sentences have `tokens` and `tags`, sequence-to-sequence has `source` and `target`, and a language
    model has only `text`. The corpus is downloaded once, and stays under its authors' terms.

    Args:
        name: The corpus, such as "banking77".
        split: "train", "dev" or "test". A cross-validated corpus has all its rows in "train".
    """
    import pandas as pd

    if name not in CORPORA:
        raise unknown("corpus", str(name), CORPORA)
    if split not in (TRAIN, DEV, TEST):
        raise unknown("split", str(split), (TRAIN, DEV, TEST))
    recipe = CORPORA[name]
    with python_call():
        corpus = recipe.read([locate(source, Workspace.find().sources) for source in recipe.sources])
    rows = corpus.rows(TRAIN, POOL) if split == TRAIN else corpus.rows(split)
    if not len(rows):
        raise SentlabError(f"{name} has no {split} split; take some rows of its train split instead")
    form, table = corpus.info.task_form, corpus.sentences.take(rows)
    inputs = _INPUTS.get(corpus.info.task, {"text": "text"})
    frame = pd.DataFrame({shown: table[stored].to_pylist() for stored, shown in inputs.items()})
    if form.name != LM:
        frame[_ANSWERS.get(form.name, "label")] = form.named(corpus.targets[rows])
    return frame
