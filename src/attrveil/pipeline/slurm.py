"""Snakemake's Slurm executor, mended where it would stall or waste a long run.

docs/clusters.md lists the plugin's faults. This builds on its internals, so its version is pinned.
"""

import asyncio
import re
import shlex
import subprocess
from collections.abc import AsyncIterator, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from attrveil.pipeline import layout
from attrveil.pipeline.console import refusal

GONE = "no longer listed"
INTERRUPTED = {"TIMEOUT", "NODE_FAIL", GONE}
FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY"}
# Reasons for waiting that no other job's end will lift.
HOPELESS = re.compile(
    r"PartitionTimeLimit|MaxMemPerLimit|Max\w+Per(Job|Node)|(Account|QOS)NotAllowed"
)


# What sbatch says to a request that the cluster can never meet.
UNKNOWN_NAME = re.compile(
    r"Invalid (partition|account|generic resource)|node configuration is not available"
)
UNITS = {"mem_mb": "MB", "runtime": "minutes"}


def install() -> None:
    """Put this executor in the plugin's place, under the same name and options."""
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor
    plugin.set_gres_string = _gpu_options


class Executor(plugin.Executor):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.saved_before: dict[int, int] = {}  # each job's newest checkpoint when it was submitted
        self.said: set[str] = set()

    def get_account_arg(self, job: Any) -> Iterator[str]:
        """Without an account, Slurm's default applies. The plugin would guess one."""
        return super().get_account_arg(job) if job.resources.get("slurm_account") else iter([""])

    def run_job(self, job: Any) -> None:
        self.saved_before[job.jobid] = _newest_checkpoint(job)
        for name, most in partition_limits(job.resources.get("slurm_partition")).items():
            asked = job.resources.get(name)
            if asked and asked > most:
                self._say_once(f"Jobs that ask for more get the partition's {most} {UNITS[name]}.")
                setattr(job.resources, name, most)
        for log in job.log:  # or a job that never begins would show an earlier one's error
            Path(log).unlink(missing_ok=True)
        super().run_job(job)

    def _say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            self.logger.warning(text)

    def print_job_error(self, job_info: Any, msg: str | None = None, **details: Any) -> None:
        """Say it briefly, and spend no retry on a mistake that only the user can mend."""
        job, text = job_info.job, (msg or "").partition("    sbatch call:")[0].strip()
        if misnamed := UNKNOWN_NAME.search(text):
            text += f"\nCheck the names under `cluster` in config/config.yaml. {_on_offer()}"
        if misnamed or any(refusal(Path(log)) for log in job.log):
            job.attempt = job.restart_times + 1
        for log in job.log if text else ():  # the list of failed jobs takes its causes from there
            Path(log).parent.mkdir(parents=True, exist_ok=True)
            with Path(log).open("a", encoding="utf-8") as file:
                print(*text.splitlines(), file=file)
        job.log_error(text, **details)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        settings = self.workflow.executor_settings
        self.next_seconds_between_status_checks = settings.init_seconds_before_status_checks
        states = await asyncio.to_thread(self._states) if active_jobs else None
        for submitted in active_jobs:
            # A query that failed says nothing about any job.
            if states is None or not self._settle(submitted, states):
                yield submitted

    def _states(self) -> dict[str, tuple[str, str]] | None:
        """Each listed job's state, and its reason for waiting."""
        options = ["--all", "--array", "--states=all", f"--name={self.run_uuid}"]
        if self._submitted_job_clusters:
            options.append(f"--clusters={','.join(self._submitted_job_clusters)}")
        lines = _ask("squeue", *options, "--format=%i|%T|%r")
        return None if lines is None else {job: (state, why) for job, state, why in lines}

    def _settle(self, submitted: Any, states: dict[str, tuple[str, str]]) -> bool:
        """Report or resubmit a job that has ended. False if it has not."""
        job, number = submitted.job, submitted.external_jobid
        state, reason = states.get(number, (GONE, ""))
        log = Path(submitted.aux["slurm_logfile"])
        if state == "COMPLETED" or (state == GONE and all(Path(f).exists() for f in job.output)):
            self.report_job_success(submitted)
            if not self.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
        elif state == "PREEMPTED" or (state in INTERRUPTED and self._got_further(job)):
            self.logger.warning(f"Slurm job {number} is {state}. It carries on in a new one.")
            self.cancel_jobs([submitted])  # in case Slurm is about to requeue it
            self.run_job(job)
        elif state in INTERRUPTED | FAILED:
            message = f"Slurm job {number} ended: {state}. "
            self.report_job_error(submitted, msg=message, aux_logs=[str(log)])
        elif state == "PENDING" and HOPELESS.search(reason):
            self.cancel_jobs([submitted])
            message = (
                f"Slurm job {number} could never start: {reason}. Set `max_minutes`, `max_mem_mb`, "
                "the account or the partition under `cluster` in config/config.yaml. "
            )
            self.report_job_error(submitted, msg=message)
        else:
            return False
        return True

    def _got_further(self, job: Any) -> bool:
        return _newest_checkpoint(job) > self.saved_before.get(job.jobid, 0)


def _newest_checkpoint(job: Any) -> int:
    """A job's checkpoints lie under the same name as its log, which is logs/<step>/<name>.log."""
    names = (Path(*Path(log).with_suffix("").parts[2:]) for log in job.log)
    files = (file for name in names for file in (layout.CHECKPOINTS / name).rglob("*"))
    whole = (file for file in files if file.is_file() and file.suffix != ".partial")
    return max((file.stat().st_mtime_ns for file in whole), default=0)


def _gpu_options(job: Any, usual: Any = plugin.set_gres_string) -> str:
    """The plugin refuses GPU types with a hyphen, which Slurm allows."""
    model = job.resources.get("gpu_model")
    if not model or job.resources.get("gres"):
        return usual(job)
    return f" --gpus={shlex.quote(model)}:{job.resources.get('gpu', 1)}"


def _on_offer() -> str:
    lines = _ask("sinfo", "--format=%R|%G|%a") or []
    names = (name if gres == "(null)" else f"{name} ({gres})" for name, gres, _ in lines)
    return f"Slurm lists these partitions: {', '.join(names) or 'none'}."


@cache
def partition_limits(partition: str | None) -> dict[str, int]:
    """The most minutes and megabytes that a job can have there, as far as `sinfo` says."""
    chosen = [f"--partition={partition}"] if partition else []
    lines = _ask("sinfo", "--exact", *chosen, "--format=%P|%l|%m") or []
    own = [line for line in lines if partition or line[0].endswith("*")]  # * marks the default
    if not own:
        return {}
    limits = {"mem_mb": max(int(memory) for _, _, memory in own)}
    times = [re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", time) for _, time, _ in own]
    if all(times):  # otherwise it is infinite
        spans = (map(int, time.groups("0")) for time in times if time)
        limits["runtime"] = max(1440 * days + 60 * hours + rest for days, hours, rest in spans)
    return limits


def _ask(*command: str) -> list[list[str]] | None:
    """The fields of each line of the answer; None if Slurm gave none."""
    try:
        answer = subprocess.check_output([*command, "--noheader"], text=True, timeout=120)
    except subprocess.SubprocessError:
        return None
    return [line.strip().split("|", 2) for line in answer.splitlines() if line.count("|") >= 2]
