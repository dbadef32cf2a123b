"""From a publisher's files to a Dataset, through the pipeline's own steps."""

import io
import os
import pickle
import tarfile
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from publishers import (
    BAD_NAME,
    BROKEN,
    DIGITS,
    celeba_files,
    cifar_files,
    cifar_parts,
    picture,
    utkface_files,
    write_celeba,
    write_folder,
    write_tar,
    write_zip,
)

from attrveil.core.dataset import Dataset
from attrveil.core.target import MultiLabel
from attrveil.data import originals
from attrveil.data.catalogue import Record
from attrveil.data.splitting import split_records
from attrveil.errors import InputError
from attrveil.pipeline.steps import decode, download, preprocess

FACES = utkface_files()


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(remote, folder):
        raise InputError(f"would download {remote.name}")

    monkeypatch.setattr(originals, "fetch", refuse)


def prepared(data_dir, dataset="utkface", sensitive="ethnicity", size=16, identities=None):
    out = Path(tempfile.mkdtemp(dir=data_dir.parent))
    raw, images, data = (str(out / name) for name in ("raw", "images", "data"))
    download.run(dataset, {}, raw, str(data_dir), download=False)
    decode.run(dataset, size, identities, None, raw, images)
    preprocess.run(dataset, sensitive, [], None, images, data)
    return Dataset.load(Path(data))


def same(first, second):
    pairs = zip(first.splits, second.splits, strict=True)
    return first.digests == second.digests and all(
        np.array_equal(one.arrays[name], other.arrays[name])
        for one, other in pairs
        for name in "xya"
    )


@pytest.fixture
def faces(tmp_path):
    write_tar(tmp_path / "packed/UTKFace.tar.gz", FACES)
    return prepared(tmp_path / "packed")


def test_utkface_is_labelled_and_split(faces, tmp_path):
    assert [split.x.shape for split in faces.splits] == [(n, 3, 16, 16) for n in (128, 32, 40)]
    x, y, a = (np.concatenate([getattr(split, name) for split in faces.splits]) for name in "xya")
    assert x.dtype == np.uint8
    red = (x[:, 0].mean(axis=(1, 2)) - x[:, 1].mean(axis=(1, 2))) > 30
    assert (red != a).sum() == 2, "only the two oddly named files have no tint"
    assert y.sum() == sum(name.split("_")[1] == "1" for name in FACES) - 1
    ages = prepared(tmp_path / "packed", sensitive="age")
    assert sum(s.a.sum() for s in ages.splits) == 1 + sum("/36_" in name for name in FACES)


def test_identical_files_share_a_split(faces):
    contents = [{row.tobytes() for row in split.x} for split in faces.splits]
    assert sum(map(len, contents)) == len(set().union(*contents)) == 162


def test_skipped_records_are_counted_and_listed(faces, tmp_path):
    notes = " ".join(faces.notes)
    assert "partial: it has 200 usable images, not 23,705" in notes
    assert "(bad name: 1, undecodable image: 1)" in notes
    assert BAD_NAME not in notes
    [listing] = tmp_path.glob("*/images/skipped.csv")
    assert listing.read_text().splitlines()[1:] == [
        f"undecodable image,./{BROKEN}",
        f"bad name,./{BAD_NAME}",
    ]


def test_attributes_share_one_copy_of_the_pixels(faces, tmp_path):
    assert os.path.samefile(*tmp_path.glob("*/*/train-x.npy"))  # noqa: PTH121


CLUTTER = {"UTKFace/.DS_Store": b"1", "__MACOSX/UTKFace/._a.jpg": b"2", "UTKFace/Thumbs.db": b"3"}
TWICE = {f"again/{name}": content for name, content in FACES.items()}


@pytest.mark.parametrize(
    ("write", "place", "files", "data_dir"),
    [
        (write_folder, "copy", FACES | CLUTTER, "copy"),
        (write_folder, "copy", FACES, "copy/UTKFace"),
        (write_folder, "copy/utkface", FACES, "copy"),
        (write_zip, "copy/utkface/utkface.ZIP", dict(reversed(FACES.items())) | CLUTTER, "copy"),
        (
            write_zip,
            "copy/UTKFace.zip",
            {n.replace("/", "\\"): c for n, c in FACES.items()},
            "copy",
        ),
        (write_folder, "copy/archive", FACES, "copy"),
        (write_zip, "copy/utkface-new.zip", FACES, "copy"),
        (write_zip, "copy/utkface/archive.zip", FACES, "copy"),
        (write_tar, "copy/UTKFace.tgz", FACES | TWICE, "copy"),
    ],
)
def test_any_packing_gives_the_same_dataset(faces, tmp_path, write, place, files, data_dir):
    write(tmp_path / place, files)
    repacked = prepared(tmp_path / data_dir)
    assert same(repacked, faces)
    assert repacked.notes == faces.notes


