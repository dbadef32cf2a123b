"""What releases have promised: their names, and that what they stored still opens.

The scripts in `formats/` made the fixtures, each with its own release. They are never changed.
"""

import inspect
import json
import re
import shutil
import tarfile
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from loans import make_loans, run

import attrveil
from attrveil import extend
from attrveil.cli import app
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.data.gallery import read_dataset
from attrveil.encoders.encoder import Encoder
from attrveil.files.column import column_of
from attrveil.inputs.people import person_keys
from attrveil.methods.registry import find_method
from attrveil.papers.focal.paper import FocalSetup
from attrveil.pipeline import config, experiment
from attrveil.pipeline.plan import Plan
from attrveil.report.selection import Selection
from attrveil.training.schedule import Schedule

ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests/formats"
RELEASES = [json.loads(path.read_bytes()) for path in sorted(FORMATS.glob("release-*.json"))]
FIRST = RELEASES[0]
CONFIG = {
    model.__name__: model
    for model in (
        *(config.Config, config.Cluster, config.Preset, config.Tolerance, experiment.Experiment),
        *(experiment.Resources, experiment.Needs, experiment.Embedding, Selection),
        *(Schedule, FocalSetup),
    )
}
PROTECTIONS = {
    1: "trees trees-keyed fare network network-quantised linear eraser noise-keyed "
    "noise-quantised-keyed embeddings image-model",
    2: "match match-given combined number eraser-alone text match-embeddings match-number "
    "match-text match-commas given caveats repeats",
}

BOTH = "--sensitive sex --sensitive région --pool région=NA,EU"
CHANNEL = "--id client --max-advantage 0.3 --set folds=2"

each_release = pytest.mark.parametrize("released", RELEASES)


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """What each release stored, by its number."""
    folders = {number: tmp_path_factory.mktemp("release") for number in PROTECTIONS}
    for number, folder in folders.items():
        with tarfile.open(FORMATS / f"release-{number}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folders


@pytest.fixture
def stored(releases):
    return releases[1]


def rules():
    files = (ROOT / "Snakefile", *sorted(ROOT.glob("workflow/*/*.smk")))
    return re.findall(r"^rule (\w+):", "".join(path.read_text() for path in files), re.M)


def manifests(folder):
    return "".join(path.read_text("utf-8") for path in folder.rglob("encoder.json"))


def words_of(command):
    return [word for option in command.params for word in (*option.opts, *option.secondary_opts)]


def arguments_of(module, name):
    return list(inspect.signature(attrgetter(name)(module)).parameters)


def keys_of(model):
    return {field.alias or name for name, field in model.model_fields.items()}


def names_in(value):
    """The paths of all the keys in some JSON."""
    if isinstance(value, list):
        return {name for item in value for name in names_in(item)}
    if not isinstance(value, dict):
        return set()
    return {*value} | {f"{key}.{name}" for key, item in value.items() for name in names_in(item)}


@each_release
def test_the_released_commands_keep_their_options(released):
    commands = typer.main.get_command(app).commands
    for name, words in released["commands"].items():
        assert set(words) <= set(words_of(commands[name]))


@each_release
def test_the_released_python_names_keep_their_arguments(released):
    assert {name.partition(".")[0] for name in released["python"]} <= set(attrveil.__all__)
    assert all(hasattr(extend, name) for name in released["extend"])
    for module, functions in ((attrveil, "python"), (extend, "extend functions")):
        for name, arguments in released[functions].items():
            ours = inspect.signature(attrgetter(name)(module)).parameters
            by_place = [one.name for one in ours.values() if one.kind is not one.KEYWORD_ONLY]
            assert set(arguments) <= set(ours)
            assert by_place[: len(arguments)] == arguments[: len(by_place)]


@each_release
def test_the_released_config_keeps_its_keys(released):
    for name, keys in released["config"].items():
        assert set(keys) <= keys_of(CONFIG[name])
    for name, keys in released["methods"].items():
        assert set(keys) <= keys_of(find_method(name))
    assert all((ROOT / f"config/presets/{name}.yaml").exists() for name in released["presets"])


@each_release
def test_the_released_targets_of_make_and_snakemake_remain(released):
    makefile = (ROOT / "Makefile").read_text()
    assert set(released["make"]) <= set(re.findall(r"^([\w-]+):", makefile, re.M))
    assert set(released["snakemake"]) <= set(rules())


def test_audit_json_keeps_its_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_loans(2000).to_csv("loans.csv", index=False)
    make_loans(2000, seed=2).to_csv("later.csv", index=False)
    loans = "loans.csv --sensitive sex --target repaid --max-advantage 1"
    commands = {
        "audit": f"audit {loans}",
        "protect": f"protect {loans} --set folds=2 --keep since",
        "audit --encoder": "audit later.csv --encoder protect --max-advantage 1",
    }
    for name, command in commands.items():
        folder = Path(name.replace(" ", ""))
        run(f"{command} --out {folder}")
        written = names_in(json.loads((folder / "audit.json").read_bytes()))
        assert set(FIRST["audit.json"][name]) <= written


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("match", "protect loans.csv --sensitive sex --id client --learn-from since"),
        ("number", f"protect loans.csv {BOTH} --target income {CHANNEL}"),
        (
            "caveats",
            f"protect visits.csv {BOTH} --leave-out région=None --target repaid --keep height "
            + CHANNEL,
        ),
        ("audit", "audit visits.csv --sensitive sex --id client --max-advantage 1"),
    ],
)
def test_audit_json_keeps_the_names_of_the_second_release(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans = make_loans(3000)
    loans.assign(client=[f"c-{n}" for n in range(3000)]).to_csv("loans.csv", index=False)
    visits = pd.concat([loans.assign(client=loans["sex"] + loans.index.astype(str))] * 2)
    visits.sort_values("sex").to_csv("visits.csv", index=False)
    run(f"{command} --out out", code=3 if "--keep" in command else 0)
    written = names_in(json.loads(Path("out/audit.json").read_bytes()))
    lost = set(RELEASES[1]["audit.json"][name]) - written
    # Which attackers are listed there depends on which attack came out stronger.
    assert [name for name in lost if "kept_with_release.validation_accuracies." not in name] == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["caveats", "repeats"])
