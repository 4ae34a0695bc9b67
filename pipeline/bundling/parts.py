"""Write each kind of trained model as the files that its counterpart in `portable.running` reads."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..features.bert import BertEncoder
from ..messages import SentlabError, option
from ..models.convolutional.textcnn import TextCnn
from ..models.counting.commonest_tag import CommonestTag
from ..models.counting.feature_crf import FeatureCrf
from ..models.counting.majority import Majority
from ..models.counting.nbsvm import Nbsvm
from ..models.few_shot.contrastive import CHANGES, Contrastive
from ..models.few_shot.few_shot import FewShot
from ..models.heads.tags import PACE_OF_MOVES, CrfHead
from ..models.linear.encoder import TFIDF_SCALE, Hybrid, OnEncoder
from ..models.linear.tfidf import Tfidf
from ..models.pretrained.fine_tuned import Pretrained
from ..models.ridge.kernel_ridge import KernelRidge
from ..models.sequence.recurrent import Lstm
from ..portable.ridge.blocks import TUNED
from ..portable.tasks import Emits, task_named
from ..saved_models.classifier import Classifier
from ..storage import Json
from ..training.saving import hashed_words
from . import graphs
from .base import Bundler

Arrays = dict[str, np.ndarray]
PIPELINE = Path(__file__).parents[1]


@dataclass
class Weights:
    """A bundle's folder of weights, while it is written."""

    folder: Path
    libraries: set[str] = field(default_factory=set)  # beside those that every bundle needs
    encoders: dict[str, str] = field(default_factory=dict)  # each one's source, by its network's name

    def add(self, part: Classifier, name: str) -> Json:
        """Write one trained model, and return its entry for bundle.json."""
        about, arrays = _WRITERS[type(part.model)](part.model, name, self)
        np.savez(self.folder / f"{name}.npz", allow_pickle=False, **arrays, **part.model.output_head.weights())
        sees = part.model.settings.sees
        return {"name": name, "model": part.family, "tokeniser": part.about["tokeniser"], "sees": sees} | about

    def network(self, name: str) -> Path:
        self.libraries.add("onnxruntime")
        return self.folder / f"{name}.onnx"

    def add_encoder(self, name: str, source: str, tokeniser: str) -> None:
        self.encoders[name] = source
        self.libraries.add("tokenizers")
        plain = Tokenizer.from_str(tokeniser)
        plain.no_padding()
        plain.no_truncation()
        plain.save(str(self.folder / f"{name}.tokenizer.json"), pretty=False)


def task_folder(classifier: Classifier) -> Path:
    return PIPELINE / "tasks" / classifier.task.replace("-", "_")


def bundler_of(classifier: Classifier) -> Bundler:
    """Return its task's `Bundler`, or say why this model cannot be bundled."""
    task, serve = task_named(classifier.task), "`sentlab serve` serves it as it is"
    if not task_folder(classifier).is_dir():  # a plugin's task, whose code a bundle would lack
        raise SentlabError(f"{task.model} {Bundler.lacking}")
    bundler = Bundler.of(task.name)(classifier)
    for part in classifier.parts:
        kind = type(part.model)
        if kind is Pretrained and part.model.settings.head != "fitted":
            raise SentlabError(f"only `pretrained` with `head: fitted` can be bundled; train it so, or {serve}")
        if kind not in _WRITERS or (kind is Lstm and task.emits is not Emits.TAGS):
            instead = f"{option('model')} {bundler.models}"
            raise SentlabError(f"{part.family} cannot be bundled; {serve}. For a bundle, fit with {instead}")
    return bundler


def _words(model: Any) -> Arrays:
    return hashed_words(model).as_weights("words")


