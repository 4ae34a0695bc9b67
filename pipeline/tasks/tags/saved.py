from collections.abc import Hashable, Sequence
from typing import Any

from ...portable.text.tokens import as_word
from ...saved_models.classifier import Classifier
from ...saved_models.inputs import sentences_in
from ...saved_models.streaming import TextStream, require_causal
from ...storage import Json
from ...training.reading import Reader


class SavedTagger(Classifier, task="tags"):
    def details(self) -> Json:
        return {"kinds": list(self.form.kinds)}

    def stream(self) -> TextStream:
        require_causal(self, ["set `crf: false`"] if getattr(self.model.settings, "crf", False) else [])
        return TagStream(self.trained.reader, self.labels)

    def _sides(self, texts: Any, column: Hashable, pair: Any) -> tuple[Any, Any]:
        return sentences_in(texts, column, self.columns), pair


class TagStream(TextStream):
    def __init__(self, reader: Reader, tags: Sequence[str]) -> None:
        super().__init__([reader])
        self._tags = tags

    def push(self, word: str) -> str:
        """Read a word, exactly as it is given, and return its tag."""
        self._tokens(word)
        return self._tags[self._read(as_word(word))[0]]
