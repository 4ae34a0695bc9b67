"""What `fit` reads: a slower encoder, a second one or more of a long text only where that clearly gains."""

import numpy as np
import pandas as pd
import pytest

from sentlab.pipeline.features.encoded import EncodedTexts, keys_of
from sentlab.pipeline.features.sources import ENGLISH, OTHER_ENGLISH
from sentlab.pipeline.fitting.plans import encoders
from sentlab.pipeline.fitting.plans.planning import Choices, design_fit
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.workspace import Workspace

ROWS = 120


def reading(here, monkeypatch, knows, passages=1, telling=0):
    """Each encoder `knows` some of the two bits of a row's label, from one of its passages. Its words tell nothing."""
    random = np.random.default_rng(0)
    labels, bits = np.arange(ROWS) % 4, {}
    texts = [
        ["".join(random.choice(list("abc  "), 900 if passages > 1 else 30)) for _ in range(passages)] for _ in labels
    ]
    for label, parts in zip(labels, texts, strict=True):
        bits[parts[telling][3:28]] = label % 2, label // 2
    pd.DataFrame({"text": list(map("".join, texts)), "label": labels}).to_csv("rows.csv", index=False)

    def encoded_in(workspace, read, source):
        told = np.array([next((of for mark, of in bits.items() if mark in text), (0.5, 0.5)) for text in read])
        vectors = np.hstack([told * knows[source[0]], random.standard_normal((len(read), 6)) / 8])
        return EncodedTexts.of(keys_of(read), vectors[:, None].astype(np.float32), 0)

    monkeypatch.setattr(encoders, "encoded_in", encoded_in)
    monkeypatch.setattr(encoders, "locate", str)
    corpus = design_fit(OwnFiles(path="rows.csv"), Choices(Overrides(models=["nb"])), Workspace(here)).planner.corpus
    return encoders.best_reading(ENGLISH, False, corpus, Workspace(here))


@pytest.mark.parametrize(
    ("quick", "slow", "chosen", "cost"),
    [
        ((1, 0), (1, 0), {ENGLISH}, ""),
        ((0, 0), (1, 0), {OTHER_ENGLISH}, "2 times as fast"),
        ((1, 0), (0, 1), {ENGLISH, OTHER_ENGLISH}, "3 times as fast"),
    ],
)
def test_a_slower_encoder_is_used_only_for_what_it_adds(here, monkeypatch, quick, slow, chosen, cost):
    found = reading(here, monkeypatch, {ENGLISH: quick, OTHER_ENGLISH: slow})
    assert (set(found.encoders), found.passages, found.words_lead) == (chosen, None, False)
    assert cost in "".join(found.notes) and bool(found.notes) == bool(cost)


@pytest.mark.parametrize(("telling", "read"), [(0, 1), (2, 3)])
def test_a_long_text_is_read_as_far_as_that_helps(here, monkeypatch, telling, read):
    found = reading(here, monkeypatch, {ENGLISH: (1, 1), OTHER_ENGLISH: (0, 0)}, 5, telling)
    assert found.passages == read and f"first {read},000 characters" in found.notes[-1]
