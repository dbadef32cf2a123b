"""Where results lie, relative to the study's folder."""

import zlib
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
SO_FAR = "-so-far"  # ends the name of a report on a study that has not finished

SOURCE = "source.json"  # says where a download came from
ANALYSIS, PICTURES = "analysis.json", "pictures.safetensors"

FORMAT_VERSION = 1  # of the JSON files that the steps write


def seed_folder(model: str, seed: int) -> Path:
    return Path(model) / f"seed-{seed}"


def seed_file(attack: str, seed: int) -> Path:
    return Path(attack) / f"seed-{seed}.json"


def block_name(seeds: Sequence[int]) -> str:
    return f"seeds-{seeds[0]}-{seeds[-1]}"


def seed_words(seeds: Sequence[int]) -> str:
    if len(seeds) > 1 and list(seeds) == list(range(seeds[0], seeds[-1] + 1)):
        return f"seeds {seeds[0]} to {seeds[-1]}"
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"


def folder_name(content: object) -> str:
    return f"{zlib.crc32(repr(content).encode()):08x}"
