"""UCI Adult (Becker and Kohavi, CC BY 4.0), prepared as in Zhao et al. 2020, appendix C.2."""

import gzip
import hashlib
import re
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import chardet
import numpy as np
import pandas as pd

from attrveil.core.arrays import mean_and_scale
from attrveil.core.dataset import Dataset, LabelNames, Split, target_and_attribute
from attrveil.core.randomness import stream
from attrveil.data.download import Remote, fetch
from attrveil.errors import InputError

ARCHIVE = Remote(
    "adult.zip",
    "https://archive.ics.uci.edu/static/public/2/adult.zip",
    "sha256:7537312dd56c2b98035880805ce99e68183a30ee468aa5329d6df0fbb3cc21bb",
)
MD5 = {
    "adult.data": "5d7c39d7b8804f071cdd1f2a7c460872",
    "adult.test": "35238206dfdf7f1fe215bbb874adecdc",
}
PACKAGED = Path(__file__).parent / "files"
ADVICE = f"Get it from {ARCHIVE.url}, or unset `data_dir` to use the packaged copy."

COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status"),
    *("occupation", "relationship", "race", "gender", "capital-gain", "capital-loss"),
    *("hours-per-week", "native-country", "income"),
]
NUMERIC = ["fnlwgt", "education-num", "capital-gain", "capital-loss", "hours-per-week"]
AGE_EDGES = [18, *range(25, 70, 5)]
# No other set gives the paper's Table 3.
COLLEGE = ["Some-college", "Bachelors", "Masters", "Doctorate"]

INCOME = ["<=50K", ">50K"]
LABELS = {
    "gender": LabelNames(INCOME, ["Male", "Female"]),
    "age": LabelNames(INCOME, ["35 or under", "Over 35"]),
    "education": LabelNames(INCOME, ["Other", "College"]),
}
# What else a release can be asked for. Each is a fact about one of the input columns.
OTHER_TARGETS = {
    "over-35": lambda people: people["age"] > 35,
    "degree": lambda people: people["education-num"] >= 13,
    "over-40-hours": lambda people: people["hours-per-week"] > 40,
    "private-sector": lambda people: people["workclass"] == "Private",
    "married": lambda people: people["marital-status"] == "Married-civ-spouse",
}
EDUCATION_NOTE = (
    "Where Adult's education is hidden, education-num stays among the inputs as in the paper, "
    "although it determines the hidden label."
)


def obtain(out: Path, data_dir: Path | None, download: bool) -> None:
    """Write both original files to `out`: the user's copy, else the publisher's or packaged one."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [data_dir, data_dir / "adult"] if data_dir else []
        if not any(_find(name, folders) for name in MD5):
            folders = [fetch(ARCHIVE, Path(scratch)).parent if download else PACKAGED]
        contents = {name: _read(name, folders) for name in MD5}
    out.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (out / name).write_bytes(content)


def _find(name: str, folders: list[Path]) -> Path | None:
    forms = (name, f"{name}.gz", ARCHIVE.name)
    return next((f / form for f in folders for form in forms if (f / form).is_file()), None)


def _read(name: str, folders: list[Path]) -> bytes:
    path = _find(name, folders)
    if path is None:
        raise InputError(f"{folders[0]} holds part of Adult but not {name}. {ADVICE}")
    try:
        content = (zipfile.Path(path, name) if path.suffix == ".zip" else path).read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
    except (OSError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read {name} from {path}: {error}. {ADVICE}") from error
    # Undo what editors and Git do to text. Both originals end in one blank line.
    text = content.decode(chardet.detect(content)["encoding"] or "utf-8", "replace")
    content = (re.sub(r"\s*[\r\n]\s*", "\n", text.strip()) + "\n\n").encode()
    found = hashlib.md5(content, usedforsecurity=False).hexdigest()
    if found != MD5[name]:
        raise InputError(f"{path} is not the published {name} (md5 {found}). {ADVICE}")
    return content


def prepare(raw: Path, sensitive: str, other_targets: Sequence[str] = ()) -> Dataset:
    options = {"names": COLUMNS, "skipinitialspace": True, "na_values": "?", "comment": "|"}
    table = pd.concat({name: pd.read_csv(raw / name, **options) for name in MD5})
    clean = table.dropna()
    y = clean["income"].str.startswith(">50K")
    a = {
        "gender": clean["gender"] == "Female",
        "age": clean["age"] > 35,
        "education": clean["education"].isin(COLLEGE),
    }[sensitive]

    # The categories come from the uncleaned rows. The paper's number of inputs counts the work
    # class Never-worked, although cleaning removes all of its rows.
    table["age"] = np.searchsorted(AGE_EDGES, table["age"])
    categorical = [c for c in COLUMNS if c not in (*NUMERIC, "income", sensitive)]
    blocks = [pd.get_dummies(table[column]).loc[clean.index] for column in categorical]
    x = np.hstack([*blocks, clean[NUMERIC]]).astype(np.float64)
    ends = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()

    known = len(clean.loc["adult.data"])
    order = stream(0, "validation").permutation(known)
    validation, train, test = order[: known // 5], order[known // 5 :], np.arange(known, len(x))
    mean, scale = mean_and_scale(x[train])
    rows = Split(((x - mean) / scale).astype(np.float32), y.to_numpy(int), a.to_numpy(int))
    if other_targets:
        others = np.column_stack([OTHER_TARGETS[name](clean) for name in other_targets])
        rows = replace(rows, others=others.astype(int))
    return Dataset(
        rows.take(train),
        rows.take(validation),
        rows.take(test),
        *target_and_attribute(LABELS[sensitive]),
        categories=[list(range(ends[i], ends[i + 1])) for i in range(len(blocks))],
        notes=[EDUCATION_NOTE] if sensitive == "education" else [],
        other_targets=list(other_targets),
        digests={name: f"md5:{digest}" for name, digest in MD5.items()},
    )
