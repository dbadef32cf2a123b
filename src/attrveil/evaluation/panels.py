"""The panel of attackers that each form of release meets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from attrveil.core.arrays import Form, flatten, is_image, mean_and_scale, one_hot
from attrveil.core.dataset import Dataset, Split
from attrveil.evaluation import attackers, neural
from attrveil.evaluation.attackers import Attacker, View
from attrveil.evaluation.candidates import Candidate, both_ways, on_fresh_rows, on_training_rows
from attrveil.evaluation.neighbours import neighbours
from attrveil.evaluation.protocol import Protocol

# An attacker who has the encoder learns from this many draws at a time, or as many as fit.
MANY_DRAWS, MOST_DRAWN_NUMBERS = 100_000, 2**22


class Knowledge(NamedTuple):
    """Something of finitely many values that an attacker knows of each row."""

    name: str
    values: int
    of: Callable[[Split], np.ndarray]


@dataclass(frozen=True)
class Panel:
    simplest: Attacker  # the one that measures a floor

    def fit(self, released: Dataset, protocol: Protocol, seed: int) -> list[Candidate]:
        """Every attacker on the encoder's training rows, and usually also on rows it never saw."""
        raise NotImplementedError

    def fit_on_many_draws(
        self, released: Dataset, draw: Callable[[], Split], seed: int
    ) -> Candidate:
        """An attacker who has the encoder, and so can `draw` a random release again and again."""
        raise NotImplementedError

    def beside(self, released: Dataset, known: Knowledge) -> Dataset:
        """The release together with what the attacker knows of each row, in the same form."""
        raise NotImplementedError

    def fit_informed(self, released: Dataset, known: Knowledge, seed: int) -> list[Candidate]:
        """An attacker that reads both, fitted on training rows and then on fresh rows."""
        raise NotImplementedError

    def affordable(self, released: Dataset, protocol: Protocol) -> Dataset:
        """The rows that the attackers get."""
        return released


class CodePanel(Panel):
    """Nothing beats a lookup table on codes, so that is the whole panel."""

    def fit(self, released: Dataset, protocol: Protocol, seed: int) -> list[Candidate]:
        return both_ways("lookup", attackers.lookup, released, seed)

    def fit_on_many_draws(
        self, released: Dataset, draw: Callable[[], Split], seed: int
    ) -> Candidate:
        many = replace(released, train=_many(draw, released.train))
        return on_training_rows("lookup on many draws", attackers.lookup, many, seed)

    def beside(self, released: Dataset, known: Knowledge) -> Dataset:
        return released.map_splits(lambda s: replace(s, x=s.x * known.values + known.of(s)))

    def fit_informed(self, released: Dataset, known: Knowledge, seed: int) -> list[Candidate]:
        informed = self.beside(released, known)
        return both_ways(f"lookup with {known.name}", attackers.lookup, informed, seed)


class VectorPanel(Panel):
    def fit(self, released: Dataset, protocol: Protocol, seed: int) -> list[Candidate]:
        members: dict[str, Attacker] = {
            "linear": attackers.linear,
            "clipped": attackers.clipped,
            **tree_attacker(released, protocol),
            "neighbours": neighbours,
            "mlp": neural.mlp,
            **protocol.probes(),
            **protocol.own_attackers,
        }
        shape, rows = released.train.x.shape[1:], standardised(released)
        ways = (on_training_rows, on_fresh_rows) if protocol.fresh_rows else (on_training_rows,)
        attacks = [(name, attacker, rows) for name, attacker in members.items()]
        if is_image(shape):
            images = rows.map(lambda z: z.reshape(-1, *shape))
            attacks.append(("convolutional", neural.convolutional, images))
        return [fit(*attack, seed) for attack in attacks for fit in ways]

    def fit_on_many_draws(
        self, released: Dataset, draw: Callable[[], Split], seed: int
    ) -> Candidate:
        standard = _standardiser(released)
        mlp = partial(neural.mlp, redraw=lambda: _many(draw, released.train).map(standard))
        return on_training_rows("mlp on many draws", mlp, released.map(standard), seed)

    def beside(self, released: Dataset, known: Knowledge) -> Dataset:
        def both(split: Split) -> Split:
            marks = one_hot(known.of(split), known.values)
            return replace(split, x=np.hstack([flatten(split.x), marks]))

        return released.map_splits(both)

    def fit_informed(self, released: Dataset, known: Knowledge, seed: int) -> list[Candidate]:
        informed = self.beside(standardised(released), known)
        return both_ways(f"mlp with {known.name}", neural.mlp, informed, seed)

    def affordable(self, released: Dataset, protocol: Protocol) -> Dataset:
        return released.head(protocol.most_attacked_rows)


PANELS = {Form.CODES: CodePanel(attackers.lookup), Form.VECTORS: VectorPanel(attackers.linear)}


def tree_attacker(released: Dataset, protocol: Protocol) -> dict[str, Attacker]:
    """Boosted trees, by name; or a forest, where boosting a tree for each class costs too much."""
    classes = released.attribute.classes
    work = released.train.x.size * classes
    if classes > attackers.MOST_DENSE_CLASSES or work > protocol.most_tree_work:
        from attrveil.evaluation.forest import forest  # scikit-learn is slow to import

        return {"forest": forest}
    return {"trees": attackers.trees}


def standardised(released: Dataset) -> Dataset:
    """Flat vectors of unit variance. An encoder could otherwise hide a signal by shrinking it."""
    return released.map(_standardiser(released))


def _standardiser(released: Dataset) -> View:
    seen = np.concatenate([released.train.x, released.validation.x])
    mean, scale = mean_and_scale(seen.reshape(len(seen), -1))
    return lambda z: ((z.reshape(len(z), -1) - mean) / scale).astype(np.float32)


def _many(draw: Callable[[], Split], like: Split) -> Split:
    times = min(MANY_DRAWS // len(like), MOST_DRAWN_NUMBERS // like.x.size)
    return Split.joined([draw() for _ in range(max(1, times))])
