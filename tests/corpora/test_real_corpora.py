from collections import Counter
from functools import cache

import pyarrow.compute as pc
import pytest

from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.constructions import contrasts, negation_pairs
from sentlab.pipeline.corpora.overlap import describe_overlap
from sentlab.pipeline.storage import file_sha256
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.vectors.vocabulary import Vocabulary

pytestmark = pytest.mark.mirror


@cache
def read(name, mirror):
    recipe = recipe_for(name)
    assert [file_sha256(mirror / source.name) for source in recipe.sources] == [s.sha256 for s in recipe.sources]
    corpus = recipe.read([mirror / source.name for source in recipe.sources])
    return Dataset(corpus, Vocabulary.of(corpus))


@pytest.mark.parametrize(
    ("name", "sizes", "words"),
    [
        ("sst1", {"train": 8544, "dev": 1101, "test": 2210}, 17_836),
        ("sst2", {"train": 6920, "dev": 872, "test": 1821, "phrases-only": 1624}, 16_188),
        ("mr", {"pool": 10_662}, 18_765),
        ("subj", {"pool": 10_000}, 21_322),
        ("cr", {"pool": 3775}, 5339),
        ("mpqa", {"pool": 10_606}, 6246),
        ("trec", {"train": 5452, "test": 500}, 9592),
    ],
)
def test_split_and_vocabulary_sizes(name, sizes, words, mirror):
    sentences = read(name, mirror).corpus.sentences
    assert Counter(sentences["split"].to_pylist()) == sizes
    labelled = sentences.filter(pc.field("label") >= 0)
    assert len(pc.unique(pc.list_flatten(labelled["tokens"]))) == words


@pytest.mark.parametrize(
    ("name", "sizes", "classes", "first"),
    [
        ("banking77", {"train": 10_003, "test": 3080}, 77, ("I am still waiting on my card?", "card_arrival")),
        (
            "clinc150",
            {"train": 15_000, "dev": 3000, "test": 4500},
            150,
            ("what expression would i use to say i love you if i were an italian", "translate"),
        ),
    ],
)
def test_the_intent_corpora_have_every_row_and_class(name, sizes, classes, first, mirror):
    corpus = read(name, mirror).corpus
    assert Counter(corpus.sentences["split"].to_pylist()) == sizes
    assert len(pc.unique(corpus.sentences["label"])) == len(corpus.info.classes) == classes
    row = corpus.sentences.slice(0, 1).to_pylist()[0]
    assert (row["text"], corpus.info.classes[row["label"]]) == first


def test_banking77_keeps_its_line_breaks_digits_and_currency_signs(mirror):
    dataset = read("banking77", mirror)
    assert any("\n" in text for text in dataset.corpus.sentences["text"].to_pylist())
    assert {"1", "£", "€", "$"} <= set(dataset.words("tokens"))


def test_sst_nodes_and_distinct_phrases(mirror):
    dataset = read("sst1", mirror)
    assert [len(dataset.nodes(dataset.corpus.rows(split))[0]) for split in ("train", "dev", "test")] == [
        318_582,
        41_447,
        82_600,
    ]
    assert len(pc.unique(dataset.corpus.phrases["text"])) == 215_154


@pytest.mark.parametrize(
    ("name", "unit", "rows"),
    [("sst1", "phrases", 159_274), ("sst2", "phrases", 77_616), ("sst2", "glue", 67_349), ("sst2", "sentences", 6920)],
)
def test_training_units(name, unit, rows, mirror):
    dataset = read(name, mirror)
    assert len(dataset.training_examples("tokens", unit, dataset.corpus.rows("train"))) == rows


def test_the_test_trees_hold_enough_negation_pairs_and_the_known_contrasts(mirror):
    dataset = read("sst1", mirror)
    trees = list(dataset.trees(dataset.corpus.rows("test")))
    pairs = list(negation_pairs(list(enumerate(trees))))
    assert min(Counter(pair.positive for pair in pairs).values()) >= 200
    binary = read("sst2", mirror)
    fewer = negation_pairs(list(enumerate(binary.trees(binary.corpus.rows("test")))))
    assert min(Counter(pair.positive for pair in fewer).values()) >= 200
    assert (1, 3) in pairs[0].negated.spans()  # (is not)
    shaped = [tree.labels[x] != tree.labels[y] for tree in trees for x, y, _ in contrasts(tree)]
    assert (len(shaped), sum(shaped)) == (242, 194)


def test_known_overlap(mirror):
    assert describe_overlap(read("trec", mirror).corpus)["test_in_train"] == 10
    assert describe_overlap(read("sst1", mirror).corpus)["test_in_train"] == 2


@pytest.mark.parametrize(
    ("name", "sizes", "classes", "metric"),
    [
        ("conll2000", {"train": 8936, "test": 2012}, 23, "span_f1"),
        ("ewt", {"train": 12_544, "dev": 2001, "test": 2077}, 17, "token_accuracy"),
        ("wnut17", {"train": 3394, "dev": 1009, "test": 1287}, 13, "span_f1"),
        ("goemotions", {"train": 43_410, "dev": 5426, "test": 5427}, 28, "macro_f1"),
        ("sick", {"train": 4500, "dev": 500, "test": 4927}, 3, "accuracy"),
    ],
)
def test_the_corpora_of_other_forms_have_every_row_and_class(name, sizes, classes, metric, mirror):
    corpus = read(name, mirror).corpus
    form = corpus.info.task_form
    assert Counter(corpus.sentences["split"].to_pylist()) == sizes
    assert ((form.counts(corpus.targets) > 0).sum(), len(form.classes), form.metrics[0]) == (classes, classes, metric)


@pytest.mark.parametrize(
    ("name", "sizes", "span"),
    [
        ("emobank", {"train": 8062, "dev": 1000, "test": 1000}, (1.2, 4.6)),
        ("stsb", {"train": 5749, "dev": 1500, "test": 1379}, (0, 5)),
    ],
)
def test_the_corpora_of_numbers_have_every_row(name, sizes, span, mirror):
    corpus = read(name, mirror).corpus
    assert Counter(corpus.sentences["split"].to_pylist()) == sizes
    assert (corpus.targets.min(), corpus.targets.max()) == span
