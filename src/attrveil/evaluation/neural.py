"""The attackers that are networks."""

from attrveil.core.dataset import Split
from attrveil.encoders.release import Guess
from attrveil.networks.blueprints import Blueprint, Chain, Mlp, WideResNet
from attrveil.training.schedule import Schedule
from attrveil.training.supervised import fit_classifier, probabilities_of

MLP_SCHEDULE = Schedule(
    optimiser="adam", learning_rate=0.006, batch_size=512, epochs=13, decay_every=10
)


def mlp(
    train: Split, validation: Split, classes: int, seed: int, hidden: tuple[int, ...] = (128, 64)
) -> Guess:
    return _fit(Mlp(train.x.shape[1:], hidden, classes), MLP_SCHEDULE, train, validation, seed)


def convolutional(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    """Attacks a release that is still an image."""
    large = train.x.shape[-1] >= 64
    features = WideResNet(train.x.shape[1:], (64, 128, 256) if large else (16, 32, 64))
    epochs = 15 if large else 6
    schedule = Schedule(
        optimiser="adam",
        learning_rate=0.002,
        batch_size=64,
        epochs=epochs,
        decay_every=epochs * 5 // 6,
    )
    blueprint = Chain((features, Mlp((features.width,), outputs=classes)))
    return _fit(blueprint, schedule, train, validation, seed)


def _fit(net: Blueprint, schedule: Schedule, train: Split, validation: Split, seed: int) -> Guess:
    train, validation = train.attribute_as_target(), validation.attribute_as_target()
    return probabilities_of(fit_classifier(net, schedule, train, validation, seed))
