"""How alike texts are, by a sentence encoder or, without one, by tf-idf."""

from collections.abc import Sequence

import numpy as np

from ..features.encoded import keys_of
from ..fitting.plans.encoders import first_encoder
from ..models.frozen_encoders import source_of
from ..models.linear.terms import learn_terms
from ..portable.ridge.features import directions, passages
from ..studies.preparing.datasets import encoded_in
from ..workspace import Workspace

_MOST_TERMS = 100_000


def cosines_among(
    texts: Sequence[str], done: Sequence[str], encoder: str | None, workspace: Workspace
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cosines between the texts, and each one's highest with any that is `done`. Their starts are read."""
    starts, count = [passages(text, 1)[0] for text in (*texts, *done)], len(texts)
    if name := first_encoder(encoder, texts):
        encoded = encoded_in(workspace, starts, source_of(name))
        by_depth = encoded.vectors[encoded.places(keys_of(starts))[0]].swapaxes(0, 1)
        points = np.hstack([directions(of, of[:count].mean(axis=0))[0] for of in by_depth]) * len(by_depth) ** -0.5
        cosines = points[:count] @ points.T
    else:
        words = learn_terms(starts, _MOST_TERMS)[1]
        words = words * (1 / np.sqrt(words.power(2).sum(axis=1)).clip(min=1e-6))[:, None]
        cosines = (words.tocsr()[:count] @ words.T).toarray()
    return cosines[:, :count], cosines[:, count:].max(axis=1, initial=0)
