from ...messages import SentlabError
from ...portable.inputs import Query
from ...portable.text.tokens import SPACE_MARK, marked_chunks
from ...saved_models.classifier import Classifier
from ...saved_models.contents import WRITES
from ...saved_models.streaming import TextStream
from ...storage import Json
from ...training.machine import one_core
from ...vectors.written_words import END, MARKERS, UNKNOWN
from .answer import Translation


class SavedTranslator(Classifier, task="seq2seq"):
    spelt_words = WRITES

    def _reasons(self, query: Query, answer: Translation) -> Json:
        """Return the characters that are `unknown` to it, and its `attention` if it has any."""
        text, reader = query.text, self.trained.reader
        numbers, rest, pieces = reader.pieces.cut(text), "".join(marked_chunks(text)), []
        for number in numbers:
            size = 1 if number == UNKNOWN else len(self.model.task.words[number])
            pieces.append(rest[:size])
            rest = rest[size:]
        unknown = (piece for piece, number in zip(pieces, numbers, strict=True) if number == UNKNOWN)
        why = {"unknown": list(dict.fromkeys(unknown))}
        if not numbers or not hasattr(self.model, "role"):
            return why
        with one_core(type(self.model)):
            output, weights = self.model.role.attention(reader.from_texts([text]))
        if weights is None:
            return why
        sides = {"source": pieces, "output": [self.model.task.target_words[number] for number in output]}
        shown = {side: [*(piece.replace(SPACE_MARK, " ") for piece in of), MARKERS[END]] for side, of in sides.items()}
        return why | {"attention": shown | {"weights": weights.astype(float).round(3).tolist()}}

    def stream(self) -> TextStream:
        raise SentlabError(
            "a sequence-to-sequence model reads a whole text before it writes, so it cannot stream; use `predict`"
        )