def _majority(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    if task_named(model.task.form).emits is not Emits.TAGS:
        return {"kind": "shares"}, model.learnt
    return {"kind": "tag-of-each-word"}, _words(model) | {
        "tags": np.full(len(model.task.words), model.learnt["shares"].argmax())
    }


def _commonest_tag(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    return {"kind": "tag-of-each-word"}, _words(model) | model.learnt


def _ngrams(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    return {"kind": "ngrams", "ngrams": model.settings.ngrams}, _words(model) | model.learnt


def _linear(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    scales = (TFIDF_SCALE, model.settings.encoder_scale) if isinstance(model, Hybrid) else (1.0, 1.0)
    about = {"kind": "linear", "term_scale": scales[0], "vector_scale": scales[1]}
    encoders = [_frozen(model, source, weights) for source in model.frozen_encoders(model.settings)]
    return about | ({"encoder": encoders[0]} if encoders else {}), model.learnt


def _ridge(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    encoders = [_frozen(model, source, weights) for source in model.frozen_encoders(model.settings)]
    reading = {"inputs": model.inputs, "other": model.task.other} | model.settings.model_dump(
        include={"passages", "inner"}
    )
    return {"kind": "ridge", "encoders": encoders, **reading}, model.learnt


def _contrastive(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    about, arrays = _ridge(model, name, weights)
    if f"{TUNED}.centre" in arrays:
        about["tuned"] = _encoder(model.tuned_encoder, f"{model.settings.encoder}@tuned for {name}", weights)
    return about, {key: array for key, array in arrays.items() if not key.startswith(CHANGES)}


def _frozen(model: Any, source: tuple[str, ...], weights: Weights) -> Json:
    return _encoder(model.encoder(source), "@".join(source).removesuffix("@main"), weights)


def _encoder(encoder: Any, title: str, weights: Weights) -> Json:
    """Write a sentence encoder, unless another member of the ensemble has."""
    written = (name for name, known in weights.encoders.items() if known == title and name.startswith("encoder"))
    if not (name := next(written, "")):
        name = f"encoder-{len(weights.encoders) + 1}"
        if isinstance(encoder, BertEncoder):
            weights.add_encoder(name, title, encoder.tokeniser.to_str())
            encoder.write_graph(weights.network(name))
        elif hasattr(encoder.network[0], "auto_model"):
            weights.add_encoder(name, title, encoder.network.tokenizer.backend_tokenizer.to_str())
            graphs.write_sentence_encoder(weights.network(name), encoder.network)
        else:
            raise SentlabError(f"{title} is no Transformer, and cannot be bundled; use `sentlab serve`")
    return {"name": name, "longest": encoder.longest, "prompt": encoder.prompt}


def _convolutions(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    graphs.write_convolutions(weights.network(name), model.network)
    return {"kind": "convolutions"}, _words(model)


def _feature_crf(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    return {"kind": "feature-crf"}, _words(model) | model.learnt


def _moves(head: Any) -> Arrays:
    return {"moves": PACE_OF_MOVES * head.moves.detach().numpy()} if isinstance(head, CrfHead) else {}


def _network_tagger(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    graphs.write_tagger(weights.network(name), model.network)
    return {"kind": "network-tagger"}, _words(model) | _moves(model.network.head)


def _fine_tuned(model: Any, name: str, weights: Weights) -> tuple[Json, Arrays]:
    classifier, paired = model.classifier, model.task.paired
    weights.add_encoder(name, model.settings.encoder, classifier.description["tokeniser"])
    about = {"longest": classifier.max_pieces, "padding": classifier.description["padding"], "cuts_pairs": paired}
    if model.tagger:
        graphs.write_fine_tuned_tagger(weights.network(name), model.tagger)
        return about | {"kind": "fine-tuned-tagger"}, _words(model) | _moves(model.tagger.head)
    reads_types = paired and getattr(classifier.encoder.config, "type_vocab_size", 0) > 1
    graphs.write_fine_tuned(weights.network(name), classifier, reads_types)
    return about | {"kind": "fine-tuned"}, {key: part.numpy() for key, part in classifier.head.state_dict().items()}


# By the exact class, since a plugin's subclass may compute anything.
_WRITERS: dict[type, Callable[[Any, str, Weights], tuple[Json, Arrays]]] = {
    Majority: _majority,
    CommonestTag: _commonest_tag,
    Nbsvm: _ngrams,
    Tfidf: _linear,
    OnEncoder: _linear,
    Hybrid: _linear,
    KernelRidge: _ridge,
    FewShot: _ridge,
    Contrastive: _contrastive,
    TextCnn: _convolutions,
    FeatureCrf: _feature_crf,
    Lstm: _network_tagger,
    Pretrained: _fine_tuned,
}
