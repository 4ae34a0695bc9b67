"""What `fit` tries when labels are few, or come with names or unlabelled rows. See docs/guide/few-labels.md."""

from ...corpora.corpus import Corpus
from ...corpora.splittable import CorpusRules
from ...models.few_shot.contrastive import FEWEST_CLASSES
from ...models.few_shot.few_shot import MOST_ROWS_FOR_UNLABELLED
from ...models.few_shot.lesson import FEWEST_UNLABELLED

FEW_SHOT, CONTRASTIVE = "few-shot", "contrastive"
_FEW_ROWS, _FEW_OF_A_CLASS = 150, 32
# Beyond these, tuning takes several times as long as all the rest.
_MOST_ROWS_TO_TUNE, _MOST_CLASSES_TO_TUNE = 300, 30
FEWEST_ROWS_TO_CHOOSE_ENCODERS = 200


def is_for_few_shot(corpus: Corpus) -> bool:
    info = corpus.info
    if not CorpusRules.of(info.form).learns_from_few or info.paired or info.has_trees:
        return False
    if info.only_named:
        return True  # no other model could give a class that has only a name
    has_more = (
        len(corpus.unlabelled_texts) >= FEWEST_UNLABELLED and len(corpus.final_rows()) <= MOST_ROWS_FOR_UNLABELLED
    )
    has_more |= info.has_listed_classes
    if info.inputs:  # it reads the texts as one, and no other column
        return has_more and has_few_rows(corpus) and all(column.kind == "text" for column in info.inputs)
    return has_more or has_few_rows(corpus)


def has_few_rows(corpus: Corpus) -> bool:
    most = max(_FEW_ROWS, _FEW_OF_A_CLASS * len(corpus.info.classes))
    return len(corpus.final_rows()) <= min(most, MOST_ROWS_FOR_UNLABELLED)


def is_worth_tuning(corpus: Corpus) -> bool:
    is_small = has_few_rows(corpus) and len(corpus.final_rows()) <= _MOST_ROWS_TO_TUNE
    return is_small and FEWEST_CLASSES <= len(corpus.info.classes) <= _MOST_CLASSES_TO_TUNE
