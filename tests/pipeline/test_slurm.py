"""The command that users type, on the real Slurm that `tests/local-slurm.sh start` runs."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from study import FACES, Study, kill, wait_for

CLUSTER = Path(os.environ.get("LOCAL_SLURM_DIR", Path(tempfile.gettempdir()) / "local-slurm"))
INSIDE = f"{Path(__file__).parents[1] / 'local-slurm.sh'} exec"

pytestmark = [
    pytest.mark.skipif(
        not (CLUSTER / "ns.pid").exists(), reason="no Slurm: run `tests/local-slurm.sh start`"
    ),
    pytest.mark.xdist_group("slurm"),  # preemption clears the whole node
]

SNAKEMAKE = f"{INSIDE} snakemake --cores 8 --profile slurm"
RESOURCES = {
    "train": {"threads": 1, "mem_mb": 1500, "minutes": 7},
    "attack": {"threads": 1, "mem_mb": 1200, "minutes": 5},
}
EXPERIMENT = {
    "base": FACES,
    "only": ["dpsgd"],
    "methods": {"dpsgd": {"noise": 1}},
    "training": {"epochs": 100},
    "resources": RESOURCES | {"gpu": False},
}


def on_cluster(folder, **experiment):
    study = Study.create(folder, **experiment)
    # Only the pace differs from what users get.
    study.edit("slurm/config.yaml", "status-checks: 10", "status-checks: 1")
    return study


def replace_command(study, name, script):
    path = study.folder / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)
    study.env["PATH"] = f"{path.parent}{os.pathsep}{study.env['PATH']}"


def submitted(study):
    """What the scheduler knows of the study's jobs, oldest first."""
    lines = study.run(f"{INSIDE} scontrol --oneliner show jobs").splitlines()
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]
    return sorted(
        (j for j in jobs if j.get("WorkDir") == str(study.folder)), key=lambda j: int(j["JobId"])
    )


def test_a_job_carries_on_through_every_interruption_and_equals_a_local_run(tmp_path):
    study = on_cluster(tmp_path / "cluster", **EXPERIMENT).with_faces(200)
    study.edit("config/config.yaml", "max_mem_mb: null", "max_mem_mb: 2000")
    process = study.start(f"{SNAKEMAKE} --retries 1 >run.log 2>&1")

    def saves():
        return {
            f.stat().st_mtime_ns for f in study.folder.glob("results/checkpoints/*/*/*/*/*.npz")
        }

    try:
        for interruption in (
            "sbatch -p urgent --exclusive -D / -o /dev/null --wrap true",
            "scontrol update job={job} EndTime=now+1",
            "scancel {job}",
        ):
            before = saves()
            wait_for(lambda before=before: saves() - before, process)
            job = submitted(study)[-1]["JobId"]
            # Slurm looks at time limits twice a minute, and the training must not end meanwhile.
            study.run(f"{INSIDE} scancel --signal=STOP {job}")
            # A job that ends while the signal is on its way stays listed as STOPPED.
            wait_for(lambda: submitted(study)[-1]["JobState"] == "STOPPED", process, pause=0.2)
            study.run(f"{INSIDE} {interruption.format(job=job)}")
            wait_for(lambda job=job: submitted(study)[-1]["JobId"] != job, process, pause=1)
        assert process.wait(900) == 0, (study.folder / "run.log").read_text()
    finally:
        kill(process)

    jobs = submitted(study)
    assert [(j["Comment"].split("_")[1], j["JobState"], j["MinMemoryNode"]) for j in jobs] == [
        ("decode", "COMPLETED", "1200M"),
        ("preprocess", "COMPLETED", "1200M"),
        ("train", "PREEMPTED", "1500M"),
        ("train", "TIMEOUT", "1500M"),
        ("train", "CANCELLED", "1500M"),
        ("train", "COMPLETED", "2000M"),  # the one retry, doubled up to the cap
        ("attack", "COMPLETED", "1200M"),
    ]
    assert [j["TimeLimit"] for j in jobs[4:]] == ["00:07:00", "00:10:00", "00:05:00"]
    assert "SLURM account" not in (study.folder / "run.log").read_text(), "none is guessed"
    [log] = study.trained()
    assert "resuming after epoch" in log.read_text()

    local = Study.create(tmp_path / "local", **EXPERIMENT).with_faces(200)
    local.run("snakemake --cores 1")
    assert study.read("results.csv") == local.read("results.csv")
    assert (study.results()["epsilon"] > 0).all()


