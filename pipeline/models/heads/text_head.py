"""A text for a text. A target and an output are each a string, and both sides are read as pieces of words."""

from dataclasses import replace

from ...vectors.written_words import Pieces
from ..examples import Examples
from .base import Head
from .known_words import CorpusWords, TrialWords


class TextHead(Head):
    role = "text_role"
    reads_pieces = writes_words = True

    @staticmethod
    def trial_words(corpus: CorpusWords) -> TrialWords:
        train = corpus.sentences
        assert train.texts is not None
        source, target = Pieces.learnt_from(train.texts.tolist()), Pieces.learnt_from(train.labels.tolist())

        def as_served(examples: Examples) -> Examples:
            assert examples.texts is not None
            cut = Examples.of([source.cut(text) for text in examples.texts])
            return replace(cut, labels=examples.labels, texts=examples.texts)

        return TrialWords(list(source.names), None, as_served, tuple(target.names))

    def count_labels(self, examples: Examples) -> int:
        return 0
