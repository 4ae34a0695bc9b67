"""Which taggers `fit` tries, sized to the file so that it ends in minutes, and which rows it lists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ...analysis.arms import OwnArm, TrainedArm
from ...analysis.assessment import Mistake
from ...corpora.corpus import POOL, TRAIN
from ...fitting.assessing import Review
from ...fitting.class_review import ClassReviewer
from ...fitting.plans.budget import FINE_TUNED, must_fine_tune
from ...fitting.plans.encoders import NONE
from ...fitting.plans.shortlist import Shortlist
from ...forms.predictions import Predictions, end_to_end
from ...messages import option
from ...models.registry import entry_for
from ...storage import Json
from .diagnostics import marked
from .form import Span, Tags

_USUAL_WORDS, _USUAL_EPOCHS, _FEWEST_EPOCHS, _MOST_EPOCHS = 200_000, 8, 3, 30
# Words times tags. This much takes the feature CRF one or two minutes.
_MOST_WORK_FOR_THE_CRF = 6_000_000
# Fine-tuning a tagger starts with a random head, which needs this many steps whatever the file's size.
_FEWEST_TUNING_STEPS, _MOST_TUNING_EPOCHS = 250, 20
_TAGGERS_TO_AGREE = 3
_MOST_TAGGED_WORDS_FOR_FOLDS = 25_000


class TagReviewer(ClassReviewer):
    """A mistake has only the spans that differ, and its confidence is the share of trials that gave this answer.

    A trial stores no probabilities. So among equals, the surest is the one that the training rows speak most for.
    """

    form: Tags
    baseline_model = "commonest-tag"

    def review(self) -> Review:
        taggers = [arm for arm in self.expected.arms if arm is self.winner or _reads_context(arm)]
        trials = [trial for arm in taggers for trial in (*arm.held_out.dev, *arm.held_out.test)]
        votes = Counter(key for trial in trials for key in _keys(trial))
        voters = Counter(row for trial in trials for row in trial.rows.tolist())

        def listed(found: Predictions, fewest_voters: int = 1) -> list[Mistake]:
            wrong = found.take(~self.form.rows_right(found))
            agreement = np.array([votes[key] / max(fewest_voters, voters[key[0]]) for key in _keys(wrong)])
            wrong = wrong.take(order := np.lexsort((-self._support(wrong), -agreement)))
            sentences = self.corpus.sentences["tokens"].take(wrong.rows).to_pylist()
            differing = list(zip(sentences, self.form.differing(wrong), strict=True))
            labels, answers = ([_in_words(spans[side], words) for words, spans in differing] for side in (0, 1))
            mistakes = self.mistakes(wrong.rows, labels, answers, agreement[order])
            return [
                mistake.model_copy(update={"findings": {"true": marked(words, true), "said": marked(words, said)}})
                for mistake, (words, (true, said)) in zip(mistakes, differing, strict=True)
            ]

        held = self.held_out.take(np.unique(self.held_out.rows, return_index=True)[1])
        doubtful = listed(held, _TAGGERS_TO_AGREE)
        # Models of one kind share their blind spots, so their agreeing says little about a label.
        likely = sum(row.confidence == 1 for row in doubtful) if len(taggers) > 1 else 0
        tested = self.expected.own_answers or self.counted(self.winner.predictions[0])
        return Review(listed(tested), doubtful, likely, self.coverage(len(held.rows)))

    def _support(self, wrong: Predictions) -> np.ndarray:
        """Return how usual each row's wrong tags are for their words in training, by the most usual of them."""
        words, pairs = self._training_counts
        sentences = self.corpus.sentences["tokens"].take(wrong.rows).to_pylist()
        return np.array(
            [
                max(pairs[word, tag] / (words[word] + 1) for word, label, tag in zip(*row, strict=True) if tag != label)
                for row in zip(sentences, wrong.labels, wrong.predicted, strict=True)
            ]
        )

    @cached_property
    def _training_counts(self) -> tuple[Counter[str], Counter[tuple[str, int]]]:
        """How often each word occurs in training, and how often with each tag."""
        rows = self.corpus.final_rows()
        words = pc.list_flatten(self.corpus.sentences["tokens"].take(rows)).to_pylist()
        return Counter(words), Counter(zip(words, end_to_end(self.corpus.targets[rows])[0].tolist(), strict=True))


def _reads_context(arm: OwnArm) -> bool:
    if not isinstance(arm, TrainedArm):
        return False
    kind = entry_for(arm.row.model).model
    return kind.traits_with(kind.Settings(**arm.choice.commonest_settings)).order_sensitive


def _keys(found: Predictions) -> Iterable[tuple[int, bytes]]:
    return zip(found.rows.tolist(), (tags.tobytes() for tags in found.predicted), strict=True)


def _in_words(spans: Sequence[Span], words: list[str]) -> str:
    return "; ".join(f"{kind}: {' '.join(words[start:end])}" for start, end, kind in spans)


class TagShortlist(Shortlist, task="tags"):
    reviewer = TagReviewer
    takes_dev_in_turn = False  # which needs a seed for each part, and taggers are slow
    passes_before_tuning = 0

    @cached_property
    def words(self) -> int:
        lengths = pc.list_value_length(self.corpus.sentences["tokens"]).to_numpy()
        return int(lengths[self.corpus.rows(TRAIN, POOL)].sum())

    def is_too_large_for_folds(self) -> bool:
        return self.words > _MOST_TAGGED_WORDS_FOR_FOLDS

    def usual_models(self) -> list[str]:
        if self.words * len(self.corpus.info.classes) > _MOST_WORK_FOR_THE_CRF and "crf" not in self.arms_with_changes:
            self.notes.append("The model crf was left out, since it is slow on so many words and tags.")
            return ["commonest-tag", "lstm"]
        self.may_drop = {"crf"}
        return ["commonest-tag", "crf", "lstm"]

    def seeds_for_fine_tuning(self) -> int:
        """Only fine-tuning needs an encoder, so none is downloaded without a time for it."""
        if self.choices.minutes is not None or must_fine_tune(self):
            return super().seeds_for_fine_tuning()
        if self.choices.encoder != NONE:
            self.notes.append(
                f"With {option('minutes')}, fit also tries fine-tuning a pretrained encoder. That helps most where new "
                "texts have names that yours lack, where it can add 10 points or more."
            )
        return 0

    def tuning_epochs(self) -> int:
        needed = round(_FEWEST_TUNING_STEPS * self.default(FINE_TUNED, "batch_size") / self.rows)
        return min(max(needed, super().tuning_epochs()), _MOST_TUNING_EPOCHS)

    def settings(self, model: str) -> Json:
        if not (entry_for(model).is_built_in and self.default(model, "epochs")):
            return super().settings(model)
        epochs = self.tuning_epochs() if model == FINE_TUNED else self._epochs()
        # Its rate falls until the last epoch, which is nearly always the best.
        return super().settings(model) | {"epochs": epochs, "patience": epochs}

    def _epochs(self) -> int:
        """Return more epochs for a smaller file, though not so many that it takes as long."""
        epochs = round(_USUAL_EPOCHS * (_USUAL_WORDS / self.words) ** 0.45)
        return min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS)
