"""Remove the results that no preset names."""

import logging
from typing import Any

from attrveil.core.disk import read_json, remove
from attrveil.errors import InputError
from attrveil.pipeline import layout
from attrveil.pipeline.config import names_in
from attrveil.pipeline.outputs import Output
from attrveil.pipeline.plan import Plan

log = logging.getLogger(__name__)


def run(overrides: dict[str, Any]) -> None:
    # Every plan is made before anything goes, so a mistake in one preset deletes nothing.
    plans = [Plan(overrides | {"preset": name}) for name in names_in(layout.CONFIG / "presets")]
    outputs = [output for plan in plans for output in plan.outputs.values()]
    _require_copies(outputs)
    named = {stem for plan in plans for stem in plan.stems}
    for plan in plans:  # the aggregate, and the records of its job and of the report's
        named |= {f"{plan.aggregate.stem}.json", plan.aggregate.stem, plan.config.preset}
    for folder in layout.KEYED:
        for path in folder.glob("*"):
            # A named result stays, but the partial files of interrupted jobs in it go.
            unwanted = list(path.glob(".*.partial")) if path.name in named else [path]
            for stale in unwanted:
                log.info("removing %s", stale)
                remove(stale)


def _require_copies(outputs: list[Output]) -> None:
    """Without the user's copy of a dataset or model, no preset would seem to name its results."""
    downloads = [o.job.settings for o in outputs if o.job.step in ("download", "pretrained")]
    lacking = {s.get("dataset") or s["model"] for s in downloads if not s["copy"]}
    for folder in (layout.RAW, layout.PRETRAINED):
        for path in folder.glob(f"*/{layout.SOURCE}"):
            source = read_json(path, layout.FORMAT_VERSION)
            if source["copy"] and source["name"] in lacking:
                raise InputError(
                    f"{path.parent} came from your own copy of {source['name']}, which is not "
                    "found now. Give the same `data_dir` or model folder to keep its results, or "
                    "delete that folder to let them go. Nothing was removed."
                )
