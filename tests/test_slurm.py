"""The command that users type, on the real Slurm that `tests/local-slurm.sh start` runs."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from study import FACES, Study, kill, wait_for

CLUSTER = Path(os.environ.get("LOCAL_SLURM_DIR", Path(tempfile.gettempdir()) / "local-slurm"))
INSIDE = f"{Path(__file__).with_name('local-slurm.sh')} exec"

pytestmark = pytest.mark.skipif(
    not (CLUSTER / "ns.pid").exists(), reason="no Slurm: start it with `tests/local-slurm.sh start`"
)

EXPERIMENT = {
    "base": FACES,
    "only": ["dpsgd"],
    "methods": {"dpsgd": {"noise": 1}},
    "training": {"epochs": 100},
    "resources": {
        "train": {"threads": 1, "mem_mb": 1500, "minutes": 7},
        "attack": {"threads": 1, "mem_mb": 1200, "minutes": 5},
    },
}


def submitted(study):
    """What the scheduler knows of the study's jobs, oldest first."""
    lines = study.run(f"{INSIDE} scontrol --oneliner show jobs").splitlines()
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]
    return sorted(
        (j for j in jobs if j.get("WorkDir") == str(study.folder)), key=lambda j: int(j["JobId"])
    )


def test_a_cancelled_gpu_job_resumes_and_equals_a_local_run(tmp_path):
    study = Study.create(tmp_path / "cluster", **EXPERIMENT).with_faces(200)
    study.edit("config/config.yaml", " partition: null", " partition: main")
    # Only the pace differs from what users get.
    study.edit("slurm/config.yaml", "status-checks: 10", "status-checks: 2")
    process = study.start(f"{INSIDE} snakemake --cores 8 --profile slurm >run.log 2>&1")
    try:
        wait_for(
            lambda: list(study.folder.glob("results/checkpoints/*/*/task/*.safetensors")), process
        )
        study.run(f"{INSIDE} scancel {submitted(study)[-1]['JobId']}")
        assert process.wait(900) == 0, (study.folder / "run.log").read_text()
    finally:
        kill(process)

    requests = [
        (
            j["Comment"].split("_")[1],
            j["JobState"],
            j["MinMemoryNode"],
            j["TimeLimit"],
            j.get("TresPerJob"),
        )
        for j in submitted(study)
    ]
    assert requests == [
        ("decode", "COMPLETED", "1200M", "00:05:00", None),
        ("preprocess", "COMPLETED", "1200M", "00:05:00", None),
        ("train", "CANCELLED", "1500M", "00:07:00", "gres:gpu:1"),
        ("train", "COMPLETED", "3000M", "00:14:00", "gres:gpu:1"),
        ("attack", "COMPLETED", "1200M", "00:05:00", None),
    ]
    [log] = study.trained()
    assert "resuming after epoch" in log.read_text()

    local = Study.create(tmp_path / "local", **EXPERIMENT).with_faces(200)
    local.run("snakemake --cores 1")
    assert study.read("results.csv") == local.read("results.csv")
    assert (study.results()["epsilon"] > 0).all()

    [attack] = study.folder.glob("results/attacks/*/seed-0.json")
    attack.unlink()
    study.run(f"{INSIDE} env SNAKEMAKE_PROFILE=slurm dvc repro train")
    assert [job["Comment"].split("_")[1] for job in submitted(study)[5:]] == ["attack"]
