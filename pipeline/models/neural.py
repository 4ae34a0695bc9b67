"""What the PyTorch models share: the plain training step, prediction and weights."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from .base import Model
from .batching import batches, chunks_by_length
from .embedding import VectorSettings, pretrained_words, starting_vectors
from .examples import Examples
from .heads.base import head_of
from .kernels.word_adagrad import WordAdagrad
from .task import DataSize, Task, Weights
from .tensors import seed_torch, shared

# In training, a weight also has a gradient, optimiser state, its best value so far and a snapshot of those.
BYTES_PER_WEIGHT = 64


class StepSettings(VectorSettings):
    batch_size: int = Field(50, ge=1, description="examples per step")
    rate: float = Field(1e-3, gt=0, description="learning rate")


class NeuralSettings(StepSettings):
    """The settings of a `NeuralModel`: its word vectors, batches and learning rate."""

    random_dim: int = Field(300, ge=1, description="size of the word vectors when they are random")


class TorchModel(Model):
    """Any torch network, however it reads a text and is trained."""

    uses_gpu = True
    network: Any

    @abstractmethod
    def logits(self, batch: Examples) -> Tensor: ...

    @abstractmethod
    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        """Return the optimisers, each of which makes a step after every batch."""

    @cached_property
    def optimisers(self) -> list[torch.optim.Optimizer]:
        return self.build_optimisers()

    def tensor(self, array: np.ndarray | list) -> Tensor:
        """Return an array as a tensor on the trial's device."""
        return torch.tensor(array).to(self.task.device, non_blocking=True)

    @torch.no_grad()
    def predict(self, examples: Examples) -> np.ndarray:
        self.network.eval()
        outputs = np.empty((len(examples), self.task.classes), self.output_head.output_type)
        for rows in chunks_by_length(examples):
            outputs[rows] = self.output_head.torch_outputs(self.logits(examples.take(rows)))
        return outputs

    def weights(self) -> Weights:
        tensors = self.network.state_dict().items()
        return {name: tensor.cpu().numpy().copy() for name, tensor in tensors} | self.output_head.weights()

    def load_weights(self, weights: Weights) -> None:
        arrays = self.output_head.take_own(weights).items()
        self.network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays})

    def optimiser_state(self) -> Weights:
        return {
            f"{number}.{parameter}.{name}": torch.as_tensor(value).cpu().numpy().copy()
            for number, optimiser in enumerate(self.optimisers)
            for parameter, values in optimiser.state_dict()["state"].items()
            for name, value in values.items()
            if value is not None
        }

    def load_optimiser_state(self, state: Weights) -> None:
        saved: list[Any] = [optimiser.state_dict() | {"state": defaultdict(dict)} for optimiser in self.optimisers]
        for key, array in state.items():
            number, parameter, name = key.split(".", 2)
            saved[int(number)]["state"][int(parameter)][name] = torch.tensor(array)
        for optimiser, content in zip(self.optimisers, saved, strict=True):
            optimiser.load_state_dict(content)


