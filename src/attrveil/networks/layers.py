"""The modules that torch lacks. Importing this imports torch, so blueprints do it late."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from attrveil.errors import unknown


class Players(nn.ModuleDict):
    """The networks of a game. A user's method may misname one."""

    def __getitem__(self, name: str) -> nn.Module:
        if name not in self:
            raise unknown("player", name, self)
        return super().__getitem__(name)


class StackedLinear(nn.Module):
    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([layer.weight.detach().T for layer in layers]))
        self.bias = nn.Parameter(torch.stack([layer.bias.detach()[None] for layer in layers]))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight
        models, inputs, outputs = weight.shape
        product = torch.baddbmm(self.bias, x.reshape(models, -1, inputs), weight)
        return product.view(*x.shape[:-1], outputs)


class Convolutional(nn.Sequential):
    """Layers that run channels-last and, on a GPU that has it, in bfloat16."""

    mixed_precision = True

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:
            x = x.contiguous(memory_format=torch.channels_last)
        # bfloat16 has float32's range, so the loss needs no scaling.
        with torch.autocast(
            x.device.type, torch.bfloat16, self.mixed_precision and _has_bfloat16(x)
        ):
            return super().forward(x).float()


def _has_bfloat16(x: Tensor) -> bool:
    return x.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.activation = activation(inputs)
        self.residual = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
            activation(outputs),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        )
        reshapes = inputs != outputs
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False) if reshapes else None

    def forward(self, x: Tensor) -> Tensor:
        active = self.activation(x)
        return self.residual(active) + (self.shortcut(active) if self.shortcut else x)


class _ChannelsLast(nn.Module):
    """Restores the channels-last layout, which CUDA's GroupNorm does not keep."""

    def forward(self, x: Tensor) -> Tensor:
        return x.contiguous(memory_format=torch.channels_last)


def activation(channels: int) -> nn.Module:
    groups = math.gcd(channels, 32, max(1, channels // 4))
    return nn.Sequential(nn.GroupNorm(groups, channels), nn.ReLU(), _ChannelsLast())


class Codes(nn.Embedding):
    """A code learns only when its row is drawn. With this gain, Adam moves it ten times as fast."""

    GAIN = 10

    def reset_parameters(self) -> None:
        nn.init.uniform_(self.weight, -0.05 / self.GAIN, 0.05 / self.GAIN)

    def forward(self, places: Tensor) -> Tensor:
        return self.GAIN * super().forward(places)


class Forked(nn.Module):
    def __init__(self, trunk: nn.Module, target: nn.Module, residual: nn.Module) -> None:
        super().__init__()
        self.trunk, self.target, self.residual = trunk, target, residual

    def forward(self, x: Tensor) -> Tensor:
        shared = self.trunk(x)
        return torch.cat([self.target(shared), self.residual(shared)], dim=1)
