"""Keyed outputs, and the chain of them that makes an experiment's dataset."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from attrveil.core.dataset import MANIFEST
from attrveil.data import gallery, sources
from attrveil.data.archives import files_in
from attrveil.data.model_files import model_files
from attrveil.pipeline import layout
from attrveil.pipeline.copies import content_digest, copy_digests
from attrveil.pipeline.experiment import OWN_KEYS, Embedding, Experiment
from attrveil.pipeline.job import Job


@dataclass(frozen=True)
class Output:
    job: Job
    parent: Path
    name: str
    marker: str = ""  # the file in it that Snakemake waits for, or with `{seed}` each seed's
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

    def files(self, seeds: Iterable[int]) -> list[str]:
        markers = dict.fromkeys(self.marker.format(seed=seed) for seed in seeds)
        return [f"{self.path}/{marker}" for marker in markers]

    def lineage(self) -> Iterator["Output"]:
        """Every output that this one is made from, and then this one."""
        for output in self.inputs:
            yield from output.lineage()
        yield self


def dataset_output(experiment: Experiment, data_dir: Path | None) -> Output:
    if experiment.own_file:
        return _own(experiment)
    source = _raw(experiment.dataset, data_dir)
    settings = experiment.model_dump(include={"dataset", "sensitive", "other_targets", "max_rows"})
    code = []
    if experiment.dataset in sources.IMAGE_SETS:
        source = _decoded(experiment, source)
        if experiment.embedding:
            source = _embedded(experiment.embedding, source)
    else:
        code = [f"{sources.module_name(experiment.dataset)}:prepare"]
    name = f"{experiment.dataset}-{experiment.sensitive}"
    job = Job(
        "preprocess",
        settings | {"source": source.path},
        code,
        f"{name} {experiment.max_rows} {source.job.title}",
    )
    return Output(job, layout.DATASETS, name, MANIFEST, (source,))


def _own(experiment: Experiment) -> Output:
    paths = [
        Path(name).expanduser() for name in (experiment.dataset, experiment.label_table) if name
    ]
    files = [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]
    settings = experiment.model_dump(
        mode="json",
        include={"dataset", "sensitive", "other_targets", "max_rows", "image_size", *OWN_KEYS},
    )
    settings |= {"digest": content_digest(files), "model": None}
    inputs: tuple[Output, ...] = ()
    if experiment.embedding:
        inputs = (_pretrained(experiment.embedding),)
        settings["model"] = [inputs[0].path, experiment.embedding.size]
    stem = paths[0].name.partition(".")[0]
    name = re.sub(r"[^A-Za-z0-9]+", "_", f"{stem} {experiment.sensitive}")
    job = Job("preprocess_own", settings, title=f"{name} {experiment.target} {experiment.max_rows}")
    return Output(job, layout.DATASETS, name, MANIFEST, inputs)


def _raw(dataset: str, data_dir: Path | None) -> Output:
    if dataset in sources.IMAGE_SETS:
        # A user's copy of an image set may be partial, so it counts by its own content.
        copies = copy_digests(sources.image_source(dataset).FILES, dataset, data_dir)
        code = f"{sources.module_name(dataset)}:FILES"
    else:
        copies, code = {}, f"{sources.module_name(dataset)}:obtain"
    job = Job("download", {"dataset": dataset, "copy": copies}, [code], dataset)
    return Output(job, layout.RAW, dataset, layout.SOURCE)


def _decoded(experiment: Experiment, raw: Output) -> Output:
    settings = experiment.model_dump(include={"dataset", "image_size", "identities", "max_rows"})
    code = f"{sources.module_name(experiment.dataset)}:catalogue"
    title = " ".join(map(str, settings.values()))
    job = Job("decode", settings | {"raw": raw.path}, [code], title)
    return Output(job, layout.IMAGES, experiment.dataset, gallery.MANIFEST, (raw,))


def _pretrained(embedding: Embedding) -> Output:
    folder = Path(embedding.model).expanduser()
    settings = embedding.model_dump(include={"model", "revision"})
    copy = content_digest(model_files(folder)) if folder.is_dir() else None
    job = Job("pretrained", settings | {"copy": copy}, title=embedding.model)
    return Output(job, layout.PRETRAINED, "model", layout.SOURCE)


def _embedded(embedding: Embedding, images: Output) -> Output:
    model = _pretrained(embedding)
    settings = {"images": images.path, "model": model.path, "size": embedding.size}
    job = Job("embed", settings, title=f"{images.job.title} {embedding.model} {embedding.size}")
    return Output(job, layout.EMBEDDINGS, images.name, gallery.MANIFEST, (images, model))
