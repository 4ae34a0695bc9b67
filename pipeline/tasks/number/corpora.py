"""The corpora with a number for a text or a pair."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...catalog.drawing import Draws
from ...catalog.recipe import Corpora, Recipe
from ...catalog.shorthand import drawn, github_sources, on_github
from ...corpora.corpus import Corpus, CorpusInfo
from ...corpora.sentences import Sentence, build_corpus
from ...portable.text.tokens import ANY_SCRIPT

_OF_NUMBERS: dict[str, Any] = {"classes": (), "form": "number", "tokeniser": ANY_SCRIPT}
_WORTH = {"awful": -0.9, "poor": -0.55, "plain": -0.1, "decent": 0.2, "good": 0.5, "superb": 0.9}
_PARTS = ("room", "staff", "view", "bed", "pool", "food", "garden", "lobby")


def _read_emobank(recipe: Recipe, files: Sequence[Path]) -> Corpus:
    """Read the valence, from 1 for the most negative to 5."""
    with files[0].open(encoding="utf-8", newline="") as lines:
        sentences = [Sentence(row["split"], row["text"].strip(), float(row["V"])) for row in csv.DictReader(lines)]
    return build_corpus(recipe.info, sentences, recipe.tokenise)


def _read_stsb(file: Path, split: str, classes: tuple[str, ...]) -> Iterator[Sentence]:
    with file.open(encoding="utf-8", newline="") as lines:
        for first, second, score in csv.reader(lines):
            yield Sentence(split, first.strip(), float(score), second.strip())


def _reviews(draws: Draws) -> Sentence:
    """Draw a review whose score is the sum of what its adjectives are worth, and some noise."""
    words = [draws.pick(list(_WORTH)) for _ in range(3)]
    text = ", ".join(f"the {draws.pick(_PARTS)} was {word}" for word in words)
    return Sentence("", text, round(5 + sum(map(_WORTH.__getitem__, words)) + draws.random() - draws.random(), 2))


def _lists(draws: Draws) -> Sentence:
    """Draw a pair of lists, whose score is the share of things that are in both, and some noise."""
    first, second = (sorted(_PARTS, key=lambda _: draws.random())[:4] for _ in range(2))
    score = round(len({*first} & {*second}) / 4 + draws.random() / 5, 2)
    return Sentence("", f"we liked the {', '.join(first)}", score, f"we liked the {', '.join(second)}")


class NumberCorpora(Corpora, task="number"):
    synthetic_name = "synthetic-numbers"
    recipes = (
        Recipe(
            CorpusInfo(name="emobank", credit="Buechel & Hahn 2017, CC BY-SA 4.0", **_OF_NUMBERS),
            github_sources(
                "JULIELab/EmoBank/248ce2a43e165a66d31aeaed83cff9641d6654e0/corpus",
                {"emobank.csv": "1ade4a4a453e880c0f39d0536d2b355e8a716e0cf88236c64cdb4d438cf9605b"},
            ),
            _read_emobank,
        ),
        on_github(
            _read_stsb,
            "PhilipMay/stsb-multi-mt/30de0dec4ee199b7f42351d3f1a0b19592955385/data",
            {
                "stsb-en-train.csv": "e1e84fec60bbb598735552f54a35f4949904a484750fd2cb11e2720e49f63da6",
                "stsb-en-dev.csv": "d29586e96558c4eb52cf5ea5d14e9c24d3bf0e44f111b017caba43a5adc33226",
                "stsb-en-test.csv": "11523b625219e94e9ca05d2816b5f02cac1614c5894fe657376fa0806378d053",
            },
            name="stsb",
            credit="Cer et al. 2017, scores CC BY-SA 4.0",
            paired=True,
            **_OF_NUMBERS,
        ),
        drawn(_reviews, name=synthetic_name, **_OF_NUMBERS),
        drawn(_lists, name="synthetic-similarity", paired=True, **_OF_NUMBERS),
    )
