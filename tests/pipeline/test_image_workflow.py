"""UTKFace's archive to the report, through the real DVC and Snakemake."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from publishers import utkface_files, write_folder, write_tar, write_tiny_model
from study import FACES, Study

from attrveil.data import utkface
from attrveil.errors import InputError
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.steps import prune


@pytest.mark.xdist_group("embeddings")
def test_dvc_repro_on_pixels_and_embeddings(tmp_path):
    study = Study.create(tmp_path, base=FACES).with_faces(1000)
    write_tiny_model(tmp_path / "model")
    embedded = {
        "embedding": {"model": "model", "size": 16},
        "only": ["channel"],
        "methods": {"channel": {"max_advantage": 0.5, "folds": 2}},
    }
    experiments = {"utkface-ethnicity": FACES, "utkface-ethnicity-embedded": FACES | embedded}
    (tmp_path / "config/presets/tiny.yaml").write_text(
        yaml.safe_dump({"seeds": 1, "experiments": experiments})
    )
    study.run("dvc repro")

    rows = study.results().set_index("release")
    assert rows.loc["plain", "task_accuracy"] > 0.7
    assert rows.loc["plain", "attack_advantage"] > 0.6
    assert rows.loc["budget=0.5", "certified_advantage"] <= 0.5
    assert len(list(tmp_path.glob("results/data/images/*"))) == 1, "decoded once"
    page = study.read("index.html")
    caveats = page[page.index('id="caveats"') : page.index('id="published"')]
    assert all(text in caveats for text in ("partial", "image size", "the folder model"))
    assert "differ from the published ones" in study.read("tables/table-4.md")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study.create(tmp_path, base=FACES).with_faces(100)


def test_a_copy_enters_the_keys_by_its_content(study):
    def key():
        return Plan({}).runs[0].attack.stem

    first, archive = key(), Path("data/UTKFace.tar.gz")
    content = archive.read_bytes()
    write_tar(archive, utkface_files(120))
    assert key() != first
    archive.write_bytes(content)
    assert key() == first


def test_clutter_and_the_publishers_own_file_change_no_key(study, monkeypatch):
    def key(**overrides):
        return Plan(overrides).runs[0].data.stem

    digest = hashlib.sha256(Path("data/UTKFace.tar.gz").read_bytes()).hexdigest()
    monkeypatch.setattr(utkface, "FILES", (replace(utkface.FILES[0], digest=f"sha256:{digest}"),))
    assert key() == key(data_dir=None)
    write_folder(Path("unpacked"), utkface_files(50))
    before = key(data_dir="unpacked")
    Path("unpacked/UTKFace/.DS_Store").touch()
    assert key(data_dir="unpacked") == before != key()


def test_a_dangling_link_is_named(study):
    Path("data/UTKFace.tar.gz").unlink()
    Path("data/UTKFace.tar.gz").symlink_to("unmounted")
    with pytest.raises(InputError, match=r"cannot read .*UTKFace\.tar\.gz"):
        Plan({})


def test_pruning_without_the_copy_removes_nothing(study):
    study.run("snakemake " + next(Plan({}).runs[0].data.lineage()).file)
    with pytest.raises(InputError, match="Give the same `data_dir`"):
        prune.run({"data_dir": None})
    prune.run({})
    assert list(study.folder.glob("results/data/raw/*/originals.zip"))
