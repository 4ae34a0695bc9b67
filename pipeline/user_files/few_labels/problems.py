"""What `check` and `fit` say of class names, unlabelled rows and picked rows."""

from collections.abc import Iterator

from ...corpora.corpus import DEV, TEST, TRAIN
from ...corpora.splits import FEWEST_FAIR_ROWS, has_fair_sample
from ...messages import counted
from ..accounting import Problem
from ..reading import OwnCorpus
from .picked import picked_rows


def few_label_problems(own: OwnCorpus) -> Iterator[Problem]:
    if own.named:
        yield from own.named.problems()
        if len(own.labels) == 1 < len(own.corpus.info.classes):
            what = f"Every labelled row is of the class {min(own.labels)!r}, so the score cannot judge a model."
            yield Problem("one labelled class", len(own.rows), what, "Label some rows of the other classes.")
    if own.unlabelled:
        yield from own.unlabelled.problems(has_test_rows=TEST in own.files)
    if (picked := int(own.corpus.picked.sum())) and TEST not in own.files:
        what = f"The column 'chosen' marks {counted(picked, 'row')} as picked, and such rows are no fair sample."
        if has_fair_sample(own.corpus):
            yield Problem("picked rows", picked, what, "They are trained on, and the score is from the others.")
        else:
            cure = f"Fewer than {FEWEST_FAIR_ROWS} others are tested, so the score counts all rows, and is biased."
            yield Problem("biased score", picked, what, f"{cure} Label more of those that are marked as random.")
    held_out = [file for split, files in own.shards.items() if split != TRAIN for file in files]
    marked = sum(int(picked_rows(file).sum()) for file in own.shards[TRAIN]) - picked
    if count := marked + sum(int(picked_rows(file).sum()) for file in held_out):
        what = f"The column 'chosen' marks {counted(count, f'{DEV} or {TEST} row')} as picked, so scores are biased."
        yield Problem("picked test rows", count, what, "Move them to the training rows.")
