"""An ONNX network. It is only ever given rows of one length, so nothing is padded."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

_PIECES_AT_ONCE, _MOST_THREADS = 512, 8


def import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to its maker over the network
    import onnxruntime

    return onnxruntime


def data_file(graph: Path) -> Path:
    """Return where a graph keeps its weights, if they are over 2 GB."""
    return graph.with_name(f"{graph.name}.data")


def usual_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked)) if asked.isdecimal() else min(os.cpu_count() or 1, _MOST_THREADS)


class Network:
    """`graph` is a file or its content. `constants` are inputs that never change, and so are not copied into it."""

    def __init__(self, graph: Path | bytes, threads: int, is_eight_bit: bool = False, **constants: np.ndarray) -> None:
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # which would remember a plan for every shape of input
        if isinstance(graph, Path) and (data := data_file(graph)).exists():
            # It would be mapped, so writing over it would change the answers.
            content = np.fromfile(data, np.uint8)
            options.add_external_initializers_from_files_in_memory([data.name], [content], [len(content)])
        self._session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = {found.name for found in self._session.get_inputs()} - constants.keys()
        self._threads, self._constants = threads, constants
        # 8-bit arithmetic is scaled to the whole batch, so a text's answer would depend on the others in it.
        self._pieces_at_once = 1 if is_eight_bit else _PIECES_AT_ONCE

    def run(self, **inputs: np.ndarray) -> np.ndarray:
        """Return the output. An input that the network has no use for is left out."""
        return self._session.run(None, {name: inputs[name] for name in self._inputs} | self._constants)[0]

    def of_rows(self, **inputs: Sequence[Sequence[int]]) -> np.ndarray:
        """Return an output for each row of the inputs. Batches run side by side, each on one thread."""
        by_length, batches = defaultdict(list), list[list[int]]()
        for number, row in enumerate(next(iter(inputs.values()))):
            by_length[len(row)].append(number)
        for length, numbers in by_length.items():
            size = max(1, self._pieces_at_once // length)
            batches += [numbers[start : start + size] for start in range(0, len(numbers), size)]

        def run(batch: list[int]) -> np.ndarray:
            return self.run(**{name: np.array([rows[n] for n in batch], np.int64) for name, rows in inputs.items()})

        if self._threads == 1 or len(batches) == 1:
            outputs = list(map(run, batches))
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                outputs = list(pool.map(run, batches))
        return np.concatenate(outputs)[np.argsort(np.concatenate(batches))]
