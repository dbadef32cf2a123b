"""The focal paper, which an experiment follows if it has a `focal` key."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from attrveil.core.calls import Call
from attrveil.methods.two_stream.recipe import StreamSetup
from attrveil.papers.paper import Paper

FOCAL, PLAIN = "focal-entropy", "entropy-vae"  # the paper's method, and its ablation


class FocalSetup(StreamSetup):
    probe_epochs: int = Field(
        100, ge=1, description="The most epochs of a probe, which stops once it has converged"
    )
    probe_every: int | None = Field(
        None, ge=1, description="Also probe the main runs after every so many of their epochs"
    )


@dataclass(frozen=True)
class FocalPaper(Paper):
    chapter = "attrveil.papers.focal.chapter:write_chapter"

    setup: FocalSetup

    def recipe(self, shared: dict[str, Any], method: str, main: bool) -> Call:
        streams = self.setup.model_dump()
        if not (main and method in (FOCAL, PLAIN)):  # no figure shows the other runs' probes
            streams["probe_every"] = None
        arguments = shared | {"streams": streams}
        return Call(code="attrveil.papers.focal.recipe:FocalRecipe", arguments=arguments)

    def protocol(self) -> Call:
        return Call(code="attrveil.papers.focal.protocol:FocalProtocol", arguments=self._probes)

    def analysis(self, method: str, main: bool) -> Call | None:
        if method not in (FOCAL, PLAIN):
            return None
        arguments = self._probes | {"full": main and method == FOCAL}
        return Call(code="attrveil.papers.focal.analyse:Analysis", arguments=arguments)

    @property
    def _probes(self) -> dict[str, Any]:
        return {"dropout": self.setup.dropout, "epochs": self.setup.probe_epochs}
