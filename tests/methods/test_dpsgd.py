import numpy as np
import pytest
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from synthetic import make_dataset, make_task
from torch import nn

from attrveil.core.randomness import stream
from attrveil.methods.dpsgd import Dpsgd
from attrveil.networks.blueprints import Mlp, WideResNet
from attrveil.networks.stacked import stack, unstack
from attrveil.training import private
from attrveil.training.game import cross_entropy
from attrveil.training.private import PrivateDescent, poisson_batches, steps_per_epoch
from attrveil.training.rows import DeviceRows

DATA = make_dataset()


def first_step(noise, clip, hidden=(16, 16), seeds=3):
    """Each model, the rows that it sampled, and the gradients that it was given."""
    torch.manual_seed(0)
    models = [nn.ModuleDict({"net": Mlp((12,), hidden, 2).build()}) for _ in range(seeds)]
    net, descent = stack(models), PrivateDescent(noise, clip)
    rows = DeviceRows([DATA.train] * seeds, torch.device("cpu"))
    batches = descent.batches(net, rows, 32, [stream(seed) for seed in range(seeds)])
    batch = next(batches)
    gradients = descent.gradients(
        cross_entropy(net["net"](batch.x), batch.y), list(net.parameters())
    )
    named = dict(zip(net.state_dict(), gradients, strict=True))
    assert not descent.real.all(), "the batches should differ in size"
    for index, (model, real) in enumerate(zip(models, descent.real, strict=True)):
        x, y = batch.x.view(seeds, -1, 12)[index, real], batch.y.view(seeds, -1)[index, real]
        yield model["net"], x, y, list(unstack(named, index).values())


def first_convolutional_step(noise, clip):
    torch.manual_seed(0)
    model = nn.Sequential(WideResNet((3, 8, 8), (8, 8, 12)).build(), nn.Linear(12, 2))
    rows = DeviceRows([make_dataset(shape=(3, 8, 8)).train], torch.device("cpu"))
    descent = PrivateDescent(noise, clip)
    batches = descent.batches(model, rows, 32, [stream(0)])
    batch = next(batches)
    x, y = batch.x, batch.y
    gradients = descent.gradients(cross_entropy(model(x), y), list(model.parameters()))
    batches.close()
    # Opacus's own hooks misread tensors that are channels-last.
    for name, layer in list(model.named_modules()):
        if type(layer).__name__ == "_ChannelsLast":
            model.set_submodule(name, nn.Identity())
    yield nn.Sequential(*model[0], model[1]), x, y, gradients


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("step", [first_step, first_convolutional_step])
@pytest.mark.parametrize("clip", [0.01, 1.2, 1000])
def test_clipped_gradients_equal_those_of_opacus(clip, step, monkeypatch):
    monkeypatch.setattr(private, "GRADIENT_NUMBERS", 3000)  # a few rows at a time
    for model, x, y, ours in step(noise=0, clip=clip):
        stock = GradSampleModule(model)
        optimiser = DPOptimizer(
            torch.optim.SGD(stock.parameters(), lr=1),
            noise_multiplier=0,
            max_grad_norm=clip,
            expected_batch_size=32,
        )
        nn.functional.cross_entropy(stock(x), y).backward()
        optimiser.pre_step()
        for parameter, gradient in zip(stock.parameters(), ours, strict=True):
            assert torch.allclose(parameter.grad, gradient, rtol=1e-4, atol=1e-7 * min(clip, 5))


def test_every_parameter_gets_independent_noise_of_the_accounted_size():
    clean, noisy = ([step[3] for step in first_step(n, 0.5, (400, 400))] for n in (0, 2))
    noises = [
        [n - c for n, c in zip(*pair, strict=True)] for pair in zip(noisy, clean, strict=True)
    ]
    assert all(part.ne(0).float().mean() > 0.99 for part in noises[0])
    flat = torch.stack([torch.cat([part.flatten() for part in noise]) for noise in noises])
    assert flat.std(dim=1).tolist() == pytest.approx([2 * 0.5 / 32] * 3, rel=0.01)
    assert torch.corrcoef(flat)[0, 1].abs() < 0.01


def test_sampling_is_poisson():
    rng = stream(0)
    epochs = [poisson_batches(200, 10, rng) for _ in range(600)]
    sizes = np.array([[len(batch) for batch in epoch] for epoch in epochs])
    assert (sizes.mean(), sizes.var()) == pytest.approx((20, 18), rel=0.05)
    assert sizes.sum(axis=1).var() == pytest.approx(180, rel=0.2)
    visits = np.array([np.bincount(np.concatenate(epoch), minlength=200) for epoch in epochs])
    assert np.mean(visits == 0) == pytest.approx(0.9**10, abs=0.01)
    assert all(len(set(batch)) == len(batch) for batch in epochs[0])


@pytest.mark.parametrize(("noise", "epsilon"), [(0.45, 31.7), (4, 0.447)])
def test_epsilon_of_the_papers_settings(noise, epsilon):
    steps = steps_per_epoch(24130, 128)
    assert Dpsgd(noise=noise).epsilon(1 / steps, 40 * steps) == pytest.approx(epsilon, rel=0.005)


def test_a_fit_accounts_for_every_step():
    [encoder] = Dpsgd(noise=1).fit(make_task(DATA), [0])
    assert encoder.facts["epsilon"] == Dpsgd(noise=1).epsilon(1 / 13, 4 * 13)