def test_an_archive_writes_nothing_and_reads_nothing_outside(faces, tmp_path):
    (secret := tmp_path / "secret").write_bytes(next(iter(FACES.values())))
    (tmp_path / "copy").mkdir()
    with tarfile.open(tmp_path / "copy/UTKFace.tar", "w") as tar:
        for name, content in (FACES | {"../../up": b"", f"{tmp_path}/absolute": b""}).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        link = tarfile.TarInfo("UTKFace/20_0_0_link.jpg")
        link.type, link.linkname = tarfile.SYMTYPE, str(secret)
        tar.addfile(link)
    assert same(prepared(tmp_path / "copy"), faces)
    assert not [p for p in tmp_path.parent.rglob("*") if p.name in ("up", "absolute")]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:20000]), "UTKFace.tar.gz is damaged"),
        (lambda path: path.write_text("<html>Quota exceeded"), "UTKFace.tar.gz is damaged"),
        (lambda path: write_tar(path, {}), "holds no files"),
        (lambda path: write_tar(path, {"a.txt": b""}), r"too few images.*bad name: 1"),
        (lambda path: write_tar(path, {"a/x.jpg": b"1", "b/x.jpg": b"2"}), "two different files"),
        (lambda path: path.unlink(), "would download UTKFace.tar.gz"),
    ],
)
def test_a_copy_that_cannot_be_used(tmp_path, damage, complaint):
    write_tar(tmp_path / "copy/UTKFace.tar.gz", FACES)
    damage(tmp_path / "copy/UTKFace.tar.gz")
    with pytest.raises(InputError, match=complaint):
        prepared(tmp_path / "copy")
    assert not [*tmp_path.glob("*/images"), *tmp_path.rglob("*.partial")]


@given(st.lists(st.integers(0, 150), min_size=1, max_size=300), st.randoms())
def test_a_split_keeps_equal_contents_together_in_any_order(contents, random):
    def split(rows):
        records = [Record(str(row), 0, {}) for row in rows]
        parts = split_records(records, [bytes([contents[row]]) for row in rows])
        return [[rows[index] for index in part] for part in parts]

    rows = list(range(len(contents)))
    parts = split(rows)
    assert parts == split(random.sample(rows, len(rows)))
    assert sorted(row for part in parts for row in part) == rows
    assert sum(len({contents[row] for row in part}) for part in parts) == len(set(contents))


def test_the_split_has_the_papers_sizes():
    digests = [(row % 23_300).to_bytes(2) for row in range(23_705)]
    parts = split_records([Record("", 0, {})] * len(digests), digests)
    assert list(map(len, parts)) == [15_171, 3_793, 4_741]


def cifar(tmp_path, files):
    write_tar(tmp_path / "copy/cifar-100-python.tar.gz", files)
    return prepared(tmp_path / "copy", "cifar100", "fine_class", size=32)


def test_cifar_keeps_its_pixels_and_its_test_set(tmp_path):
    data = cifar(tmp_path, cifar_files(cifar_parts()))
    assert [len(split.a) for split in data.splits] == [80, 20, 30]
    published = {
        picture(row, (32, 32), 50).transpose(2, 0, 1).tobytes(): DIGITS.target[row]
        for row in range(100, 130)
    }
    assert {x.tobytes(): a for x, a in zip(data.test.x, data.test.a, strict=True)} == published
    assert (data.train.y == data.train.a // 2).all()
    assert (data.target.names[1], data.attribute.names[3]) == ("pair_1", "digit_3")


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_cifar_saved_again_by_python_3(tmp_path, protocol):
    again = cifar_files(cifar_parts(), lambda part: pickle.dumps(part, protocol))
    assert same(cifar(tmp_path, again), cifar(tmp_path, cifar_files(cifar_parts())))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickle_runs_no_code(tmp_path):
    parts = cifar_parts() | {"meta": {"fine_label_names": Touch(tmp_path / "touched")}}
    with pytest.raises(InputError, match=r"'meta' cannot be used: it would run _?io\.open"):
        cifar(tmp_path, cifar_files(parts, pickle.dumps))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"train": {"data": np.array([None])}}, "something other than bytes"),
        ({"train": {"data": np.zeros((1, 3072), np.uint8), "labels": [0]}}, "not CIFAR-100"),
        ({"test": [1]}, "'test' cannot be used"),
    ],
)
def test_other_pickles_are_refused(tmp_path, change, complaint):
    with pytest.raises(InputError, match=complaint):
        cifar(tmp_path, cifar_files(cifar_parts() | change, lambda part: pickle.dumps(part, 4)))


