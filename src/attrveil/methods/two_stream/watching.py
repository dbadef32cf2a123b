"""Following what the streams hold: how well the attribute is read, and how much they encode."""

from __future__ import annotations

from dataclasses import replace

from attrveil.core.arrays import is_usable
from attrveil.core.dataset import Split
from attrveil.core.late import nn, torch
from attrveil.methods.base import Task
from attrveil.methods.kept_epoch import accuracy
from attrveil.methods.two_stream.gaussian import Gaussian, means
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.training.device import apply
from attrveil.training.game import Batch, Progress

WATCHED = ("adversary_accuracy", "predictor_accuracy")
# A dimension is active if the row explains more than this share of its variance. At the prior's
# scale that is the rule of Burda et al. 2016, but a latent that has merely shrunk still counts.
ACTIVE_SHARE = 0.01


def watch(task: Task, seed: int, adversary: str, now: Progress) -> dict[str, float]:
    """Accuracies on the validation rows, from the streams' means."""
    net, (train, validation) = now.net, now.splits
    both = validation.through(lambda x: torch.stack(means(net, x), dim=1))
    target, residual = (replace(both, x=z) for z in both.x.unbind(dim=1))
    found = {"adversary_accuracy": accuracy(net[adversary], target)}
    if "predictor" in net:
        found["predictor_accuracy"] = accuracy(net["predictor"], residual)
    probes = stream_recipe(task.recipe).probes_after(now.epoch)
    if probes and is_usable((judged := _on_host(target)).x):
        learnt = _on_host(train.through(lambda x: means(net, x)[0]))
        for name, fit_probe in probes.items():
            probe = fit_probe(learnt, judged, task.classes, seed)
            found[name] = accuracy(probe.to(target.x.device), target)
    return found


def _on_host(rows: Batch) -> Split:
    return Split(*(tensor.cpu().numpy() for tensor in (rows.x, rows.y, rows.a)))


def latent_use(net: nn.ModuleDict, rows: Split) -> dict[str, float]:
    """How alive z_tar is. A collapsed latent is nearly its prior, whatever the row."""
    output = apply(nn.Sequential(net["trunk"], net["target"]), rows.x)
    if not is_usable(output):
        return {}
    z_tar = Gaussian.of(torch.from_numpy(output))
    signal, noise = z_tar.mean.var(dim=0), z_tar.log_variance.exp().mean(dim=0)
    return {
        "active_dimensions": int((signal > ACTIVE_SHARE * (signal + noise)).sum()),
        "kl_nats": float(z_tar.divergence().mean()),
    }
