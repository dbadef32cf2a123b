"""The tensors of an unfinished training, on disk.

Randomness needs no saving, since each epoch draws from a stream of its own.
"""

import logging
import time
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from attrveil.core.disk import atomically
from attrveil.core.late import Tensor, torch

log = logging.getLogger(__name__)

FORMAT = b"attrveil checkpoint 2"
# The seconds between two saves grow with their size, within these limits.
BYTES_A_SECOND = 2**21
SHORTEST_WAIT, LONGEST_WAIT = 10, 1800


class Checkpoint:
    """Its tensors cross to the disk one at a time, so there is never a second copy of them all."""

    def __init__(self, path: Path, state: dict[str, Tensor]) -> None:
        self.path, self.state = path, state
        size = sum(tensor.nbytes for tensor in state.values())
        self.wait = min(max(size / BYTES_A_SECOND, SHORTEST_WAIT), LONGEST_WAIT)
        # The first epoch is always saved, so a job gets further under any limit that fits one.
        self.due = time.monotonic()

    def save_if_due(self) -> None:
        if time.monotonic() >= self.due:
            self.save()

    def save(self) -> None:
        with atomically(self.path) as scratch, ZipFile(scratch, "w") as archive:
            archive.comment = FORMAT
            for name, tensor in self.state.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    np.save(member, tensor.cpu().numpy())
        self.due = time.monotonic() + self.wait

    def restore(self) -> None:
        """Fill the state in place, if there is a whole checkpoint that fits it."""
        if not self.path.exists():
            return
        if not self._is_sound():
            log.warning("starting afresh, as %s is damaged or of another format", self.path)
            return
        with np.load(self.path) as saved:
            for name, tensor in self.state.items():
                tensor.copy_(torch.from_numpy(saved[name]))

    def _is_sound(self) -> bool:
        try:
            with ZipFile(self.path) as archive:
                fits = archive.comment == FORMAT and archive.namelist() == list(self.state)
                return fits and archive.testzip() is None
        except BadZipFile:
            return False
