"""Write torch networks as ONNX graphs, by tracing the very modules that were trained."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from ..messages import SentlabError
from ..portable.running.networks import data_file, import_onnxruntime
from ..portable.text.letters import Letters

_OPSET = 17
# One ONNX file holds no more.
LARGEST_FILE = 2**31 - 1
_ROWS = {0: "rows", 1: "length"}
_WORDS = {0: "words"}


class _Traced(nn.Module):
    def __init__(self, network: nn.Module, compute: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self.compute = network, compute

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.compute(*inputs)


def _export(path: Path, network: nn.Module, compute: Callable[..., Tensor], **inputs: tuple[Tensor, dict]) -> None:
    """`inputs` has an example of each argument of `compute`, with the axes whose sizes may vary."""
    examples, axes = tuple(example for example, _ in inputs.values()), {name: of[1] for name, of in inputs.items()}
    options: dict[str, Any] = {"input_names": list(inputs), "dynamic_axes": axes, "opset_version": _OPSET}
    with TemporaryDirectory(dir=path.parent) as aside:
        graph = Path(aside, path.name)
        try:
            # Tracing warns of every branch that it fixes. The bundle's check shows whether one mattered.
            with warnings.catch_warnings(action="ignore"), torch.no_grad():
                torch.onnx.export(_Traced(network, compute).eval(), examples, str(graph), dynamo=False, **options)
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise SentlabError(
                f"its network cannot be written as ONNX; use `sentlab serve`, or another encoder. {cause}"
            ) from None
        files = list(Path(aside).iterdir())
        if len(files) == 1 and graph.stat().st_size <= LARGEST_FILE:
            graph.rename(path)
        else:
            _write_with_a_data_file(graph, path)


def _write_with_a_data_file(graph: Path, path: Path) -> None:
    """Gather the weights that do not fit into a graph's file. Torch gives each a file, whose name others may share."""
    import onnx

    onnx.save(onnx.load(graph), path, save_as_external_data=True, location=data_file(path).name, convert_attribute=True)


def move_network(path: Path, folder: Path) -> Path:
    """Move a graph, with any data file, in place of any that the folder has by that name. Return its new path."""
    moved = path.replace(folder / path.name)
    data_file(moved).unlink(missing_ok=True)
    if data_file(path).exists():
        data_file(path).rename(data_file(moved))
    return moved


def _run(encoder: Any, pieces: Tensor, **others: Any) -> Any:
    """Run an encoder on rows without padding. Given no mask, some cannot be traced, as ModernBERT."""
    mask = None if encoder.config.model_type == "bert" else torch.ones_like(pieces)  # it costs 8-bit BERT a tenth
    return encoder(input_ids=pieces, attention_mask=mask, **others)


def _numbers(*shape: int) -> Tensor:
    return torch.ones(shape, dtype=torch.long)


def _letters(count: int) -> dict[str, tuple[Tensor, dict]]:
    return {name: (torch.from_numpy(part), _WORDS) for name, part in Letters.of(["a"] * count)._asdict().items()}


def write_sentence_encoder(path: Path, encoder: Any) -> None:
    first, *others = encoder

    def vectors(pieces: Tensor) -> Tensor:
        found = _run(first.auto_model, pieces, output_hidden_states=True)
        features = {"token_embeddings": found.last_hidden_state, "all_layer_embeddings": found.hidden_states}
        features["attention_mask"] = torch.ones_like(pieces)
        for module in others:
            features = module(features)
        return features["sentence_embedding"]  # `FrozenEncoder` has the last module give both vectors

    _export(path, encoder, vectors, pieces=(_numbers(2, 7), _ROWS))


def write_convolutions(path: Path, network: nn.Module) -> None:
    _export(path, network, lambda words: network(words, torch.ones_like(words).sum(1)), words=(_numbers(2, 7), _ROWS))


def write_tagger(path: Path, network: Any) -> None:
    def scores(words: Tensor, codes: Tensor, shapes: Tensor) -> Tensor:
        vectors = _with_characters(network.embedding(words), network.characters, codes, shapes)
        states = network.encoder(vectors[None], torch.ones_like(words).sum()[None])[0]
        return network.head.output(states) - network.head.penalties

    _export(path, network, scores, words=(_numbers(7), _WORDS), **_letters(7))


def write_fine_tuned(path: Path, classifier: Any, reads_types: bool) -> None:
    def pooled(pieces: Tensor, types: Tensor) -> Tensor:
        states = _run(classifier.encoder, pieces, **({"token_type_ids": types} if reads_types else {}))
        return classifier.pool(states.last_hidden_state, torch.ones_like(pieces))

    _export(path, classifier.network, pooled, pieces=(_numbers(2, 7), _ROWS), types=(0 * _numbers(2, 7), _ROWS))


def write_fine_tuned_tagger(path: Path, tagger: Any) -> None:
    def scores(pieces: Tensor, starts: Tensor, codes: Tensor, shapes: Tensor) -> Tensor:
        states = _run(tagger.classifier.encoder, pieces[None]).last_hidden_state[0][starts]
        return tagger.head.output(_with_characters(states, tagger.characters, codes, shapes)) - tagger.head.penalties

    window = {"pieces": (_numbers(7), {0: "length"}), "starts": (_numbers(3), _WORDS)}
    _export(path, tagger.classifier.network, scores, **window, **_letters(3))


def _with_characters(vectors: Tensor, characters: Any, codes: Tensor, shapes: Tensor) -> Tensor:
    return vectors if characters is None else torch.cat([vectors, characters.read(codes, shapes)], dim=1)


def write_in_eight_bits(source: Path, path: Path) -> None:
    import_onnxruntime()
    from onnx import TensorProto
    from onnxruntime.quantization import QuantType, quantize_dynamic

    logging.disable(logging.WARNING)  # it gives advice through the root logger
    try:
        # Signed weights are the quick kind. Using half their range keeps processors without VNNI from overflowing.
        signed = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
        # ONNX cannot infer types beyond one of the runtime's own operations.
        typed = {"extra_options": {"DefaultTensorType": TensorProto.FLOAT}}
        is_large = data_file(source).exists()
        quantize_dynamic(source, path, ["MatMul", "Gather"], use_external_data_format=is_large, **signed, **typed)
    finally:
        logging.disable(logging.NOTSET)
