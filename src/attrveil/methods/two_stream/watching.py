"""Following, epoch by epoch, how well the attribute can be read from each stream."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from attrveil.core.arrays import is_usable
from attrveil.core.dataset import Split
from attrveil.core.late import nn
from attrveil.methods.base import Task
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.training.device import apply

WATCHED = ("adversary_accuracy", "predictor_accuracy")


def watch(task: Task, seed: int, net: nn.ModuleDict, epoch: int) -> dict[str, float]:
    """Accuracies on the validation rows, from the streams' means."""
    target, residual = _means(net, task.validation)
    adversary = net["adversary"] if "adversary" in net else net["predictor"]
    found = {"adversary_accuracy": _accuracy(adversary, target)}
    if "predictor" in net:
        found["predictor_accuracy"] = _accuracy(net["predictor"], residual)

    probes = stream_recipe(task.recipe).probes_after(epoch)
    if probes and is_usable(target.x):
        train, _ = _means(net, task.train)
        for name, fit_probe in probes.items():
            found[name] = _accuracy(fit_probe(train, target, task.classes, seed), target)
    return found


def _means(net: nn.ModuleDict, split: Split) -> tuple[Split, Split]:
    from attrveil.networks.layers import Forked

    output = apply(Forked(net["trunk"], net["target"], net["residual"]), split.x)
    z_tar, _, z_res, _ = np.split(output, 4, axis=1)  # each mean is followed by its log variance
    return replace(split, x=z_tar), replace(split, x=z_res)


def _accuracy(classifier: nn.Module, split: Split) -> float:
    from attrveil.networks.layers import BestClass

    return float(np.mean(apply(nn.Sequential(classifier, BestClass()), split.x) == split.a))
