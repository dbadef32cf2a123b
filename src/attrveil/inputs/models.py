"""Obtaining the pretrained model that a source needs, if it needs one."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrveil.data.model_files import IMAGE_MODEL, TEXT_MODEL, obtain_model
from attrveil.errors import InputError
from attrveil.inputs.source import ImageModel, Source
from attrveil.inputs.texts import TextModel


def lend_model(
    source: Source,
    text: Sequence[str],
    model: str | os.PathLike[str] | None,
    size: int,
    folder: Path,
    store: Path,
) -> None:
    """Put the model for the source's images or texts into `folder`, and give it to the source.

    Args:
        text: the columns to embed.
        model: its name or folder, unless the usual one will do.
        store: where finished embeddings wait until the work is done.
    """
    if text and source.has_vectors:
        raise InputError("--text is for a column of a table, and not for embeddings or images")
    if text:
        source.model = TextModel(folder, store)
        origin = obtain_model(str(model or TEXT_MODEL), None, folder)
        source.notes.append(f"Text was embedded by {origin}.")
    elif source.has_images:
        if not source.labels:
            raise InputError(
                f"the folder {source.path} needs a table of its images' labels: give --labels"
            )
        source.model = ImageModel(folder, size)
        origin = obtain_model(str(model or IMAGE_MODEL), None, folder)
        source.notes.append(f"Images were embedded by {origin}.")
