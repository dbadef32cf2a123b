"""Several models of one architecture as a single module.

The stack takes a batch that holds each model's rows in turn, so code written for one model runs
on it unchanged as long as it treats rows separately.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

from attrveil.core.late import Tensor, nn


def can_stack(model: nn.Module) -> bool:
    """Whether linear layers hold all of the model's state, and nothing in it is random."""
    return all(
        (type(layer) is nn.Linear and layer.bias is not None)
        or not (
            [*layer.parameters(recurse=False), *layer.buffers(recurse=False)]
            or "Dropout" in type(layer).__name__
        )
        for layer in model.modules()
    )


def stack(models: Sequence[nn.ModuleDict]) -> nn.ModuleDict:
    from attrveil.networks.layers import StackedLinear

    stacked = copy.deepcopy(models[0])
    for name, layer in models[0].named_modules():
        if isinstance(layer, nn.Linear):
            twins = [dict(model.named_modules())[name] for model in models]
            stacked.set_submodule(name, StackedLinear(twins))
    return stacked


def unstack(state: dict[str, Tensor], index: int) -> dict[str, Tensor]:
    """One model's state dict, from the state dict of a stack."""
    return {
        name: value[index].T if name.endswith("weight") else value[index, 0]
        for name, value in state.items()
    }
