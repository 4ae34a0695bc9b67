"""The corpora with ordered classes."""

from ...catalog.drawing import Draws
from ...catalog.recipe import Corpora
from ...catalog.shorthand import drawn
from ...catalog.treebanks import SENTIMENTS, sst
from ...corpora.sentences import Sentence
from ...portable.text.tokens import ANY_SCRIPT

STARS, GRADES = ("1", "2", "3", "4", "5"), ("0", "1", "2", "3")
_VERDICTS = (
    ("dreadful", "awful", "vile"),
    ("poor", "disappointing", "dull"),
    ("passable", "ordinary", "fair"),
    ("good", "pleasant", "nice"),
    ("superb", "wonderful", "perfect"),
)
_ASPECTS = ("room", "food", "service", "view", "garden", "breakfast", "pool")
_TRAITS = (("red", "blue", "green", "black"), ("wool", "cotton", "silk", "linen"), ("coat", "scarf", "shirt", "hat"))


def reviews(draws: Draws) -> Sentence:
    """Draw a review whose verdicts are each at most a star from its rating. High ratings are commoner."""
    rating = draws.pick((0, 1, 2, 2, 3, 3, 3, 4, 4, 4))
    near = (min(max(rating + draws.pick((-1, 0, 0, 0, 0, 1)), 0), len(STARS) - 1) for _ in range(3))
    verdicts = (f"{draws.pick(_VERDICTS[stars])} {draws.pick(_ASPECTS)}" for stars in near)
    return Sentence("", ", ".join(verdicts), rating)


def offers(draws: Draws) -> Sentence:
    """Draw a wish and an offer, graded by how many of their colour, cloth and kind agree."""
    wished = [draws.pick(choices) for choices in _TRAITS]
    offered = [draws.pick((wish, draws.pick(of), draws.pick(of))) for wish, of in zip(wished, _TRAITS, strict=True)]
    grade = sum(wish == offer for wish, offer in zip(wished, offered, strict=True))
    return Sentence("", f"I want a {' '.join(wished)}", grade, f"we have a {' '.join(offered)}")


class OrdinalCorpora(Corpora, task="ordinal"):
    synthetic_name = "synthetic-ratings"
    recipes = (
        sst(name="sst1-ordinal", classes=SENTIMENTS, form="ordinal"),
        drawn(reviews, name="synthetic-ratings", classes=STARS, form="ordinal", tokeniser=ANY_SCRIPT),
        drawn(offers, name="synthetic-grades", classes=GRADES, form="ordinal", paired=True, tokeniser=ANY_SCRIPT),
    )
