"""Attackers that a user has written, and names in config as `module:name`."""

import numpy as np

from attrveil.core.calls import imported
from attrveil.core.dataset import Split
from attrveil.encoders.release import Guess
from attrveil.errors import InputError
from attrveil.evaluation.attackers import Attacker


def own_attacker(name: str) -> Attacker:
    """The user's function, checked. A malformed guess would pass for a failed attack."""
    fit = imported(name, "attacker")

    def attacker(train: Split, validation: Split, classes: int, seed: int) -> Guess:
        # Copies, since the rest of the panel gets the same rows.
        guess = fit(
            *(rows.take(np.arange(len(rows))) for rows in (train, validation)), classes, seed
        )
        if not callable(guess):
            raise InputError(f"the attacker {name} must return a function, such as predict_proba")

        def checked(z: np.ndarray) -> np.ndarray:
            scores = np.asarray(guess(z.copy()), float)
            if scores.shape != (len(z), classes) or np.isnan(scores).any():
                raise InputError(
                    f"the attacker {name} must give each of the {classes} classes a score that is "
                    f"not NaN. For {len(z)} rows it gave an array of shape {scores.shape}."
                )
            return scores

        return checked

    return attacker
