"""Training the task head and the paper's adversary on a release that is already fixed."""

from collections.abc import Sequence

from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Vectors
from attrveil.encoders.stages import Network, Stage
from attrveil.methods.shared.base import Task
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.randomness import stream
from attrveil.training.game import classification
from attrveil.training.loop import Entry, Trained, train


def released(task: Task, seeds: Sequence[int], stages: Sequence[Stage]) -> list[Entry]:
    """The task's rows as each seed's stage releases them."""

    def entry(seed: int, stage: Stage) -> Entry:
        rng = stream(seed, "training release")
        splits = (task.train, task.validation)
        return Entry(seed, *(split.map(lambda x: stage(x, rng)) for split in splits))

    return [entry(seed, stage) for seed, stage in zip(seeds, stages, strict=True)]


def fit_adversaries(task: Task, entries: Sequence[Entry]) -> list[Network]:
    """One layer, trained like the adversarial methods' own."""
    layer = Mlp(entries[0].train.x.shape[1:], outputs=task.classes)
    relabelled = [
        Entry(e.seed, e.train._replace(y=e.train.a), e.validation._replace(y=e.validation.a))
        for e in entries
    ]
    game, checkpoint = classification({"adversary": layer}), task.checkpoint("adversary")
    schedule = task.schedule.model_copy(update={"augment": False})  # one layer cannot undo a shift
    results = train(game, relabelled, schedule, checkpoint=checkpoint)
    return [Network.of(layer, result.net["adversary"]) for result in results]


def assemble(
    task: Task, stage: Stage, head: tuple[Stage, ...], adversary: Network, result: Trained
) -> Encoder:
    return Encoder(
        (stage,),
        {"plain": Vectors(head, (adversary,), task.labels.multilabel)},
        status="diverged" if result.diverged else "ok",
        diagnostics={"validation_accuracy": result.curve},
    )


def encoders_for(task: Task, seeds: Sequence[int], stage: Stage, deep: bool) -> list[Encoder]:
    """Release the output of `stage`. The head comes after the network f if `deep`."""
    entries = released(task, seeds, [stage] * len(seeds))
    shape = entries[0].train.x.shape[1:]
    players: dict[str, Blueprint] = {"encoder": task.extractor(shape)} if deep else {}
    players["task"] = task.head(players["encoder"].width if deep else shape[0], task.targets)
    game, checkpoint = classification(players), task.checkpoint("task")
    results = train(game, entries, task.schedule, checkpoint=checkpoint)
    heads = [tuple(Network.of(b, result.net[n]) for n, b in players.items()) for result in results]
    return [
        assemble(task, stage, *parts)
        for parts in zip(heads, fit_adversaries(task, entries), results, strict=True)
    ]
