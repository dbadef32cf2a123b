"""Snakemake's Slurm executor, mended where it would stall or waste a long run.

docs/clusters.md lists the plugin's faults. This builds on its internals, so its version is pinned.
"""

import asyncio
import getpass
import re
import shlex
import subprocess
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from attrveil.pipeline import layout
from attrveil.pipeline.console import refusal, tail
from attrveil.training.device import UNUSABLE

CALL = "    sbatch call:"  # in the plugin's messages, the command follows this
GONE = "no longer listed"
INTERRUPTED = {"TIMEOUT", "NODE_FAIL", GONE}
FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY"}
# Reasons for waiting that no other job's end will lift.
HOPELESS = re.compile(
    r"Partition(TimeLimit|Config)|MaxMemPerLimit|Max\w+Per(Job|Node)|(Account|QOS)NotAllowed"
    r"|QOSMin|InvalidQOS|BadConstraints"
)
# What sbatch says while too many jobs are submitted.
QUEUE_IS_FULL = re.compile(r"(Max|Grp)Submit")
GPU_FAULT = re.compile(
    rf"{UNUSABLE}|CUDA error: (uncorrectable|unspecified launch|unknown error|.*busy or unavail)"
)
MOST_BAD_NODES = 3  # for one job. If so many fail it, the nodes are not to blame.
# While nothing changes, the pause between two queries grows by this factor, to this many times.
SLOWER, LONGEST_PAUSE = 1.5, 12


# What sbatch says to a request that the cluster can never meet.
UNKNOWN_NAME = re.compile(
    r"Invalid (partition|account|generic resource)|node configuration is not available"
)
UNITS = {"mem_mb": "MB", "runtime": "minutes"}

States = dict[str, list[str]]  # each listed job's state, reason for waiting, and node


def install() -> None:
    """Put this executor in the plugin's place, under the same name and options."""
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor


