"""Random mirror images and shifts of a batch, on its device."""

from attrveil.core.late import Tensor, torch


def augmented(x: Tensor) -> Tensor:
    """Mirror half of the images, and shift each by up to an eighth, repeating its edge."""
    rows, channels, height, width = x.shape

    def shifted(side: int) -> Tensor:
        shifts = torch.randint(-(side // 8), side // 8 + 1, (rows, 1), device=x.device)
        return (torch.arange(side, device=x.device) + shifts).clamp(0, side - 1)

    down, across = shifted(height), shifted(width)
    across = torch.where(torch.rand(rows, 1, device=x.device) < 0.5, across.flip(1), across)
    places = (down[:, :, None] * width + across[:, None, :]).view(rows, 1, -1)
    return x.flatten(2).gather(2, places.expand(-1, channels, -1)).view_as(x)
