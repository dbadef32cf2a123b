"""Columns of text as a sentence model's embeddings."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from attrveil.core.disk import atomically
from attrveil.core.progress import counted
from attrveil.data.model_files import model_files
from attrveil.errors import InputError
from attrveil.inputs.values import distinct

if TYPE_CHECKING:
    from attrveil.networks.sentences import Sentences

log = logging.getLogger(__name__)

PIECE = 256  # texts


@dataclass
class TextModel:
    folder: Path
    store: Path  # finished pieces wait here, so that an interrupted run loses one at most

    @cached_property
    def sentences(self) -> "Sentences":
        from attrveil.networks.sentences import Sentences  # no other column needs torch
        from attrveil.training.device import best_device

        return Sentences(self.folder, best_device())

    def embed(self, cells: pd.Series, name: str, notes: list[str]) -> pd.DataFrame:
        """A column for each dimension, called `name[0]`, `name[1]` and so on."""
        index, texts = distinct(cells)
        # Texts of like length need little padding, and the pieces do not depend on the rows' order.
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        pieces = [ordered[start : start + PIECE] for start in range(0, len(ordered), PIECE)]
        log.info("Embedding '%s'", name)
        parts: list[np.ndarray] = []
        for piece in pieces:
            done = PIECE * len(parts)
            log.info("%d of %d texts", done, len(ordered), extra=counted(done, len(ordered)))
            parts.append(self._stored(piece) if len(pieces) > 1 else self.sentences(piece))
        places = pd.Index(ordered).get_indexer(texts)[index]
        are_cut = np.concatenate([self.sentences.are_cut(piece) for piece in pieces])
        if cut := are_cut[places].sum():
            notes.append(
                f"{cut:,} texts in '{name}' are longer than the model reads. Only their first "
                f"{self.sentences.most_tokens} tokens, which are words or parts of words, count."
            )
        return pd.DataFrame(np.concatenate(parts)[places], cells.index).rename(
            columns=lambda number: f"{name}[{number}]"
        )

    def _stored(self, texts: list[str]) -> np.ndarray:
        digest = hashlib.sha256(self._digest + json.dumps(texts).encode()).hexdigest()
        path = self.store / f"{digest}.npy"
        if not path.exists():
            self.store.parent.mkdir(parents=True, exist_ok=True)
            self.store.mkdir(0o700, exist_ok=True)  # an embedding tells much of its text
            with atomically(path) as scratch, scratch.open("wb") as file:
                np.save(file, self.sentences(texts))
        return np.load(path)

    @cached_property
    def _digest(self) -> bytes:
        return b"".join(hashlib.sha256(f.read_bytes()).digest() for f in model_files(self.folder))


def dimensions_of(name: str, columns: Sequence[str]) -> list[str]:
    """Those of the columns that hold the embedding of the text column `name`."""
    return [one for one in columns if one.startswith(f"{name}[") and one.endswith("]")]


def refuse_taken_names(name: str, columns: Sequence[str]) -> None:
    if taken := dimensions_of(name, columns):
        raise InputError(
            f"the embedding of '{name}' needs names such as '{taken[0]}'. Rename that."
        )
