"""Sequence-to-sequence: pieces of words, the search, cached decoding and the scores."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import sacrebleu
import torch
from hypothesis import given, strategies

from benchmarks.twins.decoding import Recomputing
from sentlab.pipeline.catalog import memory
from sentlab.pipeline.catalog.drawing import distinct_rows
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.identity.spec import TrialSpec
from sentlab.pipeline.metrics.translation import bleu, chrf
from sentlab.pipeline.models.decoders.search import _largest, beam_search
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.portable.text.tokens import plain_spaces
from sentlab.pipeline.storage import file_sha256
from sentlab.pipeline.tasks.multi_label.corpora import with_topics
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.vectors.vocabulary import Vocabulary
from sentlab.pipeline.vectors.written_words import END, PADDING, UNKNOWN, Pieces

SENTENCES = [row.text for row in distinct_rows(with_topics)][:200]


@given(strategies.text(min_size=1))
def test_pieces_join_to_the_text_that_they_were_cut_from(text):
    pieces = Pieces.learnt_from([*SENTENCES, text])
    assert pieces.join(pieces.cut(text)) == plain_spaces(text)


def test_common_words_are_whole_pieces_and_new_ones_are_spelt_out():
    pieces = Pieces.learnt_from(SENTENCES)
    assert [pieces.names[number] for number in pieces.cut("the parcel, late")] == ["▁the", "▁parcel", ",", "▁late"]
    assert pieces.join(pieces.cut("unheard")) == "unheard"
    assert (pieces.cut("é")[-1], END in pieces.cut("</s>")) == (UNKNOWN, False)
    assert pieces.names == Pieces.learnt_from(SENTENCES[::-1]).names
    assert max(map(len, Pieces.learnt_from(["aback", "abacus"] * 50).names[3:])) == 1


def by_table(table):
    """Return a decoder whose next word depends on the source, the position and the last word."""

    def next_words(words, source, state):
        position = state[0] if state else torch.zeros_like(words)
        scores = table[source[0], position, words].clone()
        scores[:, [PADDING, UNKNOWN]] = -torch.inf
        return scores.log_softmax(1), [position + 1]

    return next_words


def test_a_wide_beam_finds_the_best_output_and_a_beam_of_one_is_greedy():
    table = 2 * torch.randn(12, 4, 5, 5, generator=torch.Generator().manual_seed(0))
    decoder, sources = by_table(table), [torch.arange(12)]

    def scores(source, written):
        last = torch.tensor([[END, *written][-1]])
        return decoder(last, [torch.tensor([source])], [torch.tensor([len(written)])])[0][0]

    def merit(source, output):
        return np.mean([scores(source, output[:at])[word] for at, word in enumerate([*output, END])])

    def greedy(source, written=()):
        word = int(scores(source, written).argmax()) if len(written) < 4 else END
        return list(written) if word == END else greedy(source, (*written, word))

    every = [list(output) for length in range(4) for output in product((3, 4), repeat=length)]
    best = [max(every, key=lambda output: merit(source, output)) for source in range(12)]
    assert beam_search(decoder, sources, 64, 4) == best
    assert beam_search(decoder, sources, 1, 4) == list(map(greedy, range(12))) != best
    assert beam_search(decoder, sources, 3, 4) == [beam_search(decoder, [one[None]], 3, 4)[0] for one in sources[0]]


@pytest.mark.parametrize("words", [7, 512, 1000])
def test_the_quick_way_to_the_likeliest_words_is_torchs(words):
    scores = torch.randn(200, words, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(tuple(_largest(scores, 4)), tuple(scores.topk(4)))


@pytest.mark.parametrize("beam", [1, 4])
def test_decoding_ends_though_the_model_never_would(beam):
    table = torch.zeros(1, 30, 5, 5)
    table[..., END] = -1e4
    assert len(beam_search(by_table(table), [torch.tensor([0])], beam, 30)[0]) == 30


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("lstm", {}),
        ("gru", {"attention": False}),
        ("convs2s", {"width": 4}),
        ("transformer", {}),
        ("transformer", {"positions": "sinusoidal"}),
    ],
    ids=str,
)
def test_cached_decoding_equals_recomputing(name, settings):
    corpus, kind = recipe_for("synthetic-seq2seq").read([]), entry_for(name).model.Settings
    settings = (
        kind.defaults_for("seq2seq") | {"unit": "sentences", "hidden": 32, "word_dim": 32, "batch_size": 16} | settings
    )
    spec = TrialSpec(corpus="", model=name, settings=settings | {"epochs": 2}, seed=0, fold=0, metric="bleu", hashes={})
    fit = Fit(spec, Dataset(corpus, Vocabulary.of(corpus)), None)
    for epoch in (1, 2):
        fit.model.train_epoch(fit.train, epoch)
    asked = fit.sentences.take(fit.split.dev[:40])
    cached, fit.model.network = fit.model.predict(asked), Recomputing(fit.model.network)
    assert cached.tolist() == fit.model.predict(asked).tolist()
    assert len(set(cached)) > 1


@pytest.mark.parametrize("name", ["lstm", "convs2s", "transformer"])
def test_a_targets_padding_adds_nothing_to_the_loss(name):
    kind, words = entry_for(name).model, ["", "<unk>", "</s>", *"abcdef"]
    settings = kind.Settings(**kind.Settings.defaults_for("seq2seq") | {"hidden": 16, "word_dim": 16})
    model = kind(settings, Task(words, 0, form="seq2seq", target_words=tuple(words)))
    pairs = replace(Examples.of([[3, 4], [5, 6], [7, 3]]), labels=np.array(["abcdef", "f", "cab"], object))
    (batch,) = model.batches(pairs, 1)
    model.network.eval()
    assert model.loss(batch).item() == pytest.approx(sum(model.loss(batch.take([row])).item() for row in range(3)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(lambda a, b: bleu(a, b, "13a"), sacrebleu.corpus_bleu), (chrf, sacrebleu.corpus_chrf)],
    ids=["bleu", "chrf"],
)
def test_a_score_is_sacrebleus_and_its_error_is_that_of_new_test_sets(ours, theirs):
    random = np.random.default_rng(0)

    def drawn():
        references = random.choice(SENTENCES, 30).tolist()
        kept = random.uniform(0.5, 1, 30)
        return [
            " ".join(w for w in text.split() if random.random() < share)
            for text, share in zip(references, kept, strict=True)
        ], references

    outputs, references = drawn()
    assert ours(outputs, references).value == pytest.approx(theirs(outputs, [references]).score / 100)
    assert ours(references, references).value == pytest.approx(1)
    scores = [ours(*drawn()) for _ in range(120)]
    errors = [score.influence.std() / 30**0.5 for score in scores]
    assert np.mean(errors) == pytest.approx(np.std([score.value for score in scores]), rel=0.2)


def test_bleu_does_not_cut_multi30k_again():
    form, targets = recipe_for("multi30k").info.task_form, np.array(["a man &apos;s dog runs home ."], object)
    found = form.given(np.arange(1), targets, np.array(["a man &apos;s dog runs away ."], object))
    assert form.score(found, "bleu").value == pytest.approx((6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)


def test_only_the_place_of_a_key_tells_the_answer_in_the_test_of_memory():
    for row in memory.single(8):
        words = row.text.split()
        places = [at for at, word in enumerate(words) if word in memory.KEYS]
        assert (words[-8], places[-1]) == (memory.KEYS[row.label], len(words) - 8)
        assert sorted(words[at] for at in places) == list(memory.KEYS)
        assert np.diff([-1, *places]).min() >= 5


@pytest.mark.mirror
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("ptb", {"train": 42_068, "dev": 3370, "test": 3761}),
        ("scan", {"train": 16_728, "test": 4182}),
        ("scan-length", {"train": 16_990, "test": 3920}),
        ("multi30k", {"train": 29_000, "dev": 1014, "test": 1000}),
    ],
)
def test_the_published_corpora_have_every_row(name, sizes, mirror):
    recipe = recipe_for(name)
    assert [file_sha256(mirror / source.name) for source in recipe.sources] == [s.sha256 for s in recipe.sources]
    assert (
        Counter(recipe.read([mirror / source.name for source in recipe.sources]).sentences["split"].to_pylist())
        == sizes
    )
