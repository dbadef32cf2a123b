"""The focal paper's claims, each put to a stated test on our runs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from attrveil.core.assessment import Estimate
from attrveil.papers.focal.experiment import FocalExperiment, have_equal_weights
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report import significance as test
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.wording import Answer, Verdict, Wording

WORDS = Wording("papers/focal/templates/claims.jinja")
FEWEST_KS = 4  # fewer would be in order by chance over 5% of the time


def verdicts(experiment: FocalExperiment) -> list[Verdict]:
    checks = (_hides, _contests, _residual, _hubs, _smooth, _attributes)
    return [verdict for check in checks for verdict in check(experiment)]


def hides(experiment: FocalExperiment, row: pd.Series) -> Answer:
    """Whether the release reveals no more than its prediction does."""
    least = experiment.results.by_seed(row, "attack_accuracy_low")
    floor = experiment.results.by_seed(row, "floor_accuracy")
    if (least > floor + test.leak_margin(floor.mean())).all():  # a plain leak needs no second seed
        return False
    return _reads_no_better(experiment, row, "attack_accuracy", "floor_accuracy")


def beyond_floor(experiment: FocalExperiment, row: pd.Series) -> tuple[str, float]:
    """How far the fresh attack is above the floor, and the margin from which that counts."""
    excess = _excess(experiment, row, "attack_accuracy", "floor_accuracy")
    return test.signed(excess), test.leak_margin(row["floor_accuracy"])


def wins(experiment: FocalExperiment, focal: pd.Series, rival: pd.Series) -> Answer:
    """A win does not count over a rival that is of no use, or worse than no protection."""
    held = test.beats(experiment.results, focal, rival)
    is_of_use = experiment.comparison.is_of_use(rival["task_accuracy"])
    return None if held and (leaks_beyond_none(experiment, rival) or not is_of_use) else held


def at_equal_weights(
    experiment: FocalExperiment, focal: pd.Series, without: pd.Series
) -> list[str]:
    """What the sanitiser does by itself, where the two tuned settings cannot show it."""
    twins = experiment.twins(focal["release"])
    if twins is None or have_equal_weights(focal, without):
        return []
    return test.task_and_leak_gaps(experiment.results, *twins)


def leaks_beyond_none(experiment: FocalExperiment, row: pd.Series) -> bool:
    """Whether it leaks more than a network that is trained for the task alone."""
    leaks = [plain["attack_accuracy"] for plain in experiment.tuned(USUAL_BASELINE)]
    return any(row["attack_accuracy"] > leak + test.leak_margin(leak) for leak in leaks)


def _excess(experiment: FocalExperiment, row: pd.Series, one: str, other: str) -> Estimate:
    """`one` and `other` are the measures of two attackers of the same release."""
    by_seed = experiment.results.by_seed
    return test.over_seeds(by_seed(row, one) - by_seed(row, other))


def _reads_no_better(experiment: FocalExperiment, row: pd.Series, one: str, other: str) -> Answer:
    excess = _excess(experiment, row, one, other)
    return test.denied(test.exceeds(excess, test.leak_margin(row[other])))


def _hides(experiment: FocalExperiment) -> Iterator[Verdict]:
    for row in experiment.tuned(FOCAL):
        yield WORDS.verdict("hides", hides(experiment, row), row, beyond_floor(experiment, row))
        if pd.isna(strong := row.get("strong_probe_accuracy")):
            continue
        held = _reads_no_better(experiment, row, "strong_probe_accuracy", "own_adversary_accuracy")
        is_weak = held and row["attack_accuracy"] > strong + test.leak_margin(strong)
        is_cut_short = held and row.get("probes_cut_short")
        held = None if is_weak or is_cut_short else held
        yield WORDS.verdict("strong_probe", held, row, is_weak, is_cut_short)


def _contests(experiment: FocalExperiment) -> Iterator[Verdict]:
    comparison = experiment.comparison

    def contest(claim: str, focal: pd.Series, rival: pd.Series, *more: list[str]) -> Verdict:
        facts = {
            "focal": focal,
            "rival": rival,
            "gaps": test.task_and_leak_gaps(experiment.results, focal, rival),
            "is_leaky": leaks_beyond_none(experiment, rival),
            "is_useless": not comparison.is_of_use(rival["task_accuracy"]),
        }
        return WORDS.verdict(claim, wins(experiment, focal, rival), facts, *more)

    for focal in experiment.tuned(FOCAL):
        if (plain := comparison.tuned(PLAIN, focal["release"])) is not None:
            yield contest("beats_entropy", focal, plain)
    for rival in experiment.rivals if FOCAL in comparison.chosen else ():
        yield contest("beats_baseline", comparison.chosen[FOCAL], rival)
    for focal in experiment.tuned(FOCAL):
        if (without := experiment.unsanitised(focal["release"])) is not None:
            yield contest("sanitiser", focal, without, at_equal_weights(experiment, focal, without))


def _residual(experiment: FocalExperiment) -> Iterator[Verdict]:
    residual = experiment.full_analysis.get("residual_accuracy")
    for row in experiment.rows(*experiment.main(FOCAL), release="mean") if residual else ():
        # z_res is probed for one seed, which stands for all.
        target = experiment.results.by_seed(row, "own_adversary_accuracy")
        held = test.exceeds(test.over_seeds(residual - target), test.leak_margin(target.mean()))
        yield WORDS.verdict("residual", held, residual, target.mean())


def _hubs(experiment: FocalExperiment) -> Iterator[Verdict]:
    ks = {run: experiment.settings[run]["k"] for run in experiment.variants("k")}
    rows = experiment.rows(*ks, release="mean")
    if len(rows) < max(3, len(ks)) or any(pd.isna(row["attack_accuracy"]) for row in rows):
        return
    first, *inner, last = rows
    middle = min(inner, key=lambda row: row["validation_attack_accuracy"])
    held = test.all_of(test.leaks_more(experiment.results, end, middle) for end in (first, last))
    yield WORDS.verdict("middling_k", held, ks.values(), rows)
    degrees = [experiment.analyses[run]["average_degree"] for run in ks]
    falls = {later < earlier for earlier, later in pairwise(degrees)}
    held = falls.pop() if len(falls) == 1 and len(ks) >= FEWEST_KS else None
    yield WORDS.verdict("falling_degree", held, ks.values(), degrees)


def oscillation(curves: np.ndarray) -> np.ndarray:
    """For each curve, the movement an epoch that is later undone. A steady fall has none."""
    steps = np.diff(curves)
    return (np.abs(steps).sum(axis=1) - np.abs(steps.sum(axis=1))) / max(1, steps.shape[1])


def _smooth(experiment: FocalExperiment) -> Iterator[Verdict]:
    start, chosen = experiment.config["focal"]["pretraining"], experiment.comparison.chosen
    runs = [(method, chosen[method]["setting"]) for method in (FOCAL, PLAIN) if method in chosen]
    found = [experiment.curve(run, "adversary_accuracy")[:, start:] for run in runs]
    are_whole = all(one.shape[1] > 2 and np.isfinite(one).all() for one in found)
    if len(found) == 2 and len(found[0]) == len(found[1]) and are_whole:
        focal, plain = map(oscillation, found)
        held = test.exceeds(test.over_seeds(pd.Series(0.8 * plain - focal)))
        yield WORDS.verdict("smooth", held, focal.mean(), plain.mean())


def _attributes(experiment: FocalExperiment) -> Iterator[Verdict]:
    table = pd.DataFrame(experiment.full_analysis.get("attributes", []))
    if len(table) > 2 and (table[["correlation", "delta_accuracy"]].nunique() > 1).all():
        rank = table["correlation"].corr(table["delta_accuracy"], method="spearman")
        is_clear = abs(rank) > 2 / np.sqrt(len(table))  # about two standard errors
        yield WORDS.verdict("attributes", bool(rank < 0) if is_clear else None, rank)
