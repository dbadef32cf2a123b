"""What a result was made with. Recorded beside it, and no part of its key."""

import os
import platform
import re
import subprocess
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import torch

LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "lightgbm", "opacus", "concept-erasure")


def provenance() -> dict[str, Any]:
    return {
        "commit": _commit(),
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else _processor(),
        "threads": torch.get_num_threads(),
        "versions": {"python": platform.python_version()}
        | {name: _version(name) for name in ("attrveil", *LIBRARIES)},
        "slurm_job": os.environ.get("SLURM_JOB_ID"),
    }


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "not installed"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return f"CPU ({model[1] if model else platform.machine()})"


def _commit() -> str:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        commit = git("rev-parse", "--short=12", "HEAD")
        changes = git("status", "--porcelain", "--", ".", ":!reports", ":!dvc.lock")
    except (OSError, subprocess.CalledProcessError):
        return "none"
    return f"{commit} with uncommitted changes" if changes else commit
