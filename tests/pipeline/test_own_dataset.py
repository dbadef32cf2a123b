"""A researcher's own file as a study's dataset: its own split, and images as pixels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from study import Study
from synthetic import make_images

from attrveil.core.dataset import Dataset, Split
from attrveil.errors import InputError
from attrveil.pipeline.job import load
from attrveil.pipeline.plan import Plan

ROLES = {"sensitive": "sex", "target": "y", "max_rows": None}


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study.create(tmp_path)

    def prepare(**keys):
        study.configure(**ROLES | keys)
        data = Plan({}).runs[0].data
        load(data.job.message(out=data.path))()
        return Dataset.load(Path(data.path))

    return prepare


def people(words, **changes):
    rng, rows = np.random.default_rng(0), 600
    columns = {"sex": rng.choice(["f", "m"], rows), "y": rng.choice(["no", "yes"], rows)}
    part = np.repeat(words, rows // len(words))
    sign = np.char.startswith(np.char.lower(part), "te") + rng.random(rows) / 2
    pd.DataFrame(columns | {"sign": sign, "part": part} | changes).to_csv("people.csv", index=False)
    return {"dataset": "people.csv", "split": "part"}


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        (["Train", "training ", "VAL", "test"], [300, 150, 150]),
        (["train", "train", "test"], pytest.approx([320, 80, 200], abs=4)),
    ],
)
def test_a_column_names_the_splits_and_is_no_feature(prepared, words, sizes):
    data = prepared(**people(words))
    assert list(map(len, data.splits)) == sizes
    assert data.test.x.shape[1] == 1
    assert data.test.x.min() > max(data.train.x.max(), data.validation.x.max())


@pytest.mark.parametrize(
    ("words", "keys", "complaint"),
    [
        (["train", "test", "holdout"], {}, "200 say something else, such as 'holdout'"),
        (["train", "val"], {}, "under two sensitive classes for test"),
        (["train", "test"], {"id": "client"}, "puts one person in two splits, 300 times"),
        (["train", "test"], {"split": "prat"}, "part"),
    ],
)
def test_a_split_that_cannot_be_used_is_refused(prepared, words, keys, complaint):
    with pytest.raises(InputError, match=complaint):
        prepared(**people(words, client=np.arange(600) % 300) | keys)


def test_a_folder_of_images_becomes_pixels_with_their_own_labels(prepared):
    rows = Split.joined(make_images(200).splits)
    Path("faces").mkdir()
    for index, image in enumerate(rows.x):
        Image.fromarray(image.transpose(1, 2, 0)).save(f"faces/{index}.png")
    labels = {"file": [f"{n}.png" for n in range(200)], "sex": rows.a, "y": rows.y}
    frame = pd.DataFrame(labels).astype(str)
    frame.loc[:9, "sex"] = ""
    frame.sample(frac=1, random_state=0).to_csv("labels.csv", index=False)
    keys = {"dataset": "faces", "label_table": "labels.csv"}

    found = Split.joined(prepared(**keys, image_size=8).splits)
    pairs = (
        {x.tobytes(): (y, a) for x, y, a in zip(s.x, s.y, s.a, strict=True)}
        for s in (found, rows.take(slice(10, None)))
    )
    assert next(pairs) == next(pairs)
    with pytest.raises(InputError, match="either an `image_size`"):
        prepared(**keys)