class Executor(plugin.Executor):
    def __init__(self, *given: Any) -> None:
        plugin.set_gres_string = self._gpu_options
        self.saved_before: dict[int, int] = {}  # each job's newest checkpoint when it was submitted
        self.said: set[str] = set()
        self.refused: deque[Any] = deque()  # jobs that wait for room in the queue
        self.bad_nodes: dict[int, list[str]] = defaultdict(list)  # by the job whose GPU failed
        self.last_states: States | None = None
        self.pause = 1.0  # as a multiple of the first
        super().__init__(*given)  # last, as it starts the thread that asks Slurm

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
        # Or a job that never begins would show an earlier one's error.
        for log in [] if job.jobid in self.bad_nodes else job.log:
            Path(log).unlink(missing_ok=True)
        super().run_job(job)

    def _gpu_options(self, job: Any, usual: Any = plugin.set_gres_string) -> str:
        """The plugin refuses GPU types with a hyphen, which Slurm allows."""
        model, count = job.resources.get("gpu_model"), job.resources.get("gpu", 1)
        is_named = model and not job.resources.get("gres")
        options = f" --gpus={shlex.quote(model)}:{count}" if is_named else usual(job)
        avoided = self._avoided_by(job)
        return f"{options} --exclude={','.join(avoided)}" if avoided else options

    def _avoided_by(self, job: Any) -> list[str]:
        """A node whose GPU has failed still serves the jobs that need none."""
        bad = {node for nodes in list(self.bad_nodes.values()) for node in nodes}
        return sorted(bad | self._failed_nodes) if bad and job.resources.get("gpu") else []

    def _report_job_error_threadsafe(self, job_info: Any, msg: str) -> None:
        """The plugin calls this when sbatch refuses a job."""
        if QUEUE_IS_FULL.search(msg.partition(CALL)[0]):
            self._say_once("Slurm's limit on submitted jobs is reached. The rest wait for room.")
            self.refused.append(job_info.job)
        else:
            super()._report_job_error_threadsafe(job_info, msg)

    def _say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            self.logger.warning(text)

    def print_job_error(self, job_info: Any, msg: str | None = None, **details: Any) -> None:
        """Say it briefly, and spend no retry on a mistake that only the user can mend."""
        job, text = job_info.job, (msg or "").partition(CALL)[0].strip()
        misnamed = UNKNOWN_NAME.search(text)
        if misnamed and (avoided := self._avoided_by(job)):
            text = f"No node is left, as the GPUs of {', '.join(avoided)} failed."
        elif misnamed:
            text += f"\nCheck the names under `cluster` in config/config.yaml. {_on_offer()}"
        if misnamed or any(refusal(Path(log)) for log in job.log):
            job.attempt = job.restart_times + 1
        for log in job.log if text else ():  # the list of failed jobs takes its causes from there
            Path(log).parent.mkdir(parents=True, exist_ok=True)
            with Path(log).open("a", encoding="utf-8") as file:
                print(*text.splitlines(), file=file)
        job.log_error(text, **details)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        states = await asyncio.to_thread(self._states) if active_jobs else {}
        for submitted in active_jobs:
            # A query that failed says nothing about any job.
            if states is None or not self._settle(submitted, states):
                yield submitted
        for waiting in range(len(self.refused), 0, -1):
            self.run_job(self.refused.popleft())
            if len(self.refused) >= waiting:  # it was refused again
                break
        is_quiet = active_jobs and states in (None, self.last_states)
        self.pause = min(self.pause * SLOWER, LONGEST_PAUSE) if is_quiet else 1
        self.last_states = states
        first = self.workflow.executor_settings.init_seconds_before_status_checks
        self.next_seconds_between_status_checks = first * self.pause

    def _states(self) -> States | None:
        # With a user's name, Slurm sends only that user's jobs, and not the whole cluster's.
        options = ["--all", "--array", "--states=all", f"--user={getpass.getuser()}"]
        if self._submitted_job_clusters:
            options.append(f"--clusters={','.join(self._submitted_job_clusters)}")
        lines = _ask("squeue", *options, f"--name={self.run_uuid}", "--format=%i|%T|%r|%N")
        return None if lines is None else {job: rest for job, *rest in lines}

    def _settle(self, submitted: Any, states: States) -> bool:
        """Report or resubmit a job that has ended. False if it has not."""
        job, number = submitted.job, submitted.external_jobid
        state, reason, node = states.get(number, (GONE, "", ""))
        log = Path(submitted.aux["slurm_logfile"])
        if state == "COMPLETED" or (state == GONE and all(Path(f).exists() for f in job.output)):
            self.report_job_success(submitted)
            if not self.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
        elif state == "PREEMPTED" or (state in INTERRUPTED and self._got_further(job)):
            self.logger.warning(f"Slurm job {number} is {state}. It carries on in a new one.")
            self.cancel_jobs([submitted])  # in case Slurm is about to requeue it
            self.run_job(job)
        elif state == "FAILED" and node and self._blames(job, node):
            self.logger.warning(f"The GPU of {node} failed. No further GPU job goes there.")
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

    def _blames(self, job: Any, node: str) -> bool:
        """Whether the job should be tried on another node, as this one's GPU has failed."""
        if not any(GPU_FAULT.search(line) for log in job.log for line in tail(Path(log))):
            return False
        self.bad_nodes[job.jobid].append(node)
        return len(self.bad_nodes[job.jobid]) < MOST_BAD_NODES

    def _got_further(self, job: Any) -> bool:
        return _newest_checkpoint(job) > self.saved_before.get(job.jobid, 0)


def _newest_checkpoint(job: Any) -> int:
    """A job's checkpoints lie under the same name as its log, which is logs/<step>/<name>.log."""
    names = (Path(*Path(log).with_suffix("").parts[2:]) for log in job.log)
    files = (file for name in names for file in (layout.CHECKPOINTS / name).rglob("*"))
    whole = (file for file in files if file.is_file() and file.suffix != ".partial")
    return max((file.stat().st_mtime_ns for file in whole), default=0)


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
    return [line.strip().split("|") for line in answer.splitlines() if line.count("|") >= 2]
