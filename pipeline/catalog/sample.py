"""A synthetic sentiment treebank, generated from a small grammar with a fixed seed.

Word order matters in it: "not" flips only the word it precedes, and the clause after "but" decides.
Some sentence labels are noise, so no model can be perfect.
"""

from typing import NamedTuple

from ..corpora.corpus import DEV, TEST, TRAIN
from .drawing import Draws

SIZES = {TRAIN: 2000, DEV: 400, TEST: 800}
_SEED = 2013
_NOISE = 0.04

_ADJECTIVES = {
    -2: "awful dreadful unbearable atrocious abysmal hideous insufferable wretched",
    -1: "dull weak clumsy flat slow messy stale shallow tired bland forced muddled",
    0: "long short quiet familiar modern simple",
    1: "good warm clever funny fresh solid charming lively tender sharp neat sincere",
    2: "superb brilliant wonderful stunning masterful glorious dazzling sublime",
}
_VERBS = {-2: "hated loathed", -1: "disliked regretted", 1: "liked enjoyed", 2: "loved adored"}
_NOUNS = "film plot cast script ending music pacing dialogue story acting camera humour opening finale"
_OPENERS = "honestly frankly overall somehow apparently"


class _Node(NamedTuple):
    sentiment: int  # -2 to 2
    inside: str

    def __str__(self) -> str:
        return f"({self.sentiment + 2} {self.inside})"


def _join(sentiment: int, left: _Node, right: _Node) -> _Node:
    return _Node(max(-2, min(2, sentiment)), f"{left} {right}")


def _sign(sentiment: int) -> int:
    return (sentiment > 0) - (sentiment < 0)


class _Grammar(Draws):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def word(self, words: str, sentiment: int = 0) -> _Node:
        return _Node(sentiment, self.pick(words.split()))

    def rated_word(self, lexicon: dict[int, str]) -> _Node:
        return self.pick([_Node(sentiment, word) for sentiment, words in lexicon.items() for word in words.split()])

    def after(self, words: str, node: _Node) -> _Node:
        return _join(node.sentiment, self.word(words), node)

    def quality(self) -> _Node:
        node = self.rated_word(_ADJECTIVES)
        if self.chance(0.35):
            # Like goes with like, which is all that word2vec can learn sentiment from.
            twin = self.word(_ADJECTIVES[node.sentiment], node.sentiment)
            return _join(node.sentiment, _join(node.sentiment, node, self.word("and")), twin)
        if self.chance(0.3):
            node = _join(node.sentiment + _sign(node.sentiment), self.word("very truly really"), node)
        if self.chance(0.45):
            node = _join(-_sign(node.sentiment), self.word("not hardly never"), node)
        return node

    def clause(self) -> _Node:
        subject = self.after("the this", self.word(_NOUNS))
        if self.chance(0.75):
            predicate = self.after("is was seems feels", self.quality())
            return _join(predicate.sentiment, subject, predicate)
        verb = self.rated_word(_VERBS)
        predicate = _join(verb.sentiment, verb, subject)
        if self.chance(0.3):
            predicate = _join(-_sign(verb.sentiment), self.word("never hardly"), predicate)
        return self.after("i we critics", predicate)

    def sentence(self) -> _Node:
        node = self.clause()
        if self.chance(0.5):
            second = self.clause()
            node = _join(second.sentiment, _join(node.sentiment, node, self.word("but")), second)
        elif self.chance(0.3):
            second = self.clause()
            node = _join(node.sentiment + second.sentiment, _join(node.sentiment, node, self.word("and")), second)
        if self.chance(0.3):
            node = self.after(_OPENERS, node)
        return _join(-node.sentiment if self.chance(_NOISE) else node.sentiment, node, self.word("."))


def sample_trees() -> dict[str, list[str]]:
    """Generate the bracketed trees of each split. No sentence occurs twice."""
    grammar = _Grammar(_SEED)
    seen: set[str] = set()
    trees: dict[str, list[str]] = {split: [] for split in SIZES}
    for split, size in SIZES.items():
        while len(trees[split]) < size:
            sentence = grammar.sentence()
            if sentence.inside not in seen:
                seen.add(sentence.inside)
                trees[split].append(str(sentence))
    return trees
