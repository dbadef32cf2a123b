"""Focal entropy: confuse the adversary most among the classes that resemble the true one.

"Learning Private Representations with Focal Entropy", section 3.2.
"""

import math
from collections.abc import Callable
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from attrveil.data.dataset import Labels
from attrveil.evaluation.certificates import tabulate
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.sanitising import Sanitiser, Sanitising
from attrveil.networks.blueprints import Chain
from attrveil.training.device import best_device
from attrveil.training.game import Batch
from attrveil.training.supervised import fit_classifier


def focus(similar: Tensor, mass: str) -> Tensor:
    """τ for each row, from the mask of its similar classes. Uniform if either group is empty."""
    classes, inside = similar.shape[1], similar.sum(dim=1, keepdim=True)
    outside = classes - inside
    share = outside / classes if mass == "equation" else torch.tensor(0.5)  # Eq. 7, or the text
    tau = torch.where(similar, share / inside, (1 - share) / outside)
    return torch.where(inside * outside > 0, tau, 1 / classes)


def divergence(logits: Tensor, tau: Tensor) -> Tensor:
    """Eq. 10."""
    log_p = logits.log_softmax(dim=1)
    return (log_p.exp() * (log_p - tau.log())).sum(dim=1)


def off_centred(logits: Tensor, tau: Tensor) -> Tensor:
    """How far the entropy of Eq. 8 and 9 is below its peak."""
    p, n = logits.softmax(dim=1), logits.shape[1]
    pi = torch.where(p <= tau, p / (n * tau), (n * (p - tau) + 1 - p) / (n * (1 - tau)))
    pi = (pi / pi.sum(dim=1, keepdim=True)).clamp(min=1e-30)
    return math.log(n) + (pi * pi.log()).sum(dim=1)


def top(scores: Tensor, k: int) -> Tensor:
    """Eq. 6, as a mask."""
    best = scores.topk(min(k, scores.shape[1]), dim=1).indices
    return torch.zeros_like(scores, dtype=torch.bool).scatter(1, best, True)


class FocalEntropy(Sanitising):
    similar: Literal["on-the-fly", "pretrained", "labels"] = Field(
        "on-the-fly", description="Where a row's similar classes come from"
    )
    k: int = Field(16, ge=1, description="Similar classes, unless they come from labels")
    mass: Literal["equation", "equal"] = Field(
        "equation", description="Of the similar group: as in Eq. 7, or one half"
    )
    measure: Literal["kl", "off-centred"] = Field("kl", description="Eq. 10, or Eq. 8 and 9")

    def objection(self, labels: Labels, pixels: int = 0) -> str | None:
        if self.similar == "labels" and labels.multilabel:
            return "`similar: labels` needs a target with one class a row"
        return super().objection(labels, pixels)

    def sanitiser(self, task: Task, seed: int) -> Sanitiser:
        similar = self._similar(task, seed)
        measure = divergence if self.measure == "kl" else off_centred
        return lambda logits, batch, scores: measure(
            logits, focus(similar(batch, scores), self.mass)
        )

    def _similar(self, task: Task, seed: int) -> Callable[[Batch, Tensor], Tensor]:
        (x, y, a), check = task.train, task.validation
        if self.similar == "on-the-fly":
            return lambda batch, scores: top(scores, self.k)
        if self.similar == "labels":  # the classes whose usual target is the row's
            usual = torch.tensor(tabulate(y, a, task.classes).argmax(axis=1), device=best_device())
            return lambda batch, scores: usual == batch.y[:, None]

        f = task.extractor()
        blueprint = Chain((f, task.classifier(f.width, task.classes)))
        epochs = task.setup.pretraining or task.schedule.epochs
        schedule = task.schedule.model_copy(update={"epochs": epochs})
        examples, checkpoint = ((x, a), (check.x, check.a)), task.checkpoint("scorer")
        scorer = fit_classifier(blueprint, schedule, *examples, seed, checkpoint=checkpoint)
        scorer.to(best_device()).requires_grad_(False)
        return lambda batch, scores: top(scorer(batch.x), self.k)
