"""The focal paper's claims, each put to a stated test on our runs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from attrveil.core.assessment import Estimate
from attrveil.papers.focal.experiment import FocalExperiment
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report.results import method_name
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.verdicts import (
    Answer,
    Verdict,
    all_of,
    beats,
    denied,
    exceeds,
    leak_margin,
    leaks_more,
    over_seeds,
    point,
    signed,
    task_and_leak_gaps,
)

RELEASES = ("mean", "sample")
OF_K = "The number of similar classes matters"
FEWEST_KS = 4  # fewer would be in order by chance over 5% of the time


def verdicts(experiment: FocalExperiment) -> list[Verdict]:
    checks = (_hides, _beats_entropy, _beats_baselines, _sanitiser, _residual)
    checks_of_analyses = (_hubs, _smooth, _attributes)
    return [verdict for check in (*checks, *checks_of_analyses) for verdict in check(experiment)]


def hides(experiment: FocalExperiment, row: pd.Series) -> Answer:
    """Whether the release reveals no more than its prediction does."""
    least, floor = (
        experiment.results.by_seed(row, name)
        for name in ("attack_accuracy_low", "task_only_accuracy")
    )
    if (least > floor + leak_margin(floor.mean())).all():  # a plain leak needs no second seed
        return False
    return denied(_reads_better(experiment, row, "attack_accuracy", "task_only_accuracy"))


def beyond_floor(experiment: FocalExperiment, row: pd.Series) -> str:
    excess = _excess(experiment, row, "attack_accuracy", "task_only_accuracy")
    margin = leak_margin(row["task_only_accuracy"])
    return f"The fresh attack less the floor is {signed(excess)}, against a margin of {margin:.3f}."


def wins(experiment: FocalExperiment, focal: pd.Series, rival: pd.Series) -> Answer:
    """A win over an unfair rival does not count."""
    held = beats(experiment.results, focal, rival)
    return None if held and _unfairness(experiment, rival) else held


def _unfairness(experiment: FocalExperiment, rival: pd.Series) -> str:
    if _seems_worse_than_none(experiment, rival):
        return "leaks more than no protection"
    is_of_use = experiment.comparison.is_of_use(rival["task_accuracy"])
    return "" if is_of_use else "hardly beats a constant guess"


def at_equal_weights(experiment: FocalExperiment, focal: pd.Series, without: pd.Series) -> str:
    """What the sanitiser does by itself, where the two tuned settings cannot show it."""
    twins = experiment.twins(focal["release"])
    if twins is None or experiment.have_equal_weights(focal, without):
        return ""
    task, attack = task_and_leak_gaps(experiment.results, *twins)
    return (
        f" With all other weights equal, the sanitiser changes task accuracy by {task} and the "
        f"attack's by {attack}."
    )


def worse_than_none(experiment: FocalExperiment) -> Iterator[str]:
    """The settings of focal entropy that leak more than a network trained for the task alone."""
    runs = experiment.contenders[experiment.contenders["method"] == FOCAL]
    leaks = [
        r["attack_accuracy"] for _, r in runs.iterrows() if _seems_worse_than_none(experiment, r)
    ]
    if leaks:
        none = experiment.tuned(USUAL_BASELINE)[0]["attack_accuracy"]
        yield (
            f"In {len(leaks)} of its {len(runs)} releases, over all its settings, the attack reads "
            f"more than with no protection: up to {max(leaks):.1%}, against {none:.1%}."
        )


def _seems_worse_than_none(experiment: FocalExperiment, row: pd.Series) -> bool:
    leaks = [plain["attack_accuracy"] for plain in experiment.tuned(USUAL_BASELINE)]
    return any(row["attack_accuracy"] > leak + leak_margin(leak) for leak in leaks)


def _excess(experiment: FocalExperiment, row: pd.Series, one: str, other: str) -> Estimate:
    """`one` and `other` are the measures of two attackers of the same release."""
    by_seed = experiment.results.by_seed
    return over_seeds(by_seed(row, one) - by_seed(row, other))


def _reads_better(experiment: FocalExperiment, row: pd.Series, one: str, other: str) -> Answer:
    return exceeds(_excess(experiment, row, one, other), leak_margin(row[other]))


def _contest(experiment: FocalExperiment, focal: pd.Series, rival: pd.Series) -> str:
    task, leak = task_and_leak_gaps(experiment.results, focal, rival)
    said = f"{point(focal)}. {point(rival)}. They differ by {task} in task, and {leak} in leakage."
    if fault := _unfairness(experiment, rival):
        said += f" The second {fault}, so it is no fair rival."
    return said


def _hides(experiment: FocalExperiment) -> Iterator[Verdict]:
    for row in experiment.tuned(FOCAL):
        leak, release = row["attack_accuracy"], row["release"]
        yield Verdict(
            f"Its {release} leaks little beyond its prediction",
            f"z_tar ({release}) reveals little more than the prediction does",
            hides(experiment, row),
            f"Leakage {leak:.3f}; floor {row['task_only_accuracy']:.3f}. "
            f"{beyond_floor(experiment, row)}",
        )
        normal, strong = row["own_adversary_accuracy"], row.get("strong_probe_accuracy")
        if pd.isna(strong):
            continue
        evidence = f"Strong {strong:.3f}, normal {normal:.3f}."
        held = denied(
            _reads_better(experiment, row, "strong_probe_accuracy", "own_adversary_accuracy")
        )
        if held and leak > strong + leak_margin(strong):
            held = None
            evidence += f" Another attacker reads {leak:.3f}, so the strong probe is not strong."
        elif held and row.get("probes_cut_short"):
            held = None
            evidence += " A probe had not converged."
        claim = f"The strong probe reads z_tar ({release}) no better than the normal one"
        yield Verdict("A stronger probe reads no more", claim, held, evidence)


def _beats_entropy(experiment: FocalExperiment) -> Iterator[Verdict]:
    for release in RELEASES:
        focal, plain = (experiment.comparison.tuned(name, release) for name in (FOCAL, PLAIN))
        if focal is None or plain is None:
            continue
        held, evidence = wins(experiment, focal, plain), _contest(experiment, focal, plain)
        claim = f"Focal entropy beats plain entropy ({release})"
        yield Verdict(f"Its {release} beats plain entropy's", claim, held, evidence)


def _beats_baselines(experiment: FocalExperiment) -> Iterator[Verdict]:
    chosen = experiment.comparison.chosen
    for rival in experiment.rivals if FOCAL in chosen else ():
        yield Verdict(
            "It beats the other methods",
            f"Focal entropy beats {method_name(rival['method'])}",
            wins(experiment, chosen[FOCAL], rival),
            _contest(experiment, chosen[FOCAL], rival),
        )


def _sanitiser(experiment: FocalExperiment) -> Iterator[Verdict]:
    for release in RELEASES:
        focal, without = (
            experiment.comparison.tuned(FOCAL, release),
            experiment.unsanitised(release),
        )
        if focal is not None and without is not None:
            yield Verdict(
                f"The sanitiser helps its {release}",
                f"The sanitising terms improve on the same VAE tuned without them ({release})",
                wins(experiment, focal, without),
                _contest(experiment, focal, without) + at_equal_weights(experiment, focal, without),
            )


def _residual(experiment: FocalExperiment) -> Iterator[Verdict]:
    residual = experiment.full_analysis.get("residual_accuracy")
    for row in experiment.rows(*experiment.main(FOCAL), release="mean") if residual else ():
        # z_res is probed for one seed, which stands for all.
        target = experiment.results.by_seed(row, "own_adversary_accuracy")
        yield Verdict(
            "The unreleased latent takes the class",
            "The class is read better from z_res than from z_tar",
            exceeds(over_seeds(residual - target), leak_margin(target.mean())),
            f"Normal probe: {residual:.3f} on z_res, for one seed; {target.mean():.3f} on z_tar.",
        )


def _hubs(experiment: FocalExperiment) -> Iterator[Verdict]:
    ks = {run: experiment.settings[run]["k"] for run in experiment.variants("k")}
    rows = experiment.rows(*ks, release="mean")
    if len(rows) < max(3, len(ks)) or any(pd.isna(row["attack_accuracy"]) for row in rows):
        return
    middle = min(rows[1:-1], key=lambda row: row["validation_attack_accuracy"])
    leaks = (
        f"k = {k}: {row['attack_accuracy']:.3f}" for k, row in zip(ks.values(), rows, strict=True)
    )
    yield Verdict(
        OF_K,
        "Leakage is least at a middling k (mean)",
        all_of(leaks_more(experiment.results, end, middle) for end in (rows[0], rows[-1])),
        f"{', '.join(leaks)}.",
    )
    degrees = [experiment.analyses[run]["average_degree"] for run in ks]
    falls = {later < earlier for earlier, later in pairwise(degrees)}
    yield Verdict(
        OF_K,
        "The remapping graph's average degree falls as k grows",
        falls.pop() if len(falls) == 1 and len(ks) >= FEWEST_KS else None,
        ", ".join(f"k = {k}: {d:.2f}" for k, d in zip(ks.values(), degrees, strict=True))
        + ", for one seed.",
    )


def oscillation(curves: np.ndarray) -> np.ndarray:
    """For each curve, the movement an epoch that is later undone. A steady fall has none."""
    steps = np.diff(curves)
    return (np.abs(steps).sum(axis=1) - np.abs(steps.sum(axis=1))) / max(1, steps.shape[1])


def _smooth(experiment: FocalExperiment) -> Iterator[Verdict]:
    start, found = experiment.config["focal"]["pretraining"], []
    for method in (FOCAL, PLAIN):
        if (row := experiment.comparison.chosen.get(method)) is not None:
            seeds = experiment.analyses[method, row["setting"]]["curves"]
            found.append(np.array([one["adversary_accuracy"][start:] for one in seeds], float))
    if len(found) == 2 and all(one.shape[1] > 2 and np.isfinite(one).all() for one in found):
        focal, plain = map(oscillation, found)
        yield Verdict(
            "It trains more smoothly",
            "The adversary's accuracy oscillates a fifth less under focal entropy",
            exceeds(over_seeds(pd.Series(0.8 * plain - focal))),
            f"Movement an epoch that is later undone: focal {focal.mean():.4f}, plain "
            f"{plain.mean():.4f}.",
        )


def _attributes(experiment: FocalExperiment) -> Iterator[Verdict]:
    table = pd.DataFrame(experiment.full_analysis.get("attributes", []))
    if len(table) > 2 and (table[["correlation", "delta_accuracy"]].nunique() > 1).all():
        rank = table["correlation"].corr(table["delta_accuracy"], method="spearman")
        is_clear = abs(rank) > 2 / np.sqrt(len(table))  # about two standard errors
        yield Verdict(
            "Traits tied to identity are released less",
            "Attributes that are tied to identity gain less from z_tar",
            bool(rank < 0) if is_clear else None,
            f"Rank correlation of Δ-accuracy with the tie to identity: {rank:.2f}, for one seed.",
        )
