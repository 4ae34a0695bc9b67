import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.corpora.trees import balanced_tree, read_tree, right_branching_tree
from sentlab.pipeline.parsing.chart import best_cuts, span_probabilities
from sentlab.pipeline.parsing.learning import bracket_f1, trees_of
from sentlab.pipeline.parsing.parser import Parser
from sentlab.pipeline.parsing.shapes import make_trees


def every_tree(start, end):
    if end - start == 1:
        return [[]]
    halves = ((every_tree(start, cut), every_tree(cut, end)) for cut in range(start + 1, end))
    return [[(start, end), *left, *right] for lefts, rights in halves for left in lefts for right in rights]


def read_off(cuts, start, end):
    cut = cuts[start, end]
    return [] if end - start == 1 else [(start, end), *read_off(cuts, start, cut), *read_off(cuts, cut, end)]


@given(st.integers(2, 7), st.integers(0, 99))
def test_the_chart_agrees_with_listing_every_tree(words, seed):
    scores, trees = np.random.default_rng(seed).normal(0, 3, (words + 1, words + 1)), every_tree(0, words)
    weights = np.exp([sum(scores[span] for span in tree) for tree in trees])
    assert read_off(best_cuts(scores), 0, words) == trees[weights.argmax()]
    likely = span_probabilities(scores)
    for span in {span for tree in trees for span in tree}:
        assert likely[span] == pytest.approx(weights[[span in tree for tree in trees]].sum() / weights.sum())


def test_trees_by_rule():
    assert balanced_tree(list("abcde")).spans()[5:] == [(0, 2), (2, 4), (0, 4), (0, 5)]
    assert right_branching_tree(list("abcd")).spans()[4:] == [(2, 4), (1, 4), (0, 4)]


def test_bracket_f1_counts_neither_words_nor_the_whole_sentence():
    gold = read_tree("(2 (2 (2 a) (2 b)) (2 (2 c) (2 d)))")
    assert bracket_f1([right_branching_tree(gold.leaves)], [gold]) == 0.5


def test_it_learns_the_samples_grammar(small_parser):
    scores = small_parser.about["bracket_f1"]["dev"]
    assert scores["parsed"] > 0.9 > 0.7 > max(scores["balanced"], scores["right-branching"])


@pytest.mark.parametrize("kind", ["parsed", "balanced", "right-branching"])
def test_a_sentence_of_any_length_gets_a_whole_tree(small_parser, kind):
    sentences = [(["not", "新", "."] * 400)[:length] for length in (0, 1, 2, 80, 81, 1200)]
    for leaves, tree in zip(sentences, make_trees(sentences, kind, small_parser), strict=True):
        spans, inner = tree.spans(), slice(len(tree.leaves), None)
        assert tree.leaves == (leaves or [""])
        assert sorted(tree.left[inner] + tree.right[inner]) == list(range(len(spans) - 1))
        assert all(spans[a][1] == spans[b][0] for a, b in zip(tree.left[inner], tree.right[inner], strict=True))


def test_a_saved_parser_gives_the_same_trees_alone_or_in_a_batch(small_parser, sample, tmp_path):
    sentences = [tree.leaves for tree in trees_of(sample.corpus, "dev")][:40]
    small_parser.save(tmp_path)
    parser = Parser.load(tmp_path)
    assert [parser.parse([leaves])[0] for leaves in sentences] == small_parser.parse(sentences)
