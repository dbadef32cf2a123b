"""Training the task head and the own adversary on a release that is already fixed."""

from collections.abc import Sequence
from dataclasses import replace

from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Network, Stage
from attrveil.encoders.vectors import Vectors
from attrveil.methods.base import Task
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, Trained, train_models


def encoders_for(task: Task, seeds: Sequence[int], stage: Stage, deep: bool) -> list[Encoder]:
    """Release the output of `stage`. If `deep`, the feature network comes before the task head."""
    entries = [released_entry(task, seed, stage) for seed in seeds]
    shape = entries[0].train.x.shape[1:]
    players: dict[str, Blueprint] = {"encoder": task.recipe.extractor(shape)} if deep else {}
    players["task"] = task.recipe.head(players["encoder"].width if deep else shape[0], task.targets)
    game = supervised(players, type(task.target))
    results = train_models(game, entries, task.schedule, checkpoint=task.checkpoint("task"))

    encoders = []
    for result, adversary in zip(results, fit_adversaries(task, entries), strict=True):
        head = tuple(Network.of(blueprint, result.net[name]) for name, blueprint in players.items())
        encoders.append(with_record(plain_encoder(task, stage, head, adversary), result))
    return encoders


def released_entry(task: Task, seed: int, stage: Stage) -> Entry:
    """The task's rows as the stage releases them."""
    rng = stream(seed, "training release")
    train = task.train.map(lambda x: stage(x, rng))
    validation = task.validation.map(lambda x: stage(x, rng))
    return Entry(seed, train, validation)


def fit_adversaries(task: Task, entries: Sequence[Entry]) -> list[Network]:
    """One linear layer for each entry, trained as the adversarial methods train theirs."""
    layer = Mlp(entries[0].train.x.shape[1:], outputs=task.classes)
    of_attribute = [
        Entry(entry.seed, entry.train.attribute_as_target(), entry.validation.attribute_as_target())
        for entry in entries
    ]
    game, checkpoint = supervised({"adversary": layer}), task.checkpoint("adversary")
    schedule = task.schedule.model_copy(update={"augment": False})  # one layer cannot undo a shift
    results = train_models(game, of_attribute, schedule, checkpoint=checkpoint)
    return [Network.of(layer, result.net["adversary"]) for result in results]


def plain_encoder(task: Task, trunk: Stage, head: tuple[Stage, ...], adversary: Stage) -> Encoder:
    """An encoder whose one release is the trunk's output."""
    return Encoder((trunk,), {"plain": Vectors(head, (adversary,), task.target.multilabel)})


def with_record(encoder: Encoder, result: Trained) -> Encoder:
    """The encoder, with what was observed in its training."""
    diagnostics = {"validation_accuracy": result.curve, **result.watched}
    return replace(encoder, status=result.status, diagnostics=diagnostics)
