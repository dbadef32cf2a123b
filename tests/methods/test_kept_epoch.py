"""Which epoch a training keeps, and when it ends."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from synthetic import FAST, make_dataset, make_task

from attrveil.core.randomness import stream
from attrveil.encoders.stages import Network
from attrveil.encoders.vectors import Vectors
from attrveil.methods.heads import with_better_head
from attrveil.methods.kept_epoch import _floor, discriminant, standing
from attrveil.methods.registry import find_method
from attrveil.networks.blueprints import Mlp
from attrveil.papers.focal.probes import Probes
from attrveil.training.game import Batch, supervised
from attrveil.training.loop import Entry, train_models
from attrveil.training.schedule import Schedule, UntilConverged

DATA = make_dataset()


def limited(max_leak, data=DATA, epochs=10):
    task = make_task(data, Schedule(epochs=epochs, optimiser="adam", learning_rate=0.003))
    return replace(task, recipe=task.recipe.model_copy(update={"max_leak": max_leak}))


def batch(x, a):
    return Batch(*map(torch.tensor, (x, a, a)))


def test_the_limit_comes_before_accuracy():
    best_first = [(0.9, 0.04), (0.6, -0.01), (0.7, 0.05), (0.99, 0.3)]
    standings = [standing(accuracy, leak, 0.04) for accuracy, leak in best_first]
    assert (np.diff(standings) < 0).all()


def test_the_discriminant_is_fishers():
    data = make_dataset(classes=5)
    theirs = LinearDiscriminantAnalysis().fit(data.train.x, data.train.a).predict(data.test.x)
    guess = discriminant(batch(data.train.x, data.train.a))
    assert np.mean(guess(torch.tensor(data.test.x)).argmax(dim=1).numpy() == theirs) > 0.99


def test_the_floor_is_not_misled_by_the_training_rows():
    a = np.arange(400) % 2
    predictions = np.eye(2)[a]
    assert _floor(batch(predictions, 1 - a), batch(predictions[a.argsort()], np.sort(a))) == 1


def test_a_watched_figure_chooses_the_epoch():
    seen = []

    def watch(now):
        seen.append(now.net["net"][0].weight.detach().clone())
        return {"figure": [9, 1, 5, 2][now.epoch]}

    game = supervised({"net": Mlp((12,), outputs=2)})
    game = replace(game, watch=watch, watched=("figure",), kept_by="figure", first_kept=1)
    [result] = train_models(game, [Entry(0, DATA.train, DATA.validation)], FAST)
    assert torch.equal(result.net["net"][0].weight, seen[2])


@pytest.mark.parametrize("max_leak", [0, 1])
def test_a_method_keeps_the_late_epoch_that_the_rule_names(max_leak):
    task = limited(max_leak)
    [encoder] = find_method("grl")().fit(task, [0])
    late = {name: curve[5:] for name, curve in encoder.diagnostics.items()}
    leaks = late["plain_attack"] - late["plain_floor"]
    assert leaks.min() > 0
    assert np.ptp(leaks) > 0
    z = encoder.features(DATA.validation.x, stream(0))
    scores = encoder.releases["plain"].predict(z, stream(0))
    kept = late["standing"].argmax()
    is_best = late["plain_task"] == late["plain_task"].max(), leaks < leaks.min() + 1e-6
    assert [one[kept] for one in is_best] == [bool(max_leak), not max_leak]
    assert DATA.target.accuracy(scores, DATA.validation.y) == pytest.approx(
        late["plain_task"][kept]
    )


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_random_code_is_judged_by_its_sample(multilabel):
    task = limited(1, make_dataset(multilabel=multilabel), epochs=2)
    [encoder] = find_method("entropy-vae")(kl=0.3).fit(task, [0])
    curves = encoder.diagnostics
    assert curves["standing"].tolist() == curves["sample_task"].tolist()
    assert (curves["mean_attack"] > curves["sample_attack"]).all()


def test_a_long_training_is_attacked_at_even_steps():
    task = limited(1, make_dataset(rows=80), epochs=102)
    [encoder] = find_method("grl")().fit(task, [0])
    attacked = np.flatnonzero(np.isfinite(encoder.diagnostics["standing"]))
    assert attacked.tolist() == list(range(1, 102, 2))


def test_the_leak_has_no_say_without_protection():
    [encoder] = find_method("norm-train")().fit(limited(0, epochs=1), [0])
    assert list(encoder.diagnostics) == ["validation_accuracy"]


def test_a_stall_drops_the_step_size_and_a_second_ends_the_training():
    schedule = UntilConverged(learning_rate=1, patience=2)
    merits = [0.1, 0.2, 0.2, 0.2005, 0.3, 0.1, 0.3]
    rates = [schedule.next_rate(merits[:done]) for done in range(8)]
    assert rates == pytest.approx([1, 1, 1, 1, 0.1, 0.1, 0.1, 0])


@pytest.mark.parametrize(("epochs", "cut_short"), [(3, 1), (100, 0)])
def test_a_probe_knows_whether_it_converged(epochs, cut_short):
    probes = Probes(0.2, epochs)
    guess = probes.normal(DATA.train, DATA.validation, 2, 0)
    assert probes.cut_short == cut_short
    assert np.mean(guess(DATA.test.x).argmax(axis=1) == DATA.test.a) > 0.85


@pytest.mark.parametrize("shared_noise", [0, 1000])
def test_a_head_that_lags_is_replaced_and_a_better_one_is_kept(shared_noise):
    rng = np.random.default_rng(0)

    def collinear(x):
        noise = rng.normal(0, shared_noise, (len(x), 1)).astype(np.float32)
        return np.hstack([x + noise, noise])

    data = DATA.map(collinear)
    task, layer = make_task(data), Mlp(data.train.x.shape[1:], outputs=2)
    rows = Entry(0, data.train, data.validation)
    untrained = Network(layer, {k: 0 * v.numpy() for k, v in layer.build().state_dict().items()})
    mended = with_better_head(Vectors((untrained,), ()), layer, rows, task)
    scores = mended.predict(data.validation.x, stream(0))
    assert data.target.accuracy(scores, data.validation.y) > 0.8

    misled = Entry(0, replace(data.train, y=1 - data.train.y), data.validation)
    assert with_better_head(mended, layer, misled, task) is mended


def test_only_a_rival_of_the_two_stream_methods_gets_a_fresh_head():
    stalled = Schedule(epochs=100, batch_size=10_000, learning_rate=1e-9)

    def accuracy(focal):
        task = make_task(DATA, stalled, hidden=(64,), focal=focal)
        [encoder] = find_method("max-ent")().fit(task, [0])
        features = encoder.features(DATA.test.x, stream(0))
        scores = encoder.releases["plain"].predict(features, stream(0))
        return DATA.target.accuracy(scores, DATA.test.y)

    assert accuracy(focal=None) < 0.65
    assert accuracy(focal={"latent": 8}) > 0.75
