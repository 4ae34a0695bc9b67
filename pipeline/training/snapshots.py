"""A trial between two epochs, as bytes. Each epoch seeds its own randomness, so going on from here changes nothing."""

import json

import numpy as np
from safetensors.numpy import load, save

from ..models.task import Weights
from ..storage import FORMAT
from .fit import Fit


def take_snapshot(fit: Fit) -> bytes | None:
    """Return all that the trial needs to go on, or None if its model cannot hand over its optimiser's state."""
    if (optimiser := fit.model.optimiser_state()) is None:
        return None
    progress = json.dumps(
        {"format": FORMAT, "curve": fit.curve, "best_epoch": fit.best_epoch, "device": fit.model.task.device}
    )
    parts = {"now": fit.model.weights(), "best": fit.best_weights, "optimiser": optimiser}
    arrays = {f"{part}/{name}": np.asarray(array, order="C") for part in parts for name, array in parts[part].items()}
    return save(arrays | {"progress": np.frombuffer(progress.encode(), np.uint8)})


def restore(fit: Fit, snapshot: bytes) -> None:
    arrays = load(snapshot)

    def part(wanted: str) -> Weights:
        return {key.partition("/")[2]: array.copy() for key, array in arrays.items() if key.startswith(f"{wanted}/")}

    progress = json.loads(arrays["progress"].tobytes())
    if progress["device"] != fit.model.task.device:
        return  # a CPU's kernels and a GPU's optimisers keep their state differently, so the trial starts over
    fit.model.load_weights(part("now"))
    fit.model.load_optimiser_state(part("optimiser"))
    fit.curve, fit.best_epoch, fit.best_weights = progress["curve"], progress["best_epoch"], part("best")
    fit.resumed_after_epoch = len(fit.curve)
    fit.started_at -= sum(epoch["seconds"] for epoch in fit.curve)
