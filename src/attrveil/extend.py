"""All that a method of your own may import from attrveil. See docs/adding-a-method.md."""

from attrveil.core.randomness import stream
from attrveil.encoders.stages import Stage
from attrveil.methods.adversarial.base import Adversarial, adversary_move
from attrveil.methods.base import Method
from attrveil.methods.heads import encoders_for
from attrveil.methods.linear.base import LinearFilter
from attrveil.methods.two_stream.base import TwoStream
from attrveil.methods.two_stream.gaussian import encode
from attrveil.networks.blueprints import Mlp
from attrveil.training.game import Move, cross_entropy

__all__ = [
    "Adversarial",
    "LinearFilter",
    "Method",
    "Mlp",
    "Move",
    "Stage",
    "TwoStream",
    "adversary_move",
    "cross_entropy",
    "encode",
    "encoders_for",
    "stream",
]
