"""Which sequence-to-sequence models `fit` tries, and which rows it lists."""

import numpy as np

from ...corpora.corpus import TRAIN
from ...fitting.assessing import Review
from ...fitting.plans.generation import GenerationPlanner, GenerationReviewer
from ...metrics.translation import chrf_of_each
from ...portable.text.tokens import is_spelt_out
from ...storage import Json
from .reader import uneven_rows

_FEWEST_EPOCHS, _MOST_EPOCHS = 8, 30  # beyond which it gains little
_TOKENS_FOR_TEN_EPOCHS = 300_000


class Seq2SeqReviewer(GenerationReviewer):
    simple_models = ("nearest",)
    ranked_by = "chrf"

    def baseline(self) -> float:
        """Return the score of leaving each text as it is."""
        first = self.expected.leading.seeds[0]
        copied = self.form.given(first.rows, first.labels, np.array(self.tested_texts(), object))
        return self.form.score(copied, self.winner.metric).value

    def facts(self) -> Json:
        return super().facts() | {"accuracy": self.expected.scores["exact_match"]}

    def review(self) -> Review:
        """List the outputs that miss their targets, the lowest chrF first."""
        found = self.expected.own_answers
        assert found
        wrong = found.take(~found.right)
        chrf = chrf_of_each(wrong.predicted.tolist(), wrong.labels.tolist())
        wrong = wrong.take(order := np.argsort(chrf, kind="stable"))
        errors = self.mistakes(wrong.rows, wrong.labels.tolist(), wrong.predicted.tolist(), chrf[order])
        odd = uneven_rows(self.own)
        doubtful = self.mistakes(odd, self.corpus.targets[odd].tolist(), [""] * len(odd), None)
        return Review(errors, doubtful, len(doubtful), [])


class Seq2SeqPlanner(GenerationPlanner, task="seq2seq"):
    reviewer = Seq2SeqReviewer
    simple_models, networks = Seq2SeqReviewer.simple_models, ("lstm", "convs2s")

    def tokens_per_epoch(self) -> int:
        rows = self.corpus.rows(TRAIN)
        sides = self.corpus.sentences["text"].take(rows).to_pylist(), self.corpus.targets[rows].tolist()
        # A piece of a word has about four characters, with its space.
        return sum(len(rows) + sum(map(len, texts)) // (1 if is_spelt_out(texts) else 4) for texts in sides)

    def wanted_epochs(self, tokens: int) -> int:
        return round(min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, 10 * (_TOKENS_FOR_TEN_EPOCHS / tokens) ** 0.5)))
