"""Fine-tune a Hugging Face encoder with a classifier on it (Devlin et al. 2019): the modern ceiling.

It reads the original text through the encoder's own tokeniser. AdamW; the rate rises over the first tenth of the
steps and then falls to zero.

Departures, without which a few hundred rows are too few: the head starts from logistic regression on the encoder's
pooled vectors (Kumar et al. 2022); only the upper layers are tuned; some word pieces are hidden and the labels are
smoothed; and it answers with weights that lie between the start and the tuned ones (Wortsman et al. 2022). A long
text is read whole, in windows. `_AS_PUBLISHED` has the settings that undo all these.

The two texts of a pair are read together, in one window. For tags, see `word_tagger.py`.
"""

import json
import logging
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...features.sources import ENGLISH, locate
from ...portable.tasks import Emits
from ...storage import Json
from ..base import EpochSettings, Traits
from ..batching import batches, chunks_by_length
from ..examples import Examples
from ..heads.tags import TagSettings, tag_in_chunks
from ..needs import FOR_WHOLE_TEXTS, DefaultFor, OnlyFor, Reads
from ..neural import BYTES_PER_WEIGHT, TorchModel
from ..registry import Published, register
from ..task import DataSize, Weights
from ..tensors import seed_torch
from .loading import Head, from_description, from_files, try_out
from .networks import PooledClassifier, StockClassifier, Text, TunedNetwork
from .onednn import use_onednn
from .word_tagger import WordTagger

log = logging.getLogger(__name__)

_DESCRIPTION = "description.json"
_AS_PUBLISHED = {"head": "random", "tune_pieces": True, "tuned_layers": 1.0, "smoothing": 0.0, "anchor": 0.0}
_START = "start."
_HEAD_C = 20
_TEXTS_AT_ONCE, _WORDS_AT_ONCE = 4096, 1500
_NARROW_RATE, _NARROW_RATE_FOR_TAGS, _NARROW_WIDTH = 2e-4, 3e-4, 384
# A frozen weight has no gradient and no optimiser state.
_BYTES_PER_FROZEN_WEIGHT = 24


class PretrainedSettings(EpochSettings, TagSettings):
    if_not_stored: ClassVar[Json] = _AS_PUBLISHED | {"head": "inherited"}

    encoder: str = Field(ENGLISH, description="a name on the Hugging Face Hub, or a folder")
    revision: str | None = Field(
        None, description="the encoder's branch, tag or commit on the Hub; by default main, or pinned if fit picks it"
    )
    epochs: Annotated[int, DefaultFor(Emits.TAGS, 2)] = Field(3, ge=1)
    patience: int = Field(3, ge=1)
    batch_size: int = Field(16, ge=1, description="examples per step")
    rate: float | None = Field(
        None,
        gt=0,
        description="highest AdamW rate; by default 2e-4 (3e-4 for tags), and less for an encoder wider than 384",
    )
    max_pieces: int = Field(
        128, ge=3, description="word pieces read at once; only a fitted head goes on to the rest of a text"
    )
    head: Annotated[Head, FOR_WHOLE_TEXTS] = Field(
        "fitted",
        description="'fitted' starts from logistic regression; 'random' is the architecture's own head, drawn anew; "
        "'inherited' is that too, but keeps the encoder's own head if it has as many classes",
    )
    head_rate: Annotated[float, DefaultFor(Emits.TAGS, 3e-3)] = Field(
        1e-3, gt=0, description="highest rate of a fitted head"
    )
    piece_dropout: Annotated[float, FOR_WHOLE_TEXTS, OnlyFor(Reads.ONE_TEXT)] = Field(
        0.25, ge=0, lt=1, description="share of the pieces that a fitted head's steps leave out"
    )
    tuned_layers: Annotated[float, DefaultFor(Emits.TAGS, 1), DefaultFor(Reads.PAIR, 1)] = Field(
        0.5, gt=0, le=1, description="share of the layers that are tuned, from the top"
    )
    tune_pieces: bool = Field(False, description="tune the word pieces' vectors too")
    smoothing: Annotated[float, OnlyFor(Emits.CLASSES, Emits.FLAGS), DefaultFor(Emits.FLAGS, 0)] = Field(
        0.05, ge=0, lt=1, description="share of each label that is spread over all classes"
    )
    anchor: Annotated[float, DefaultFor(Emits.TAGS, 0), DefaultFor(Reads.PAIR, 0)] = Field(
        10, ge=0, description="average the tuned weights with the start, which counts as this many rows of each class"
    )


