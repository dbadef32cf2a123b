"""How an experiment's networks are built and trained. A paper may bring a recipe of its own."""

from attrveil.core.arrays import is_image
from attrveil.core.settings import Settings
from attrveil.networks.blueprints import Blueprint, Mlp, WideResNet
from attrveil.training.schedule import Schedule


class Recipe(Settings):
    hidden: tuple[int, ...]
    training: Schedule
    max_leak: float | None = None  # if set, it has a say in which epoch a protection keeps

    def extractor(self, shape: tuple[int, ...]) -> Blueprint:
        """The feature network f, for rows of this shape."""
        return WideResNet(shape, self.hidden) if is_image(shape) else Mlp(shape, self.hidden)

    def head(self, inputs: int, outputs: int) -> Blueprint:
        """The network that reads a label from f's output."""
        return Mlp((inputs,), outputs=outputs)
