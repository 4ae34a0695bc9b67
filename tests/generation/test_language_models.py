"""Language models: counting, causality, the vocabulary, and the sampled softmax."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

import sentlab
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.identity.spec import TrialSpec
from sentlab.pipeline.metrics.scores import perplexity
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.heads.next_token_head import NextTokenHead
from sentlab.pipeline.models.heads.next_word import NextWord
from sentlab.pipeline.models.kernels import linear
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.sequence import ssm
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.training.continuation import continuation
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.vectors.vocabulary import Vocabulary
from sentlab.pipeline.vectors.written_words import END, MARKERS, PADDING, UNKNOWN, language_words

ARMS = ["unigram", "bigram", "trigram", "kn5", "window", "rnn", "gru", "lstm", "tcn", "transformer", "ssm"]
WORDS = [*MARKERS, *(f"w{number}" for number in range(60))]


def zipf_sentences(count, seed):
    random, shares = np.random.default_rng(seed), 1 / np.arange(1, len(WORDS) - 2) ** 1.4
    return [
        (3 + random.choice(len(shares), random.integers(9), p=shares / shares.sum())).tolist() for _ in range(count)
    ]


def language_model(name, **settings):
    entry = entry_for(name)
    kind = entry.model.Settings
    small = {"hidden": 16, "word_dim": 8, "epochs": 1} if "hidden" in kind.model_fields else {}
    return entry.model(kind(**kind.defaults_for("lm") | entry.pinned | small | settings), Task(WORDS, 0, form="lm"))


@cache
def trained(name):
    model = language_model(name)
    model.train_epoch(Examples.of(zipf_sentences(400, 0)), 1)
    return model


@pytest.mark.parametrize("name", ARMS)
def test_later_words_change_no_earlier_probability(name):
    first, second, third = trained(name).predict(Examples.of([[3, 5, 4, 9, 3, 3], [3, 5, 4, 7, 20, 8], [3, 5, 4]]))
    assert first[:3] == pytest.approx(second[:3], abs=1e-5)
    assert first[:3] == pytest.approx(third[:3], abs=1e-5)
    assert first[3] != pytest.approx(second[3], abs=1e-3)


@pytest.mark.parametrize("name", ARMS)
def test_a_stream_gives_the_whole_pass_and_its_probabilities_sum_to_one(name):
    text = [word for sentence in zipf_sentences(20, 1) for word in sentence] + [UNKNOWN]
    assert len(text) > 64, "past the TCN's buffer, and long enough for the FFT"
    reader, sizes = trained(name).stream(), []
    for word, following, whole in zip(
        [END, *text], [*text, END], trained(name).predict(Examples.of([text]))[0], strict=True
    ):
        scores = reader.push(word, WORDS[word])
        assert (scores[following], np.exp(scores).sum()) == pytest.approx((whole, 1), abs=2e-4)
        assert scores[PADDING] == -np.inf
        sizes.append(reader.held_bytes)
    assert sizes[-1] == sizes[0] * (len(sizes) if name == "transformer" else 1)


def textbook_kneser_ney(sentences, order):
    """Chen and Goodman's equations, on dictionaries."""
    raw = Counter(
        tuple(text[start : start + n])
        for text in (["<s>", *sentence, END] for sentence in sentences)
        for n in range(1, order + 1)
        for start in range(len(text) - n + 1)
        if text[start + n - 1] != "<s>"
    )
    preceded = Counter(gram[1:] for gram in raw)
    counts = {gram: count if len(gram) == order or gram[0] == "<s>" else preceded[gram] for gram, count in raw.items()}
    followers = defaultdict(dict)
    for gram, count in counts.items():
        followers[gram[:-1]][gram[-1]] = count

    @cache
    def discount(n, count):
        having = Counter(found for gram, found in counts.items() if len(gram) == n)
        if not all(having[k] for k in (1, 2, 3, 4)):
            return min(count, 3) / 2
        three = [k - (k + 1) * having[1] / (having[1] + 2 * having[2]) * having[k + 1] / having[k] for k in (1, 2, 3)]
        return [0, *three][min(count, 3)] if min(three) > 0 else min(count, 3) / 2

    def probability(word, context):
        shorter = probability(word, context[1:]) if context else 1 / (len(WORDS) - 1)
        if not (seen := followers.get(context)):
            return shorter
        own, spare = seen.get(word, 0), sum(discount(len(context) + 1, count) for count in seen.values())
        return (own - discount(len(context) + 1, own) + spare * shorter) / sum(seen.values())

    return probability


