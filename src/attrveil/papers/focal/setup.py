"""What an experiment states, under the key `focal`, in order to follow the focal paper."""

from pydantic import Field

from attrveil.methods.two_stream.recipe import StreamSetup


class FocalSetup(StreamSetup):
    probe_epochs: int = Field(
        100, ge=1, description="The most epochs of a probe, which stops once it has converged"
    )
    probe_every: int | None = Field(
        None, ge=1, description="Also probe the main runs after every so many of their epochs"
    )
