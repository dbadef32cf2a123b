"""Attack, certify and score each release of some encoders."""

import logging
import math
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from attrveil.core.arrays import flatten
from attrveil.core.calls import Call, make
from attrveil.core.dataset import Dataset
from attrveil.core.disk import read_json, remove, write_json
from attrveil.core.randomness import stream
from attrveil.core.storage import MANIFEST
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.engine.assessment import DivergedError, assess
from attrveil.engine.fitted import FittedEncoder
from attrveil.evaluation.measures import commonest_share, probe_task_accuracy
from attrveil.evaluation.protocol import Protocol
from attrveil.evaluation.transfer import Probed, probe_others, use_kept
from attrveil.pipeline.layout import CHECKPOINTS, FORMAT_VERSION, seed_file, seed_folder
from attrveil.pipeline.provenance import provenance

log = logging.getLogger(__name__)


def run(runs: list[dict[str, Any]], name: str) -> None:
    for one in runs:
        _attack(CHECKPOINTS / name / Path(one["out"]).name, **one)
    remove(CHECKPOINTS / name)


def _attack(
    checkpoints: Path,
    data: str,
    most_rows: int | None,
    model: str,
    protocol: Call,
    out: str,
    seeds: list[int],
) -> None:
    dataset = Dataset.load(Path(data)).scaled_to(most_rows)
    for seed in seeds:
        encoder = Encoder.load(seed_folder(model, seed))
        # A forced training keeps its key, but on a GPU gives another encoder.
        trained = (seed_folder(model, seed) / MANIFEST).stat().st_mtime_ns
        own = checkpoints / f"{seed}-{trained}"
        content = {
            "rows": list(result_rows(FittedEncoder(encoder, dataset, seed), make(protocol), own)),
            "curves": {
                name: [value if math.isfinite(value) else None for value in values.tolist()]
                for name, values in encoder.diagnostics.items()
                if values.ndim == 1  # a value for each epoch
            },
            "provenance": {"train": encoder.provenance, "attack": provenance()},
        }
        write_json(seed_file(out, seed), content, FORMAT_VERSION)


def result_rows(
    fitted: FittedEncoder, protocol: Protocol, checkpoints: Path
) -> Iterator[dict[str, Any]]:
    """A row of results.csv for each release. A fit that failed still gets one.

    Finished rows are kept in `checkpoints`, so an interrupted job loses one at most.
    """
    encoder = fitted.encoder
    unprotected = cache(lambda: probe_others(fitted.data.map(flatten), fitted.seed))
    facts = encoder.facts | _own_models(fitted)
    if not encoder.releases:
        yield {"release": "plain", "status": encoder.status}
    for index, (name, release) in enumerate(encoder.releases.items()):
        path = checkpoints / f"{index}.json"
        if not path.exists():
            log.info("seed %d, release %s", fitted.seed, name)
            measured = _measured(fitted, release, protocol, unprotected)
            write_json(path, {"release": name, **facts, **measured}, FORMAT_VERSION)
        yield read_json(path, FORMAT_VERSION)


def _own_models(fitted: FittedEncoder) -> dict[str, Any]:
    """How well the models that an encoder is built on predict the target, with no protection."""
    trunk, test, target = fitted.encoder.trunk, fitted.data.test, fitted.data.target
    rng = stream(fitted.seed, "unprotected")
    scores = trunk[0].unprotected_scores(test.x, rng) if trunk and target.classes else None
    if scores is None:
        return {}
    return {
        "unprotected_task_accuracy": target.accuracy(scores, test.y),
        "unprotected_task_auc": target.auc(scores, test.y),
    }


def _measured(
    fitted: FittedEncoder,
    release: Release,
    protocol: Protocol,
    unprotected: Callable[[], list[Probed]],
) -> dict[str, Any]:
    try:
        [assessment] = assess(fitted, release, protocol)
    except DivergedError:
        return {"status": "diverged"}
    transfer = _transfer(fitted, release, unprotected()) if fitted.data.other_targets else {}
    return assessment.as_dict() | _soundness(fitted, release) | transfer


def _soundness(fitted: FittedEncoder, release: Release) -> dict[str, Any]:
    """Signs of a training that collapsed, or of a head that sells its release short."""
    (released, scores), curve = (
        fitted.draw(release),
        fitted.encoder.diagnostics.get("validation_accuracy"),
    )
    found = {"task_commonest_share": commonest_share(scores.target.predict(scores.test.x))}
    if not release.certifiable:
        found["validation_probe_task_accuracy"] = probe_task_accuracy(released, fitted.seed)
        if curve is not None and np.isfinite(curve[-1]):
            found["last_epoch_task_accuracy"] = float(curve[-1])
    return found


def _transfer(fitted: FittedEncoder, release: Release, unprotected: list[Probed]) -> dict[str, Any]:
    """How well the release serves the dataset's other targets."""
    released, _ = fitted.draw(release)
    probed = probe_others(released.map(release.as_vectors), fitted.seed)
    return {"use_kept": use_kept(probed, unprotected), "transfer": [p.as_dict() for p in probed]}
