"""Results that no run gave, so that their right reading is known."""

from pathlib import Path

from attrveil.files.yaml_files import read_yaml
from attrveil.papers.published import Published
from attrveil.papers.tradeoffs.chapter import write_chapter
from attrveil.papers.tradeoffs.paper import ADVERSARIAL
from attrveil.pipeline.config import Tolerance
from attrveil.report.build import build_report
from attrveil.report.results import Results
from attrveil.report.selection import BY

PUBLISHED = Published.model_validate(read_yaml(Path(__file__).parents[2] / "config/published.yaml"))
DATA = {
    "rows": {"train": 1},
    "inputs": 113,
    "classes": 2,
    "constant_accuracy": 0.754,
    "counts": [[20988, 9539], [13026, 1669]],
    "labels": {"target": ["low", "high"], "sensitive": ["Male", "Female"]},
    "notes": [],
    "digests": {},
}
FIGURES = {
    **{"task_accuracy": 0.845, "joint_error": 0.27, "own_adversary_accuracy": 0.668},
    **{"attack_accuracy": 0.82, "attack_accuracy_low": 0.81, "attack_advantage": 0.66},
    **{"majority_accuracy": 0.674, "task_only_accuracy": 0.674, "theorem_3_1": 0.16},
}


def row(method="grl", figures=FIGURES, **changes):
    names = {"experiment": "adult-gender", "dataset": "adult", "sensitive": "gender", "seed": 0}
    run = {"method": method, "setting": "lambda=1", "lambda": 1, "release": "plain", "status": "ok"}
    return with_given(names | run | figures | changes)


def with_given(record):
    """Adds the settings that the record's `setting` spells out."""
    given = dict(word.split("=") for word in record["setting"].split())
    usual = {"adversarial": record["method"] in ADVERSARIAL}
    usual["floor_accuracy"] = record.get("task_only_accuracy")
    return usual | record | {"given": given}


def two_seeds(method, spread=0.001, **changes):
    task = changes.pop("task_accuracy", 0.845)
    return [
        row(method, seed=s, task_accuracy=task + spread * (2 * s - 1), **changes) for s in (0, 1)
    ]


def tuned(task, leak, seen=None, method="grl", **changes):
    """Two seeds with these figures on validation rows, and `seen` on test rows."""
    validation = dict(zip(BY, (task, leak, 0.674), strict=True))
    test = dict(zip(("task_accuracy", "attack_accuracy"), seen or (task, leak), strict=True))
    return two_seeds(method, setting=f"at={task}", **validation, **test, **changes)


def results(*rows, **changes):
    experiment = PUBLISHED.setups["adult"] | {"dataset": "adult", "sensitive": "gender"} | changes
    name, tolerance = rows[0]["experiment"], Tolerance().model_dump()
    study = {"preset": "p", "description": "", "tolerance": tolerance}
    study["headline_budget"] = 0.05
    return Results(list(rows), {name: DATA}, study | {"experiments": {name: experiment}})


def build(made, folder):
    origin = {"commits": ["abc"], "devices": ["CPU"], "versions": []}
    chapters = [write_chapter(made, PUBLISHED, folder)]
    build_report(made, chapters, PUBLISHED.setups, {"train": origin, "attack": origin}, folder)
    return (folder / "index.html").read_text("utf-8")
