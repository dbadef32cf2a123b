"""The baseline: the same study as one would first write it, with stock parts.

Networks, epochs, attackers and their settings equal attrveil's. It shares none of its code.
"""

import copy
import warnings
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import torch
from opacus import PrivacyEngine
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

Guess = Callable[[np.ndarray], np.ndarray]
EPOCHS = 40


def load(folder: Path) -> list[list[Tensor]]:
    """x, y and a, each as [train, validation, test]."""
    splits = ("train", "validation", "test")
    return [[torch.tensor(np.load(folder / f"{s}-{p}.npy")) for s in splits] for p in "xya"]


def extractor(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())


def sgd(*modules: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(nn.ModuleList(modules).parameters(), lr=0.001, momentum=0.9)


def loader(*tensors: Tensor, size: int = 128) -> DataLoader:
    return DataLoader(TensorDataset(*tensors), size, shuffle=True)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


@torch.no_grad()
def accuracy(net: Callable[[Tensor], Tensor], x: Tensor, labels: Tensor) -> float:
    return (net(x).argmax(dim=1) == labels).float().mean().item()


def keep_best(
    net: nn.Module, epochs: int, epoch: Callable[[], None], score: Callable[[], float]
) -> None:
    best, state = -np.inf, net.state_dict()
    for _ in range(epochs):
        net.train()
        epoch()
        net.eval()
        with torch.no_grad():
            if (value := score()) > best:
                best, state = value, copy.deepcopy(net.state_dict())
    net.load_state_dict(state)


def classifier(net: nn.Module, x: list[Tensor], y: list[Tensor], private: bool = False) -> None:
    model, optimiser, batches = net, sgd(net), loader(x[0], y[0])
    if private:
        model, optimiser, batches = PrivacyEngine(accountant="rdp").make_private(
            module=net,
            optimizer=optimiser,
            data_loader=batches,
            noise_multiplier=0.45,
            max_grad_norm=1,
        )

    def epoch() -> None:
        for inputs, labels in batches:
            descend(optimiser, cross_entropy(model(inputs), labels))

    keep_best(net, EPOCHS, epoch, lambda: accuracy(net, x[1], y[1]))


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(_: object, z: Tensor) -> Tensor:
        return z.view_as(z)

    @staticmethod
    def backward(_: object, gradient: Tensor) -> Tensor:
        return -gradient


def train(
    method: str, data: list[list[Tensor]], seed: int
) -> tuple[list[Tensor], dict[str, float]]:
    """The release of each split, and the test accuracy of the task and of the own adversary."""
    x, y, a = data
    torch.manual_seed(seed)
    f, h, adversary = extractor(x[0].shape[1]), nn.Linear(64, 2), nn.Linear(64, 2)
    if method == "pca":
        pca = PCA(64, whiten=True).fit(x[0].numpy())
        z = [torch.tensor(pca.transform(split.numpy())) for split in x]
        classifier(h, z, y)
    else:
        if method == "dpsgd":
            classifier(nn.Sequential(f, h), x, y, private=True)
        else:
            play(method, f, h, adversary, data)
        with torch.no_grad():
            z = [f(split) for split in x]
    if method in ("pca", "dpsgd"):
        classifier(adversary, z, a)
    return z, {
        "task_accuracy": accuracy(h, z[2], y[2]),
        "own_adversary_accuracy": accuracy(adversary, z[2], a[2]),
    }


def play(method: str, f: nn.Module, h: nn.Module, g: nn.Module, data: list[list[Tensor]]) -> None:
    """GRL or ALT-UP, at λ = 1."""
    x, y, a = data
    batches, everyone, owner, attacker = loader(x[0], y[0], a[0]), sgd(f, h, g), sgd(f, h), sgd(g)

    def epoch() -> None:
        for inputs, targets, groups in batches:
            z = f(inputs)
            task = cross_entropy(h(z), targets)
            if method == "grl":
                descend(everyone, task + cross_entropy(g(Reverse.apply(z)), groups))
            else:
                descend(owner, task - cross_entropy(g(z), groups))
                with torch.no_grad():
                    z = f(inputs)
                descend(attacker, cross_entropy(g(z), groups))

    keep_best(nn.ModuleList([f, h, g]), EPOCHS, epoch, lambda: accuracy(h, f(x[1]), y[1]))


def linear(fit: tuple[np.ndarray, ...], check: tuple[np.ndarray, ...]) -> Guess:
    model = make_pipeline(PCA(whiten=True), LogisticRegression(max_iter=200)).fit(*fit)
    return lambda z: model.predict_proba(z)[:, 1]


def clipped(fit: tuple[np.ndarray, ...], check: tuple[np.ndarray, ...]) -> Guess:
    middle = np.median(fit[0], axis=0)
    signs = FunctionTransformer(lambda z: (4 * (z - middle)).clip(-1, 1))
    model = make_pipeline(signs, LogisticRegression(C=0.01, max_iter=200)).fit(*fit)
    return lambda z: model.predict_proba(z)[:, 1]


def trees(fit: tuple[np.ndarray, ...], check: tuple[np.ndarray, ...]) -> Guess:
    settings = {"learning_rate": 0.15, "max_bin": 63, "lambda_l2": 1, "num_threads": 1}
    return lightgbm.train(
        settings | {"objective": "binary", "verbose": -1},
        lightgbm.Dataset(*fit),
        1000,
        [lightgbm.Dataset(*check)],
        callbacks=[lightgbm.early_stopping(10, verbose=False, min_delta=1e-5)],
    ).predict


def neighbours(fit: tuple[np.ndarray, ...], check: tuple[np.ndarray, ...]) -> Guess:
    model = KNeighborsClassifier(25, weights="distance").fit(*fit)
    return lambda z: model.predict_proba(z)[:, 1]


def mlp(fit: tuple[np.ndarray, ...], check: tuple[np.ndarray, ...]) -> Guess:
    first = nn.Linear(fit[0].shape[1], 128)
    net = nn.Sequential(first, nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 2))
    optimiser = torch.optim.Adam(net.parameters(), lr=0.006)
    decay = torch.optim.lr_scheduler.StepLR(optimiser, 10)
    batches = loader(*map(torch.tensor, fit), size=min(512, -(-len(fit[0]) // 12)))
    z, a = map(torch.tensor, check)

    def epoch() -> None:
        for inputs, labels in batches:
            descend(optimiser, cross_entropy(net(inputs), labels))
        decay.step()

    keep_best(net, 13, epoch, lambda: -cross_entropy(net(z), a).item())
    return lambda rows: net(torch.tensor(rows)).softmax(dim=1)[:, 1].detach().numpy()


def attack(release: list[Tensor], data: list[list[Tensor]]) -> dict[str, float]:
    y, a = ([split.numpy() for split in part] for part in data[1:])
    scaler = StandardScaler().fit(torch.cat(release[:2]).numpy())
    z = [scaler.transform(split.numpy()) for split in release]
    halves = [(z[1][start::2], a[1][start::2]) for start in (0, 1)]
    candidates = []
    for attacker in (linear, clipped, trees, neighbours, mlp):
        guess = attacker((z[0], a[0]), (z[1], a[1]))
        candidates.append((guess(z[1]), guess))
        fresh, scores = [attacker(*halves), attacker(*halves[::-1])], np.empty(len(a[1]))
        scores[1::2], scores[::2] = fresh[0](halves[1][0]), fresh[1](halves[0][0])
        candidates.append((scores, fresh[0]))
    informed = [np.hstack([v, np.eye(2, dtype=v.dtype)[t]]) for v, t in zip(z, y, strict=True)]
    mlp((informed[0], a[0]), (informed[1], a[1]))(informed[2])
    halves = [(informed[1][start::2], a[1][start::2]) for start in (0, 1)]
    for own, other in (halves, halves[::-1]):
        mlp(own, other)(other[0])
    KMeans(16, n_init=1, max_iter=20).fit(z[0]).predict(z[2])

    def best_cut(scores: np.ndarray) -> tuple[float, float]:
        false, true, cuts = roc_curve(a[1], scores)
        return (true - false).max(), cuts[(true - false).argmax()]

    _, accurate = max(candidates, key=lambda c: np.mean((c[0] > 0.5) == a[1]))
    scores, sharp = max(candidates, key=lambda c: best_cut(c[0])[0])
    claimed = sharp(z[2]) >= best_cut(scores)[1]
    return {
        "attack_accuracy": np.mean((accurate(z[2]) > 0.5) == a[2]),
        "attack_advantage": claimed[a[2] == 1].mean() - claimed[a[2] == 0].mean(),
    }


def run(method: str, seed: int, folder: Path) -> dict[str, float | str]:
    warnings.simplefilter("ignore")
    data = load(folder)
    z, result = train(method, data, seed)
    return {"method": method, **result, **attack(z, data)}
