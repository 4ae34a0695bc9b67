"""Fine-tune a Hugging Face encoder and a new classifier on it (Devlin et al. 2019): the modern ceiling.

It reads the original text through the encoder's own tokeniser. AdamW; the rate rises over the first tenth of the
steps and then falls to zero. Only safetensors weights are loaded, and no code that comes with an encoder is run.
"""

import json
import os
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.base import DataSize, EpochSettings, Traits, Weights
from sentlab.pipeline.models.batching import batches
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.neural import BYTES_PER_WEIGHT, TorchModel
from sentlab.pipeline.models.registry import Published, register
from sentlab.pipeline.models.tensors import seed_torch
from sentlab.pipeline.storage import digest, file_sha256

_DESCRIPTION = "description.json"


class PretrainedSettings(EpochSettings):
    encoder: str = Field(
        "distilbert/distilbert-base-uncased", description="a name on the Hugging Face Hub, or a folder"
    )
    revision: str = Field("main", description="the encoder's branch, tag or commit on the Hub")
    epochs: int = Field(3, ge=1)
    patience: int = Field(3, ge=1)
    batch_size: int = Field(32, ge=1, description="examples per step")
    rate: float = Field(5e-5, gt=0, description="highest AdamW rate")
    max_pieces: int = Field(128, ge=3, description="word pieces read; the rest of a text is dropped")


@register(
    "pretrained",
    "a fine-tuned Hugging Face encoder",
    Published("Munikar 2019", {"sst1": 53.2, "sst2": 91.2}, when={"encoder": "google-bert/bert-base-uncased"}),
)
class Pretrained(TorchModel):
    Settings = PretrainedSettings
    traits = Traits(order_sensitive=True, length_independent=False)
    reads = "text"
    slowness = 5000
    network: Any = None

    @classmethod
    def fingerprint(cls, settings: PretrainedSettings) -> str:
        config, content = _describe(settings.encoder, settings.revision)
        if settings.max_pieces > getattr(config, "max_position_embeddings", settings.max_pieces):
            raise SentlabError(f"{settings.encoder} reads {config.max_position_embeddings} pieces; lower `max_pieces`")
        return content

    @classmethod
    def memory_needed(cls, settings: PretrainedSettings, data: DataSize) -> int:
        config = _describe(settings.encoder, settings.revision)[0]
        words, width, layers = (getattr(config, name, 0) for name in ("vocab_size", "hidden_size", "num_hidden_layers"))
        # A Transformer's layer has 12 width x width matrices.
        return BYTES_PER_WEIGHT * (words * width + 12 * layers * width**2)

    def _start(self) -> None:
        """Load the encoder. The constructor does not, so that a saved model loads without it."""
        library, settings = _transformers(), self.settings
        seed_torch(self.task.seed, "weights")
        source = {"revision": settings.revision, "trust_remote_code": False}
        network, loading = library.AutoModelForSequenceClassification.from_pretrained(
            settings.encoder,
            num_labels=self.task.classes,
            ignore_mismatched_sizes=True,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **source,
        )
        new = {*loading["missing_keys"], *(entry[0] for entry in loading["mismatched_keys"])}
        tokeniser = library.AutoTokenizer.from_pretrained(settings.encoder, **source)
        if tokeniser.pad_token_id is None:
            raise SentlabError(f"{settings.encoder} has no padding token; choose an encoder such as BERT or RoBERTa")
        self.network = network.to(self.task.device)
        self.description = {
            "config": json.loads(network.config.to_json_string(use_diff=False)),
            "tokeniser": tokeniser.backend_tokenizer.to_str(),
            "padding": tokeniser.pad_token_id,
            "pretrained": sum(weights.numel() for name, weights in network.named_parameters() if name not in new),
        }

    @cached_property
    def tokeniser(self) -> Any:
        from tokenizers import Tokenizer

        tokeniser = Tokenizer.from_str(self.description["tokeniser"])
        tokeniser.enable_truncation(self.settings.max_pieces)
        tokeniser.enable_padding(pad_id=self.description["padding"])
        return tokeniser

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.AdamW(self.network.parameters(), self.settings.rate, weight_decay=0.01, fused=True)]

    def train_epoch(self, examples: Examples, epoch: int) -> float:
        if self.network is None:
            self._start()
        seed_torch(self.task.seed, "dropout", epoch)
        self.network.train()
        (optimiser,) = self.optimisers
        total, seen = torch.zeros((), device=self.task.device), 0
        for batch in batches(examples, self.settings.batch_size, self.task.seed, epoch, by_length=True):
            progress = (epoch - 1 + (seen + len(batch) / 2) / len(examples)) / self.settings.epochs
            optimiser.param_groups[0]["lr"] = self.settings.rate * max(0, min(progress / 0.1, (1 - progress) / 0.9))
            loss = torch.nn.functional.cross_entropy(self.logits(batch), self.tensor(batch.labels))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimiser.step()
            total, seen = total + loss.detach() * len(batch), seen + len(batch)
        return float(total) / seen

    def logits(self, batch: Examples) -> Tensor:
        assert batch.texts is not None
        encoded = self.tokeniser.encode_batch(batch.texts.tolist())
        pieces, real = [text.ids for text in encoded], [text.attention_mask for text in encoded]
        return self.network(input_ids=self.tensor(pieces), attention_mask=self.tensor(real)).logits

    def weights(self) -> Weights:
        return super().weights() | {_DESCRIPTION: np.frombuffer(json.dumps(self.description).encode(), np.uint8)}

    def load_weights(self, weights: Weights) -> None:
        if self.network is None:
            self.description = json.loads(weights[_DESCRIPTION].tobytes())
            library = _transformers()
            config = library.AutoConfig.for_model(**self.description["config"])
            network = library.AutoModelForSequenceClassification.from_config(config, trust_remote_code=False)
            self.network = network.to(self.task.device)
        super().load_weights({name: weights[name] for name in weights.keys() - {_DESCRIPTION}})

    def parameter_counts(self) -> dict[str, int]:
        return {
            "trainable": self.network.num_parameters(),
            "frozen": 0,
            "embedding": self.network.get_input_embeddings().weight.numel(),
            "pretrained": self.description["pretrained"],
        }


def _transformers() -> Any:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", TOKENIZERS_PARALLELISM="false", DISABLE_SAFETENSORS_CONVERSION="1")
    try:
        import transformers
    except ImportError:
        raise SentlabError("`pretrained` needs transformers; in the clone, run pip install '.[pretrained]'") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def _describe(encoder: str, revision: str) -> tuple[Any, str]:
    """Return the encoder's configuration, and what identifies its content: a commit, or a hash of a folder's files."""
    # A folder may be saved again while this process runs.
    files = sorted(Path(encoder).iterdir()) if Path(encoder).is_dir() else []
    return _read_description(encoder, revision, tuple((path.absolute(), path.stat().st_mtime_ns) for path in files))


@cache
def _read_description(encoder: str, revision: str, _files: object) -> tuple[Any, str]:
    try:
        config = _transformers().AutoConfig.from_pretrained(encoder, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SentlabError(f"cannot load the encoder {encoder!r}; check its name, or give a folder. {cause}") from None
    if Path(encoder).is_dir():
        return config, digest([file_sha256(path) for path in sorted(Path(encoder).iterdir()) if path.is_file()])
    from huggingface_hub import hf_hub_download

    # The Hub's cache keeps a file under snapshots/COMMIT/.
    return config, Path(hf_hub_download(encoder, "config.json", revision=revision)).parent.name
