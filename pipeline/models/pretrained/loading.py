"""Build a classifier from an encoder's files or from a saved description, and check that an encoder can be tuned.

Only safetensors weights are loaded, and no code that comes with an encoder is run.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

import torch

from ...features.hub import quieten
from ...features.sources import EncoderFiles
from ...features.weights import copy_into_memory, drawn_at_random, require_whole
from ...messages import SentlabError
from ...storage import Json
from .networks import PooledClassifier, StockClassifier, TunedNetwork

Head = Literal["fitted", "random", "inherited"]

_OLDER_POOLING_KEYS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}


def from_files(folder: Path, name: str, head: Head, max_pieces: int, classes: int) -> TunedNetwork:
    library = _transformers()
    options = {"use_safetensors": True, "dtype": torch.float32, "output_loading_info": True, "trust_remote_code": False}
    if head == "fitted":
        network, loading = library.AutoModel.from_pretrained(folder, **options)
    else:
        network, loading = library.AutoModelForSequenceClassification.from_pretrained(
            folder, num_labels=classes, ignore_mismatched_sizes=True, **options
        )
    require_whole(network, loading, name)
    copy_into_memory(network)
    new = drawn_at_random(loading)
    tokeniser = library.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(tokeniser, "backend_tokenizer"):
        raise SentlabError(f"the tokeniser of {name} cannot be saved with a model; choose one with a tokenizer.json")
    if tokeniser.pad_token_id is None and head != "fitted":
        raise SentlabError(f"{name} has no padding token, which `head: {head}` needs; use `head: fitted`")
    description = {
        "config": json.loads(network.config.to_json_string(use_diff=False)),
        "tokeniser": tokeniser.backend_tokenizer.to_str(),
        "padding": tokeniser.pad_token_id or 0,
        "pretrained": sum(weights.numel() for key, weights in network.named_parameters() if key not in new),
    }
    if head == "fitted":
        return PooledClassifier(network, description | {"pooling": _pooling(folder)}, max_pieces, classes)
    classifier = StockClassifier(network, description, max_pieces)
    if head == "random":
        classifier.renew_head()
    return classifier


def from_description(description: Json, head: Head, max_pieces: int, classes: int) -> TunedNetwork:
    """Return a classifier whose weights are yet to be loaded."""
    library = _transformers()
    config = library.AutoConfig.for_model(**description["config"])
    if head == "fitted":
        encoder = library.AutoModel.from_config(config, trust_remote_code=False)
        return PooledClassifier(encoder, description, max_pieces, classes)
    network = library.AutoModelForSequenceClassification.from_config(config, trust_remote_code=False)
    return StockClassifier(network, description, max_pieces)


@cache
def try_out(files: EncoderFiles, name: str, head: Head, max_pieces: int) -> tuple[int, int]:
    """Run the encoder once, or refuse it. Return the sizes of its table of word pieces, and of all the rest."""
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            classifier = from_files(files.folder, name, head, max_pieces, classes=2)
            _check(classifier, name)
            table = classifier.encoder.get_input_embeddings().weight.numel()
    except SentlabError:
        raise
    except Exception as error:  # each architecture fails in its own way
        cause = str(error).strip().partition("\n")[0]
        raise SentlabError(
            f"cannot fine-tune {name}; check its files, or choose a text encoder such as BERT or RoBERTa. {cause}"
        ) from None
    return table, sum(weights.numel() for weights in classifier.network.parameters()) - table


def _check(classifier: TunedNetwork, name: str) -> None:
    encoder = classifier.encoder
    if (most := _most_pieces(encoder)) and classifier.max_pieces > most:
        raise SentlabError(f"{name} reads {most} pieces at once; lower `max_pieces` to that")
    if classifier.tokeniser.get_vocab_size(with_added_tokens=False) > len(encoder.get_input_embeddings().weight):
        raise SentlabError(f"the tokeniser of {name} has more pieces than its weights; save the two from one model")
    classifier.network.eval()
    short, long = classifier.read(["a", "a " * classifier.max_pieces])
    if not torch.allclose(classifier.logits([short])[0], classifier.logits([short, long])[0], atol=1e-4):
        raise SentlabError(f"padding changes the answers of {name} with this `head`; choose another head or encoder")


def _most_pieces(encoder: Any) -> int | None:
    positions = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    if isinstance(positions, torch.nn.Embedding) and positions.padding_idx is not None:
        # RoBERTa and its kin number the positions from after the padding's.
        return positions.num_embeddings - positions.padding_idx - 1
    most = getattr(encoder.config, "max_position_embeddings", None) or 0
    return most if most > 0 else None


def _pooling(folder: Path) -> str:
    """Return how sentence-transformers pools this encoder's states."""
    for path in sorted(folder.glob("[0-9]*_Pooling/config.json")):
        config = json.loads(path.read_text("utf-8"))
        older = (mode for key, mode in _OLDER_POOLING_KEYS.items() if config.get(f"pooling_mode_{key}"))
        mode = config.get("pooling_mode") or next(older, None)
        if mode in _OLDER_POOLING_KEYS.values():
            return str(mode)
    return "mean"


def _transformers() -> Any:
    quieten()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
