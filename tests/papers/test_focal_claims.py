"""The verdicts on the focal paper's claims, from made-up results whose right reading is known."""

import numpy as np
import pytest
from made_up import with_given
from synthetic import dataset_of

from attrveil.papers.focal import conclusions
from attrveil.papers.focal.claims import oscillation, verdicts
from attrveil.papers.focal.experiment import FocalExperiment, front
from attrveil.report.results import Results
from attrveil.report.selection import BY


def run(method, task, leak, validation=None, spread=0.001, seeds=3, **settings):
    """The seeds' leaks lie `spread` apart."""
    setting = " ".join(f"{key}={value}" for key, value in settings.items())
    record = {
        **{"experiment": "e", "dataset": "celeba", "sensitive": "identity"},
        **{"method": method, "setting": setting, "release": "mean", "status": "ok"},
        **{"task_accuracy": task, "task_only_accuracy": 0.01},
        **dict(zip(BY, (*(validation or (task, leak)), 0.01), strict=True)),
        "settings": {"alpha": 1, "beta": 1, "k": 16} | settings,
        "ablation": settings.get("beta") == 0,
    }
    record = with_given(record)
    return [record | {"seed": s, "attack_accuracy": leak + spread * (s - 1)} for s in range(seeds)]


def study(*runs):
    experiment = {"dataset": "celeba", "sensitive": "identity", "focal": {"pretraining": 0}}
    config = {"experiments": {"e": experiment}, "headline_budget": 0.05}
    records, curves = (
        [one for own in runs for one in own],
        {"curves": [{"adversary_accuracy": [0.1]}]},
    )
    datasets = {"e": {"constant_accuracy": 0.5}}
    return FocalExperiment(
        Results(records, datasets, config, [each | curves for each in records]), "e"
    )


def held(made, words):
    [verdict] = [verdict for verdict in verdicts(made) if words in verdict.claim]
    return verdict.held


@pytest.mark.parametrize(
    ("focal", "plain", "expected"),
    [
        ((0.85, 0.10), (0.85, 0.20), True),
        ((0.89, 0.20), (0.85, 0.20), True),
        ((0.86, 0.19), (0.85, 0.20), False),  # comparable
        ((0.80, 0.10), (0.85, 0.20), False),  # a trade
        ((0.85, 0.005), (0.85, 0.02), True),  # a small difference, but a large factor
        ((0.89, 0.02), (0.85, 0.005), False),
    ],
)
def test_one_method_beats_another_only_clearly_and_at_no_cost(focal, plain, expected):
    made = study(run("focal-entropy", *focal), run("entropy-vae", *plain))
    assert held(made, "beats plain entropy") is expected


@pytest.mark.parametrize("unsure", [{"spread": 0.05}, {"seeds": 1}])
def test_a_verdict_is_inconclusive_where_the_seeds_cannot_tell(unsure):
    made = study(run("focal-entropy", 0.85, 0.1, **unsure), run("entropy-vae", 0.85, 0.2))
    assert held(made, "beats plain entropy") is None


@pytest.mark.parametrize(("least", "expected"), [(0.4, False), (0.01, None)])
def test_one_seed_can_show_a_leak(least, expected):
    [record] = run("focal-entropy", 0.85, 0.5, seeds=1)
    assert held(study([record | {"attack_accuracy_low": least}]), "reveals little more") is expected


def test_focal_entropy_must_beat_a_tuned_and_fair_rival():
    focal, leaky = run("focal-entropy", 0.85, 0.1), run("entropy-vae", 0.85, 0.5, beta=3)
    assert (
        held(study(focal, leaky, run("entropy-vae", 0.85, 0.1, beta=0.3)), "plain entropy") is False
    )
    assert held(study(focal, leaky, run("norm-train", 0.86, 0.3)), "plain entropy") is None


@pytest.mark.parametrize(
    ("rival", "words"),
    [(run("odr", 0.85, 0.5), "ODR"), (run("entropy-vae", 0.85, 0.5, beta=0), "without them")],
)
def test_no_win_counts_over_a_rival_that_leaks_more_than_no_protection(rival, words):
    focal = run("focal-entropy", 0.85, 0.1)
    assert held(study(focal, rival, run("norm-train", 0.86, 0.6)), words) is True
    assert held(study(focal, rival, run("norm-train", 0.86, 0.3)), words) is None


@pytest.mark.parametrize(("task", "expected"), [(0.505, None), (0.52, True)])
def test_no_win_counts_over_a_rival_of_no_use(task, expected):
    made = study(run("focal-entropy", 0.85, 0.1), run("szabo", task, 0.2))
    assert held(made, "SZABO") is expected


