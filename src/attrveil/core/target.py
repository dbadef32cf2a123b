"""The kinds of target: what a task predicts, and how a prediction is learnt, judged and written.

In every method here, `y` holds the true target of each row, `logits` a network's output, and
`scores` what `from_logits` makes of that.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from attrveil.core.arrays import Form, mean_or_none, one_hot, ranks
from attrveil.core.late import Tensor, nn, torch


@dataclass(frozen=True)
class Target:
    names: tuple[str, ...]  # one for each score of a row

    multilabel: ClassVar[bool] = False  # how the stored formats record the kind
    prediction_form: ClassVar[Form]

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def classes(self) -> range:
        """The values of y that divide the people into groups. Empty if the target has none."""
        return range(0)

    @staticmethod
    def loss(logits: Tensor, y: Tensor) -> Tensor:
        """One loss for each row."""
        raise NotImplementedError

    @staticmethod
    def merit(logits: Tensor, y: Tensor) -> Tensor:
        """How good each row's prediction is. Training keeps the epoch with the highest mean."""
        raise NotImplementedError

    @staticmethod
    def class_logits(logits: Tensor) -> Tensor:
        """The logits arranged so that a softmax over axis 1 gives class probabilities."""
        raise NotImplementedError

    @staticmethod
    def from_logits(logits: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def ideal_scores(self, y: np.ndarray) -> np.ndarray:
        """The scores of a predictor that is always right and certain."""
        raise NotImplementedError

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """The best guess of y."""
        raise NotImplementedError

    def learnable(self, y: np.ndarray) -> np.ndarray:
        """y as a model of the scores learns it."""
        return y

    def coarse_prediction(self, scores: np.ndarray) -> np.ndarray:
        """The prediction in the form `prediction_form`, for an attacker who sees nothing else."""
        return self.predict(scores)

    def output_columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """What `apply` writes of a prediction."""
        return {f"p_{name}": scores[:, i].round(6) for i, name in enumerate(self.names)}

    def errors(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The share of each row's prediction that is wrong."""
        return (self.predict(scores) != y).reshape(len(y), -1).mean(axis=1)

    def accuracy(self, scores: np.ndarray, y: np.ndarray) -> float:
        return float(np.mean(self.predict(scores) == y))

    def constant_accuracy(self, train_y: np.ndarray, y: np.ndarray) -> float:
        """The accuracy of giving every row the prediction that suits the training rows best."""
        return self.accuracy(self.ideal_scores(train_y).mean(axis=0, keepdims=True), y)

    def auc(self, scores: np.ndarray, y: np.ndarray) -> float | None:
        """The mean AUC of the scores. Those whose truth is the same in all rows are left out."""
        aucs = [
            (ranks(score)[truth].mean() - (truth.sum() + 1) / 2) / (~truth).sum()
            for truth, score in zip(self.ideal_scores(y).T > 0, scores.T, strict=True)
            if truth.any() and not truth.all()
        ]
        return float(np.mean(aucs)) if aucs else None

    def rates(self, scores: np.ndarray, y: np.ndarray) -> dict[str, float | None]:
        """Further measures of a group's predictions, by name."""
        return {}


@dataclass(frozen=True)
class SingleLabel(Target):
    """Each row is of one class, and y is its index."""

    prediction_form = Form.CODES

    @property
    def classes(self) -> range:
        return range(self.width)

    @staticmethod
    def loss(logits: Tensor, y: Tensor) -> Tensor:
        return nn.functional.cross_entropy(logits, y, reduction="none")

    @staticmethod
    def merit(logits: Tensor, y: Tensor) -> Tensor:
        return (logits.argmax(dim=1) == y).float()

    @staticmethod
    def class_logits(logits: Tensor) -> Tensor:
        return logits

    @staticmethod
    def from_logits(logits: np.ndarray) -> np.ndarray:
        return softmax(logits.astype(np.float64), axis=1)

    def ideal_scores(self, y: np.ndarray) -> np.ndarray:
        return one_hot(y, self.width)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)

    def output_columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        prediction = np.array(self.names, object)[self.predict(scores)]
        return {"prediction": prediction} | super().output_columns(scores)

    def rates(self, scores: np.ndarray, y: np.ndarray) -> dict[str, float | None]:
        if self.width != 2:
            return {}
        predicted = self.predict(scores)
        return {
            "recall": mean_or_none(predicted[y == 1]),
            "false_positive_rate": mean_or_none(predicted[y == 0]),
        }


@dataclass(frozen=True)
class MultiLabel(Target):
    """Each row has any of several labels, and y has a column of 0 and 1 for each."""

    multilabel = True
    prediction_form = Form.VECTORS

    @staticmethod
    def loss(logits: Tensor, y: Tensor) -> Tensor:
        losses = nn.functional.binary_cross_entropy_with_logits(logits, y.float(), reduction="none")
        return losses.mean(dim=1)

    @staticmethod
    def merit(logits: Tensor, y: Tensor) -> Tensor:
        return ((logits > 0) == y.bool()).float().mean(dim=1)

    @staticmethod
    def class_logits(logits: Tensor) -> Tensor:
        return torch.stack([logits, 0 * logits], dim=1)  # a label is either present or absent

    @staticmethod
    def from_logits(logits: np.ndarray) -> np.ndarray:
        return expit(logits.astype(np.float64))

    def ideal_scores(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.float64)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return (scores > 0.5).astype(np.int64)


@dataclass(frozen=True)
class Number(Target):
    """y is a number, such as an income.

    A row's two scores are the weights of a low and a high end, and its prediction is their weighted
    mean. Whatever serves two classes thus serves a number, with the squared error as Brier's score.
    """

    names: tuple[str, ...] = ("low", "high")
    ends: tuple[float, ...] = (0, 1)

    prediction_form = Form.CODES
    OUTSIDE: ClassVar = 0.001  # the share of the fitted people beyond each end, at most

    @classmethod
    def spanning(cls, y: np.ndarray) -> Number:
        """The ends are rounded outwards, so that neither gives away a person's exact value."""
        low, high = np.quantile(y, [cls.OUTSIDE, 1 - cls.OUTSIDE])
        unit = 10 ** (np.floor(np.log10(high - low or np.ptp(y) or 1)) - 1)
        return cls(ends=(float(low // unit * unit), float((high // unit + 1) * unit)))

    def ideal_scores(self, y: np.ndarray) -> np.ndarray:
        weight = np.interp(y, self.ends, (0, 1))
        return np.column_stack([1 - weight, weight])

    def learnable(self, y: np.ndarray) -> np.ndarray:
        return self.ideal_scores(y).astype(np.float32)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores[:, 1], (0, 1), self.ends)

    def coarse_prediction(self, scores: np.ndarray) -> np.ndarray:
        return (100 * scores[:, 1]).astype(int)

    def output_columns(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        decimals = 5 - int(np.log10(np.ptp(self.ends)))
        return {"prediction": self.predict(scores).round(decimals)}


NO_TARGET = Target(())  # for an audit, or a protection, that names none


def stored_kind(multilabel: bool) -> type[Target]:
    return MultiLabel if multilabel else SingleLabel
