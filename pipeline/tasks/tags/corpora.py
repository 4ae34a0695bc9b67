"""The corpora of chunks, parts of speech and names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...catalog.drawing import Draws
from ...catalog.recipe import Corpora
from ...catalog.shorthand import drawn, on_github
from ...corpora.sentences import Sentence
from ...portable.text.tokens import LIKE_TRAINING, as_word
from .reading.conll import CONLLU_COLUMNS, Dialect


def _read_tags(file: Path, split: str, classes: tuple[str, ...]) -> Iterator[Sentence]:
    lines = file.read_text("utf-8").split("\n")
    columns, number = Dialect.of(lines[:1000]), {tag: n for n, tag in enumerate(classes)}
    word, tag = map(CONLLU_COLUMNS.index, ("form", "upos")) if columns.is_conllu else (0, -1)
    for block in columns.blocks(lines, file.name):
        words = [as_word(cells[word]) for cells in block.cells]
        yield Sentence(split, " ".join(words), [number[cells[tag]] for cells in block.cells], tokens=words)


def _bio(kinds: str) -> tuple[str, ...]:
    return *(f"{prefix}-{kind}" for prefix in "BI" for kind in kinds.split()), "O"


_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_TAGGED: dict[str, Any] = {"form": "tags", "tokeniser": LIKE_TRAINING}

TAGS = ("B-FIRM", "B-PLACE", "I-FIRM", "I-PLACE", "O")
_SYLLABLES = ("ba", "den", "ko", "lim", "mar", "no", "ril", "sa", "tor", "vu", "wen", "zi")


def tagged(draws: Draws) -> Sentence:
    """Draw a sentence with made-up names. Only the words after a name tell its kind, so a causal model must guess."""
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


class TagCorpora(Corpora, task="tags"):
    synthetic_name = "synthetic-tags"
    recipes = (
        on_github(
            _read_tags,
            "teropa/nlp/f89bc5a15b516208de1cfe2abe9692b7ed9a43e2/resources/corpora/conll2000",
            {
                "train.txt": "82033cd7a72b209923a98007793e8f9de3abc1c8b79d646c50648eb949b87cea",
                "test.txt": "73b7b1e565fa75a1e22fe52ecdf41b6624d6f59dacb591d44252bf4d692b1628",
            },
            prefix="conll2000-",
            name="conll2000",
            classes=_bio("ADJP ADVP CONJP INTJ LST NP PP PRT SBAR UCP VP"),
            credit="Tjong Kim Sang & Buchholz 2000, for research use",
            **_TAGGED,
        ),
        on_github(
            _read_tags,
            "UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb",
            {
                "en_ewt-ud-train.conllu": "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
                "en_ewt-ud-dev.conllu": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
                "en_ewt-ud-test.conllu": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
            },
            name="ewt",
            classes=tuple(_UPOS.split()),
            credit="Silveira et al. 2014, CC BY-SA 4.0",
            **_TAGGED,
        ),
        on_github(
            _read_tags,
            "leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603",
            {
                "wnut17train.conll": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
                "emerging.dev.conll": "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
                "emerging.test.annotated": "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
            },
            name="wnut17",
            classes=_bio("corporation creative-work group location person product"),
            credit="Derczynski et al. 2017, CC BY 4.0",
            **_TAGGED,
        ),
        drawn(tagged, name="synthetic-tags", classes=TAGS, **_TAGGED),
    )
