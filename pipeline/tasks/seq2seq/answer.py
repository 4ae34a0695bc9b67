"""An output for each text. An empty text gets an empty one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...portable.answers import Answerer, Json, Narrowing
from ...portable.inputs import Query
from ...portable.server.drawing import printable, unknown_lines


class Translation(NamedTuple):
    """What a sequence-to-sequence model writes for a text."""

    output: str


class TranslationAnswerer(Answerer, task="seq2seq"):
    answer = Translation
    page = Path(__file__).parent / "templates/page.html"
    longest_text = 1000

    def answers(self, queries: Sequence[Query]) -> list[Translation]:
        filled = [query for query in queries if self.short_text(query) and not query.is_blank]
        outputs = iter(self.outputs(filled) if filled else ())
        return [Translation("" if query.is_blank else next(outputs)) for query in queries]

    def lines(self, why: Json) -> Iterator[str]:
        yield printable(why["output"])
        if attention := why.get("attention"):
            for piece, weights in zip(attention["output"], attention["weights"], strict=True):
                source = attention["source"][weights.index(most := max(weights))]
                yield f"  {_shown(piece)} looks most at {_shown(source)} ({most:.0%})"
        yield from unknown_lines(why, "Characters")

    def columns(self, narrowing: Narrowing) -> list[str]:
        return ["prediction"]


def _shown(piece: str) -> str:
    return printable(piece.strip()) or "(space)"