def test_no_job_waits_for_ever_or_wastes_its_gpu(tmp_path):
    study = on_cluster(tmp_path, resources=RESOURCES)
    study.edit("config/config.yaml", "gpu_model: null", "gpu_model: fake-80gb")
    # Without this option, squeue forgets a job as soon as it ends.
    replace_command(study, "squeue", f'exec {shutil.which("squeue")} "${{@/--states=all/--all}}"')
    study.run(f"{INSIDE} env SNAKEMAKE_PROFILE=slurm dvc repro data")
    assert [job["JobState"] for job in submitted(study)] == ["COMPLETED"]
    (study.folder / "bin/squeue").unlink()

    output = study.run(f"{SNAKEMAKE} train --config 'cluster={{gpu_partition: pair}}'", code=1)
    assert "Slurm gave this job a GPU, which torch" in next(iter(study.trained())).read_text()
    assert "No node is left, as the GPUs of" in output.partition("These jobs failed:")[2]
    _, first, second = (job for job in submitted(study) if job.get("BatchHost"))
    assert first["TresPerJob"] == "gres:gpu:fake-80gb:1"
    assert second["ExcNodeList"] == first["NodeList"] != second["NodeList"]
    assert not list(tmp_path.glob("results/models/*/*/*"))

    output = study.run(f"{SNAKEMAKE} train --config 'cluster={{gpu_partition: gpu}}'", code=1)
    assert "Slurm lists these partitions: main (gpu:fake-80gb:2), urgent" in output
    assert "restart" not in output
    assert "gave this job a GPU" not in output, "that was an earlier job's error"

    replace_command(study, "sinfo", "exit 1")  # so the partition's limit is unknown
    study.edit("config/config.yaml", " partition: null", " partition: main")
    study.configure(resources={"train": {"minutes": 11}})
    output = study.run(f"{SNAKEMAKE} --retries 0 train", code=1)
    assert "could never start: PartitionTimeLimit" in output.partition("These jobs failed:")[2]
    assert submitted(study)[-1]["JobState"] == "CANCELLED"


def test_a_full_queue_uses_no_retry_and_a_quiet_one_is_asked_less_often(tmp_path):
    study = on_cluster(tmp_path, resources=RESOURCES | {"gpu": False})
    study.edit("slurm/config.yaml", "keep-going", "slurm-qos: one-job\nkeep-going")
    replace_command(
        study, "squeue", f'echo $(date +%s.%N) "$@" >>asked; exec {shutil.which("squeue")} "$@"'
    )
    blocker = study.run(f"{INSIDE} sbatch --parsable -H -q one-job -D / --wrap true").strip()
    process = study.start(f"{SNAKEMAKE} --retries 0 data >run.log 2>&1")
    try:
        wait_for(lambda: "The rest wait for room" in study.run("cat run.log || true"), process)
        assert not submitted(study)
        study.run(f"{INSIDE} scontrol update partition=main state=down")  # jobs stay pending
        study.run(f"{INSIDE} scancel {blocker}")
        wait_for(lambda: study.run("cat asked || true").count("--name") >= 5, process, pause=0.5)
        study.run(f"{INSIDE} scontrol update partition=main state=up")
        assert process.wait(300) == 0, (tmp_path / "run.log").read_text()
    finally:
        study.run(f"{INSIDE} scontrol update partition=main state=up")
        kill(process)
    asked = (tmp_path / "asked").read_text().splitlines()
    assert all("--user=root" in line for line in asked)
    assert float(asked[4].split()[0]) - float(asked[1].split()[0]) > 1 + 1.5 + 1.5**2


def test_a_job_that_its_qos_will_never_admit_is_cancelled(tmp_path):
    study = on_cluster(tmp_path, resources=RESOURCES | {"gpu": False})
    study.run(f"{INSIDE} sacctmgr -i modify qos wide set MinTRES=cpu=1")
    study.run(f"{INSIDE} scontrol update partition=main state=down")
    process = study.start(f"{SNAKEMAKE} --slurm-qos wide --retries 0 data")
    try:
        wait_for(lambda: submitted(study), process, pause=0.5)
        study.run(f"{INSIDE} sacctmgr -i modify qos wide set MinTRES=cpu=4")
        study.run(f"{INSIDE} scontrol update partition=main state=up")
        assert "could never start: QOSMinCpu" in process.communicate(timeout=300)[0]
    finally:
        study.run(f"{INSIDE} scontrol update partition=main state=up")
        kill(process)


def test_a_partitions_limits_are_read(tmp_path):
    code = 'from attrveil.pipeline.slurm import partition_limits as f; print(f(None), f("urgent"))'
    output = Study(tmp_path).run(f"{INSIDE} python -c '{code}'")
    assert output.strip() == " ".join(
        str({"mem_mb": 16000, "runtime": minutes}) for minutes in (10, 26 * 60 + 3)
    )
