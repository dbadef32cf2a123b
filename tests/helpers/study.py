"""A real study folder with a tiny preset, driven through the commands that users type."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml
from publishers import utkface_files, write_tar

import attrveil
from attrveil.pipeline.scaffold import SHIPPED, write_study

TINY = {
    "use": "adult",
    "sensitive": "gender",
    "max_rows": 1000,
    "training": {"epochs": 3, "learning_rate": 0.02},
    "only": ["grl"],
    "methods": {"grl": {"lambda": 0.1}},
}
FACES = {
    "use": "utkface",
    "sensitive": "ethnicity",
    "image_size": 16,
    "hidden": [16, 32],
    "training": {"epochs": 6, "batch_size": 32, "optimiser": "adam", "learning_rate": 0.005},
    "only": ["norm-train"],
    "resources": {"train": {"threads": 1}, "attack": {"threads": 1}},
}
IDENTITY = {"NAME": "test", "EMAIL": "test@example.org"}


class Study:
    def __init__(self, folder):
        self.folder = folder
        # Without the tests' own limit on threads, so that the workflow has to set its limits.
        dropped = ("SNAKEMAKE_", "GIT_", "OMP_", "OPENBLAS_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        self.env |= {
            f"GIT_{r}_{k}": v for r in ("AUTHOR", "COMMITTER") for k, v in IDENTITY.items()
        }
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        # `src` exists if the study has its own copy of the package, for the test to edit.
        self.env["PYTHONPATH"] = str(folder / "src")
        self.env["DVC_SITE_CACHE_DIR"] = str(folder.parent / f"{folder.name}-dvc")

    @classmethod
    def create(cls, folder, seeds=1, base=TINY, **experiment):
        write_study(folder)
        return cls(folder).configure(seeds, base, **experiment)

    def configure(self, seeds=1, base=TINY, **experiment):
        preset = {
            "seeds": seeds,
            "experiments": {"{use}-{sensitive}".format(**base): base | experiment},
        }
        (self.folder / "config/presets/tiny.yaml").write_text(
            yaml.safe_dump(preset, sort_keys=False)
        )
        self.edit("config/config.yaml", "preset: quick", "preset: tiny", required=False)
        return self

    def with_faces(self, count):
        write_tar(self.folder / "data/UTKFace.tar.gz", utkface_files(count))
        self.edit("config/config.yaml", "data_dir: null", "data_dir: data")
        return self

    def own_package(self):
        source = Path(attrveil.__file__).parent
        shutil.copytree(
            source, self.folder / "src/attrveil", ignore=shutil.ignore_patterns("__py*")
        )
        (self.folder / "src/attrveil/study").symlink_to(SHIPPED)  # where a wheel has the rules
        return self

    def edit(self, name, old, new, required=True):
        text = (self.folder / name).read_text()
        assert old in text or not required
        (self.folder / name).write_text(text.replace(old, new))

    def start(self, command, output=subprocess.PIPE):
        return subprocess.Popen(
            command,
            shell=True,
            cwd=self.folder,
            env=self.env,
            text=True,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, command, code=0):
        process = self.start(command)
        try:
            output = process.communicate(timeout=900)[0]
        finally:
            kill(process)
        assert process.returncode == code, output
        return output

    def trained(self):
        """When each training job last wrote its log."""
        return {log: log.stat().st_mtime_ns for log in self.folder.glob("logs/train/*/*.log")}

    def trains(self, command):
        """Run the command, and name the training jobs that it ran."""
        before = self.trained()
        self.run(command)
        logs = [log for log, time in self.trained().items() if before.get(log) != time]
        return sorted(f"{log.parent.name[len('adult-gender-') : -13]} {log.stem}" for log in logs)

    def read(self, name):
        return (self.folder / "reports/tiny" / name).resolve().read_text(encoding="utf-8")

    def results(self):
        return pd.read_csv(self.folder / "reports/tiny/results.csv")


def kill(process):
    """Snakemake waits for its jobs on SIGTERM, so the whole group gets SIGKILL."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(condition, process, seconds=600, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None, "the command ended first"
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return found
