"""The heads and networks of the other forms, against brute force and against their plain twins."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from benchmarks.twins.tagger import PlainTagger
from sentlab.pipeline.forms.predictions import end_to_end, ragged
from sentlab.pipeline.models.examples import Examples, Spellings
from sentlab.pipeline.models.heads.tags import PACE_OF_MOVES, TagSettings, tag_head
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import Task
from tests.builders import randomise, tiny_sentence_encoder

TAGS = ("B-X", "I-X", "O")
WORDS = ["", *"the plot Was lovely 1984 Ünïcode 東京 extraordinarily-long-word".split()]  # noqa: SIM905


def model_of(name, form="tags", compiled=True, paired=False, **settings):
    kind, task = entry_for(name).model, Task(WORDS, 3, compiled=compiled, form=form, paired=paired, class_names=TAGS)
    return kind(kind.Settings(**kind.Settings.defaults_for(task.name) | settings), task)


def sentences(*lengths, seed=0):
    random = np.random.default_rng(seed)
    examples = Examples.of([random.integers(1, len(WORDS), length).tolist() for length in lengths])
    tags = ragged(random.integers(3, size=sum(lengths)), examples.lengths)
    return replace(examples, labels=tags, spellings=Spellings(WORDS, examples.words))


def varied(model):
    """Give a tagger random weights under which no tag always wins."""
    output = randomise(model).network.head.output
    output.weight.data *= 30  # or a CRF's moves would decide
    output.bias.data = -output.weight.data @ torch.tensor(model.states([1, 5, 2, 8, 3, 7, 4, 6] * 2).mean(axis=0))
    return model


def head_of(crf, compiled, **settings):
    torch.manual_seed(0)
    head = tag_head(4, TagSettings(crf=crf, **settings), Task(WORDS, 3, compiled=compiled, class_names=TAGS))
    for weights in head.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return head, 3 * torch.randn(3, 5, 4), torch.tensor([5, 1, 3]), torch.randint(3, (3, 5))


@pytest.mark.parametrize("compiled", [True, False])
def test_the_crf_agrees_with_trying_every_sequence(compiled):
    head, states, lengths, tags = head_of(True, compiled)
    scores, moves, loss, best = head.output(states), PACE_OF_MOVES * head.moves, 0, []
    for row, length in enumerate(lengths.tolist()):
        paths = list(product(range(3), repeat=length))
        totals = torch.stack(
            [moves[[3, *path], [*path, 3]].sum() + scores[row, range(length), path].sum() for path in paths]
        )
        loss = loss + totals.logsumexp(0) - totals[paths.index(tuple(tags[row, :length].tolist()))]
        best.append(list(paths[totals.argmax()]))
    ours = head.loss(states, lengths, tags)
    torch.testing.assert_close(ours, loss)
    gradients = [torch.autograd.grad(each, list(head.parameters())) for each in (ours, loss)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        assert [path[:n].tolist() for path, n in zip(head.predict(states, lengths), lengths, strict=True)] == best


def test_the_crfs_kernel_holds_on_a_long_sentence_with_extreme_scores():
    fast, plain = (head_of(True, compiled)[0] for compiled in (True, False))
    inputs = 100 * torch.randn(1, 2000, 4), torch.tensor([2000]), torch.randint(3, (1, 2000))
    torch.testing.assert_close(fast.loss(*inputs), plain.loss(*inputs), rtol=1e-4, atol=0)


@pytest.mark.parametrize(("crf", "compiled"), [(False, True), (True, True), (True, False)])
def test_padding_reaches_no_loss(crf, compiled):
    head, states, lengths, tags = head_of(crf, compiled)
    loss = head.loss(states.requires_grad_(), lengths, tags)
    alone = sum(head.loss(states[[row], :n], lengths[[row]], tags[[row], :n]) for row, n in enumerate(lengths))
    torch.testing.assert_close(loss, alone)
    loss.backward()
    assert (states.grad.abs().sum(2) > 0).sum(1).tolist() == lengths.tolist()


@pytest.mark.parametrize("crf", [False, True])
@torch.no_grad()
def test_a_penalty_on_o_finds_more_spans(crf):
    head, states, lengths, _ = head_of(crf, True, outside_penalty=-100)
    assert (head.predict(states, lengths)[0] == TAGS.index("O")).all()
    assert (head_of(crf, True, outside_penalty=100)[0].predict(states, lengths)[0] != TAGS.index("O")).all()


def test_the_bilstm_crf_trains_and_tags_as_its_padded_twin_does():
    model = randomise(model_of("lstm", hidden=8, word_dim=6, dropout=0, vectors="random"))
    for table in (model.network.embedding, model.network.characters.table):
        table.weight.data[0] = 0
    twin = PlainTagger(model)
    for seed, lengths in enumerate([(4, 4, 4), (1, 6, 3), (2,)]):
        batch = sentences(*lengths, seed=seed)
        assert float(model.step(batch)) == pytest.approx(twin.step(batch), rel=1e-4)
    torch.testing.assert_close(model.network.embedding.weight, twin.words.weight, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(model.network.head.moves, twin.moves, atol=1e-4, rtol=1e-3)
    mixed = sentences(*range(1, 12), 3, 3)
    np.testing.assert_array_equal(end_to_end(model.predict(mixed))[0], end_to_end(twin.predict(mixed))[0])


@pytest.mark.parametrize("settings", [{}, {"hidden": 40, "directions": 1}, {"characters": False, "crf": False}])
def test_the_lstm_gives_the_same_tags_with_its_kernel_as_without(settings, monkeypatch):
    monkeypatch.setattr("sentlab.pipeline.models.sequence.quick_lstm._WORDS_AT_ONCE", 40)
    quick = varied(model_of("lstm", word_dim=6, vectors="random", **{"hidden": 64} | settings))
    plain = model_of("lstm", compiled=False, word_dim=6, vectors="random", **{"hidden": 64} | settings)
    plain.load_weights(quick.weights())
    mixed = sentences(0, 90, *range(12), *[5] * 11)
    mixed = mixed.knowing(np.arange(len(WORDS)) % 3 > 0)
    assert len({*end_to_end(quick.predict(mixed))[0]}) > 1
    for examples in (mixed, mixed.take(slice(1)), mixed.take(slice(0))):
        assert list(map(list, quick.predict(examples))) == list(map(list, plain.predict(examples)))


@pytest.mark.parametrize(
    ("name", "settings", "is_causal"),
    [
        ("lstm", {"directions": 1}, True),
        ("transformer", {"causal": True}, True),
        ("window", {"after": 0}, True),
        ("tcn", {}, True),
        ("ssm", {}, True),
        ("lstm", {}, False),
        ("window", {}, False),
    ],
)
def test_a_causal_tagger_gives_a_sentences_start_the_tags_that_it_gives_the_whole(name, settings, is_causal):
    model = varied(model_of(name, crf=False, hidden=32, word_dim=6, vectors="random", **settings))
    whole = sentences(*[8] * 100)
    starts = model.predict(replace(whole, ends=whole.starts + 4))
    assert np.array_equal(np.stack(starts), np.stack(model.predict(whole))[:, :4]) == is_causal


def test_characters_tell_unknown_words_apart():
    def states(characters):
        model = model_of("window", characters=characters, vectors="random")
        model.network.eval()
        unknown = replace(Examples.of([[0], [0]]), spellings=Spellings.of([["Paris"], ["paris"]]))
        return model.network(*model.inputs(unknown), unknown)

    assert not torch.allclose(*states(True))
    assert torch.allclose(*states(False))


def test_the_cnns_kernels_train_on_several_labels_as_torch_does():
    fast, plain = (
        randomise(model_of("cnn", "multi-label", compiled, maps=4, random_dim=8, vectors="random"))
        for compiled in (True, False)
    )
    batch = replace(sentences(3, 7, 1, 5), labels=np.random.default_rng(0).random((4, 3)) < 0.4)
    for model in (fast, plain):
        model.network.embedding.weight.data[0] = 0
    for epoch in (1, 2, 3):
        assert fast.train_epoch(batch, epoch) == pytest.approx(plain.train_epoch(batch, epoch), rel=1e-4)
    np.testing.assert_allclose(fast.predict(batch), plain.predict(batch), atol=1e-4)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(tiny_sentence_encoder(tmp_path_factory.mktemp("encoder")))


def test_each_word_gets_the_state_of_its_first_piece(encoder):
    model = model_of("pretrained", encoder=encoder, characters=False, max_pieces=8, epochs=1)
    model.train_epoch(sentences(3, 2), 1)
    model.network.eval()
    # The second word has three pieces, the third none, and the sentence needs two windows.
    words = ["the", "plot-was", "\u200b", "lovely", "music", "is", "awful"]
    sentence = replace(Examples.of([[0] * len(words)]), spellings=Spellings.of([words]))
    tokeniser, expected = model.classifier.tokeniser, []
    for pieces, firsts in (("the plot [UNK] was [PAD]", [1, 2, 5]), ("lovely music is awful", [1, 2, 3, 4])):
        window = [tokeniser.token_to_id(piece) for piece in ("[CLS]", *pieces.split(), "[SEP]")]
        expected.append(model.classifier.encoder(torch.tensor([window])).last_hidden_state[0, firsts])
    torch.testing.assert_close(model.tagger.states(sentence)[0][0], torch.cat(expected))


def test_the_quicker_linear_layers_train_as_torchs_own_do(encoder):
    fast, plain = (model_of("pretrained", compiled=compiled, encoder=encoder, epochs=2) for compiled in (True, False))
    for epoch in (1, 2):
        losses = [model.train_epoch(sentences(3, 9, 1, 4), epoch) for model in (fast, plain)]
        assert losses[0] == pytest.approx(losses[1], rel=1e-4)


@pytest.mark.parametrize("name", ["tfidf", "encoder", "hybrid", "gru", "pretrained"])
def test_the_order_of_a_pair_counts(name, encoder):
    settings = {"gru": {"vectors": "random"}, "tfidf": {}}.get(name, {"encoder": encoder})
    texts = np.array(["the plot", "the plot Was lovely"], object)
    first = replace(Examples.of([[1, 2], [1, 2, 3, 4]], [0, 1]), texts=texts)
    model, pairs = model_of(name, "label", paired=True, **settings), replace(first, second=first.take([1, 0]))
    model.train_epoch(pairs, 1)
    forwards, backwards = model.predict(pairs)
    assert np.abs(forwards - backwards).max() > 1e-5
