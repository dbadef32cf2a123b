"""The attackers that are networks."""

from collections.abc import Callable

from attrveil.core.dataset import Split
from attrveil.core.target import SingleLabel
from attrveil.encoders.release import Guess
from attrveil.networks.blueprints import Chain, Mlp, WideResNet
from attrveil.training.perceptron import fit_perceptron
from attrveil.training.schedule import Schedule
from attrveil.training.supervised import fit_classifier, probabilities_of

MLP_SCHEDULE = Schedule(
    optimiser="adam", learning_rate=0.006, batch_size=512, epochs=13, decay_every=10
)


def mlp(
    train: Split,
    validation: Split,
    classes: int,
    seed: int,
    hidden: tuple[int, ...] = (128, 64),
    redraw: Callable[[], Split] | None = None,
) -> Guess:
    """With `redraw`, each epoch learns from new rows of that, in place of `train`."""
    blueprint, rows = Mlp(train.x.shape[1:], hidden, classes), redraw or (lambda: train)
    weights, _ = fit_perceptron(
        blueprint,
        MLP_SCHEDULE if redraw else MLP_SCHEDULE.for_rows(len(train)),
        lambda: rows().attribute_as_target(),
        validation.attribute_as_target(),
        seed,
    )
    return lambda z: SingleLabel.from_logits(blueprint.forward(weights, z))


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
    train, validation = train.attribute_as_target(), validation.attribute_as_target()
    return probabilities_of(fit_classifier(blueprint, schedule, train, validation, seed))
