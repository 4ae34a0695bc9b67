"""A synthetic corpus of pairs. That of single texts is the treebank of `catalog/sample.py`."""

from collections.abc import Iterator

from ...catalog.drawing import Draws, distinct_rows
from ...corpora.sentences import Sentence

RELATIONS = ("contradicts", "follows", "open")


def paired() -> Iterator[Sentence]:
    """Yield pairs in which order counts: a sentence follows from one with more detail, but not the other way round."""

    def draw(draws: Draws) -> Sentence:
        animal, detail = draws.pick(("dog", "cat", "horse", "goat", "fox")), draws.pick(("black", "small", "wet"))
        doing = f"{draws.pick(('running', 'sleeping', 'eating', 'playing'))} {draws.pick(('in', 'near', 'behind'))}"
        place = f"the {draws.pick(('barn', 'park', 'yard', 'wood'))}"
        plain, detailed = f"a {animal} is {doing} {place}", f"a {detail} {animal} is {doing} {place}"
        denied, unrelated = f"no {animal} is {doing} {place}", f"a {draws.pick(('bird', 'cow'))} is {doing} {place}"
        label = draws.pick(range(len(RELATIONS)))
        cases = ([(detailed, denied), (denied, plain)], [(detailed, plain)], [(plain, detailed), (unrelated, plain)])
        first, second = draws.pick(cases[label])
        return Sentence("", first, label, second)

    return distinct_rows(draw)