@pytest.mark.parametrize(("task", "said"), [(0.86, "It does not beat"), (0.7, "It beats")])
def test_focal_entropy_is_set_against_merely_rounding(task, said):
    codes = {"release": "quantised", "codes": 16, "certified_accuracy": 0.1201}
    rounded = [seed | codes for seed in run("norm-train", task, 0.1)]
    made = study(run("focal-entropy", 0.85, 0.1), run("norm-train", 0.88, 0.5), rounded)
    [(claim, [evidence])] = conclusions._rounding(made)
    assert claim.startswith(said)
    assert f"task accuracy {task:.1%} and an attack of 10.0%" in evidence
    assert "more accurate than 12.1%" in evidence


def test_the_finding_on_rivals_leads_with_plain_entropy():
    runs = [run("focal-entropy", 0.86, 0.1), run("entropy-vae", 0.86, 0.1), run("lord", 0.8, 0.2)]
    [(claim, [evidence, *_])] = conclusions._rivals(study(*runs))
    assert claim.startswith("It is shown to beat 1 of 2 rivals. It does not beat plain entropy")
    assert "1 of the rivals learn their release without the target" in evidence


def test_the_sanitiser_is_also_judged_at_equal_weights():
    focal = [run("focal-entropy", 0.85, 0.02, kl=0.4), run("focal-entropy", 0.86, 0.3, kl=0.2)]
    twin = run("focal-entropy", 0.8, 0.2, kl=0.2, beta=0)
    [(_, [evidence])] = conclusions._sanitiser(study(*focal, twin))
    tuned, equal = evidence.split("With all other weights equal")
    assert "attack's by -0.180" in tuned
    assert "task accuracy by +0.060" in equal
    assert "attack's by +0.100" in equal
    [(_, [evidence])] = conclusions._sanitiser(study(focal[0], twin))
    assert "equal" not in evidence
    [(_, [evidence])] = conclusions._sanitiser(study(focal[1], twin))
    assert (evidence.count("equal"), evidence.count("attack's by")) == (1, 1)


def test_a_steady_fall_is_no_oscillation():
    curves = np.array([[0.9, 0.6, 0.3, 0.1], [0.3, 0.4, 0.3, 0.3]])
    assert oscillation(curves) == pytest.approx([0, 0.2 / 3])


def test_the_ablations_runs_win_nothing_for_focal_entropy():
    main, rival = run("focal-entropy", 0.86, 0.18), run("ml-vae", 0.84, 0.09)
    assert held(study(main, rival, run("focal-entropy", 0.84, 0.03, beta=3)), "ML-VAE") is True
    made = study(main, rival, run("focal-entropy", 0.86, 0.03, beta=0))
    assert held(made, "ML-VAE") is not True
    assert held(made, "without them") is False


def test_a_front_is_chosen_on_validation_rows():
    lucky = run("odr", 0.9, 0.1, validation=(0.7, 0.3), prior=1)
    made = study(lucky, run("odr", 0.8, 0.2, prior=2))
    assert front(made.contenders)["setting"].tolist() == ["prior=2"]


def test_a_setting_that_leaks_more_than_no_protection_is_named():
    runs = [run("focal-entropy", 0.86, leak, k=k) for k, leak in [(1, 0.28), (16, 0.18)]]
    [(_, [*_, line])] = conclusions._hiding(study(run("norm-train", 0.88, 0.23), *runs))
    assert line == (
        "In 1 of its 2 releases, over all its settings, the attack reads more than with no "
        "protection: up to 28.0%, against 23.0%."
    )


def test_the_finding_on_rivals_names_the_losses_too():
    runs = [run("focal-entropy", 0.86, 0.1), run("lord", 0.81, 0.2), run("odr", 0.9, 0.05)]
    [(claim, [evidence, *_])] = conclusions._rivals(
        study(*runs, run("d2ae", 0.86, 0.15, spread=0.05))
    )
    assert "beat 1 of 3" in claim
    assert "It beats LORD. It does not beat ODR." in evidence
    assert "ODR. Against D2AE, the test is inconclusive." in evidence


@pytest.mark.parametrize(("leak_without", "is_said"), [(0.205, True), (0.4, False)])
def test_a_gain_in_the_task_alone_is_not_passed_off_as_hiding(leak_without, is_said):
    runs = [run("focal-entropy", 0.85, 0.2), run("focal-entropy", 0.82, leak_without, beta=0)]
    samples = [[seed | {"release": "sample"} for seed in one] for one in runs]
    [(claim, _)] = conclusions._sanitiser(study(*samples))
    assert claim.startswith("In the sample, its adversarial loss, the sanitiser, improves on")
    assert ("not shown to hide more than the sample's noise" in claim) is is_said


def test_a_constant_guess_takes_each_labels_commoner_value():
    y = np.tile([[1, 0], [1, 0], [1, 0], [0, 0]], (50, 1))
    data = dataset_of(np.zeros((200, 1), np.float32), y, np.arange(200) % 2, True)
    assert data.target.constant_accuracy(data.train.y, data.test.y) == pytest.approx(
        (data.test.y[:, 0].mean() + 1) / 2
    )
