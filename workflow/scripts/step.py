"""Run one step of the pipeline, with the very attrveil that planned it.

Under `--sdm conda` the environment holds only attrveil's dependencies, so the package is loaded
from its path.
"""

import argparse
import gc
import importlib.util
import logging
import os
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("package", help="attrveil's __init__.py")
parser.add_argument("message", help="from Job.message")
parser.add_argument("--gpus", type=int, default=0)
arguments = parser.parse_args()

if not arguments.gpus:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # a GPU that was not asked for may be someone else's
sys.path.append(str(Path.cwd()))  # for methods given as module:Class
logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
logging.getLogger("attrveil").setLevel(logging.INFO)

# The libraries make a million lasting objects. Collecting among them, as they are imported and
# again at exit, would cost every job two seconds.
gc.set_threshold(200_000)
spec = importlib.util.spec_from_file_location("attrveil", arguments.package)
sys.modules["attrveil"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["attrveil"])

from attrveil.errors import InputError  # noqa: E402
from attrveil.pipeline.job import load  # noqa: E402

try:
    load(arguments.message)()
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
gc.freeze()
