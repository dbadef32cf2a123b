"""The focal paper's networks at their size, its many classes, and its whole report."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from publishers import write_celeba
from study import Study
from synthetic import dataset_of, fitted, make_task, rows_of
from torch import nn

from attrveil.core.dataset import Dataset, LabelNames, Split, target_and_attribute
from attrveil.core.randomness import stream
from attrveil.evaluation.forest import forest
from attrveil.evaluation.panels import tree_attacker
from attrveil.evaluation.protocol import Protocol
from attrveil.files.yaml_files import read_yaml
from attrveil.methods.registry import find_method
from attrveil.methods.two_stream.focal_entropy import FocalEntropy
from attrveil.papers.focal.paper import FocalSetup
from attrveil.papers.focal.protocol import FocalProtocol
from attrveil.pipeline.experiment import Experiment
from attrveil.training.game import Batch
from attrveil.training.optimiser import Optimiser
from attrveil.training.schedule import Schedule

EXPERIMENTS = Path(__file__).parents[2] / "config/experiments"


@pytest.mark.parametrize("name", ["cifar100", "celeba"])
def test_the_paper_size_networks_take_a_step(name):
    paper, rng = Experiment(**read_yaml(EXPERIMENTS / f"{name}.yaml")), stream(0)
    labels, side = paper.labels, paper.image_size
    x = rng.integers(256, size=(8, 3, side, side), dtype=np.uint8)
    y = rng.integers(2, size=(8, 40)) if labels.multilabel else np.arange(8)
    target, attribute = target_and_attribute(labels)
    data = dataset_of(x, y, np.arange(8), labels.multilabel)
    data = replace(data, target=target, attribute=attribute)
    task = make_task(data, paper.training, paper.hidden, paper.focal)
    method = FocalEntropy(**paper.methods["focal-entropy"][0] | {"k": 16, "beta": 1})
    net = nn.ModuleDict({n: blueprint.build() for n, blueprint in method.players(task).items()})
    pixels, y, a = map(torch.tensor, (data.train.x, data.train.y, data.train.a))
    batch = Batch(pixels / 127.5 - 1, y, a, epoch=999, target=type(target))

    moved = []
    for loss, players in method.objective(task, 0)(net, batch):
        loss.mean().backward(inputs=[p for player in players for p in net[player].parameters()])
        for player in players:
            optimiser = Optimiser(net[player], paper.training)
            before = optimiser.parameters[-1].detach().clone()
            with torch.no_grad():
                optimiser.step([p.grad.contiguous() for p in optimiser.parameters], 0.01)
            net[player].zero_grad()
            change = (optimiser.parameters[-1] - before).abs().max()
            moved += [player] if 0 < change < 1 else []
    assert set(moved) == set(net)
    if name == "celeba":  # the appendix's Tables 3 and 4
        shapes = [
            tuple(p.shape) for n in ("target", "decoder") for p in net[n].parameters() if p.ndim > 1
        ]
        assert shapes[:4] == [(4096, 32768), (1024, 4096), (32768, 1024), (512, 256, 3, 3)]
        assert net["adversary"][-1].out_features == 10_177


def test_over_a_thousand_identities_are_attacked_by_accuracy_alone():
    rng, a = stream(0), np.arange(4 * 1001) % 1001
    x = (rng.normal(size=(1001, 6))[a] + 0.01 * rng.normal(size=(len(a), 6))).astype(np.float32)
    data, setup = dataset_of(x, (x[:, :2] > 0).astype(int), a, True), FocalSetup()
    trial = fitted(find_method("pca")(), data, 8, schedule=Schedule(epochs=1), focal=setup)
    plain, quantised = rows_of(trial, FocalProtocol(0.2, epochs=1))
    assert plain["attack_accuracy"] > 0.95
    assert plain["validation_accuracies"]["forest"] > 0.8
    assert plain["task_only_accuracy"] < 0.01
    assert quantised["attack_accuracy"] < quantised["certified_accuracy"] < 0.02
    for row in (plain, quantised):
        assert not [name for name in row if "advantage" in name]
        assert not row["groups"]


def test_a_forest_replaces_costly_boosting_only_beside_the_probes():
    def release(inputs):
        x, a = np.broadcast_to(np.float32(0), (40_000, inputs)), np.arange(40_000) % 100
        return Dataset(
            *[Split(x, a % 2, a)] * 3, *target_and_attribute(LabelNames.numbered(2, 100))
        )

    probes = FocalProtocol(0.2, epochs=1)
    cases = [(384, probes), (64, probes), (384, Protocol())]
    chosen = [
        name for inputs, protocol in cases for name in tree_attacker(release(inputs), protocol)
    ]
    assert chosen == ["forest", "trees", "trees"]


@pytest.mark.parametrize(("strength", "least", "most"), [(0, 0, 0.09), (1, 0.5, 1)])
def test_the_forest_reads_classes_that_differ_only_in_spread(strength, least, most):
    rng, a = stream(0), np.arange(4000) % 20
    x = rng.normal(size=(4000, 20)) * (1 + 9 * strength * np.eye(20)[a])
    data = dataset_of(x.astype(np.float32), a % 2, a)
    probabilities = forest(data.train, data.validation, 20, 0)(data.test.x)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert least < np.mean(probabilities.argmax(axis=1) == data.test.a) < most


CELEBA = {
    "use": "celeba",
    "sensitive": "identity",
    "image_size": 16,
    "hidden": [8, 16],
    "training": {"epochs": 6, "batch_size": 32, "optimiser": "adam", "learning_rate": 0.003},
    "focal": {
        **{"latent": 8, "stream": 16, "dropout": 0.1, "pretraining": 3, "burn_in": 1},
        **{"probe_epochs": 3, "probe_every": 3},
    },
    "selection": {"epoch": "accuracy-under-leak", "max_leak": 0.5},
    "only": ["entropy-vae", "focal-entropy"],
    "methods": {"focal-entropy": [{"k": [3, 6]}, {"k": 3, "beta": 0}]},
    "resources": {"train": {"threads": 1}, "attack": {"threads": 1}},
}


def test_celeba_from_its_archive_to_every_analysis(tmp_path):
    study = Study.create(tmp_path, base=CELEBA)
    write_celeba(tmp_path / "data", 500)
    study.run("snakemake --cores 2 --config data_dir=data")

    rows = study.results().set_index(["setting", "release"]).sort_index()
    unprotected = rows.loc["beta=0 k=3", "mean"]
    assert unprotected["task_accuracy"] > 0.75
    assert unprotected["attack_accuracy"] > 0.6
    folder = tmp_path / "reports/tiny"
    assert {p.stem.removeprefix("celeba-identity-") for p in folder.glob("figures/*.png")} == {
        *("trade-off", "focal-entropy", "t-sne", "k", "hubs", "convergence", "probes"),
        *("attributes", "leak", "privacy-utility", "methods", "published"),
    }
    assert {p.stem.removeprefix("celeba-identity-") for p in folder.glob("tables/*.md")} == {
        *("table-1", "table-2", "table-3", "ablation", "fronts", "attributes", "claims"),
        *("methods", "methods-summary"),
    }
    assert "| Bouchacourt et al. 2018 | quoted | 0.88 |" in study.read(
        "tables/celeba-identity-table-1.md"
    )

    for table in folder.glob("tables/*.tex"):
        assert table.read_text("utf-8").isascii(), "pdflatex stops at a Greek letter"

    assert len(list(folder.glob("pictures/*.png"))) == 3
    assert "pictures" not in study.run("git status --porcelain --untracked-files=all reports")
    assert study.read("index.html").count("<img") == 12, "the figures, and no picture"
    assert "counts" not in json.loads(study.read("provenance.json"))["data"]["celeba-identity"]
