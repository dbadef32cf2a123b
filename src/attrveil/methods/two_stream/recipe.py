"""The networks of the two-stream methods, and the settings that shape them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

from pydantic import Field

from attrveil.core.arrays import is_image
from attrveil.core.dataset import Split
from attrveil.core.late import nn
from attrveil.core.settings import Settings
from attrveil.methods.recipe import Recipe
from attrveil.networks.blueprints import Blueprint, Chain, Mlp
from attrveil.networks.two_stream import Classifier, ImageDecoder, ImageTrunk

# From training rows, validation rows, classes and a seed to a classifier of the attribute.
ProbeFitter = Callable[[Split, Split, int, int], "nn.Module"]


class StreamSetup(Settings):
    """The settings that all two-stream methods of an experiment share."""

    latent: int = Field(32, ge=2, description="Width of the release, and of the residual")
    stream: int = Field(128, ge=1, description="Width of the layer before each")
    dropout: float = Field(0.2, ge=0, lt=1, description="Dropout of the classifiers")
    pretraining: int = Field(0, ge=0, description="Epochs before any sanitising")
    burn_in: int = Field(0, ge=0, description="Further epochs, in which it grows to full weight")

    @property
    def settled(self) -> int:
        """The first epoch in which the sanitising has its full weight."""
        return self.pretraining + self.burn_in

    def ramp(self, epoch: int) -> float:
        """The share of its full weight that the sanitising has in this epoch."""
        return min(1, max(0, (epoch + 1 - self.pretraining) / (self.burn_in + 1)))


class StreamRecipe(Recipe):
    probe_names: ClassVar[tuple[str, ...]] = ()  # all that `probes_after` can give

    streams: StreamSetup = StreamSetup()

    def trunk(self, shape: tuple[int, ...]) -> Blueprint:
        return ImageTrunk(shape, self.hidden) if is_image(shape) else Mlp(shape, self.hidden)

    def stream(self, inputs: int, outputs: int) -> Blueprint:
        middle = self.streams.stream
        return Chain((Mlp((inputs,), outputs=middle), Mlp((middle,), outputs=outputs)))

    def decoder(self, shape: tuple[int, ...]) -> Blueprint:
        """From both streams' codes back to a row."""
        inputs = 2 * self.streams.latent
        if is_image(shape):
            return ImageDecoder(inputs, ImageTrunk(shape, self.hidden))
        return Mlp((inputs,), self.hidden[::-1], math.prod(shape))

    def classifier(self, inputs: int, outputs: int) -> Blueprint:
        return Classifier(inputs, outputs, self.streams.dropout)

    def probes_after(self, epoch: int) -> dict[str, ProbeFitter]:
        """The classifiers to fit afresh on z_tar after this epoch, to follow the leak."""
        return {}


def stream_recipe(recipe: Recipe) -> StreamRecipe:
    """The experiment's own recipe if that knows of streams; otherwise with the default ones."""
    if isinstance(recipe, StreamRecipe):
        return recipe
    return StreamRecipe(**dict(recipe))
