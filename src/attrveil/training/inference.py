"""Applying a trained network to arrays."""

import numpy as np
import torch
from torch import nn

from attrveil.training.rows import best_device

BATCH = 2048


@torch.no_grad()
def apply(net: nn.Module, x: np.ndarray) -> np.ndarray:
    device = best_device()
    net.to(device).eval()
    chunks = (x[start : start + BATCH] for start in range(0, len(x), BATCH))
    outputs = [net(torch.tensor(chunk, dtype=torch.float32, device=device)) for chunk in chunks]
    return torch.cat(outputs).cpu().numpy()
