import numpy as np
import pyarrow.compute as pc
import pytest

from sentlab.pipeline.corpora.constructions import contrasts, negation_pairs
from sentlab.pipeline.corpora.overlap import describe_overlap
from sentlab.pipeline.corpora.trees import read_tree
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.inspection import neighbours, strong_filters
from sentlab.pipeline.training.probes import run_probes
from tests.builders import build_model, random_vectors, spec_for, treebank


def probed(dataset, name, **settings):
    fit = Fit(spec_for(name, **settings), dataset, None)
    list(fit.epochs())
    table = run_probes(fit)
    return fit, {
        p: table.filter(pc.field("probe") == p)["right"].to_numpy() for p in table["probe"].unique().to_pylist()
    }


def test_negation_pairs_follow_the_stated_rules():
    trees = [
        "(4 (2 It) (4 (2 's) (4 (2 very) (3 Good))))",
        "(3 (2 he) (3 (2 was) (4 (2 very) (3 good))))",
        "(1 (2 it) (1 (2 is) (1 (2 not) (3 good))))",
        "(2 (2 it) (2 (2 is) (2 long)))",
        "(1 (2 they) (1 (2 are) (1 dull)))",
    ]
    pairs = list(negation_pairs(list(enumerate(map(read_tree, trees)))))
    assert [(pair.row, pair.positive, " ".join(pair.negated.leaves)) for pair in pairs] == [
        (0, True, "this is not very Good"),
        (4, False, "this is not dull"),
    ]
    assert pairs[1].plain.leaves == ["this", "is", "dull"]


def test_contrasts():
    assert list(contrasts(read_tree("(3 (1 (1 dull) (2 but)) (3 warm))"))) == [(0, 2, 4)]
    assert not list(contrasts(read_tree("(3 (1 dull) (3 (2 but) (3 warm)))")))


def test_probes_tell_a_bag_of_words_from_a_model_that_composes(sample):
    (bag, bags), (_, trees) = probed(sample, "nb"), probed(sample, "rntn", epochs=15)
    test = bag.sentences.take(bag.split.test)
    np.testing.assert_array_equal(bags["shuffled"], bag.model.predict(test).argmax(axis=1) == test.labels)
    assert trees["shuffled"].mean() < 0.7
    assert bags["but"].mean() < 0.5 < 0.8 < trees["but"].mean()
    # The sample's grammar never negates "X and Y", so no model can have learnt what that means.
    pairs = negation_pairs(list(enumerate(sample.trees(bag.split.test))))
    taught = ["and" not in pair.plain.leaves for pair in pairs if pair.positive]
    assert bags["negated_positive"][taught].mean() < 0.5 < 0.8 < trees["negated_positive"][taught].mean()
    assert trees["negated_negative"].mean() > 0.8


def test_a_model_that_ignores_its_input_passes_no_negation_case(sample):
    answers = probed(sample, "majority")[1]
    assert [answers[probe].mean() for probe in ("negated_positive", "negated_negative", "but")] == [0, 0, 0]


def test_leakage_is_counted_and_follows_the_training_unit():
    train = ["(3 (2 very) (3 good))", "(1 bad)", "(3 BAD)"]
    dataset = treebank(train, dev=["(3 fine)"], test=["(3 good)", "(1 bad)", "(1 poor)"])
    counts = {"rows": 7, "duplicates": 3, "conflicting": 3, "test_in_train": 1, "dev_in_train": 0, "test_in_dev": 0}
    assert describe_overlap(dataset.corpus) == counts
    for unit, seen in {"phrases": [True, True, False], "sentences": [False, True, False]}.items():
        assert probed(dataset, "nb", unit=unit)[0].predictions()["seen"].to_pylist()[1:] == seen


def test_a_length_cap_drops_only_training_rows(sample):
    fit = Fit(spec_for("nb", longest=3), sample, None)
    assert fit.train.lengths.max() == 3 < fit.sentences.take(fit.split.test).lengths.max()


def test_a_planted_filter_is_found_with_its_ngram():
    model = build_model("cnn-non-static", widths=[2], maps=3)
    table, arrays = model.word_vectors(), model.arrays
    arrays.filters[[1, 4]] = table[[7, 3]]
    arrays.output[1, 1] = 1
    best = next(f for f in strong_filters(model, Examples.of([[1, 2, 7, 3, 9], [3, 7], [5]])) if f["class"] == 1)
    assert (best["ngrams"][0], best["width"], best["of"]) == ("w7 w3", 2, 3)


@pytest.mark.parametrize("name", ["cnn-non-static", "cnn-multichannel"])
def test_neighbours_before_and_after_tuning(name):
    model, vectors = build_model(name), random_vectors()
    unchanged = neighbours(model, vectors, ["w1", "absent"])
    model.word_vectors()[int(unchanged[0]["after"][4][1:])] = model.word_vectors()[1]
    (moved,) = neighbours(model, vectors, ["w1"])
    assert moved["before"] == unchanged[0]["after"]
    assert moved["after"][0] == moved["before"][4]
    assert neighbours(build_model("cnn-static"), vectors, ["w1"]) == []
