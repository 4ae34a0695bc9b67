"""Change the libraries' settings for a while, and give the caller back its own, however many threads do so at once."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

_lock = threading.RLock()
_borrowers: Counter[Hashable] = Counter()
_callers_values: dict[Hashable, Any] = {}
_this_thread = threading.local()


@contextmanager
def borrowing(name: Hashable, get: Callable[[], Any], put: Callable[[Any], None], value: Any) -> Iterator[Any]:
    """Give a setting of the whole process a value, and yield the caller's. The last thread to leave puts that back."""
    with _lock:
        callers = _callers_values.setdefault(name, now := get())
        if now != value:
            put(value)
        _borrowers[name] += 1
    try:
        yield callers
    finally:
        with _lock:
            _borrowers[name] -= 1
            if not _borrowers[name] and _callers_values.pop(name) != get():
                put(callers)


@contextmanager
def one_torch_thread() -> Iterator[int]:
    """Keep torch to this thread, and yield how many it could use before.

    Each thread has its own number, but a new one starts with whichever was set last, which may be another's 1.
    """
    import torch

    is_nested = getattr(_this_thread, "has_borrowed", False)
    with ExitStack() as stack:
        with _lock:
            own = torch.get_num_threads()
            callers = stack.enter_context(borrowing("threads", torch.get_num_threads, torch.set_num_threads, 1))
        threads = own if is_nested or own > 1 else callers
        stack.callback(torch.set_num_threads, threads)
        stack.callback(setattr, _this_thread, "has_borrowed", is_nested)
        _this_thread.has_borrowed = True
        torch.set_num_threads(1)
        yield threads


def full_precision(device: str) -> AbstractContextManager[Any]:
    """Compute in all of float32's bits. A GPU by default does not, and a caller may have told a CPU not to."""
    from torch.backends import cuda, cudnn, mkldnn

    operations: list[Any] = [mkldnn.matmul, mkldnn.conv, mkldnn.rnn]  # type: ignore[attr-defined]
    if device == "cuda":
        operations += [cuda.matmul, cudnn.conv, cudnn.rnn]  # type: ignore[attr-defined]

    def get() -> tuple[Any, list[str]]:
        return device == "cuda" and _older_switches(), [operation.fp32_precision for operation in operations]

    full = device == "cuda" and ("highest", False), ["ieee"] * len(operations)
    return borrowing(("precision", device), get, partial(_put_precisions, operations), full)


def _older_switches() -> tuple[str, bool]:
    """Return torch's two older switches. Once a caller has used `fp32_precision` instead, it refuses to show them."""
    import torch

    def read(get: Callable[[], Any], default: Any) -> Any:
        try:
            return get()
        except RuntimeError:
            return default

    return read(torch.get_float32_matmul_precision, "highest"), read(lambda: torch.backends.cudnn.allow_tf32, True)


def _put_precisions(operations: list[Any], settings: tuple[Any, list[str]]) -> None:
    import torch

    older, precisions = settings
    if older:
        torch.set_float32_matmul_precision(older[0])
        torch.backends.cudnn.allow_tf32 = older[1]
    for operation, precision in zip(operations, precisions, strict=True):
        # Where that gives the same, it goes on following `torch.backends.fp32_precision`.
        operation.fp32_precision = "none"
        if operation.fp32_precision != precision:
            operation.fp32_precision = precision


@contextmanager
def restoring_variables(*prefixes: str) -> Iterator[None]:
    before = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    try:
        yield
    finally:
        for name in [name for name in os.environ if name.startswith(prefixes) and name not in before]:
            del os.environ[name]
        os.environ.update(before)