def test_stored_caveats_open_and_are_repeated(name, releases, tmp_path, monkeypatch):
    monkeypatch.chdir(releases[2] / "protections")
    recorded = json.loads(Path(name, "audit.json").read_bytes())
    protection = attrveil.load(name)
    assert len(recorded["caveats"]) >= 3
    assert set(recorded["caveats"]) <= set(protection.audit.notes)
    assert (protection.audit.met, protection.audit.finding) == (
        recorded["met"],
        recorded["finding"],
    )
    protection.save(tmp_path / "again")
    for folder in (name, tmp_path / "again"):
        said = run(f"apply {folder} rows.csv --out {tmp_path}/out.csv --force")
        assert all(caveat in said for caveat in recorded["caveats"])
        assert attrveil.load(folder).audit == protection.audit


@pytest.mark.parametrize(("number", "name"), [(1, "trees"), (2, "match"), (2, "number")])
def test_a_released_protection_is_audited_on_new_rows(number, name, releases, tmp_path):
    rows = make_loans(3000, seed=5).assign(client=[f"c-{n}" for n in range(3000)])
    rows.to_csv(tmp_path / "new.csv", index=False)
    folder = releases[number] / "protections" / name
    run(f"audit {tmp_path}/new.csv --encoder {folder} --out {tmp_path}/check")
    found = json.loads((tmp_path / "check/audit.json").read_bytes())
    assert found["attack_advantage_low"] <= found["certified_advantage"] < 0.4


@pytest.mark.xdist_group("embeddings")  # two of them import transformers, which is slow
@pytest.mark.parametrize(
    ("number", "name"), [(n, name) for n, names in PROTECTIONS.items() for name in names.split()]
)
def test_a_released_protection_gives_its_recorded_output(
    number, name, releases, tmp_path, monkeypatch
):
    monkeypatch.chdir(releases[number] / "protections")
    arguments = json.loads(Path("arguments.json").read_bytes())[name]
    run(f"apply {name} {arguments} --out {tmp_path}/out.csv")
    ours, recorded = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(f"{name}.csv")
    pd.testing.assert_frame_equal(ours, recorded, atol=1e-4)  # processors round differently


@pytest.mark.parametrize("name", ["grl", "kernel-sarl", "focal-entropy"])
def test_a_released_encoder_gives_its_recorded_output(name, stored):
    encoder = Encoder.load(stored / "encoders" / name)
    recorded = np.load(stored / "encoders" / f"{name}.npz")
    assert len(recorded) == 1 + 2 * len(encoder.releases)
    for label, release in encoder.releases.items():
        z = encoder.transform(recorded["x"], label, stream(0))
        assert np.allclose(z, recorded[label], atol=1e-4)
        assert np.allclose(
            release.predict(z, stream(0)), recorded[f"{label} prediction"], atol=1e-4
        )


def test_a_released_dataset_and_its_encoder_of_match_give_the_recorded_output(releases):
    folder = releases[2] / "results"
    dataset, encoder = Dataset.load(folder / "dataset"), Encoder.load(folder / "match")
    assert (dataset.other_targets, len(dataset.marked_numbers)) == (["height>170"], 1)
    drawn = encoder.releases["matched"].draw_batch(dataset.test, stream(0))
    assert np.allclose(drawn, np.load(folder / "match.npy"), atol=1e-4)


def test_the_fixtures_hold_every_kind_of_part_of_format_1(stored):
    kinds = json.loads((FORMATS / "parts-1.json").read_bytes())
    assert set(re.findall(r'"part": "(\w+)"', manifests(stored))) == set(kinds)


def test_the_fixtures_hold_all_that_format_2_added(releases):
    text = manifests(releases[2])
    parts = ["Curves", "Matches", "Profile", "StandIns"]
    fields = "stretch caveats own_units target_ends given_values combined given text learn_from"
    assert all(f'"{name}"' in text for name in (*parts, *fields.split()))


def test_cells_are_read_as_when_their_digests_and_draws_were_made():
    recorded = RELEASES[1]["read"]
    assert list(person_keys(column_of(recorded["cells"]))) == recorded["ids"]
    for mark in ".,":
        column = column_of(recorded["cells"], mark)
        assert list(column.keys.each) == recorded["keys"][mark]
        assert list(map(str, column.numbers)) == recorded["numbers"][mark]


def test_released_images_and_datasets_open(stored):
    dataset = Dataset.load(stored / "data/dataset")
    from_gallery = read_dataset(stored / "data/gallery", "age")
    assert [split.x.shape for split in dataset.splits] == [(n, 3, 8, 8) for n in (51, 13, 16)]
    assert np.array_equal(dataset.test.a, from_gallery.test.a)


def test_a_config_of_format_1_still_plans(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMATS, tmp_path / "formats") / "study-1")
    assert len({run.method_name for run in Plan({}).runs}) == 17
