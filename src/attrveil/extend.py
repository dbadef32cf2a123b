"""All that a method of your own may import from attrveil. See docs/adding-a-method.md."""

from attrveil.encoders.stages import Stage
from attrveil.methods.shared.adversarial import Adversarial, adversary_move
from attrveil.methods.shared.base import Method
from attrveil.methods.shared.frozen import encoders_for
from attrveil.methods.shared.linear import LinearFilter
from attrveil.randomness import stream
from attrveil.training.game import Move, cross_entropy

__all__ = [
    "Adversarial",
    "LinearFilter",
    "Method",
    "Move",
    "Stage",
    "adversary_move",
    "cross_entropy",
    "encoders_for",
    "stream",
]
