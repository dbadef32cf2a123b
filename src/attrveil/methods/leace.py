"""LEACE (Belrose et al. 2023): the least change to the input that defeats every linear attacker."""

import warnings
from collections.abc import Sequence

import numpy as np

from attrveil.core.arrays import flatten, one_hot
from attrveil.core.late import torch
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Affine, InTurn, Reshape
from attrveil.encoders.vectors import Vectors
from attrveil.methods.base import Method, Task
from attrveil.methods.heads import encoders_for


class Leace(Method):
    needs_target = False
    edits_features = True
    holds_all_rows = True

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from concept_erasure import LeaceEraser  # warns of torch.jit on import

        x = torch.tensor(flatten(task.train.x), dtype=torch.float64)
        eraser = LeaceEraser.fit(x, torch.tensor(one_hot(task.train.a, task.classes)))
        weight, mean = eraser.P.T.numpy(), eraser.bias.numpy()
        # Rounding writes a trace of the erased direction into a constant column, where an
        # attacker's standardisation would find it.
        constant = np.ptp(x.numpy(), axis=0) == 0
        weight[:, constant] = np.eye(len(weight))[:, constant]
        # An erased image is still an image, to the task's network and to the attackers.
        stage = InTurn((Affine(weight, mean - mean @ weight), Reshape(task.shape)))
        if not task.targets:
            return [Encoder((stage,), {"plain": Vectors((), ())}) for _ in seeds]
        return encoders_for(task, seeds, stage, deep=True)
