import importlib
import os
import pkgutil
from dataclasses import dataclass

import pytest
from synthetic import fitted, make_dataset

import attrveil
from attrveil.core import storage
from attrveil.core.disk import atomically
from attrveil.core.stored_names import STORED_NAMES
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.stages import Stage
from attrveil.errors import InputError
from attrveil.methods.linear.pca import Pca


def test_every_class_that_holds_something_has_one_stored_name():
    for module in pkgutil.walk_packages(attrveil.__path__, "attrveil."):
        importlib.import_module(module.name)
    ours = {
        place
        for place, kind in storage._IMPORTED.items()
        if place.startswith("attrveil.") and kind.__dataclass_fields__
    }
    abstract = {
        "attrveil.encoders.release:Release",
        "attrveil.encoders.matches:Matching",
        "attrveil.synthesis.rules:Rule",
        "attrveil.protection.stored.saved:SavedProtection",
        "attrveil.protection.match.matcher:Matcher",
        "attrveil.protection.match.protection:MatchProtection",
    }
    assert sorted(ours - abstract) == sorted(STORED_NAMES.values())


@dataclass(frozen=True, eq=False)
class Affine(Stage):
    """A user's class, with the name of one of ours."""

    factor: float


def test_a_users_class_cannot_take_the_place_of_ours(tmp_path):
    ours = fitted(Pca(), make_dataset()).encoder.trunk[0]
    Encoder((Affine(2.0), ours), {}).save(tmp_path / "saved")
    assert [type(stage) for stage in Encoder.load(tmp_path / "saved").trunk] == [Affine, type(ours)]


@pytest.mark.parametrize(
    ("file", "damage", "complaint"),
    [
        (
            "encoder.json",
            lambda b: b.replace(b'"format_version": ', b'"format_version": 9'),
            "Upgrade",
        ),
        ("encoder.json", lambda b: b[:50], "damaged"),
        ("encoder.json", lambda b: b.replace(b'"Affine"', b'"os:system"'), "needs the class"),
        ("tensors.safetensors", lambda b: b[:50], "damaged"),
    ],
)
def test_a_damaged_or_newer_encoder_is_refused(tmp_path, file, damage, complaint):
    fitted(Pca(), make_dataset()).encoder.save(tmp_path / "saved")
    path = tmp_path / "saved" / file
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=complaint):
        Encoder.load(tmp_path / "saved")


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    def interrupted():
        with atomically(tmp_path / "result") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result", "old")]


def test_only_a_file_that_is_open_for_writing_is_synced(tmp_path, monkeypatch):
    """Windows refuses any other. Writing no bytes fails in the same cases everywhere."""
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.write(descriptor, b"")))
    with atomically(tmp_path / "result") as scratch:
        scratch.write_text("new")
    assert (synced, (tmp_path / "result").read_text()) == ([0], "new")
