"""Turning a table's texts, or a folder's images, into a pretrained model's vectors."""

import hashlib
import json
import logging
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from attrveil.core.disk import atomically
from attrveil.core.progress import counted
from attrveil.data.model_files import IMAGE_MODEL, TEXT_MODEL, model_files, obtain_model
from attrveil.errors import InputError
from attrveil.files.column import Column
from attrveil.files.limits import MAX_CELLS
from attrveil.files.source import Source
from attrveil.files.table import Table
from attrveil.notices import Notice, RefusalError, notice

if TYPE_CHECKING:  # each needs torch, which is imported only if there is something to embed
    from attrveil.networks.pretrained import Pretrained
    from attrveil.networks.sentences import Sentences

log = logging.getLogger(__name__)

PIECE = 256  # texts


@dataclass
class Embedder:
    """With neither `text` nor an `image_size` it has no model, and changes nothing."""

    folder: Path  # of the model
    store: Path  # finished pieces wait here, so that an interrupted run loses one at most
    text: tuple[str, ...] = ()  # the columns to embed
    image_size: int | None = None
    pooling_only: bool = False  # see `Sentences`

    @property
    def has_model(self) -> bool:
        return bool(self.text or self.image_size)

    def images(self, files: list[Path]) -> np.ndarray:
        from attrveil.data.decoding import read_pixels
        from attrveil.training.device import apply

        if not self.image_size:
            raise InputError(f"{files[0].parent} is a folder, but a file was expected")
        pixels = [read_pixels(file, self.image_size) for file in files]
        return apply(self._image_model, np.stack(pixels), 32)

    def with_texts(self, table: Table, notices: list[Notice]) -> Table:
        """The table, followed by each text's embedding as `name[0]`, `name[1]` and so on."""
        for name in self.text:
            if taken := dimensions_of(name, table):
                raise RefusalError("embedding_names_taken", name, taken=taken[0])
            width = table.cells.shape[1] + self.sentences.width
            if width * len(table) > MAX_CELLS:
                raise RefusalError("too_many_texts", cells=MAX_CELLS, rows=MAX_CELLS // width)
            vectors = pd.DataFrame(self._vectors(table.find(name), notices), table.cells.index)
            table = table.beside(vectors.add_prefix(f"{name}[").add_suffix("]"))
        return table

    @cached_property
    def sentences(self) -> "Sentences":
        from attrveil.networks.sentences import Sentences
        from attrveil.training.device import best_device

        return Sentences(self.folder, best_device(), self.pooling_only)

    @cached_property
    def _image_model(self) -> "Pretrained":
        from attrveil.networks.pretrained import Pretrained

        return Pretrained(self.folder, self.image_size or 0)

    def _vectors(self, column: Column, notices: list[Notice]) -> np.ndarray:
        of_row, texts = column.stripped
        # Texts of like length need little padding, and the pieces do not depend on the rows' order.
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        log.info("Embedding '%s'", column.name)
        parts, are_cut = [], []
        for done in range(0, len(ordered), PIECE):
            log.info("%d of %d texts", done, len(ordered), extra=counted(done, len(ordered)))
            piece = ordered[done : done + PIECE]
            parts.append(self._stored(piece) if len(ordered) > PIECE else self.sentences(piece))
            are_cut += self.sentences.are_cut(piece)
        places = pd.Index(ordered).get_indexer(texts)[of_row]
        if cut := np.array(are_cut)[places].sum():
            tokens = self.sentences.most_tokens
            notices.append(notice("texts_cut", column.name, texts=cut, tokens=tokens))
        return np.concatenate(parts)[places]

    def _stored(self, texts: list[str]) -> np.ndarray:
        digest = hashlib.sha256(self._digest + json.dumps(texts).encode()).hexdigest()
        path = self.store / f"{digest}.npy"
        if not path.exists():
            # An embedding tells much of its text, so nobody else may read these.
            self.store.mkdir(0o700, parents=True, exist_ok=True)
            with atomically(path) as scratch, scratch.open("wb") as file:
                np.save(file, self.sentences(texts))
        return np.load(path)

    @cached_property
    def _digest(self) -> bytes:
        return b"".join(hashlib.sha256(f.read_bytes()).digest() for f in model_files(self.folder))


def obtain_embedder(
    source: Source, text: tuple[str, ...], model: str | None, size: int, store: Path
) -> Embedder:
    """For the source's images or its `text`. The model's copy lasts as long as the embedder."""
    has_images = source.path.is_dir()
    if text and source.has_vectors:
        raise RefusalError("text_of_vectors")
    if has_images and not source.options.labels:
        raise RefusalError("images_need_labels", folder=source.path)
    embedder = Embedder(Path(tempfile.mkdtemp()), store, text, size if has_images else None)
    weakref.finalize(embedder, shutil.rmtree, embedder.folder)
    if embedder.has_model:
        origin = obtain_model(model or (TEXT_MODEL if text else IMAGE_MODEL), None, embedder.folder)
        source.notices.append(notice("embedded", images=has_images, origin=origin))
        source.embed_images = embedder.images
    return embedder


def dimensions_of(name: str, columns: Iterable[str]) -> list[str]:
    """Those of the columns that hold the embedding of the text column `name`."""
    return [one for one in columns if one.startswith(f"{name}[") and one.endswith("]")]
