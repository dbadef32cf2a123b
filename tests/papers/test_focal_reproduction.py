"""Verdicts on Tables 1 and 2 of the focal paper, from made-up results of the `paper` preset."""

from pathlib import Path

import pytest
from made_up import PUBLISHED, with_given

from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.maps import commonest_mistakes
from attrveil.papers.focal.reproduction import ROWS, figure_verdicts
from attrveil.pipeline.plan import Plan
from attrveil.report.results import Results


@pytest.fixture
def judged(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    plan = Plan({"preset": "paper"})

    def verdicts(name, figures, share_of_rows=1, **changes):
        runs = [r for r in plan.runs if r.experiment_name == name and r.main]
        records = [
            with_given(run.columns())
            | {"seed": 0, "release": "sample", "status": "ok", "attack_accuracy": 0.2}
            | dict(
                zip(
                    ["task_accuracy", "own_adversary_accuracy"],
                    figures[run.method_name],
                    strict=True,
                )
            )
            for run in runs
            if run.method_name in figures
        ]
        study = plan.report.settings["study"]
        study["experiments"][name] |= changes
        rows = {"train": share_of_rows * ROWS[runs[0].experiment.dataset]}
        experiment = FocalExperiment(Results(records, {name: {"rows": rows}}, study), name)
        return list(figure_verdicts(experiment, PUBLISHED))

    return verdicts


CIFAR = {
    "max-ent": (0.715, 0.165),
    "kernel-sarl": (0.85, 0.16),  # better than printed
    "entropy-vae": (0.70, 0.3),
    "focal-entropy": (0.86, 0.19),
}


def test_at_full_scale_each_figure_gets_a_verdict_under_the_named_reading(judged):
    found = judged("cifar100-fine_class", CIFAR)
    assert [one.held for one in found] == [True, True, False, True, True, False, True, False]
    reading = "Our reading: training: decay every is 1200, where the paper's is 30"
    assert all(reading in one.evidence for one in found)
    assert ["kl is 0.016" in one.evidence for one in found] == [False] * 4 + [True] * 4


def test_a_printed_limit_is_met_by_anything_below_it(judged):
    figures = {"lord": (0.8, 0.001), "szabo": (0.8, 0.001), "focal-entropy": (0.85, 0.004)}
    found = judged("celeba-identity", figures)
    assert [one.held for one in found] == [False, True, False, True]


@pytest.mark.parametrize(
    "smaller", [{"max_rows": 1000}, {"embedding": {"model": "m"}}, {"share_of_rows": 0.5}]
)
def test_at_another_scale_there_is_none(judged, smaller):
    found = judged("cifar100-fine_class", CIFAR, **smaller)
    assert [one.held for one in found] == [None, None]
    assert "not at the paper's scale" in found[0].evidence


def test_ties_among_the_mistakes_make_no_hub():
    def largest(edges):
        return max(count for _, count in commonest_mistakes(edges).in_degree)

    even = [[own, guess, 1] for own in range(60) for guess in range(60) if own != guess]
    assert largest(even) < 7
    assert largest([[own, guess, 1 + (guess == 30)] for own, guess, _ in even]) == 59
