import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from sentlab.pipeline.models.counting.coefficients import to_scipy
from sentlab.pipeline.models.linear.terms import learn_terms
from sentlab.pipeline.portable.text.terms import Terms
from sentlab.pipeline.portable.text.tokens import any_script_tokens

WORDS = st.sampled_from(["good", "Good", "goodness", "not", "isn't", "bad!", "电影很棒", "naïve", "042x"])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=6)


@given(TEXTS, TEXTS)
def test_features_are_scikit_learns(train, new):
    terms, learnt = learn_terms(train, 10**6)
    twins = [
        TfidfVectorizer(tokenizer=any_script_tokens, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ]
    columns = [[twin.fit(train).vocabulary_, block] for twin, block in zip(twins, terms.terms, strict=True)]
    assert all(sorted(map(ours.number, theirs)) == list(range(len(ours))) for theirs, ours in columns)
    later = to_scipy(Terms.from_weights(terms.as_weights()).features([*new, ""]))
    for texts, found in ((train, learnt), ([*new, ""], later)):
        blocks = [
            twin.transform(texts).toarray()[:, [theirs[term] for term in sorted(theirs, key=ours.number)]]
            for twin, (theirs, ours) in zip(twins, columns, strict=True)
        ]
        assert found.toarray() == pytest.approx(np.hstack(blocks), abs=1e-6)


def test_past_the_limit_the_terms_that_most_texts_have_are_kept():
    terms, features = learn_terms(["ab x", "ab y", "ab z"], 7)
    assert "ab" in terms.terms[0]
    assert all(piece in terms.terms[1] for piece in (" a", "ab", "b ", " ab", "ab ", " ab "))
    assert features.shape == (3, 7)
