"""The corpora of sources with their targets."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...catalog.drawing import Draws
from ...catalog.recipe import Corpora
from ...catalog.shorthand import drawn, github_sources, on_github, recipe_of, spaced_lines
from ...corpora.corpus import DEV, TEST, TRAIN
from ...corpora.sentences import Sentence
from ...forms.base import Scoring
from ...portable.text.tokens import AS_SPACED


def _read_scan(file: Path, split: str, classes: tuple[str, ...]) -> Iterator[Sentence]:
    for line in spaced_lines(file):
        command, actions = line.removeprefix("IN: ").split(" OUT: ")
        yield Sentence(split, command, actions)


def _read_multi30k(files: Sequence[Path], classes: tuple[str, ...]) -> Iterator[Sentence]:
    for split, german, english in zip((TRAIN, DEV, TEST), files[::2], files[1::2], strict=True):
        for text, target in zip(spaced_lines(german), spaced_lines(english), strict=True):
            yield Sentence(split, text, target)


_SCAN = "brendenlake/SCAN/c4b756cbc010d75c912f16c42c8f15dc6b7e6c8f"
_MULTI30K = github_sources(
    "multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok",
    {
        "train.lc.norm.tok.de": "cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505",
        "train.lc.norm.tok.en": "08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119",
        "val.lc.norm.tok.de": "97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00",
        "val.lc.norm.tok.en": "46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec",
        "test_2016_flickr.lc.norm.tok.de": "c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4",
        "test_2016_flickr.lc.norm.tok.en": "5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2",
    },
    prefix="multi30k-",
)
_PAIRED: dict[str, Any] = {"form": "seq2seq", "classes": (), "tokeniser": AS_SPACED}
# These texts are already cut into words, so BLEU must not cut them again.
_CUT: dict[str, Any] = _PAIRED | {"scoring": Scoring(words="none")}
_EXACT: dict[str, Any] = _PAIRED | {"scoring": Scoring(metric="exact_match", words="none")}

# Each word with its translation into a made-up language.
_ANIMALS = {"dog": "kano", "cat": "miso", "goat": "bela", "horse": "tuvo", "bird": "piri", "frog": "gorun"}
_LOOKS = {"black": "nuk", "small": "tin", "wet": "mol", "old": "sen"}
_DOINGS = {"see": "vidat", "follow": "sekat", "like": "amat", "hear": "odat"}


def translated(draws: Draws) -> Sentence:
    """Draw a sentence, and its translation into a made-up language with the verb last and adjectives after nouns."""

    def animal() -> tuple[str, str]:
        noun, look = draws.pick(list(_ANIMALS)), draws.pick([None, *_LOOKS])
        if look is None:
            return f"the {noun}", _ANIMALS[noun]
        return f"the {look} {noun}", f"{_ANIMALS[noun]} {_LOOKS[look]}"

    subject, verb, other = animal(), draws.pick(list(_DOINGS)), animal()
    return Sentence("", f"{subject[0]} {verb}s {other[0]}", f"{subject[1]} ta {other[1]} {_DOINGS[verb]}")


class Seq2SeqCorpora(Corpora, task="seq2seq"):
    synthetic_name = "synthetic-seq2seq"
    recipes = (
        on_github(
            _read_scan,
            f"{_SCAN}/simple_split",
            {
                "tasks_train_simple.txt": "941bb8a088c5f53ceff12fde902dc008933cf0c4203cc672c47b5f79d73262dd",
                "tasks_test_simple.txt": "1fe1c8f5a19d0dc40e41bab94278f45f66f3dc415a978bd29855a23440610fc6",
            },
            name="scan",
            credit="Lake & Baroni 2018, BSD licence",
            **_EXACT,
        ),
        on_github(
            _read_scan,
            f"{_SCAN}/length_split",
            {
                "tasks_train_length.txt": "b034212dc7cf87ce62f3a067dd6ad49c4d5cd18d51d615d13825516bcb1ebbc2",
                "tasks_test_length.txt": "0760752ed34a75116ae11dcc1ee17526b7500060da1366540730fa24894d7db3",
            },
            name="scan-length",
            credit="Lake & Baroni 2018, BSD licence",
            **_EXACT,
        ),
        recipe_of(_read_multi30k, _MULTI30K, name="multi30k", credit="Elliott et al. 2016, non-commercial", **_CUT),
        drawn(translated, name="synthetic-seq2seq", **_CUT),
    )
