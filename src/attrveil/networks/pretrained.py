"""A pretrained image model, frozen, as a map from images to vectors."""

import inspect
import logging
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from attrveil.errors import InputError

log = logging.getLogger(__name__)

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LOADING = {"use_safetensors": True, "dtype": torch.float32}
PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
# The first four fix an affine map of colours. The last checks it.
COLOURS = ((0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (51, 102, 204))


def load_model(folder: Path) -> tuple[Any, dict[str, Any]]:
    """The model, and what was noticed in loading it. Neither pickles nor its own code are run."""
    from transformers import AutoModel

    return AutoModel.from_pretrained(
        folder, trust_remote_code=False, output_loading_info=True, **LOADING
    )


class Pretrained(nn.Module):
    """It takes images of any size, with values in [-1, 1]."""

    def __init__(self, folder: Path, size: int) -> None:
        super().__init__()
        try:
            model, loading = load_model(folder)
        except (OSError, ValueError, ImportError, RuntimeError) as error:
            raise InputError(f"cannot load the model in {folder}: {error}") from error
        self.model, self.size = getattr(model, "vision_model", model), size
        accepted = inspect.signature(self.model.forward).parameters
        if "pixel_values" not in accepted:
            raise InputError(f"{type(model).__name__} is not a model of images")
        self.options = (
            {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in accepted else {}
        )
        # Missing weights are drawn at random. A classifier's checkpoint often lacks the pooler's.
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise InputError(f"the model in {folder} lacks weights, such as {missing[0]}")
        self.pooled = not loading["missing_keys"]
        self.colours = _colour_map(folder, is_timm=hasattr(model.config, "pretrained_cfg"))
        self._require_repeatable(type(model).__name__)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.interpolate((x + 1) / 2, self.size, mode="bicubic", antialias=True)
        matrix, offset = (part.to(x.device) for part in self.colours)
        pixels = torch.einsum("nchw,cd->ndhw", x.clamp(0, 1), matrix) + offset.view(-1, 1, 1)
        output = self.model(pixel_values=pixels, **self.options)
        if self.pooled and output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1)
        hidden = output.last_hidden_state
        return hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3))

    @torch.no_grad()
    def _require_repeatable(self, name: str) -> None:
        image = torch.arange(3 * 16 * 16).sin().view(1, 3, 16, 16)
        self.eval()
        try:
            first, *others = (self(image) for _ in range(4))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"{name} cannot embed images of size {self.size}: {error}") from error
        if not all(torch.allclose(first, other, atol=1e-5) for other in others):
            raise InputError(
                f"{name} gives one image different embeddings, as it masks or draws at random. "
                "Choose another model."
            )


def _colour_map(folder: Path, is_timm: bool) -> tuple[Tensor, Tensor]:
    """The matrix and offset by which the model's own processor turns RGB in [0, 1] into its input.

    They are read off plain images. That leaves out its resizing and cropping, as the size is ours.
    """
    if not (is_timm or any((folder / name).exists() for name in PROCESSOR_FILES)):
        log.warning("%s has no image processor, so ImageNet's normalisation is assumed", folder)
        mean, scale = map(torch.tensor, IMAGENET)
        return torch.diag(1 / scale), -mean / scale

    from transformers import AutoImageProcessor

    images = [Image.new("RGB", (64, 64), colour) for colour in COLOURS]
    try:
        processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        pixels = processor(images, return_tensors="pt")["pixel_values"].float()
        _, _, height, width = pixels.shape
    except (OSError, ValueError, ImportError, KeyError) as error:
        raise InputError(f"cannot use the image processor in {folder}: {error}") from error
    centres = pixels[:, :, height // 2, width // 2]
    matrix, offset = centres[1:4] - centres[0], centres[0]
    if not torch.allclose(torch.tensor(COLOURS[4]) / 255 @ matrix + offset, centres[4], atol=1e-3):
        raise InputError(f"the image processor in {folder} does more than scale and order colours")
    return matrix, offset
