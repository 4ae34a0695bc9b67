"""Small corpora, examples and models for tests."""

from itertools import product

import numpy as np

from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.splits import Split
from sentlab.pipeline.corpora.treebank import build_treebank
from sentlab.pipeline.identity.spec import TrialSpec
from sentlab.pipeline.models.examples import Examples, Trees
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.saved_models.packing import as_classifier
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.vectors.vocabulary import Vocabulary, WordVectors

POLARITY = (0, 0, -1, 1, 1)
WORDS = 30
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def random_vectors(words=WORDS, dim=16):
    found = np.arange(words) % 5 != 0
    return WordVectors(np.random.default_rng(1).normal(size=(words, dim)).astype(np.float32) * found[:, None], found)


def build_model(name, *, seed=0, vector_dim=16, classes=2, device="cpu", compiled=True, **settings):
    entry = entry_for(name)
    settings = entry.model.Settings(**(entry.pinned | settings))
    vectors = None if getattr(settings, "vectors", "random") == "random" else random_vectors(dim=vector_dim)
    words = ["", *(f"w{n}" for n in range(1, WORDS))]
    return entry.model(settings, Task(words, classes, seed, vectors, POLARITY, device, compiled))


def randomise(model, seed=0, scale=0.3):
    """Weights as training might leave them: zero biases and zero output layers would hide faults."""
    random = np.random.default_rng(seed)
    weights = {name: random.normal(0, scale, array.shape).astype(np.float32) for name, array in model.weights().items()}
    for name, array in weights.items():
        if (
            array.ndim == 2
            and len(array) == WORDS
            and name.endswith(("embedding.weight", "copy.weight", "dims.weight"))
        ):
            array[0] = 0
    model.load_weights(weights)
    return model


def with_trees(sentences, labels=None, random=None):
    """Examples with right-branching trees labelled at the root, or with random shapes and labels if given `random`."""
    sentences = [sentence or [0] for sentence in sentences]
    examples = Examples.of(sentences, labels)
    left, right, node_labels = [], [], []
    for sentence, label in zip(sentences, examples.labels, strict=True):
        left += [-1] * len(sentence)
        right += [-1] * len(sentence)
        tops = list(range(len(sentence)))
        for parent in range(len(sentence), 2 * len(sentence) - 1):
            at = random.integers(len(tops) - 1) if random else len(tops) - 2
            left.append(tops[at])
            right.append(tops[at + 1])
            tops[at : at + 2] = [parent]
        nodes = 2 * len(sentence) - 1
        node_labels += list(random.integers(-1, 5, nodes)) if random else [-1] * (nodes - 1) + [1 + 2 * label]
    counts = 2 * examples.lengths - 1
    trees = Trees(np.cumsum(counts) - counts, *(np.array(column, np.int32) for column in (left, right, node_labels)))
    return Examples(examples.words, examples.starts, examples.ends, examples.labels, trees)


def examples_for(model, sentences, labels=None):
    return with_trees(sentences, labels) if model.reads == "trees" else Examples.of(sentences, labels)


def treebank(train, dev=None, test=None, name="sst2"):
    corpus = build_treebank(recipe_for(name).info, {"train": train, "dev": dev or train, "test": test or train})
    return Dataset(corpus, Vocabulary.of(corpus))


def spec_for(name, seed=0, fold=0, **settings):
    entry = entry_for(name)
    settings = entry.model.Settings(**{"unit": "phrases", **entry.pinned, **settings}).model_dump(mode="json")
    return TrialSpec(corpus="test", model=entry.family, settings=settings, seed=seed, fold=fold, hashes={})


def saved_model(folder, name, dataset, parser=None, rows=40, **settings):
    """Train for an epoch on a few rows, and save it as `export` would."""
    known = entry_for(name).model.Settings.model_fields
    spec = spec_for(
        name, **{key: value for key, value in {"epochs": 1, "trees": "gold"}.items() if key in known}, **settings
    )
    vectors = None
    if spec.settings.get("vectors", "random") != "random":
        vectors = random_vectors(len(dataset.vocabulary.words), 32)
    split = Split(dataset.corpus.rows("train")[:rows], dataset.corpus.rows("dev")[:10], dataset.corpus.rows("test"))
    spec = spec.model_copy(update={"settings": spec.settings | {"unit": "glue" if "trees" in known else "sentences"}})
    fit = Fit(spec, dataset, vectors, split=split)
    list(fit.epochs())
    scores = {"accuracy": {"mean": 0.5, "low": 0.4, "high": 0.6}}
    provenance = {"arm": name, "corpus": dataset.corpus.info.name, "scores_of_the_arm": scores}
    as_classifier(spec.model, fit.model, dataset.corpus.info, parser if "trees" in known else None, provenance).save(
        folder
    )
    return fit


def reviews():
    """Eighty rows that any model can learn: (text, label)."""
    words = [("lovely", "good"), ("superb", "good"), ("dreary", "bad"), ("awful", "bad")]
    things = product(["plot", "cast", "music", "ending", "script"], ["is", "was", "seems", "felt"], words)
    return [(f"the {thing} {verb} {word}", label) for thing, verb, (word, label) in things]


def tiny_sentence_encoder(folder, seed=0):
    """Save a random encoder that knows the words of `reviews()`, and reads 32 pieces at once."""
    import torch
    import transformers

    words = sorted({word for text, _ in reviews() for word in text.split()})
    pieces = {piece: n for n, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(seed)
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=128, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab=pieces, model_max_length=32).save_pretrained(folder)
    return folder


def plugin_source(name="mine", train="pass", says=0, more=""):
    """A plugin whose model always gives class `says`. `train` is a statement for training, `more` one for its class."""
    return f"""
import time
import numpy as np
import sentlab

@sentlab.register({name!r}, "always one class")
class Mine(sentlab.CountingModel):
    Settings = sentlab.Settings
    traits = sentlab.Traits(order_sensitive=False, reads_input=False)
    uses_torch = False
    {more}

    def train_epoch(self, examples, epoch):
        self.learnt = {{"rows": np.array([len(examples)])}}
        {train}

    def predict(self, examples):
        return np.tile(np.eye(self.task.classes)[{says}], (len(examples), 1))
"""
