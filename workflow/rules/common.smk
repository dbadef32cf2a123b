# Every output's path holds a key of its settings, inputs and code, and every input is ancient():
# a job runs if and only if its output is missing.

import gc
import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

gc.disable()  # as in scripts/step.py, this speeds up importing torch

import attrveil
from attrveil.errors import InputError
from attrveil.pipeline import layout
from attrveil.pipeline.wiring import Wiring

sys.path.append(os.getcwd())  # for methods given as module:Class

try:
    wiring = Wiring(config)
except InputError as error:
    print(f"Invalid config. {error}", file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would bury the message under a traceback

gc.freeze()
gc.enable()

STAMP = wiring.stamp()
ENVIRONMENT = "../../envs/attrveil.yaml"
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
STEP = [
    "python" if IN_CONDA else sys.executable,
    os.path.join(workflow.basedir, "workflow", "scripts", "step.py"),
    attrveil.__file__,
]


wildcard_constraints:
    run="[^/]+",
