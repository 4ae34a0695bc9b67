"""Go on from some words with a language model."""

from collections.abc import Sequence

import numpy as np

from ..models.base import Model
from ..vectors.written_words import END, UNKNOWN


def continuation(
    model: Model, prompt: Sequence[int], most: int, temperature: float, random: np.random.Generator
) -> list[int]:
    """Draw words until the model ends the sentence, or there are `most`. The unknown word is never drawn.

    Log-probabilities are divided by the temperature. At 0, the likeliest word is taken.
    """
    reader, written = model.stream(), list[int]()
    for word in (END, *prompt):
        scores = reader.push(word, model.task.words[word])
    while len(written) < most:
        # The largest of the scores plus Gumbel noise is a draw from their softmax.
        noisy = scores + temperature * random.gumbel(size=len(scores))
        noisy[UNKNOWN] = -np.inf
        if (word := int(noisy.argmax())) == END:
            break
        written.append(word)
        scores = reader.push(word, model.task.words[word])
    return written
