"""A synthetic corpus of complaints."""

from collections.abc import Iterator

from ...catalog.drawing import Draws, distinct_rows
from ...corpora.sentences import Sentence

TOPICS = {
    "delivery": ("the parcel came late", "the courier lost it", "shipping took weeks"),
    "price": ("it costs too much", "the bill was wrong", "a fee was added"),
    "quality": ("the lid is cracked", "it broke in a day", "the seams are loose"),
    "safety": ("it caught fire", "the cable sparks"),
}
_FILLERS = ("hello", "as I said", "thanks anyway", "this is my second order", "please call me", "to be honest")


def with_topics() -> Iterator[Sentence]:
    """Yield complaints on any number of topics. The last topic is rare, and a few labels are missing."""

    def draw(draws: Draws) -> Sentence:
        topics = [topic for topic, share in enumerate((0.4, 0.35, 0.3, 0.06)) if draws.random() < share]
        clauses = [draws.pick(list(TOPICS.values())[topic]) for topic in topics]
        clauses += [draws.pick(_FILLERS) for _ in range(3)]
        text = ", ".join(sorted(clauses, key=lambda _: draws.random()))
        return Sentence("", text, [topic for topic in topics if draws.random() > 0.04])

    return distinct_rows(draw)
