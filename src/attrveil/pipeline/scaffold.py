"""Writing a study's folder, and renewing the files in it that attrveil owns."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from attrveil.core.disk import atomically
from attrveil.errors import InputError

PACKAGE = Path(__file__).parents[1]
# The workflow's files lie in an installed package, or in the checkout that it runs from.
SHIPPED = PACKAGE / "study" if (PACKAGE / "study").is_dir() else PACKAGE.parents[1]
RULES = SHIPPED / "Snakefile"  # every study's Snakefile imports this name
DIGESTS = SHIPPED / "workflow/released.sha256"  # of each owned file, as any release wrote it

# By their name in a study. An upgrade replaces these.
OWNED = {
    "Snakefile": "workflow/study.smk",
    "dvc.yaml": "dvc.yaml",
    "profiles/default/config.yaml": "profiles/default/config.yaml",
    "slurm/config.yaml": "slurm/config.yaml",
    "workflow/report/by-method.json": "workflow/report/by-method.json",  # for `dvc plots`
}
# Users and DVC add to these, so an upgrade only appends the lines or sections that they lack.
LINE, SECTION = r".+\n", r"\[.*\n(?: .*\n)*"
SHARED = {".gitignore": LINE, ".dvcignore": LINE, ".dvc/.gitignore": LINE, ".dvc/config": SECTION}
CONFIG = ("config/config.yaml", "config/published.yaml")
DOUBLING_CACHE = b'"reflink,hardlink,copy"'  # the `cache.type` that earlier releases wrote
ONCE_TRACKED = ("results/data", "results/models", "results/attacks")  # by the first dvc.yaml


def write_study(folder: Path) -> None:
    if taken := [name for name in ("config", *OWNED, *SHARED) if (folder / name).exists()]:
        advice = "Nothing was written. To renew a study's folder, give --upgrade."
        raise InputError(f"{folder} already has {', '.join(taken)}. {advice}")
    shutil.copytree(SHIPPED / "config", folder / "config")
    for name in (*OWNED, *SHARED):
        _write(folder / name, (SHIPPED / OWNED.get(name, name)).read_bytes())
    if shutil.which("git"):  # DVC needs a Git repository
        inside = subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True, check=False)
        if inside.returncode:
            subprocess.run(["git", "init", "--quiet"], cwd=folder, capture_output=True, check=True)


def upgrade_study(folder: Path) -> list[str]:
    """Bring a folder of any release up to date. Returns a line for each change."""
    if lacking := [name for name in CONFIG if not (folder / name).is_file()]:
        raise InputError(f"{folder} is not a study's folder: it has no {lacking[0]}.")
    if (folder / "src/attrveil").is_dir() and (folder / "pyproject.toml").is_file():
        raise InputError(f"{folder} is a checkout of attrveil. Upgrade it with `git pull`.")
    changes = [*_untrack(folder), *_renew(folder), *_complete(folder)]
    return changes or [f"{folder} is up to date."]


def _renew(folder: Path) -> Iterator[str]:
    released = {tuple(line.split()) for line in DIGESTS.read_text("utf-8").splitlines()}
    copies = next(path for n in count(1) if not (path := folder / f"before-upgrade-{n}").exists())
    for name in sorted({name for _, name in released}):
        path = folder / name
        old = path.read_bytes() if path.is_file() else None
        new = _owned(name, folder) if name in OWNED else None
        if old == new:
            continue
        change = f"{'Renewed' if new else 'Removed'} {name}."
        if old is not None and (hashlib.sha256(old).hexdigest(), name) not in released:
            _write(copies / name, old)
            change += f" You had edited it. Copy back what you still need from {copies / name}."
        if new:
            _write(path, new)
        else:
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
        yield change


def _owned(name: str, folder: Path) -> bytes:
    """DVC would stop at any experiment that dvc.yaml lists and an older config lacks."""
    content = (SHIPPED / OWNED[name]).read_bytes()
    listed = rb" +- (config/experiments/\S+):\n"
    return re.sub(listed, lambda at: at[0] if (folder / at[1].decode()).exists() else b"", content)


def _complete(folder: Path) -> Iterator[str]:
    for name, entry in SHARED.items():
        path = folder / name
        own = path.read_bytes() if path.is_file() else b""
        if DOUBLING_CACHE in own:
            _write(path, own := own.replace(DOUBLING_CACHE, b'"hardlink,reflink,copy"'))
            yield f"Put hard links first in {name}, so that DVC's cache takes no room."
        entries = re.findall(entry.encode(), (SHIPPED / name).read_bytes())
        if lacking := [one for one in entries if one.splitlines()[0] not in own.splitlines()]:
            _write(path, (own.removesuffix(b"\n") + b"\n" if own else b"") + b"".join(lacking))
            yield f"Added to {name}, and kept all that it had."


def _untrack(folder: Path) -> Iterator[str]:
    """`dvc checkout` deletes what DVC remembers as an output, once dvc.yaml stops naming it."""
    if not (folder / "dvc.lock").exists():
        return
    # Imported here, since DVC takes a second.
    from dvc.exceptions import DvcException  # type: ignore[import-untyped]
    from dvc.repo import Repo  # type: ignore[import-untyped]

    try:
        with Repo(str(folder)) as repo:
            known = [name for name in ONCE_TRACKED if repo.state.links.pop(name, None)]
    except DvcException as error:
        raise InputError(f"DVC cannot open {folder}: {error}. Nothing was changed.") from error
    if known:
        yield f"DVC now tracks a copy of the results. {', '.join(known)} stay where they are."


def _write(path: Path, content: bytes) -> None:
    with atomically(path) as scratch:
        scratch.write_bytes(content)
