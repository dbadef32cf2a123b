"""Give DVC its copy of a stage's results."""

from attrveil.pipeline.versioning import hand_over


def run(stage: str, results: list[str]) -> None:
    hand_over(stage, results)