@pytest.mark.parametrize(("name", "order"), [("unigram", 1), ("trigram", 3), ("kn5", 5)])
def test_kneser_ney_is_the_textbooks(name, order):
    probability, tested = textbook_kneser_ney(zipf_sentences(400, 0), order), zipf_sentences(30, 2)
    for sentence, found in zip(tested, trained(name).predict(Examples.of(tested)), strict=True):
        text = ["<s>", *sentence, END]
        expected = [probability(text[at], tuple(text[max(0, at - order + 1) : at])) for at in range(1, len(text))]
        assert np.exp(found) == pytest.approx(expected, rel=1e-5)


def test_the_facts_of_counting():
    head, train = NextTokenHead(Task(WORDS, 0, form="lm")), Examples.of([[3, 4, 5], [3, 4, 6]])
    assert head.trial_facts(train)["vocabulary"]["ngrams"] == [5, 6, 5, 4, 2]
    facts = head.word_facts(train, Examples.of([[4, 5, UNKNOWN], [3, 4]]))
    assert facts["times_seen"].to_pylist() == [[2, 1, 0, 2], [2, 2, 2]]
    assert facts["ngram_seen"].to_pylist() == [[1, 2, 0, 1], [5, 5, 1]]


@pytest.mark.parametrize(
    ("name", "setting", "cure"),
    [
        ("lstm", {"directions": 2}, "directions: 1"),
        ("transformer", {"causal": False}, "causal: true"),
        ("window", {"after": 1}, "after: 0"),
    ],
)
def test_an_encoder_that_looks_ahead_is_refused_before_training(name, setting, cure, here):
    with pytest.raises(sentlab.SentlabError, match=f"arm '{name}': .*must be causal.*very word.*{cure}"):
        sentlab.tune({"corpora": ["synthetic-lm"], "arms": [{"model": name, "settings": setting}]})


def test_an_encoder_that_only_claims_to_be_causal_is_refused():
    class Peeking(sentlab.Encoder):
        size = 8

        def forward(self, vectors, lengths):
            return vectors + vectors.mean(dim=1, keepdim=True)

    class Claiming(sentlab.SequenceModel):
        Settings, traits = sentlab.SequenceSettings, sentlab.Traits(order_sensitive=True, causal=True)

        def encoder(self, dim):
            return Peeking()

    with pytest.raises(sentlab.SentlabError, match="depend on later words"):
        Claiming(sentlab.SequenceSettings(word_dim=8, vectors="random"), Task(WORDS, 0, form="lm"))


def test_words_seen_once_are_unknown_unless_the_text_has_its_own():
    assert language_words(Counter(a=1, b=2, c=3)) == [*MARKERS, "c", "b"]
    assert language_words(Counter({"a": 1, "<unk>": 4, "</s>": 2})) == [*MARKERS, "a"]


def fit_of(corpus, model, **settings):
    spec = TrialSpec(
        corpus="",
        model=model,
        settings={"unit": "sentences", **settings},
        seed=0,
        fold=0,
        metric="perplexity",
        hashes={},
    )
    return Fit(spec, Dataset(corpus, Vocabulary.of(corpus)), None)


def test_the_vocabulary_comes_from_training_rows_whatever_the_settings():
    corpus = recipe_for("synthetic-lm").read([])
    rows = corpus.sentences.to_pylist()
    for row in rows[-5:]:
        row["tokens"][0] = "newcomer"
    rows[0] |= {"tokens": ["long"] * 20, "label": 21}
    corpus = replace(corpus, sentences=corpus.sentences.from_pylist(rows, corpus.sentences.schema))
    whole, short = fit_of(corpus, "kneser-ney"), fit_of(corpus, "kneser-ney", longest=10)
    assert whole.model.task.words == short.model.task.words
    assert ("long" in whole.model.task.words, "newcomer" in whole.model.task.words) == (True, False)
    assert whole.sentences.take(slice(-1, None)).flat()[0] == UNKNOWN != PADDING


