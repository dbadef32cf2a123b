# Every output's path holds a key of its settings, inputs and code, and every input is ancient():
# a job runs if and only if its output is missing, or --forcerun remakes what it was made from.

import gc
import os
import sys

from snakemake.cli import get_argument_parser
from snakemake.settings.types import DeploymentMethod

gc.disable()  # as in scripts/step.py, this speeds up the imports

import attrveil
from attrveil.errors import InputError
from attrveil.pipeline import console, layout, stamps
from attrveil.pipeline.bundles import Fit
from attrveil.pipeline.job import Job
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.scaffold import SHIPPED
from attrveil.pipeline.wiring import EVERYTHING, STAGES, Wiring, title_of

# For methods given as module:Class. An include puts attrveil's own folder before the study's.
sys.path.insert(0, os.getcwd())

try:
    plan = Plan(config)
except InputError as error:
    print(f"Invalid config. {error}", file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would bury the message under a traceback

# A job on a cluster reads these rules anew, and has to know what the user forced.
if workflow.is_main_process:
    asked, _ = get_argument_parser().parse_known_args()  # the workflow gets them only later
    names = [*(asked.forcerun or ()), *(asked.targets if asked.force else ())]
    os.environ.update(ATTRVEIL_FORCED=EVERYTHING if asked.forceall else "\n".join(map(str, names)))
wiring = Wiring(plan, os.environ.get("ATTRVEIL_FORCED", "").splitlines())
if "snakemake_executor_plugin_slurm" in sys.modules:  # Snakemake loads every plugin
    from attrveil.pipeline import slurm

    slurm.install()

gc.freeze()
gc.enable()

if workflow.is_main_process:
    wiring.take_from_dvc()

# Otherwise glibc hands a network's buffers back after each step, and has to fetch them anew.
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**28))
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))

REPORT = layout.REPORTS / plan.config.preset
STAMP = str(stamps.stamp_for(REPORT, plan.report.key))
# A study's own environment, if it has one, can add what its methods import.
ENVIRONMENT = os.path.abspath("envs/attrveil.yaml")
if not os.path.exists(ENVIRONMENT):
    ENVIRONMENT = str(SHIPPED / "envs/attrveil.yaml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
STEP = [
    "python" if IN_CONDA else sys.executable,
    str(SHIPPED / "workflow/scripts/step.py"),
    attrveil.__file__,
]


def drop_default_rate_limit():
    """Snakemake's limit on job starts gains a repeating timer with each job that ends, and
    these come to eat a core. Its default of 100 a second holds nothing back."""
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def model(fit):
    file = fit.file("train")
    return file if file in wiring.forced else ancient(file)


def ancient_unless_forced(files):
    return files if wiring.forced else ancient(files)


def parameters(bundle, fits):
    return {
        "step": STEP,
        "job": lambda wildcards: bundle.job(fits).message(name=bundle.name),
        "title": lambda wildcards: title_of(bundle.job(fits), [fit.seed for fit in fits]),
    }


wildcard_constraints:
    run="[^/]+",
