"""What one experiment's results say of the focal paper. Each finding needs its runs."""

from collections.abc import Iterator

from attrveil.papers.focal.claims import (
    at_equal_weights,
    beyond_floor,
    hides,
    leaks_beyond_none,
    wins,
)
from attrveil.papers.focal.experiment import FocalExperiment, have_equal_weights
from attrveil.papers.focal.paper import FOCAL, PLAIN
from attrveil.report.selection import USUAL_BASELINE
from attrveil.report.significance import beats, leaks_more, task_and_leak_gaps
from attrveil.report.wording import Finding, Wording

WORDS = Wording("papers/focal/templates/conclusions.jinja")
NEVER_SEE_THE_TARGET = ("ml-vae", "szabo", "cycle-vae", "drnet", "lord", "d2ae")


def findings(experiment: FocalExperiment) -> list[Finding]:
    has_focal = FOCAL in experiment.comparison.chosen
    finders = [_hiding, _sanitiser, _rivals, _rounding, _ours] if has_focal else [_ours]
    found = (finding for find in finders for finding in find(experiment))
    # The title is needed only to tell several experiments apart.
    title = experiment.results.title(experiment.name)
    prefix = f"{title}. " if len(experiment.results.datasets) > 1 else ""
    return [Finding(prefix + claim, evidence) for claim, evidence in found]


def _hiding(experiment: FocalExperiment) -> Iterator[Finding]:
    tuned = experiment.tuned(FOCAL)
    every = experiment.contenders[experiment.contenders["method"] == FOCAL]
    yield WORDS.finding(
        "hiding",
        hidden=experiment.config["sensitive"].replace("_", " "),
        releases=[(row, hides(experiment, row), beyond_floor(experiment, row)) for row in tuned],
        unprotected=experiment.tuned(USUAL_BASELINE),
        worse=[row for _, row in every.iterrows() if leaks_beyond_none(experiment, row)],
        total=len(every),
    )


def _sanitiser(experiment: FocalExperiment) -> Iterator[Finding]:
    focal = experiment.comparison.chosen[FOCAL]
    if (without := experiment.unsanitised(focal["release"])) is not None:
        yield WORDS.finding(
            "sanitiser",
            without,
            helps=wins(experiment, focal, without),
            hides_more=leaks_more(experiment.results, without, focal),
            gaps=task_and_leak_gaps(experiment.results, focal, without),
            are_equal=have_equal_weights(focal, without),
            equal_gaps=at_equal_weights(experiment, focal, without),
        )


def _rivals(experiment: FocalExperiment) -> Iterator[Finding]:
    comparison, focal = experiment.comparison, experiment.comparison.chosen[FOCAL]
    plain = comparison.tuned(PLAIN, focal["release"])
    if rivals := [*([] if plain is None else [plain]), *experiment.rivals]:
        yield WORDS.finding(
            "rivals",
            focal,
            contests=[{"method": r["method"], "won": wins(experiment, focal, r)} for r in rivals],
            plain=plain,
            gaps=[] if plain is None else task_and_leak_gaps(experiment.results, focal, plain),
            constant=comparison.constant,
            useless=[row for row in rivals if not comparison.is_of_use(row["task_accuracy"])],
            blind=sum(row["method"] in NEVER_SEE_THE_TARGET for row in rivals),
        )


def _rounding(experiment: FocalExperiment) -> Iterator[Finding]:
    focal, rounded = experiment.comparison.chosen[FOCAL], experiment.rounded
    if rounded is not None:
        yield WORDS.finding("rounding", focal, rounded, beats(experiment.results, focal, rounded))


def _ours(experiment: FocalExperiment) -> Iterator[Finding]:
    means = experiment.means
    if len(channel := means[means["method"] == "channel"].dropna(subset="task_accuracy")):
        yield WORDS.finding("channel", channel.iloc[0])
    if len(matched := means.dropna(subset="guarantee")):
        yield WORDS.finding("match", matched)
