import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.catalog.sample import sample_trees
from sentlab.pipeline.corpora.corpus import UNLABELLED
from sentlab.pipeline.corpora.trees import read_tree
from sentlab.pipeline.messages import SentlabError
from tests.builders import treebank


def test_leaves_come_first_and_the_root_last():
    tree = read_tree("(1 (2 not) (4 (2 very) (3 good)))")
    assert tree.leaves == ["not", "very", "good"]
    assert tree.labels == [2, 2, 3, 4, 1]
    assert (tree.left[3:], tree.right[3:]) == ([1, 0], [2, 3])
    assert tree.spans() == [(0, 1), (1, 2), (2, 3), (1, 3), (0, 3)]


def test_a_no_break_space_stays_inside_its_leaf():
    assert read_tree("(2 (2 8\u00a01\\/2) (2 ,))\r").leaves == ["8\u00a01\\/2", ","]


def test_unary_and_ternary_nodes_are_binarised():
    tree = read_tree("(4 (3 (2 a) (1 (0 b)) (2 c)))")
    assert (tree.labels, tree.spans()[3:]) == ([2, 1, 2, -1, 4], [(1, 3), (0, 3)])


@pytest.mark.parametrize("line", ["(2 (2 a) (2 b)", "(2 a))", "(2 a) (2 b)", "(NP a)", "(2)", "a", "(7 a)", "(2 a (("])
def test_a_broken_tree_is_named_by_its_line(line):
    with pytest.raises(SentlabError, match="train trees, line 2"):
        treebank(["(3 fine)", line])


# A node is a label with either a word or a list of one to three nodes.
LABELS = st.integers(0, 4)
WORDS = st.sampled_from(["a", "Good", "3", "n't", "-LRB-", "8\u00a01\\/2"])
NODES = st.recursive(
    st.tuples(LABELS, WORDS), lambda nodes: st.tuples(LABELS, st.lists(nodes, min_size=1, max_size=3)), max_leaves=12
)
TREES = st.tuples(LABELS, st.lists(NODES, min_size=1, max_size=3))


def brackets(node):
    label, inside = node
    return f"({label} {inside if isinstance(inside, str) else ' '.join(map(brackets, inside))})"


def words_of(node):
    _, inside = node
    return [inside] if isinstance(inside, str) else [word for child in inside for word in words_of(child)]


def labels_by_span(node, start=0):
    """Return the label that each span should have once the tree is binary."""
    label, inside = node
    end, labels = start + len(words_of(node)), {}
    if not isinstance(inside, str):
        child_start = start
        for child in inside:
            labels[child_start, end] = UNLABELLED  # this child joined with those to its right
            labels |= labels_by_span(child, child_start)
            child_start += len(words_of(child))
    return labels | {(start, end): label}


def assert_whole(tree):
    spans, leaves = tree.spans(), len(tree.leaves)
    assert len(tree.labels) == 2 * leaves - 1
    assert spans[-1] == (0, leaves)
    assert sorted(tree.left[leaves:] + tree.right[leaves:]) == list(range(len(spans) - 1))
    for left, right in zip(tree.left[leaves:], tree.right[leaves:], strict=True):
        assert spans[left][1] == spans[right][0]


@given(TREES)
def test_a_well_formed_tree_keeps_its_leaves_spans_and_labels(node):
    tree = read_tree(brackets(node))
    assert_whole(tree)
    assert tree.leaves == words_of(node)
    assert dict(zip(tree.spans(), tree.labels, strict=True)) == labels_by_span(node)


@given(st.lists(st.sampled_from(["(", ")", "(2 ", "(3 a)", " b "]), max_size=12).map("".join))
def test_any_text_gives_a_whole_tree_or_a_value_error(text):
    try:
        tree = read_tree(text)
    except ValueError:
        return
    assert_whole(tree)


def test_a_binary_task_keeps_the_phrases_of_neutral_training_trees():
    dataset = treebank(["(2 (3 Good) (1 (2 -) (1 low-key)))", "(4 (3 Good) (2 !))"])
    assert dataset.corpus.sentences["split"].to_pylist() == ["phrases-only", "train", "dev", "test"]

    def spelt(unit):
        examples, words = (
            dataset.training_examples("tokens", unit, dataset.corpus.rows("train")),
            dataset.words("tokens"),
        )
        spans = zip(examples.starts, examples.ends, examples.labels, strict=True)
        return [(" ".join(words[word] for word in examples.words[start:end]), label) for start, end, label in spans]

    assert spelt("phrases") == [("good", 1), ("low key", 0), ("low key", 0), ("good !", 1)]
    assert spelt("glue") == [("good", 1), ("good !", 1)]
    assert spelt("sentences") == [("good !", 1)]


def test_the_sample_repeats_and_shares_no_sentence_between_splits(sample):
    assert sample_trees() == sample_trees()
    texts = sample.corpus.sentences["text"].to_pylist()
    assert len(set(texts)) == len(texts) > 3000