def celeba(folder, **options):
    return prepared(folder, "celeba", "identity", **options)


def test_celeba_is_split_within_each_identity(tmp_path):
    write_celeba(tmp_path / "copy/celeba")
    data = celeba(tmp_path / "copy")
    assert data.target == MultiLabel(("Odd", "High_Digit", "Has_Loop"))
    for y, a in ((split.y, split.a) for split in data.splits):
        assert set(a) == set(range(10))
        assert np.array_equal(y[:, :2], np.column_stack([a % 2, a >= 5]))
    assert "partial: it has 150 usable images" in data.notes[0]
    assert "list_attr_celeba.txt differs from the published one" in data.notes[1]

    fewer = celeba(tmp_path / "copy", identities=6)
    counts = sorted(np.bincount(DIGITS.target[:150]))
    assert (fewer.attribute.classes, fewer.test.a.max()) == (6, 5)
    assert sum(len(split.a) for split in fewer.splits) == sum(counts[-6:])


@pytest.mark.parametrize(
    ("suffix", "resave"),
    [
        (".txt", lambda text: text.replace("\r\n", "\n").encode("utf-16")),
        (".txt", lambda text: (text.replace(" ", "\t") + "\r\n\r\n").encode("utf-8-sig")),
        (
            ".csv",
            lambda text: "\n".join(
                ",".join(line.split())
                for line in text.replace("170\r\nOdd", "image_id Odd").splitlines()
            ).encode(),
        ),
    ],
)
def test_celebas_labels_as_people_save_them(tmp_path, suffix, resave):
    write_celeba(tmp_path / "clean")
    labels, images = celeba_files()
    labels = {name.replace(".txt", suffix): resave(raw.decode()) for name, raw in labels.items()}
    write_folder(tmp_path / "copy", labels | images)
    assert same(celeba(tmp_path / "copy"), celeba(tmp_path / "clean"))


def test_celebas_names_stay_with_their_columns(tmp_path):
    write_celeba(tmp_path / "copy")
    file, clean = tmp_path / "copy/list_attr_celeba.txt", celeba(tmp_path / "copy")
    rows = [line.split() for line in file.read_text().splitlines()[2:]]
    body = "".join(f"{name},{','.join(f'{sign}.0' for sign in signs)}\n" for name, *signs in rows)
    file.write_text(f'image,Odd,High Digit,"Loop, closed"\n{body}')
    data = celeba(tmp_path / "copy")
    assert data.target.names == ("Odd", "High Digit", "Loop, closed")
    assert np.array_equal(data.test.y, clean.test.y)

    file.write_text(f"Odd High Digit Has Loop\n{body}")
    with pytest.raises(InputError, match="no line that names each column"):
        celeba(tmp_path / "copy")


def test_celeba_in_its_publishers_folders(tmp_path):
    write_celeba(tmp_path / "clean")
    labels, images = celeba_files()
    write_folder(tmp_path / "copy/CelebA/Anno", labels)
    write_zip(tmp_path / "copy/CelebA/Img/img_align_celeba.zip", images)
    assert same(celeba(tmp_path / "copy"), celeba(tmp_path / "clean"))


def test_an_empty_folder_is_no_copy(tmp_path):
    (tmp_path / "copy/utkface").mkdir(parents=True)
    with pytest.raises(InputError, match="would download"):
        prepared(tmp_path / "copy")


def test_an_image_without_valid_labels_is_skipped(tmp_path):
    write_celeba(tmp_path / "copy")
    file = tmp_path / "copy/list_attr_celeba.txt"
    file.write_bytes(file.read_bytes().replace(b"000007.jpg -1", b"000007.jpg ?"))
    assert "(no valid labels: 1)" in " ".join(celeba(tmp_path / "copy").notes)


def test_decoding_holds_no_split_in_memory(tmp_path):
    write_celeba(tmp_path / "copy", 400)
    tracemalloc.start()
    data = celeba(tmp_path / "copy", size=128)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.train.x.nbytes / 2
