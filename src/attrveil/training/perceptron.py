"""Fitting one MLP with NumPy alone.

Attackers and scorers are small, and importing torch would take longer than most of their fits.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.special import log_softmax

from attrveil.core.arrays import ROWS_AT_ONCE, flatten
from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.networks.blueprints import Mlp
from attrveil.training.schedule import Schedule, fitting_batch

LEAST_LOGIT = -30  # below a row's largest. Smaller probabilities would slow the arithmetic.


def fit_perceptron(
    blueprint: Mlp, schedule: Schedule, rows: Callable[[], Split], validation: Split, seed: int
) -> dict[str, np.ndarray]:
    """Learn y by Adam, and return the weights of the epoch with the least validation loss.

    `rows` gives each epoch's training rows. Their y holds a class, or each class's weight.
    """
    rng = stream(seed, "perceptron")
    model = Perceptron(blueprint, rng)
    best, merits = model.weights(), list[float]()
    while len(merits) < schedule.epochs:
        train, rate = rows(), schedule.next_rate(merits)
        order, size = rng.permutation(len(train)), fitting_batch(schedule.batch_size, len(train))
        for batch in np.split(order, range(size, len(order), size)):
            model.backpropagate(flatten(train.x[batch]), train.y[batch])
            model.step(rate, schedule)
        merit = -model.loss(validation)
        if merit > max(merits, default=-math.inf):
            best = model.weights()
        merits.append(merit)
    return best


class Perceptron:
    """All the parameters lie in one vector, so that a step of Adam is a few operations."""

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

    def loss(self, rows: Split) -> float:
        total = 0.0
        for start in range(0, len(rows), ROWS_AT_ONCE):
            x, y = (array[start : start + ROWS_AT_ONCE] for array in (rows.x, rows.y))
            logs = log_softmax(self.activations(flatten(x))[-1], axis=1)
            total -= (logs * y if y.ndim == 2 else logs[np.arange(len(y)), y]).sum()
        return total / len(rows)

    def backpropagate(self, x: np.ndarray, y: np.ndarray) -> None:
        """Set `gradient` to that of the mean cross-entropy."""
        *inputs, logits = self.activations(x)
        error = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), LEAST_LOGIT))
        error /= error.sum(axis=1, keepdims=True)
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
        self.momenta += (1 - beta) * (gradient - self.momenta)
        self.squares += 0.001 * (gradient * gradient - self.squares)
        scale = np.sqrt(self.squares / (1 - 0.999**self.steps)) + 1e-8
        self.parameters -= rate / (1 - beta**self.steps) * self.momenta / scale
