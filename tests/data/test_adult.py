import gzip
import zipfile

import numpy as np
import pytest

from attrveil.core.dataset import Dataset
from attrveil.data import adult
from attrveil.errors import InputError
from attrveil.papers.tradeoffs.theorems import js_divergence

PAPER = {
    "gender": (113, [[20988, 9539], [13026, 1669]], 0.210),
    "age": (104, [[18042, 2473], [15972, 8735]], 0.237),
    "education": (99, [[20447, 4248], [13567, 6960]], 0.164),
}


@pytest.mark.parametrize("sensitive", PAPER)
def test_matches_the_papers_splits_widths_and_tables(raw_adult, sensitive):
    width, table, distance = PAPER[sensitive]
    data = adult.prepare(raw_adult, sensitive)
    assert [s.x.shape for s in data.splits] == [(24130, width), (6032, width), (15060, width)]
    counts = sum(np.bincount(2 * s.a + s.y).reshape(2, 2) for s in data.splits)
    assert counts.tolist() == table
    assert js_divergence(counts) ** 0.5 == pytest.approx(distance, abs=5e-4)


def test_is_standardised_on_the_training_rows_alone(raw_adult):
    data = adult.prepare(raw_adult, "gender")
    deviations = data.train.x.std(axis=0, dtype=float)
    assert np.allclose(data.train.x.mean(axis=0, dtype=float), 0, atol=1e-5)
    assert np.all(np.isclose(deviations, 1, atol=1e-5) | (deviations == 0))
    assert np.abs(data.test.x.mean(axis=0)).max() > 0.01
    assert all(((data.test.x[:, group] > 0).sum(axis=1) == 1).all() for group in data.categories)


def test_survives_saving(raw_adult, tmp_path):
    data = adult.prepare(raw_adult, "education")
    data.save(tmp_path / "saved")
    loaded = Dataset.load(tmp_path / "saved")
    for name in ("target", "attribute", "notes", "categories"):
        assert getattr(loaded, name) == getattr(data, name)
    for before, after in zip(data.splits, loaded.splits, strict=True):
        assert all(map(np.array_equal, before.arrays.values(), after.arrays.values()))


def as_zip(folder, name, content):
    with zipfile.ZipFile(folder / "adult.zip", "a") as archive:
        archive.writestr(name, content)


def in_subfolder(folder, name, content):
    (folder / "adult").mkdir(exist_ok=True)
    (folder / "adult" / name).write_bytes(content)


def as_gzip(folder, name, content):
    (folder / f"{name}.gz").write_bytes(gzip.compress(content, 1))


def from_notepad(folder, name, content):
    (folder / name).write_bytes(b"\xef\xbb\xbf" + content.strip().replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("save", [as_zip, in_subfolder, as_gzip, from_notepad])
def test_a_users_copy_gives_the_original_files(raw_adult, tmp_path, monkeypatch, save):
    monkeypatch.setattr(adult, "PACKAGED", tmp_path / "nowhere")
    for name in adult.MD5:
        save(tmp_path, name, (raw_adult / name).read_bytes())
    adult.obtain(tmp_path / "out", tmp_path, download=False)
    for name in adult.MD5:
        assert (tmp_path / "out" / name).read_bytes() == (raw_adult / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("adult.data", r"not the published adult\.data"),
        ("adult.zip", r"cannot read adult\.data"),
        ("adult.test", r"but not adult\.data"),
    ],
)
def test_a_wrong_copy_is_refused_not_replaced(tmp_path, name, complaint):
    (tmp_path / name).write_text("39, State-gov, 77516\n")
    with pytest.raises(InputError, match=complaint):
        adult.obtain(tmp_path / "out", tmp_path, download=False)
    assert not (tmp_path / "out").exists()
