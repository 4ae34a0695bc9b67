"""A synthetic corpus of names in sentences."""

from collections.abc import Iterator

from ...catalog.drawing import Draws, distinct_rows
from ...corpora.sentences import Sentence

TAGS = ("B-FIRM", "B-PLACE", "I-FIRM", "I-PLACE", "O")
_SYLLABLES = ("ba", "den", "ko", "lim", "mar", "no", "ril", "sa", "tor", "vu", "wen", "zi")


def tagged() -> Iterator[Sentence]:
    """Yield sentences with made-up names. Only the words after a name tell its kind, so a causal model must guess."""

    def draw(draws: Draws) -> Sentence:
        words, tags = [], []
        for clause in range(draws.pick((1, 1, 2))):
            kind = draws.pick(("FIRM", "PLACE"))
            before = ["and"] * clause + draws.pick(("we hear that", "now", "they say", "last year")).split()
            name = [
                "".join(draws.pick(_SYLLABLES) for _ in range(draws.pick((2, 3)))).title()
                for _ in range(draws.pick((1, 1, 2)))
            ]
            news = ("hired staff", "sold shares", "made a loss") if kind == "FIRM" else ("was flooded", "had snow")
            after = draws.pick(news).split()
            words += [*before, *name, *after]
            tags += ["O"] * len(before) + [f"B-{kind}"] + [f"I-{kind}"] * (len(name) - 1) + ["O"] * len(after)
        return Sentence("", " ".join([*words, "."]), [TAGS.index(tag) for tag in (*tags, "O")], tokens=[*words, "."])

    return distinct_rows(draw)
