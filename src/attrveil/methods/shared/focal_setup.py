"""What an experiment states in order to follow the focal paper."""

from pydantic import Field

from attrveil.settings import Settings


class FocalSetup(Settings):
    latent: int = Field(32, ge=2, description="Width of the release, and of the residual")
    stream: int = Field(128, ge=1, description="Width of the layer before each")
    dropout: float = Field(0.2, ge=0, lt=1, description="Of the normal classifier")
    pretraining: int = Field(0, ge=0, description="Epochs before any sanitising")
    burn_in: int = Field(0, ge=0, description="Further epochs, in which it grows to full weight")
    probe_epochs: int = Field(100, ge=1, description="For the normal and the strong probe")
    probe_every: int | None = Field(
        None, ge=1, description="Also probe the encoder after every so many of its epochs"
    )

    @property
    def settled(self) -> int:
        """The first epoch at full weight."""
        return self.pretraining + self.burn_in

    def ramp(self, epoch: int) -> float:
        return min(1, max(0, (epoch + 1 - self.pretraining) / (self.burn_in + 1)))
