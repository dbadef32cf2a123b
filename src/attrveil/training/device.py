"""Where tensors live, and how rows go through a network there."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.late import Tensor, nn, torch
from attrveil.errors import InputError

log = logging.getLogger(__name__)

GRANTED_BY_SLURM = ("SLURM_GPUS", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
UNUSABLE = "Slurm gave this job a GPU, which torch"  # by this, the executor knows the error
_chosen: list[torch.device] = []


def best_device() -> torch.device:
    """The GPU, if it works. A job that Slurm gave one may not fall back to the CPU."""
    return _chosen[-1] if _chosen else _working_device()


@contextmanager
def on_device(device: torch.device) -> Iterator[None]:
    """Makes this the `best_device` for a while."""
    _chosen.append(device)
    try:
        yield
    finally:
        _chosen.pop()


@cache
def _working_device() -> torch.device:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return torch.device("cpu")
    try:
        # Only running a kernel shows that this build of torch has code for the card.
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().splitlines()[0]
        if any(map(os.environ.get, GRANTED_BY_SLURM)):
            raise InputError(_advice(cause)) from None
        if Path("/dev/nvidiactl").exists():
            log.warning("Using the CPU, since torch cannot use this machine's GPU: %s", cause)
        return torch.device("cpu")
    return torch.device("cuda")


def _advice(cause: str) -> str:
    return (
        f"{UNUSABLE} {version('torch')} cannot use: {cause}\n"
        "Compare `nvidia-smi` on that node with “GPUs” in docs/clusters.md. Then name a newer card "
        "as `cluster.gpu_model`, or install a build of torch that suits the driver. A small study "
        "can do without, by `--config gpu=false`."
    )


@contextmanager
def tf32(allowed: bool) -> Iterator[None]:
    """Whether CUDA may round the factors of a float32 product to 10 bits, which is much faster."""
    # The older `allow_tf32` cannot even be read once any library has set these.
    cudnn: Any = torch.backends.cudnn
    backends: list[Any] = [torch.backends.cuda.matmul, cudnn.conv]
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "tf32" if allowed else "ieee"
    try:
        yield
    finally:
        for backend, value in zip(backends, before, strict=True):
            backend.fp32_precision = value


def float_batch(x: Tensor) -> Tensor:
    """Scale pixels to [-1, 1] as `arrays.as_floats` does, but on the device."""
    return x / 127.5 - 1 if x.dtype == torch.uint8 else x.float()


def rows_at_once(shape: tuple[int, ...], most: int) -> int:
    """The batch size for an array of this shape: `most` for a table, and less for images."""
    return min(most, max(64, 2**19 // math.prod(shape[1:])))


def apply(net: nn.Module, x: np.ndarray, batch: int = 2048) -> np.ndarray:
    device, size = best_device(), rows_at_once(x.shape, batch)
    net.to(device).eval()
    chunks = (torch.tensor(x[i : i + size], device=device) for i in range(0, len(x), size))
    with torch.no_grad():
        return torch.cat([net(float_batch(chunk)).cpu() for chunk in chunks]).numpy()
