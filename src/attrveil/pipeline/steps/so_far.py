"""Report on the runs that have finished, while the others wait or still run."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from attrveil.errors import InputError
from attrveil.pipeline import layout
from attrveil.pipeline.bundles import Fit
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.run import Run
from attrveil.pipeline.steps import aggregate, report


def run(overrides: dict[str, Any]) -> None:
    plan = Plan(overrides)
    if plan.whole:
        raise InputError("A rehearsal has no results to report so far.")
    finished = [replace(one, seeds=_finished(one)) for one in plan.runs]
    missing = [
        [one.title, layout.seed_words(lacking)]
        for one, done in zip(plan.runs, finished, strict=True)
        if (lacking := [seed for seed in one.seeds if seed not in done.seeds])
    ]
    done, total = (sum(len(one.seeds) for one in runs) for runs in (finished, plan.runs))
    if not done:
        raise InputError(f"None of the {total} fits of {plan.config.preset} has been attacked yet.")
    plan.runs = [one for one in finished if one.seeds]
    settings, out = plan.report.settings, layout.REPORTS / f"{plan.config.preset}{layout.SO_FAR}"
    settings["study"]["unfinished"] = {"done": done, "total": total, "missing": missing}
    with tempfile.TemporaryDirectory() as scratch:
        settings["aggregate"] = f"{scratch}/aggregate.json"
        aggregate.run(**plan.aggregate.job.settings, out=settings["aggregate"])
        report.run(**settings, out=str(out), key=plan.report.key)
    print(f"{done} of {total} fits are in {out / 'index.html'}", file=sys.stderr)


def _finished(one: Run) -> tuple[int, ...]:
    if one.analysis and not Path(one.analysis.file).exists():
        return ()
    return tuple(seed for seed in one.seeds if Path(Fit(one, seed).file("attack")).exists())
