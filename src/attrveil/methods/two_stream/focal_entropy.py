"""Focal entropy: confuse the adversary most among the classes that resemble the true one.

"Learning Private Representations with Focal Entropy", section 3.2.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

from pydantic import Field

from attrveil.certificates.bounds import tabulate
from attrveil.core.attribute import Attribute
from attrveil.core.late import Tensor, nn, torch
from attrveil.core.target import Target
from attrveil.errors import InputError
from attrveil.methods.base import Task
from attrveil.methods.two_stream.entropy_vae import EntropyVae, Sanitiser
from attrveil.methods.two_stream.recipe import stream_recipe
from attrveil.networks.blueprints import Chain
from attrveil.training.device import best_device
from attrveil.training.game import Batch
from attrveil.training.supervised import fit_classifier


def focus(similar: Tensor, mass: str) -> Tensor:
    """τ for each row, from the mask of its similar classes. Uniform if either group is empty."""
    classes, inside = similar.shape[1], similar.sum(dim=1, keepdim=True)
    outside = classes - inside
    # Eq. 7 and the paper's prose disagree on the similar classes' share. `mass` chooses.
    share = outside / classes if mass == "equation" else torch.tensor(0.5)
    tau = torch.where(similar, share / inside, (1 - share) / outside)
    return torch.where(inside * outside > 0, tau, 1 / classes)


def divergence(logits: Tensor, tau: Tensor) -> Tensor:
    """Each row's KL(softmax ‖ τ): Eq. 10."""
    log_p = logits.log_softmax(dim=1)
    return (log_p.exp() * (log_p - tau.log())).sum(dim=1)


def off_centred(logits: Tensor, tau: Tensor) -> Tensor:
    """How far the entropy of Eq. 8 and 9 is below its peak."""
    p, n = logits.softmax(dim=1), logits.shape[1]
    pi = torch.where(p <= tau, p / (n * tau), (n * (p - tau) + 1 - p) / (n * (1 - tau)))
    pi = (pi / pi.sum(dim=1, keepdim=True)).clamp(min=1e-30)
    return math.log(n) + (pi * pi.log()).sum(dim=1)


def top(scores: Tensor, k: int) -> Tensor:
    """A mask of each row's k highest scores: Eq. 6."""
    best = scores.topk(min(k, scores.shape[1]), dim=1).indices
    return torch.zeros_like(scores, dtype=torch.bool).scatter(1, best, True)


class FocalEntropy(EntropyVae):
    similar: Literal["on-the-fly", "pretrained", "labels"] = Field(
        "on-the-fly", description="Where a row's similar classes come from"
    )
    k: int = Field(16, ge=1, description="Similar classes, unless they come from labels")
    mass: Literal["equation", "equal"] = Field(
        "equation", description="The similar classes' share of τ: as in Eq. 7, or one half"
    )
    measure: Literal["kl", "off-centred"] = Field("kl", description="Eq. 10, or Eq. 8 and 9")

    def refuse_unsuitable(self, target: Target, attribute: Attribute, pixels: int = 0) -> None:
        if self.similar == "labels" and not target.classes:
            raise InputError("`similar: labels` needs a target with one class a row")
        super().refuse_unsuitable(target, attribute, pixels)

    def sanitiser(self, task: Task, seed: int) -> Sanitiser:
        similar = self._similar(task, seed)
        measure = divergence if self.measure == "kl" else off_centred
        return lambda logits, batch, scores: measure(
            logits, focus(similar(batch, scores), self.mass)
        )

    def _similar(self, task: Task, seed: int) -> Callable[[Batch, Tensor], Tensor]:
        """The function from a batch and the predictor's logits to the mask of similar classes."""
        if self.similar == "on-the-fly":
            return lambda batch, scores: top(scores, self.k)
        if self.similar == "labels":  # the classes whose usual target is the row's
            counts = tabulate(task.train.y, task.train.a, task.classes)
            usual = torch.tensor(counts.argmax(axis=1), device=best_device())
            return lambda batch, scores: usual == batch.y[:, None]
        scorer = _pretrained_classifier(task, seed)
        return lambda batch, scores: top(scorer(batch.x), self.k)


def _pretrained_classifier(task: Task, seed: int) -> nn.Module:
    f, recipe = task.recipe.extractor(task.shape), stream_recipe(task.recipe)
    epochs = recipe.streams.pretraining or task.schedule.epochs
    classifier = fit_classifier(
        Chain((f, recipe.classifier(f.width, task.classes))),
        task.schedule.model_copy(update={"epochs": epochs}),
        task.train.attribute_as_target(),
        task.validation.attribute_as_target(),
        seed,
        checkpoint=task.checkpoint("scorer"),
    )
    return classifier.to(best_device()).requires_grad_(False)
