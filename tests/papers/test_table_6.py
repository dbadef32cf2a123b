"""What explains the figures of Table 6 that are missed."""

import numpy as np
import pytest
from made_up import PUBLISHED, build, results, row, two_seeds

from attrveil.papers.tradeoffs.chapter import write_chapter
from attrveil.papers.tradeoffs.collapses import constant_adversaries, constant_tasks

MAJORITY, CONSTANT = {"gender": 0.6738, "age": 0.55, "education": 0.5483}, 0.7543


def test_just_max_ents_figures_are_mixtures_of_constant_guesses():
    table, found = PUBLISHED.table_6, {}
    for sweep in table.sweeps:
        figures = zip(table.lambdas, sweep.task_accuracy, sweep.own_adversary_accuracy, strict=True)
        for weight, task, adversary in figures:
            mixtures = (
                constant_tasks(task, CONSTANT, sweep.task_accuracy[0][0]),
                constant_adversaries(adversary, MAJORITY[sweep.sensitive]),
            )
            if any(mixtures):
                found[sweep.method, sweep.sensitive, weight] = [m and m.seeds for m in mixtures]
    assert found == {
        ("max-ent", "gender", 5): [6, 7],
        ("max-ent", "age", 1): [2, None],
        ("max-ent", "age", 5): [7, 9],
        ("max-ent", "education", 1): [2, 10],
        ("max-ent", "education", 5): [4, 9],
    }


def test_seeds_that_merely_vary_are_seldom_taken_for_a_mixture():
    seeds = np.random.default_rng(0).normal(0.8, 0.03, (500, 10))
    figures = list(zip(seeds.mean(axis=1), seeds.std(axis=1, ddof=1), strict=True))
    assert np.mean([bool(constant_tasks(one, CONSTANT, 0.85)) for one in figures]) < 0.1
    assert not any(constant_adversaries((mean - 0.2, sd), 0.55) for mean, sd in figures)


def outcomes(tmp_path, *rows):
    tallies = write_chapter(results(*rows), PUBLISHED, tmp_path).tallies
    [tally] = [one for topic, one in tallies.items() if "Table 6" in topic]
    return dict(tally)


AT_5 = {"lambda": 5, "setting": "lambda=5"}


@pytest.mark.parametrize(("task", "outcome"), [(0.8456, "explained"), (0.83, "failed")])
def test_a_miss_is_explained_only_if_the_figures_bear_it_out(tmp_path, task, outcome):
    grl = two_seeds("grl", task_accuracy=task, own_adversary_accuracy=0.676, **AT_5)
    assert outcomes(tmp_path, *grl) == {"held": 1, outcome: 1}
    table = (tmp_path / "tables/table-6-explained.md").read_text("utf-8")
    assert ("prints 0.8456 ± 0.0014 for it" if task > 0.84 else "We have found none.") in table


@pytest.mark.parametrize(("adversary", "outcome"), [(0.69, "explained"), (0.6, "failed")])
def test_max_ents_unstated_scale_explains_what_a_larger_weight_gives(tmp_path, adversary, outcome):
    small = two_seeds("max-ent", task_accuracy=0.84, own_adversary_accuracy=0.72)
    large = two_seeds("max-ent", own_adversary_accuracy=adversary, **AT_5)
    assert outcomes(tmp_path, *small, *large)[outcome] == 1


def test_identical_runs_count_once(tmp_path):
    both, unscaled = (two_seeds("max-ent", setting=f"objective={one}") for one in "ab")
    assert outcomes(tmp_path, *both, *unscaled) == outcomes(tmp_path, *both)


def test_collapsed_seeds_are_counted_beside_the_means_that_they_drag(tmp_path):
    sound = {"task_commonest_share": 0.8, "own_adversary_commonest_share": 1, **AT_5}
    fallen = {"task_commonest_share": 0.995, "task_accuracy": CONSTANT, "seed": 1}
    last = [{"last_epoch_task_accuracy": figure} for figure in (0.75, 0.75)]
    rows = row("max-ent", **sound | last[0]), row("max-ent", **sound | fallen | last[1])
    page = build(results(*rows), tmp_path)
    assert "0.800 ± 0.064 (1 of 2 collapsed)" in page
    assert "0.668 ± 0.000 (2 of 2 collapsed)" in page
    assert "We infer that MAX-ENT&#39;s training collapsed" in page
    assert "7 seeds at 0.6740 with the rest at 0.3260 give 0.5696 ± 0.1681" in page
    assert "the adversary has collapsed in 2 and the task in 1" in page
    assert "At the last, the task is of no use in 2" in page
