"""Remove the results that no preset names."""

import logging
from typing import Any

from attrveil.files import remove
from attrveil.pipeline import layout
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.reading import names_in

log = logging.getLogger(__name__)


def run(overrides: dict[str, Any]) -> None:
    named = set()
    # Every plan is made before anything goes, so a mistake in one preset deletes nothing.
    for preset in names_in(layout.CONFIG / "presets"):
        plan = Plan(overrides | {"preset": preset})
        named.add(f"{plan.aggregate.stem}.json")
        named |= {o.stem for r in plan.runs for o in (r.raw, r.data, r.model, r.attack)}
    keyed = (layout.RAW, layout.DATASETS, layout.MODELS, layout.ATTACKS)
    for folder in (*keyed, layout.CHECKPOINTS, layout.AGGREGATES):
        for path in folder.glob("*"):
            for stale in list(path.glob(".*.partial")) if path.name in named else [path]:
                log.info("removing %s", stale)
                remove(stale)
