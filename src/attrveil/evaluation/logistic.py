"""Logistic regression. scikit-learn's takes longer to import than a short attack takes to run."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from attrveil.encoders.release import Guess

SOLVER = {"maxiter": 200, "maxls": 50, "gtol": 1e-4, "ftol": 1e-14}


def fit_logistic(x: np.ndarray, a: np.ndarray, classes: int, c: float) -> Guess:
    """Minimises the summed cross-entropy, plus the squared weights over 2c."""
    x, rows = x.astype(np.float64, copy=False), np.arange(len(x))
    free = 1 if classes == 2 else classes  # of two classes, the first has a logit of 0

    def log_chances(parameters: np.ndarray, z: np.ndarray) -> np.ndarray:
        """A row for each class, as NumPy reduces a short last axis slowly."""
        weights, logits = parameters.reshape(free, -1), np.zeros((classes, len(z)))
        logits[-free:] = weights[:, 1:] @ z.T + weights[:, :1]
        return log_softmax(logits, axis=0)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs, slopes = log_chances(parameters, x), parameters.reshape(free, -1)[:, 1:]
        errors = np.exp(logs)
        errors[a, rows] -= 1
        gradient = np.column_stack([errors[-free:].sum(axis=1), errors[-free:] @ x + slopes / c])
        loss = np.square(slopes).sum() / (2 * c) - logs[a, rows].sum()
        return loss / len(x), gradient.ravel() / len(x)

    start = np.zeros(free * (1 + x.shape[1]))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=SOLVER).x
    return lambda z: np.exp(log_chances(best, z)).T
