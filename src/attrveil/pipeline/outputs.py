"""Keyed outputs, and the chain of them that makes an experiment's dataset."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from attrveil.data import gallery, sources
from attrveil.data.archives import files_in
from attrveil.networks.pretrained import model_files
from attrveil.pipeline import layout
from attrveil.pipeline.copies import content_digest, copy_digests
from attrveil.pipeline.experiment import OWN_KEYS, Embedding, Experiment
from attrveil.pipeline.job import Job


@dataclass(frozen=True)
class Output:
    job: Job
    parent: Path
    name: str
    marker: str = ""  # the file in it that Snakemake waits for
    inputs: tuple["Output", ...] = ()

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.job.key}"

    @property
    def path(self) -> str:
        return (self.parent / self.stem).as_posix()

    @property
    def file(self) -> str:
        return f"{self.path}/{self.marker}"

    def lineage(self) -> Iterator["Output"]:
        """All that it is made from, then itself."""
        for output in self.inputs:
            yield from output.lineage()
        yield self


def dataset_output(experiment: Experiment, data_dir: Path | None) -> Output:
    if experiment.own_file:
        return _own(experiment)
    source = _raw(experiment.dataset, data_dir)
    settings = experiment.model_dump(include={"dataset", "sensitive", "max_rows"})
    if experiment.dataset in sources.IMAGE_SETS:
        source = _decoded(experiment, source)
        if experiment.embedding:
            source = _embedded(experiment.embedding, source)
    job = Job("preprocess", settings | {"source": source.path})
    name = f"{experiment.dataset}-{experiment.sensitive}"
    return Output(job, layout.DATASETS, name, "dataset.json", (source,))


def _own(experiment: Experiment) -> Output:
    paths = [
        Path(name).expanduser() for name in (experiment.dataset, experiment.label_table) if name
    ]
    files = [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]
    settings = experiment.model_dump(
        mode="json", include={"dataset", "sensitive", "max_rows", *OWN_KEYS}
    )
    models = [_pretrained(embedding)] if (embedding := experiment.embedding) else []
    settings["model"] = embedding and [models[0].path, embedding.size]
    job = Job("preprocess_own", settings | {"digest": content_digest(files)})
    name = re.sub(
        r"[^A-Za-z0-9]+", "_", f"{paths[0].name.partition('.')[0]} {experiment.sensitive}"
    )
    return Output(job, layout.DATASETS, name, "dataset.json", tuple(models))


def _raw(dataset: str, data_dir: Path | None) -> Output:
    # Adult has one valid content. An image set may be partial, so a copy counts by its own.
    remotes = sources.image_source(dataset).FILES if dataset in sources.IMAGE_SETS else ()
    copies = copy_digests(remotes, dataset, data_dir)
    module = sources.find_source(dataset).__name__
    job = Job("download", {"dataset": dataset, "copy": copies}, [module])
    return Output(job, layout.RAW, dataset, layout.SOURCE)


def _decoded(experiment: Experiment, raw: Output) -> Output:
    settings = experiment.model_dump(include={"dataset", "image_size", "identities", "max_rows"})
    job = Job("decode", settings | {"raw": raw.path})
    return Output(job, layout.IMAGES, experiment.dataset, gallery.MANIFEST, (raw,))


def _pretrained(embedding: Embedding) -> Output:
    folder = Path(embedding.model).expanduser()
    settings = embedding.model_dump(include={"model", "revision"})
    job = Job(
        "pretrained",
        settings | {"copy": content_digest(model_files(folder)) if folder.is_dir() else None},
    )
    return Output(job, layout.PRETRAINED, "model", layout.SOURCE)


def _embedded(embedding: Embedding, images: Output) -> Output:
    model = _pretrained(embedding)
    job = Job("embed", {"images": images.path, "model": model.path, "size": embedding.size})
    return Output(job, layout.EMBEDDINGS, images.name, gallery.MANIFEST, (images, model))
