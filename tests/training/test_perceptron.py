"""The MLP that needs no torch, against torch."""

from functools import partial

import numpy as np
import pytest
import torch
from synthetic import make_dataset

from attrveil.core.arrays import flatten, one_hot
from attrveil.core.randomness import stream
from attrveil.networks.blueprints import Mlp
from attrveil.training.perceptron import Perceptron, fit_perceptron
from attrveil.training.schedule import Schedule

ADAM = Schedule(optimiser="adam", learning_rate=0.01, weight_decay=0.01, epochs=5)


@pytest.mark.parametrize(("soft", "optimiser"), [(False, "adam"), (True, "adam"), (False, "sgd")])
@pytest.mark.parametrize(("shape", "hidden"), [((12,), (16, 8)), ((12,), ()), ((3, 2, 2), (5,))])
def test_its_steps_and_outputs_are_torchs(shape, hidden, soft, optimiser):
    rows, blueprint = make_dataset(200, targets=3, shape=shape).train, Mlp(shape, hidden, 3)
    y = (0.7 * one_hot(rows.y, 3) + 0.1).astype(np.float32) if soft else rows.y
    ours, net = Perceptron(blueprint, stream(0)), blueprint.build()
    net.load_state_dict({name: torch.tensor(one) for name, one in ours.weights().items()})
    kind = torch.optim.Adam if optimiser == "adam" else partial(torch.optim.SGD, momentum=0.9)
    stock, x = kind(net.parameters(), 0.01, weight_decay=0.01), torch.tensor(rows.x)
    for _ in range(20):
        ours.backpropagate(flatten(rows.x), y)
        ours.step(0.01, ADAM.model_copy(update={"optimiser": optimiser}))
        stock.zero_grad()
        torch.nn.functional.cross_entropy(net(x), torch.tensor(y)).backward()
        stock.step()
    assert blueprint.forward(ours.weights(), rows.x) == pytest.approx(net(x).detach(), abs=1e-4)


def test_it_keeps_the_epoch_with_the_least_validation_loss():
    data, blueprint = make_dataset(), Mlp((12,), (16,), 2)
    wrong = type(data.test)(data.test.x, 1 - data.test.y, data.test.a)

    def fitted(epochs):
        schedule = ADAM.model_copy(update={"epochs": epochs})
        return fit_perceptron(blueprint, schedule, lambda: data.train, wrong, 0).weights["0.weight"]

    assert np.array_equal(fitted(5), fitted(1))
