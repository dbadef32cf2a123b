"""Turn a table's original files, or a gallery, into a Dataset."""

from dataclasses import replace
from pathlib import Path

from attrveil.data import sources
from attrveil.data.gallery import read_dataset
from attrveil.randomness import stream


def run(dataset: str, sensitive: str, max_rows: int | None, source: str, out: str) -> None:
    if dataset in sources.IMAGE_SETS:  # already scaled down
        read_dataset(Path(source), sensitive).save(Path(out), features_from=Path(source))
        return
    data = sources.table_source(dataset).prepare(Path(source), sensitive)
    if max_rows:
        rng = stream(0, "scale down")
        train, validation, test = (
            s.take(rng.permutation(len(s.a))[:max_rows]) for s in data.splits
        )
        data = replace(data, train=train, validation=validation, test=test)
    data.save(Path(out))