def test_the_sampled_softmax_learns_the_true_probabilities():
    random, words = np.random.default_rng(0), 400
    shares = np.append(0, 1 / np.arange(1, words)) / (1 / np.arange(1, words)).sum()
    head, table = NextWord(words, 20), torch.nn.Embedding(words, 1)
    head.prepare(1e6 * shares, is_new=False)
    optimiser = torch.optim.Adam(head.parameters())
    for step in range(1500):
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - step / 1500)
        optimiser.zero_grad()
        head.loss(torch.zeros(64, 1), table, random.choice(words, 64, p=shares), random).backward()
        optimiser.step()
    found = head.log_probabilities(torch.zeros(1), table).exp().detach().numpy()
    for part in (slice(1, 4), slice(4, 40), slice(40, None)):
        assert found[part].sum() == pytest.approx(shares[part].sum(), rel=0.06)


def test_the_quick_products_are_torchs():
    layer, x = linear.Linear(200, 150), torch.randn(8, 30, 200, requires_grad=True)
    outputs = [layer.train()(x), layer.eval()(x)]
    assert "_Product" in str(outputs[0].grad_fn.next_functions)
    gradients = [torch.autograd.grad(of.sin().sum(), [x, *layer.parameters()]) for of in outputs]
    torch.testing.assert_close((outputs[0], *gradients[0]), (outputs[1], *gradients[1]), atol=1e-4, rtol=1e-4)


def test_the_state_space_layer_is_the_same_by_matrix_and_by_fft(monkeypatch):
    layer, x, found = ssm.StateSpace(6, 4), torch.randn(3, 20, 6, requires_grad=True), []
    for longest in (48, 0):
        monkeypatch.setattr(ssm, "_LONGEST_BY_MATRIX", longest)
        found.append((layer(x), *torch.autograd.grad(layer(x).sin().sum(), [x, *layer.parameters()])))
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("temperature", [0.5, 1, 2])
def test_words_are_drawn_by_their_tempered_probabilities(temperature):
    model, random = trained("bigram"), np.random.default_rng(0)
    drawn = np.array([[*continuation(model, [], 1, temperature, random), END][0] for _ in range(1500)])
    expected = np.exp(model.stream().push(END, "") / temperature)
    expected[UNKNOWN] = 0
    assert np.bincount(drawn, minlength=len(WORDS)) / len(drawn) == pytest.approx(expected / expected.sum(), abs=0.035)
    assert UNKNOWN not in drawn


def test_a_perplexitys_error_is_the_bootstraps():
    random = np.random.default_rng(0)
    tokens = random.integers(2, 40, 600)
    totals = -tokens * random.normal(5, 0.7, 600)
    found, samples = perplexity(totals, tokens), random.integers(600, size=(1000, 600))
    assert found.value == pytest.approx(np.exp(-totals.sum() / tokens.sum()))
    resampled = [perplexity(totals[rows], tokens[rows]).value for rows in samples]
    assert found.influence.std() / 600**0.5 == pytest.approx(np.std(resampled), rel=0.08)


def test_a_perplexitys_interval_holds_on_a_few_sentences():
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        tokens = random.integers(10, 20, 4)
        found = Estimate.of([perplexity(-tokens * random.normal(5, 0.3, 4), tokens)]).as_score("perplexity")
        covered.append(found["low"] < np.exp(5) < found["high"])
    assert np.mean(covered) > 0.92


@pytest.mark.mirror
def test_kn5_has_the_published_perplexity_on_ptb(mirror):
    recipe = recipe_for("ptb")
    fit = fit_of(recipe.read([mirror / source.name for source in recipe.sources]), "kneser-ney")
    list(fit.epochs())
    scores = np.concatenate(list(fit.model.predict(fit.sentences.take(fit.split.test))))
    assert (len(fit.model.task.words) - 1, len(scores), fit.train.lengths.sum()) == (10_000, 82_430, 887_521)
    assert np.exp(-scores.mean(dtype=float)) == pytest.approx(141.2, abs=0.1)


@pytest.mark.parametrize("name", ["gru", "lstm"])
def test_gates_can_start_out_remembering(name):
    def trace_of_the_first_word(**settings):
        model = language_model(name, **settings)
        return np.abs(model.states([3] + [5] * 40)[-1] - model.states([4] + [5] * 40)[-1]).max()

    assert trace_of_the_first_word() < 1e-6 < 1e-5 < trace_of_the_first_word(longest_memory=100)
