"""The estimate that `smoke` and `make gpu-check` share, and the check itself."""

from pathlib import Path

import pytest
from second_device import second_device
from study import FACES, Study
from synthetic import make_dataset, make_images

from attrveil.methods.two_stream import base
from attrveil.pipeline import gpu_check
from attrveil.pipeline.bundles import bundles_of
from attrveil.pipeline.costs import hours, rehearsals, share_of
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.steps import train
from attrveil.training import optimiser, rows, stopwatch

CHECKOUT = Path(__file__).parents[2]
TRAINING = {"epochs": 5, "batch_size": 16}


@pytest.mark.parametrize(
    ("experiment", "data"),
    [
        ({"only": ["grl"], "methods": {"grl": {"lambda": [1, 2]}}}, make_dataset(2000)),
        (
            {"only": ["lord"], "methods": {"lord": {}}, "resources": {"seeds_per_job": 1}},
            make_dataset(1000),
        ),
        ({"base": FACES, "hidden": [4], "only": ["grl"]}, make_images(640)),
    ],
    ids=["a stack", "several trainings a fit", "a job a setting"],
)
def test_the_estimate_is_the_true_cost_of_the_whole_run(tmp_path, monkeypatch, experiment, data):
    """On this clock a batch costs 20 seconds and a row 1, so that a stack is cheaper."""
    monkeypatch.chdir(tmp_path)
    Study.create(tmp_path, 2, training=TRAINING, **experiment)
    now, take = [0], rows.DeviceRows.take

    def charged(self, indices):
        batch = take(self, indices)
        now[0] += 20 + len(batch.a)
        return batch

    monkeypatch.setattr(rows.DeviceRows, "take", charged)
    monkeypatch.setattr(stopwatch, "clock", lambda: now[0])
    # That stops once it has converged, however long the run, and is no part of the estimate.
    monkeypatch.setattr(base, "with_better_head", lambda release, *_: release)
    runs = Plan({}).runs
    data.save(Path(runs[0].data.path))

    def run(bundle):
        train.run(**bundle.job(bundle.fits).settings, name=bundle.name)

    for bundle in bundles_of(runs, "train"):
        run(bundle)
    true, [rehearsal] = now[0] / 3600, rehearsals(runs)
    stopwatch.epoch_seconds()
    run(rehearsal)
    share = share_of(rehearsal, runs)
    size = share["rehearsed_rows"], len(data.train)
    assert size[0] < size[1] / 2
    assert hours(stopwatch.epoch_seconds(), share["epochs"], *size) == pytest.approx(true, rel=0.07)


@pytest.mark.skipif(gpu_check.torch.cuda.is_available(), reason="this machine has a GPU")
def test_the_check_says_that_there_is_no_gpu_and_runs_small(monkeypatch, capsys):
    monkeypatch.chdir(CHECKOUT)
    with pytest.raises(SystemExit, match="no GPU"):
        gpu_check.main(small=False)
    assert gpu_check.main(small=True)
    lines = capsys.readouterr().out.splitlines()
    runs = Plan({"preset": "paper"}).runs
    expected = {(run.experiment.dataset, run.method_name) for run in runs if run.method.uses_gpu}
    assert {tuple(line.split()[:2]) for line in lines[2:-3]} == expected
    assert [line.split()[2] for line in lines[-3:-1]] == ["paper", "weekend"]


@pytest.mark.parametrize("method", ["focal-entropy", "dpsgd", "cycle-vae"])
def test_the_check_sees_a_device_that_steps_wrongly_and_passes_one_that_does_not(
    monkeypatch, method
):
    monkeypatch.chdir(CHECKOUT)
    bundles = gpu_check.to_rehearse([Plan({"preset": "weekend"})])
    run = gpu_check._shrunk([b.runs[0] for b in bundles if b.runs[0].method_name == method][-1])
    step = optimiser.Optimiser.step

    def faulty(self, gradients, rate):
        step(self, gradients, rate if gradients[0].device.type == "cpu" else -300 * rate)

    with second_device():
        assert gpu_check.loss_gap(run) < 1e-4
        monkeypatch.setattr(optimiser.Optimiser, "step", faulty)
        assert not gpu_check.loss_gap(run) <= gpu_check.TOLERANCE
