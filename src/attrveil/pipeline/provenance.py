"""What a result was made with. It is recorded beside the result, and is no part of its key."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from attrveil.core.late import torch
from attrveil.training.device import best_device

LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "lightgbm", "opacus", "concept-erasure")


def provenance() -> dict[str, Any]:
    """Call it after the work, when the libraries that did it are loaded."""
    versions = {name: _version(name) for name in ("attrveil", *LIBRARIES)}
    return {
        "commit": _commit(),
        "device": _device(),
        "threads": max((pool["num_threads"] for pool in threadpool_info()), default=None),
        "versions": {"python": platform.python_version()} | versions,
        "slurm_job": os.environ.get("SLURM_JOB_ID"),
    }


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "not installed"


def _device() -> str:
    # A job that never imported torch used no GPU.
    if "torch" in sys.modules and best_device().type == "cuda":
        return torch.cuda.get_device_name()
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
        return "unknown"
    return f"{commit} with uncommitted changes" if changes else commit
