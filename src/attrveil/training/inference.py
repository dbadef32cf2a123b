"""Applying a trained network to arrays."""

from __future__ import annotations

import numpy as np

from attrveil.core.late import nn, torch
from attrveil.training.device import best_device, float_batch, rows_at_once


def apply(net: nn.Module, x: np.ndarray, batch: int = 2048) -> np.ndarray:
    device, size = best_device(), rows_at_once(x.shape, batch)
    net.to(device).eval()
    chunks = (torch.tensor(x[i : i + size], device=device) for i in range(0, len(x), size))
    with torch.no_grad():
        return torch.cat([net(float_batch(chunk)).cpu() for chunk in chunks]).numpy()
