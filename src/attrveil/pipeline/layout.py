"""Where results lie, relative to the study's folder."""

from collections.abc import Sequence
from pathlib import Path

CONFIG = Path("config")
RESULTS = Path("results")
DATA = RESULTS / "data"
RAW = DATA / "raw"
IMAGES = DATA / "images"
PRETRAINED = DATA / "pretrained"
EMBEDDINGS = DATA / "embeddings"
DATASETS = DATA / "prepared"
MODELS = RESULTS / "models"
ATTACKS = RESULTS / "attacks"
CHECKPOINTS = RESULTS / "checkpoints"
AGGREGATES = RESULTS / "aggregates"
USAGE = RESULTS / "usage"
KEYED = (
    *(RAW, IMAGES, PRETRAINED, EMBEDDINGS, DATASETS),
    *(MODELS, ATTACKS, CHECKPOINTS, AGGREGATES, USAGE),
)
VERSIONED = RESULTS / "versioned"
LOGS = Path("logs")
DIGESTS = RESULTS / "digests"
HISTORY = RESULTS / "history"
REPORTS = Path("reports")

SOURCE = "source.json"  # says where a download came from
ANALYSIS, PICTURES = "analysis.json", "pictures.safetensors"

FORMAT_VERSION = 1  # of the JSON files that the steps write


def seed_folder(model: str, seed: int) -> Path:
    return Path(model) / f"seed-{seed}"


def seed_file(attack: str, seed: int) -> Path:
    return Path(attack) / f"seed-{seed}.json"


def block_name(seeds: Sequence[int]) -> str:
    return f"seeds-{seeds[0]}-{seeds[-1]}"


def checkpoint_folder(output: str, seeds: Sequence[int]) -> Path:
    return CHECKPOINTS / Path(output).name / block_name(seeds)
