"""Turn the original files into a Dataset."""

from dataclasses import replace
from pathlib import Path

from attrveil.data.sources import find_source
from attrveil.randomness import stream


def run(dataset: str, sensitive: str, max_rows: int | None, raw: str, out: str) -> None:
    data = find_source(dataset).prepare(Path(raw), sensitive)
    if max_rows:
        rng = stream(0, "scale down")
        train, validation, test = (
            s.take(rng.permutation(len(s.a))[:max_rows]) for s in data.splits
        )
        data = replace(data, train=train, validation=validation, test=test)
    data.save(Path(out))
