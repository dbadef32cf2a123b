"""Obtaining the files of a pretrained model."""

import logging
import shutil
from importlib.util import find_spec
from pathlib import Path

from attrveil.errors import InputError

log = logging.getLogger(__name__)

# Neither pickles nor code.
FILES = (
    "*.json",
    "*.safetensors",
    "[0-9]_*/*.json",
    "[0-9]_*/*.safetensors",
    "vocab.txt",
    "merges.txt",
    "*.model",
)

IMAGE_MODEL, TEXT_MODEL = "facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2"


def model_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in FILES for file in folder.glob(pattern))


def obtain_model(model: str, revision: str | None, out: Path) -> str:
    """Copy a model from a folder, or by name from the Hugging Face Hub. Returns its origin."""
    if not find_spec("sentence_transformers"):
        raise InputError("embeddings need attrveil's extra: pip install '.[embeddings]'")
    folder = Path(model).expanduser()
    origin = f"the folder {folder.name}"
    if not folder.is_dir():
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        log.info("Obtaining %s. A first download can take minutes.", model)
        try:
            with disable_progress_bars():  # it would draw three, even for files that it has
                found = snapshot_download(model, revision=revision, allow_patterns=list(FILES))
            folder = Path(found)
        except Exception as error:  # its errors have no common base
            raise InputError(
                f"'{model}' is no folder, and could not be downloaded: {error}\nSave the model's "
                "JSON and safetensors files in a folder, and name that folder as the model."
            ) from error
        origin = f"{model} at {folder.name[:12]}"
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"{model} has no weights as safetensors, and pickles are not loaded")
    for file in model_files(folder):
        copy = out / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return origin
