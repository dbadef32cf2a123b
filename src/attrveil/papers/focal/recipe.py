"""The focal paper's networks, which every neural method of its experiments gets."""

from functools import partial

from attrveil.methods.two_stream.recipe import ProbeFitter, StreamRecipe
from attrveil.networks.blueprints import Blueprint, Chain
from attrveil.papers.focal.paper import FocalSetup
from attrveil.papers.focal.probes import Probes


class FocalRecipe(StreamRecipe):
    probe_names = ("normal_probe", "strong_probe")

    streams: FocalSetup = FocalSetup()

    def extractor(self, shape: tuple[int, ...]) -> Blueprint:
        """A method with one stream gets the trunk and one stream, without a variance."""
        trunk = self.trunk(shape)
        return Chain((trunk, self.stream(trunk.width, self.streams.latent)))

    def head(self, inputs: int, outputs: int) -> Blueprint:
        return self.classifier(inputs, outputs)

    def probes_after(self, epoch: int) -> dict[str, ProbeFitter]:
        every = self.streams.probe_every
        if not every or (epoch + 1) % every:
            return {}
        probes = Probes(self.streams.dropout, self.streams.probe_epochs)
        return {
            "normal_probe": partial(probes.of_attribute, strong=False),
            "strong_probe": partial(probes.of_attribute, strong=True),
        }
