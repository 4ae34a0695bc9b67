"""A published corpus as a DataFrame."""

from typing import TYPE_CHECKING

from sentlab.api.calls import python_call
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import built_in_corpora
from sentlab.pipeline.corpora.corpus import DEV, POOL, TEST, TRAIN
from sentlab.pipeline.messages import SentlabError, unknown
from sentlab.pipeline.user_files.readers.base import reader_of
from sentlab.pipeline.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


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

    if name not in (recipes := built_in_corpora()):
        raise unknown("corpus", str(name), recipes)
    if split not in (TRAIN, DEV, TEST):
        raise unknown("split", str(split), (TRAIN, DEV, TEST))
    recipe = recipes[name]
    with python_call():
        corpus = recipe.read([locate(source, Workspace.find().sources) for source in recipe.sources])
    rows = corpus.rows(TRAIN, POOL) if split == TRAIN else corpus.rows(split)
    if not len(rows):
        raise SentlabError(f"{name} has no {split} split; take some rows of its train split instead")
    reader, table = reader_of(corpus.info.form), corpus.sentences.take(rows)
    inputs = reader.input_columns(corpus.info)
    frame = pd.DataFrame({shown: table[stored].to_pylist() for stored, shown in inputs.items()})
    if reader.answer_key:
        frame[reader.answer_key] = corpus.info.task_form.named(corpus.targets[rows])
    return frame
