"""How likely a sentence is. Each text starts afresh."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...portable.answers import Answerer, Json, Narrowing
from ...portable.inputs import Query
from ...portable.server.drawing import printable, unknown_lines
from ...portable.text.tokens import TOKENISERS


class Likelihood(NamedTuple):
    """A text's tokens, and the natural log of the probability of them and one end marker.

    `log_probabilities` has each one's part, the end marker's last. A token in `unknown` is outside the vocabulary, and
    has the probability of any such word coming there, which is far more than its own.
    """

    tokens: list[str]
    log_probability: float
    log_probabilities: list[float]
    unknown: list[str]


class LanguageAnswerer(Answerer, task="lm"):
    answer = Likelihood
    page = Path(__file__).parent / "templates/page.html"
    longest_text = 10_000
    generates = True

    def answers(self, queries: Sequence[Query]) -> list[Likelihood]:
        sentences = [self.tokens(self.short_text(query)) for query in queries]
        return [
            Likelihood(tokens, float(scores.sum(dtype=float)), scores.tolist(), self.unknown(tokens))
            for tokens, scores in zip(sentences, self.parts[0].predict_words(sentences), strict=True)
        ]

    def tokens(self, text: str) -> list[str]:
        return TOKENISERS[self.parts[0].tokeniser](text)

    def unknown(self, tokens: list[str]) -> list[str]:
        known = self.parts[0].known
        return [token for token in tokens if token not in known]

    def token_shares(self, why: Json) -> list[tuple[str, float]]:
        """Return each token, and then the end marker, with its probability."""
        return list(zip([*why["tokens"], "</s>"], map(math.exp, why["log_probabilities"]), strict=True))

    def lines(self, why: Json) -> Iterator[str]:
        yield from (f"{share:8.2%}  {printable(token)}" for token, share in self.token_shares(why))
        likeliest = (f"{printable(word)} {share:.0%}" for word, share in why["next_words"].items())
        yield f"Likeliest next: {', '.join(likeliest)}"
        yield from unknown_lines(why)

    def columns(self, narrowing: Narrowing) -> list[str]:
        return ["log_probability", "perplexity", "unknown_words"]

    def cells(self, answer: Likelihood, narrowing: Narrowing) -> list[object]:
        perplexity = math.exp(-answer.log_probability / len(answer.log_probabilities))
        return [round(answer.log_probability, 4), round(perplexity, 2), len(answer.unknown)]
