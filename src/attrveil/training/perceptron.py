"""Fitting one MLP with NumPy alone.

Attackers, scorers and heads are small. torch would spend most of their steps on its own upkeep.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import ROWS_AT_ONCE, flatten
from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.networks.blueprints import Mlp
from attrveil.training.schedule import Schedule
from attrveil.training.stopwatch import timed_epoch

BETA_2 = 0.999
LEAST_LOGIT = -30  # below a row's largest. Smaller probabilities would slow the arithmetic.


class Fitted(NamedTuple):
    weights: dict[str, np.ndarray]  # of the best epoch
    curve: np.ndarray  # each epoch's merit on validation rows; NaN if the weights diverged


def fit_perceptron(
    blueprint: Mlp,
    schedule: Schedule,
    rows: Callable[[], Split],
    validation: Split,
    seed: int,
    by_loss: bool = True,
) -> Fitted:
    """Learn y, and keep the epoch with the least validation loss, or else the most accurate.

    `rows` gives each epoch's training rows. Their y holds a class, or each class's weight.
    """
    rng, size = stream(seed, "perceptron"), schedule.batch_size
    model = Perceptron(blueprint, rng)
    best, merits, training = model.weights(), list[float](), object()
    while len(merits) < schedule.epochs:
        train, rate = rows(), schedule.next_rate(merits)
        with timed_epoch(training), np.errstate(all="ignore"):  # a divergence shows in the curve
            order = rng.permutation(len(train))
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                model.backpropagate(flatten(train.x.take(batch, axis=0)), train.y[batch])
                model.step(rate, schedule)
            merit = model.merit(validation, by_loss)
        if math.isfinite(merit) and not any(earlier >= merit for earlier in merits):
            best = model.weights()
        merits.append(merit)
    return Fitted(best, np.array(merits))


class Perceptron:
    """All the parameters lie in one vector, so that a step is a few operations."""

    def __init__(self, blueprint: Mlp, rng: np.random.Generator) -> None:
        self.blueprint, self.steps = blueprint, 0
        # Each layer is a matrix whose last row is the bias. It starts as torch's Linear does.
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(blueprint.widths)]
        first = [rng.uniform(-1, 1, math.prod(s)) / math.sqrt(s[0] - 1) for s in shapes]
        self.parameters = np.concatenate(first, dtype=np.float32)
        self.gradient, self.momenta, self.squares = np.zeros((3, len(self.parameters)), np.float32)
        ends = np.cumsum([len(one) for one in first])[:-1]
        self.layers, self.layer_gradients = (
            list(map(np.reshape, np.split(vector, ends), shapes))
            for vector in (self.parameters, self.gradient)
        )

    def weights(self) -> dict[str, np.ndarray]:
        """A copy, as torch would name and arrange it."""
        weights: dict[str, np.ndarray] = {}
        for name, layer in zip(self.blueprint.layer_names, self.layers, strict=True):
            weights |= {f"{name}.weight": layer[:-1].T.copy(), f"{name}.bias": layer[-1].copy()}
        return weights

    def activations(self, x: np.ndarray) -> list[np.ndarray]:
        """Each layer's input, and then the logits."""
        found = [x.astype(np.float32, copy=False)]
        for layer in self.layers:
            output = found[-1] @ layer[:-1]
            output += layer[-1]
            found.append(output if layer is self.layers[-1] else np.maximum(output, 0, out=output))
        return found

    def merit(self, rows: Split, by_loss: bool) -> float:
        total = 0.0 if np.isfinite(self.parameters).all() else math.nan
        for start in range(0, len(rows), ROWS_AT_ONCE):
            x, y = (array[start : start + ROWS_AT_ONCE] for array in (rows.x, rows.y))
            chances = _softmax(self.activations(flatten(x))[-1])
            if by_loss:
                logs = np.log(chances)
                total += float((logs * y if y.ndim == 2 else logs[np.arange(len(y)), y]).sum())
            else:
                total += int(np.sum(chances.argmax(axis=1) == y))
        return total / len(rows)

    def backpropagate(self, x: np.ndarray, y: np.ndarray) -> None:
        """Set `gradient` to that of the mean cross-entropy."""
        *inputs, logits = self.activations(x)
        error = _softmax(logits)
        if y.ndim == 2:
            error -= y
        else:
            error[np.arange(len(y)), y] -= 1
        error /= len(y)
        ones = np.ones(len(y), np.float32)
        for depth, gradient in reversed(list(enumerate(self.layer_gradients))):
            np.matmul(inputs[depth].T, error, out=gradient[:-1])
            np.matmul(ones, error, out=gradient[-1])
            if depth:
                error = error @ self.layers[depth][:-1].T
                error *= inputs[depth] > 0

    def step(self, rate: float, schedule: Schedule) -> None:
        self.steps += 1
        gradient, beta = self.gradient, schedule.momentum
        if schedule.weight_decay:
            gradient += schedule.weight_decay * self.parameters
        self.momenta *= beta
        self.momenta += gradient
        if schedule.optimiser == "sgd":
            self.parameters -= rate * self.momenta
        else:
            self.squares *= BETA_2
            self.squares += np.square(gradient, out=gradient)
            # The sums above become Adam's corrected means by these factors.
            first = (1 - beta) / (1 - beta**self.steps)
            second = math.sqrt((1 - BETA_2) / (1 - BETA_2**self.steps))
            change = np.sqrt(self.squares, out=gradient)
            change += 1e-8 / second
            np.divide(self.momenta, change, out=change)
            change *= rate * first / second
            self.parameters -= change


def _softmax(logits: np.ndarray) -> np.ndarray:
    by_class = logits.T.copy()  # NumPy reduces a short last axis slowly
    by_class -= by_class.max(axis=0)
    np.exp(np.maximum(by_class, LEAST_LOGIT, out=by_class), out=by_class)
    by_class /= by_class.sum(axis=0)
    return by_class.T