class NeuralModel(TorchModel):
    """A PyTorch model on word vectors. A subclass writes `build` and `build_optimisers`.

    Attributes:
        network: What `build` returned, on the trial's device.
    """

    slowness = 30
    # Batches of like lengths waste little on padding, but are less random.
    batches_by_length = False

    def __init__(self, settings: Any, task: Task) -> None:
        super().__init__(settings, task)
        seed_torch(task.seed, "weights")
        self.network = self.build().to(task.device)

    @classmethod
    def memory_needed(cls, settings: Any, data: DataSize) -> int:
        """Count the word vectors, beside which the rest of a network is small."""
        dim = getattr(settings, "dim", None) or data.vector_dim or getattr(settings, "random_dim", 0)
        return BYTES_PER_WEIGHT * data.words * dim

    @abstractmethod
    def build(self) -> Any:
        """Return the network. It keeps its word vectors in the attribute `embedding`.

        It is called with padded word numbers (batch, position) and lengths (batch), and returns logits (batch, class).
        """

    def embedding(self, start: np.ndarray | None = None, sparse: bool = True) -> nn.Embedding:
        """Return the word vectors that the settings ask for: random or pretrained, and frozen or not."""
        start = starting_vectors(self.settings, self.task, self.settings.random_dim) if start is None else start
        # Sparse gradients spare a CPU most of a step, but would make a GPU wait for the host.
        sparse = sparse and self.task.use_kernels
        return nn.Embedding.from_pretrained(torch.from_numpy(start), self.settings.frozen, padding_idx=0, sparse=sparse)

    def above_embedding(self) -> list[nn.Parameter]:
        """Return all the network's parameters but the word vectors."""
        return [parameter for parameter in self.network.parameters() if parameter is not self.network.embedding.weight]

    def word_optimisers(self, epsilon: float = 1e-10) -> list[torch.optim.Optimizer]:
        """Return AdaGrad at the setting `word_rate`, or nothing if the vectors are frozen."""
        return self.table_optimisers(self.network.embedding, self.settings.word_rate, epsilon)

    def table_optimisers(self, table: nn.Embedding, rate: float, epsilon: float) -> list[torch.optim.Optimizer]:
        if not table.weight.requires_grad:
            return []
        if table.sparse:
            return [WordAdagrad(table.weight, rate, epsilon)]
        return [torch.optim.Adagrad([table.weight], rate, eps=epsilon)]

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        return batches(examples, self.settings.batch_size, self.task.seed, epoch, self.batches_by_length)

    def train_epoch(self, examples: Examples, epoch: int) -> float:
        seed_torch(self.task.seed, "dropout", epoch)
        self.network.train()
        examples = self.output_head.for_training(examples)
        total = sum(self.step(batch) * len(batch) for batch in self.batches(examples, epoch))
        return float(total) / len(examples)

    def step(self, batch: Examples) -> Tensor | float:
        """Make one update. The loss stays on the device, so a GPU never waits for the host."""
        for optimiser in self.optimisers:
            optimiser.zero_grad()
        loss = self.loss(batch)
        loss.backward()
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self.optimisers:
                optimiser.step()
        return loss.detach()

    def loss(self, batch: Examples) -> Tensor:
        """Return a batch's mean loss. Override this to train on another than the cross-entropy of `logits`."""
        return self.output_head.loss(self.logits(batch), self.tensor(batch.labels))

    def logits(self, batch: Examples) -> Tensor:
        """Run the network on a batch. Override this if yours takes other inputs."""
        return self.network(self.tensor(batch.padded()), self.tensor(batch.lengths))

    def word_vectors(self) -> np.ndarray | None:
        """Return the word vectors that training tunes, or None if they are frozen."""
        return None if self.settings.frozen else shared(self.network.embedding.weight.cpu())

    def parameter_counts(self) -> dict[str, int]:
        parameters = list(self.network.parameters())
        tables = [module.weight for module in self.network.modules() if isinstance(module, nn.Embedding)]
        return {
            "trainable": sum(parameter.numel() for parameter in parameters if parameter.requires_grad),
            "frozen": sum(parameter.numel() for parameter in parameters if not parameter.requires_grad),
            "embedding": sum(table.numel() for table in tables),
            "pretrained": pretrained_words(self.task) * self.network.embedding.embedding_dim,
        }


class CompiledModel(NeuralModel):
    """A model that trains on a CPU through `trainer`, whose `state` arrays stand in for torch's optimisers."""

    trainer: Any

    def __init__(self, settings: Any, task: Task) -> None:
        super().__init__(settings, task if head_of(task.form).has_compiled_loss else replace(task, compiled=False))

    def optimiser_state(self) -> Weights:
        if not self.task.use_kernels:
            return super().optimiser_state()
        return {f"kernel.{number}": array.copy() for number, array in enumerate(self.trainer.state)}

    def load_optimiser_state(self, state: Weights) -> None:
        if not self.task.use_kernels:
            return super().load_optimiser_state(state)
        for number, array in enumerate(self.trainer.state):
            array[...] = state[f"kernel.{number}"]
