"""SGD and Adam through torch's functional interface.

torch.optim's classes cost more per step than a small network's arithmetic, and seconds to import.
Here the state is also plain tensors, which a checkpoint can hold without pickle.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

from attrveil.core.late import Tensor, nn, torch
from attrveil.training.schedule import Schedule


class Optimiser:
    """Moves the parameters of one player."""

    def __init__(self, player: nn.Module, schedule: Schedule) -> None:
        self.schedule = schedule
        self.parameters: list[Tensor] = [p for p in player.parameters() if p.requires_grad]
        self.state = {"momenta": [torch.zeros_like(p) for p in self.parameters]}
        if schedule.optimiser == "adam":
            self.state["squares"] = [torch.zeros_like(p) for p in self.parameters]
            self.state["steps"] = [p.new_zeros(()) for p in self.parameters]

    @staticmethod
    def joined(optimisers: Sequence[Optimiser]) -> Optimiser:
        """One that moves all of their players, with the state that they have."""
        team = copy.copy(optimisers[0])
        team.parameters = [p for one in optimisers for p in one.parameters]
        team.state = {
            kind: [t for one in optimisers for t in one.state[kind]] for kind in team.state
        }
        return team

    def step(self, gradients: list[Tensor], rate: float) -> None:
        """Call with gradients disabled."""
        from torch.optim.adam import adam
        from torch.optim.sgd import sgd

        schedule, state = self.schedule, self.state
        if schedule.optimiser == "sgd":
            sgd(
                self.parameters,
                gradients,
                list(state["momenta"]),
                lr=rate,
                momentum=schedule.momentum,
                weight_decay=schedule.weight_decay,
                dampening=0,
                nesterov=False,
                maximize=False,
                fused=True,
            )
        else:
            adam(
                self.parameters,
                gradients,
                state["momenta"],
                state["squares"],
                [],
                state["steps"],
                lr=rate,
                beta1=schedule.momentum,
                beta2=0.999,
                eps=1e-8,
                weight_decay=schedule.weight_decay,
                amsgrad=False,
                maximize=False,
                fused=True,
            )
