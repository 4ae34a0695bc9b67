"""A small synthetic corpus for each task but that of one label, generated with a fixed seed."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..corpora.corpus import DEV, TEST, TRAIN
from ..corpora.sentences import Sentence

T = TypeVar("T")

SIZES = {TRAIN: 600, DEV: 150, TEST: 250}
TAGS = ("B-FIRM", "B-PLACE", "I-FIRM", "I-PLACE", "O")
TOPICS = {
    "delivery": ("the parcel came late", "the courier lost it", "shipping took weeks"),
    "price": ("it costs too much", "the bill was wrong", "a fee was added"),
    "quality": ("the lid is cracked", "it broke in a day", "the seams are loose"),
    "safety": ("it caught fire", "the cable sparks"),
}
RELATIONS = ("contradicts", "follows", "open")

_SYLLABLES = ("ba", "den", "ko", "lim", "mar", "no", "ril", "sa", "tor", "vu", "wen", "zi")
_FILLERS = ("hello", "as I said", "thanks anyway", "this is my second order", "please call me", "to be honest")

# Each word with its translation into a made-up language.
_ANIMALS = {"dog": "kano", "cat": "miso", "goat": "bela", "horse": "tuvo", "bird": "piri", "frog": "gorun"}
_LOOKS = {"black": "nuk", "small": "tin", "wet": "mol", "old": "sen"}
_DOINGS = {"see": "vidat", "follow": "sekat", "like": "amat", "hear": "odat"}


class Draws(random.Random):
    def pick(self, choices: Sequence[T]) -> T:
        # Only random() is promised to repeat across Python versions.
        return choices[int(self.random() * len(choices))]


def _corpus(draw: Callable[[Draws], Sentence]) -> Iterator[Sentence]:
    """Yield each split's rows. No row occurs twice."""
    draws, seen = Draws(2017), set()
    for split in (split for split, size in SIZES.items() for _ in range(size)):
        sentence = draw(draws)
        while (sentence.text, sentence.pair) in seen:
            sentence = draw(draws)
        seen.add((sentence.text, sentence.pair))
        yield sentence._replace(split=split)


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

    return _corpus(draw)


def with_topics() -> Iterator[Sentence]:
    """Yield complaints on any number of topics. The last topic is rare, and a few labels are missing."""

    def draw(draws: Draws) -> Sentence:
        topics = [topic for topic, share in enumerate((0.4, 0.35, 0.3, 0.06)) if draws.random() < share]
        clauses = [draws.pick(list(TOPICS.values())[topic]) for topic in topics]
        clauses += [draws.pick(_FILLERS) for _ in range(3)]
        text = ", ".join(sorted(clauses, key=lambda _: draws.random()))
        return Sentence("", text, [topic for topic in topics if draws.random() > 0.04])

    return _corpus(draw)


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

    return _corpus(draw)


def agreeing() -> Iterator[Sentence]:
    """Yield sentences whose verb agrees with a subject that is further back than a 5-gram reaches."""

    def draw(draws: Draws) -> Sentence:
        def animal() -> str:
            return f"the {draws.pick(list(_LOOKS))} {draws.pick(list(_ANIMALS))}"

        plural, verb = draws.pick((False, True)), draws.pick(list(_DOINGS))
        subject, verb = (f"{animal()}s", verb) if plural else (animal(), f"{verb}s")
        text = f"{subject} {draws.pick(('near', 'behind'))} {animal()} {verb} {draws.pick(('us', 'you', 'them'))} ."
        return Sentence("", text, len(text.split()) + 1)

    return _corpus(draw)


def translated() -> Iterator[Sentence]:
    """Yield sentences, and their translation into a made-up language with the verb last and adjectives after nouns."""

    def draw(draws: Draws) -> Sentence:
        def animal() -> tuple[str, str]:
            noun, look = draws.pick(list(_ANIMALS)), draws.pick([None, *_LOOKS])
            if look is None:
                return f"the {noun}", _ANIMALS[noun]
            return f"the {look} {noun}", f"{_ANIMALS[noun]} {_LOOKS[look]}"

        subject, verb, other = animal(), draws.pick(list(_DOINGS)), animal()
        return Sentence("", f"{subject[0]} {verb}s {other[0]}", f"{subject[1]} ta {other[1]} {_DOINGS[verb]}")

    return _corpus(draw)