@register(
    "pretrained",
    "a fine-tuned Hugging Face encoder",
    Published(
        "Munikar 2019",
        {"sst1": 53.2, "sst2": 91.2},
        when={"encoder": "google-bert/bert-base-uncased", "batch_size": 32, **_AS_PUBLISHED},
    ),
)
class Pretrained(TorchModel):
    Settings = PretrainedSettings
    reads = "text"
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES, Emits.TAGS)
    reads_pairs = True
    slowness = 2000  # of the default encoder
    network: Any = None
    classifier: TunedNetwork
    tagger: WordTagger | None = None
    start: dict[str, Tensor]  # the tuned weights as they were before the first step, if there is an anchor

    @classmethod
    def traits_with(cls, settings: PretrainedSettings) -> Traits:
        return Traits(order_sensitive=True, length_independent=settings.head == "fitted")

    @classmethod
    def fingerprint(cls, settings: PretrainedSettings) -> str:
        files = locate(settings.encoder, settings.revision)
        try_out(files, settings.encoder, settings.head, settings.max_pieces)
        return files.id

    @classmethod
    def memory_needed(cls, settings: PretrainedSettings, data: DataSize) -> int:
        files = locate(settings.encoder, settings.revision)
        table, rest = try_out(files, settings.encoder, settings.head, settings.max_pieces)
        return (
            BYTES_PER_WEIGHT * rest + (BYTES_PER_WEIGHT if settings.tune_pieces else _BYTES_PER_FROZEN_WEIGHT) * table
        )

    def _start(self, examples: Examples) -> None:
        """Load the encoder. The constructor does not, so that a saved model loads without it."""
        settings = self.settings
        folder = locate(settings.encoder, settings.revision).folder
        seed_torch(self.task.seed, "weights")
        self._use(from_files(folder, settings.encoder, settings.head, settings.max_pieces, self.task.classes))
        self._warn_if_cut(examples)
        if isinstance(self.classifier, PooledClassifier) and not self.tagger:
            starts = range(0, len(examples), _TEXTS_AT_ONCE)
            chunks = (self._read(examples.take(slice(start, start + _TEXTS_AT_ONCE))) for start in starts)
            self.classifier.fit_head(chunks, examples.labels, _HEAD_C, self.output_head)
        tuned = {name: weights for name, weights in self.network.named_parameters() if weights.requires_grad}
        self.start = {name: weights.detach().clone() for name, weights in tuned.items()} if settings.anchor else {}

    def _use(self, classifier: TunedNetwork) -> None:
        if self.task.emits is Emits.TAGS:
            assert isinstance(classifier, PooledClassifier)
            self.tagger = WordTagger(classifier, self.settings, self.task)
        self.classifier, self.network = classifier, classifier.network.to(self.task.device)
        # It rounds differently, which would change the results that single labels have always had.
        if self.task.use_kernels and (self.task.paired or self.task.emits is not Emits.CLASSES):
            use_onednn(classifier.encoder)
        classifier.freeze_below(self.settings.tuned_layers)
        classifier.encoder.get_input_embeddings().requires_grad_(self.settings.tune_pieces)

    def _read(self, batch: Examples) -> list[Text]:
        return self.classifier.read_pairs(_pairs(batch)) if self.task.paired else self.classifier.read(_texts(batch))

    def _warn_if_cut(self, examples: Examples) -> None:
        if self.task.paired:
            if cut := self.classifier.count_cut(_pairs(examples)):
                log.warning(
                    "%d of %d pairs are cut after %d word pieces; train with a higher `max_pieces` to read more",
                    cut,
                    len(examples),
                    self.settings.max_pieces,
                )
            return
        if isinstance(self.classifier, StockClassifier) and (cut := self.classifier.count_cut(_texts(examples))):
            log.warning(
                "%d of %d texts are cut after %d word pieces; a model trained with `head: fitted` reads them whole",
                cut,
                len(examples),
                self.settings.max_pieces,
            )

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        classifier, settings = self.classifier, self.settings
        narrow = _NARROW_RATE_FOR_TAGS if self.tagger else _NARROW_RATE
        rate = settings.rate or narrow * min(1, _NARROW_WIDTH / classifier.encoder.config.hidden_size) ** 2
        rates = {self.network: rate}
        if isinstance(classifier, PooledClassifier):
            rates = {classifier.encoder: rate, self.network["head"]: settings.head_rate}
        groups = [{"params": part.parameters(), "highest": highest} for part, highest in rates.items()]
        return [torch.optim.AdamW(groups, weight_decay=0.01, fused=True)]

    def train_epoch(self, examples: Examples, epoch: int) -> float:
        examples = self.output_head.for_training(examples)
        kept = len(examples) / (len(examples) + self.settings.anchor * self.task.classes)
        if self.network is None:
            self._start(examples)
        else:
            self._scale_change(1 / kept)  # training goes on from the tuned weights, not from their average
        seed_torch(self.task.seed, "dropout", epoch)
        self.network.train()
        total, seen = torch.zeros((), device=self.task.device), 0
        for batch in batches(examples, self.settings.batch_size, self.task.seed, epoch, by_length=True):
            progress = (epoch - 1 + (seen + len(batch) / 2) / len(examples)) / self.settings.epochs
            loss = self._step(batch, share_of_rate=max(0, min(progress / 0.1, (1 - progress) / 0.9)))
            total, seen = total + loss * len(batch), seen + len(batch)
        self._scale_change(kept)
        return float(total) / seen

    @torch.no_grad()
    def _scale_change(self, factor: float) -> None:
        for name, start in self.start.items():
            self.network.get_parameter(name).sub_(start).mul_(factor).add_(start)

    def _step(self, batch: Examples, share_of_rate: float) -> Tensor:
        (optimiser,) = self.optimisers
        for group in optimiser.param_groups:
            group["lr"] = group["highest"] * share_of_rate
        optimiser.zero_grad()
        total = torch.zeros((), device=self.task.device)
        for loss in self._losses(batch):
            loss.backward()
            total += loss.detach()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        optimiser.step()
        return total

    def _losses(self, batch: Examples) -> Iterator[Tensor]:
        """Yield the batch's loss in parts, each of which is small enough to have its gradient computed at once."""
        if self.tagger:
            for part in filter(len, batch.take(np.flatnonzero(batch.lengths)).chunks(_WORDS_AT_ONCE)):
                yield self.tagger.loss(part) * (len(part) / len(batch))
            return
        labels = self.tensor(batch.labels)
        for rows, texts in self.classifier.parts(self._read(batch), self.settings.piece_dropout):
            loss = self.output_head.loss(self.classifier.logits(texts), labels[rows], self.settings.smoothing)
            yield loss * (len(texts) / len(batch))

    def logits(self, batch: Examples) -> Tensor:
        return self.classifier.logits(self._read(batch))

    @torch.no_grad()
    def predict(self, examples: Examples) -> np.ndarray:
        if self.tagger:
            self.network.eval()
            return tag_in_chunks(examples, chunks_by_length(examples), self.tagger.tags)
        self._warn_if_cut(examples)
        return super().predict(examples)

    def weights(self) -> Weights:
        description = json.dumps(self.classifier.description).encode()
        return super().weights() | {_DESCRIPTION: np.frombuffer(description, np.uint8)}

    def load_weights(self, weights: Weights) -> None:
        if self.network is None:
            description = json.loads(weights[_DESCRIPTION].tobytes())
            self._use(from_description(description, self.settings.head, self.settings.max_pieces, self.task.classes))
        super().load_weights({name: weights[name] for name in weights.keys() - {_DESCRIPTION}})

    def optimiser_state(self) -> Weights:
        return super().optimiser_state() | {_START + name: start.cpu().numpy() for name, start in self.start.items()}

    def load_optimiser_state(self, state: Weights) -> None:
        self.start = {key.removeprefix(_START): self.tensor(state[key]) for key in state if key.startswith(_START)}
        super().load_optimiser_state({key: state[key] for key in state if not key.startswith(_START)})

    def parameter_counts(self) -> dict[str, int]:
        parameters = list(self.network.parameters())
        return {
            "trainable": sum(weights.numel() for weights in parameters if weights.requires_grad),
            "frozen": sum(weights.numel() for weights in parameters if not weights.requires_grad),
            "embedding": self.classifier.encoder.get_input_embeddings().weight.numel(),
            "pretrained": self.classifier.description["pretrained"],
        }


def _texts(examples: Examples) -> list[str]:
    assert examples.texts is not None
    return examples.texts.tolist()


def _pairs(examples: Examples) -> list[tuple[str, str]]:
    assert examples.second is not None
    return list(zip(_texts(examples), _texts(examples.second), strict=True))
