"""DVC's copy of the results.

DVC empties the folders that it tracks of all that it has not seen: `dvc exp run` starts that way.
It therefore tracks only a copy, made of hard links, and never the folders that jobs write to.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from attrveil.core.disk import atomically, link_or_copy, remove
from attrveil.pipeline import layout


def hand_over(stage: str, results: Iterable[str]) -> None:
    """Make the stage's copy hold exactly these files and folders."""
    remove(layout.VERSIONED / stage)
    for result in map(Path, results):
        _link(result, _copy_of(result, stage))


def take_back(stage: str, results: Iterable[str]) -> int:
    """Take those that only the copy has, as after `dvc pull`. Returns their number."""
    lacking = [r for r in map(Path, results) if not r.exists() and _copy_of(r, stage).exists()]
    for result in lacking:
        with atomically(result) as scratch:
            _link(_copy_of(result, stage), scratch)
    return len(lacking)


def _copy_of(result: Path, stage: str) -> Path:
    return layout.VERSIONED / stage / result.relative_to(layout.RESULTS)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(
            source,
            target,
            ignore=shutil.ignore_patterns("*.partial"),
            copy_function=lambda old, new: link_or_copy(Path(old), Path(new)),
        )
    else:
        link_or_copy(source, target)
