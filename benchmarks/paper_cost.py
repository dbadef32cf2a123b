"""The GPU-hours of `paper` and `weekend` on an NVIDIA H100, by a model and with no GPU.

It runs the rehearsal of `make gpu-check` on tensors that have shapes but no content. Each operation
is charged the longest of three times: to launch it, to do its arithmetic, and to move its bytes.
"""

from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
import torch._dynamo  # a dispatch mode would import it later, when it must not see the patches
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

from attrveil.networks.layers import Convolutional
from attrveil.pipeline import gpu_check
from attrveil.pipeline.plan import Plan
from attrveil.training import stopwatch
from attrveil.training.device import on_device

LAUNCH = 12e-6  # seconds, with Python's share
# Of the SXM card's published peaks, these are 40% for arithmetic, and 60% for memory.
OPERATIONS = {"tf32": 198e12, "ieee": 27e12}  # a second. No credit is taken for bfloat16.
BYTES = 2e12
EMPTY, aten = torch.device("meta"), torch.ops.aten


class Card(TorchDispatchMode):
    seconds = 0.0

    def __torch_dispatch__(
        self, operation: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        inputs = [one for one in tree_leaves((args, kwargs)) if torch.is_tensor(one)]
        if not any(one.is_meta for one in inputs):
            return operation(*args, **kwargs)
        if operation is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
            return torch.rand(args[0].shape).to(args[0].dtype)  # any finite content will do
        if operation is aten.copy_.default and not args[0].is_meta:
            return args[0]
        is_step = operation is aten._fused_sgd_.default  # which has no version for empty tensors
        result = None if is_step else operation(*args, **kwargs)
        if not operation.is_view:
            count = flop_registry.get(operation.overloadpacket)
            work = count(*args, **kwargs, out_val=result) if count else 0
            outputs = [one for one in tree_leaves(result) if torch.is_tensor(one)]
            # Picking rows reads only those rows, and an optimiser writes back what it has read.
            read = outputs if operation is aten.index_select.default else inputs
            moved = sum(one.nbytes for one in read + (outputs or inputs))
            rate = OPERATIONS.get(torch.backends.cuda.matmul.fp32_precision, OPERATIONS["ieee"])
            self.seconds += max(LAUNCH, work / rate, moved / BYTES)
        return result


def main() -> None:
    plans, card, epochs = [Plan({"preset": name}) for name in gpu_check.PRESETS], Card(), {}
    with (
        mock.patch.object(stopwatch, "clock", side_effect=lambda: card.seconds),
        mock.patch("torch.cuda.mem_get_info", return_value=(80e9, 80e9)),
        mock.patch("attrveil.training.loop._Block.watch"),  # it needs content, and is not timed
        mock.patch.object(Convolutional, "forward", torch.nn.Sequential.forward),
        mock.patch("torch.Generator", return_value=torch.Generator()),
        on_device(EMPTY),
        card,
    ):
        for bundle in gpu_check.to_rehearse(plans):
            run = bundle.runs[0]
            kind = run.experiment.dataset, run.method_name
            epochs[kind] = gpu_check.timed_epoch(bundle)
            print(*kind, f"{epochs[kind]:.4f} s for a rehearsed epoch", flush=True)
    for plan in plans:
        hours = {name: round(one, 1) for name, one in gpu_check.gpu_hours(plan, epochs).items()}
        print(f"{plan.config.preset}: {sum(hours.values()):.0f} hours", hours)


if __name__ == "__main__":
    main()
