"""Getting the most from the processor at hand."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_LIBRARIES = ThreadpoolController()


def best_device() -> torch.device:
    """CUDA when present, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def uses_bfloat16(device: torch.device) -> bool:
    """True where the hardware multiplies bfloat16, unless ``SAMEVOICE_FLOAT32`` is set."""
    if os.environ.get("SAMEVOICE_FLOAT32"):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The first test is the processor's; the second also obeys ONEDNN_MAX_CPU_ISA.
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def fast_precision(device: torch.device) -> torch.autocast:
    """A context in which matrix products use bfloat16 if that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(device))


def count_weights(network: torch.nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def one_blas_thread() -> AbstractContextManager:
    """A context in which NumPy's idle threads do not spin on the cores that torch needs."""
    return _LIBRARIES.limit(limits=1, user_api="blas")


def map_on_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Give each core its own items. For clips this beats sharing every layer between cores."""
    cores = torch.get_num_threads()
    with one_blas_thread():
        if cores == 1 or len(items) < 2:
            return [function(item) for item in items]
        workers = min(cores, len(items), 8)
        try:
            with ThreadPoolExecutor(
                workers, "", torch.set_num_threads, (cores // workers,)
            ) as pool:
                return list(pool.map(function, items))
        finally:
            torch.set_num_threads(cores)
