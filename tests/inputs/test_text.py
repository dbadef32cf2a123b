"""`--text`, with a small sentence model of random weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import run
from publishers import WORDS, write_sentence_model, write_tiny_model
from study import Study

import attrveil
from attrveil.files.table import Table
from attrveil.inputs import embeddings
from attrveil.networks.sentences import Sentences

pytestmark = pytest.mark.xdist_group("embeddings")  # transformers is slow to import


def make_moments(rows, seed=0):
    """The first word gives away the gender, the second the target, and the rest are noise."""
    rng = np.random.default_rng(seed)
    gender, social = rng.integers(2, size=(2, rows))
    noise = rng.choice(WORDS[4:], (rows, 3))
    words = np.column_stack([np.take(WORDS, gender), np.take(WORDS, 2 + social), noise])
    return pd.DataFrame({"text": map(" ".join, words), "gender": gender, "social": social})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sentence_model(Path("model"))
    make_moments(1200).to_csv("moments.csv", index=False)


def test_the_three_commands():
    options = "moments.csv --sensitive gender --text text --embedding model"
    run(f"audit {options} --out a")
    assert json.loads(Path("a/audit.json").read_bytes())["attack_advantage"] > 0.9
    run(f"protect {options} --target social --max-advantage 0.25 --set folds=2 --out p")
    shutil.rmtree("model")
    new = make_moments(1000, seed=1)
    new[["text"]].to_csv("new.csv", index=False)
    run("apply p new.csv --out out.csv")
    released = pd.read_csv("out.csv")
    assert np.mean(released["prediction"] == new["social"]) > 0.8
    assert attrveil.certify(released["code"], new["gender"]).advantage < 0.4
    assert "text" not in released
    assert not list(Path().glob(".*.embeddings"))
    assert attrveil.load("p").apply({"text": "she alone"}).shape == (1, 4)


def test_match_releases_the_embedding_and_no_word():
    run("protect moments.csv --sensitive gender --text text --embedding model --out p")
    run("apply p moments.csv --out out.csv")
    assert set(pd.read_csv("out.csv")) == {"social", *(f"text[{n}]" for n in range(32))}


def test_a_study():
    keys = {"dataset": "moments.csv", "sensitive": "gender", "target": "social", "text": ["text"]}
    study = Study.create(
        Path("study").absolute(), **keys, embedding={"model": "model"}, methods={"pca": {}}
    )
    for name in ("model", "moments.csv"):
        shutil.move(name, "study")
    study.run("snakemake data")
    [prepared] = Path("study/results/data/prepared").iterdir()
    assert np.load(next(prepared.glob("train*x*.npy"))).shape == (480, 32)


def test_an_embedding_does_not_depend_on_its_batch_and_long_texts_are_counted():
    cells, notes = pd.Series(["he", "she friends " * 20, None, "he"]), []
    model = embeddings.Embedder(Path("model"), Path("store"), ("text",))
    together = model.with_texts(Table(cells.to_frame("text")), notes).cells.iloc[:, 1:].to_numpy()
    assert np.allclose(together[0], model.sentences(["he"])[0], atol=1e-5)
    assert np.allclose(np.linalg.norm(together, axis=1), 1)
    assert [note.worded().split(" are ")[0] for note in notes] == ["1 texts in 'text'"]


def test_an_interrupted_embedding_resumes(monkeypatch):
    embed, embedded, limit = Sentences.__call__, [], 100

    def interruptible(self, piece):
        if len(embedded) >= limit:
            raise KeyboardInterrupt
        embedded.extend(piece)
        return embed(self, piece)

    monkeypatch.setattr(embeddings, "PIECE", 50)
    monkeypatch.setattr(Sentences, "__call__", interruptible)
    command = "audit moments.csv --sensitive gender --text text --embedding model --out a"
    run(command, code=130)
    limit = np.inf
    run(command)
    assert sorted(embedded) == sorted(set(pd.read_csv("moments.csv")["text"])), "each text once"


def test_a_model_of_images_is_refused():
    write_tiny_model("eyes")
    command = "audit moments.csv --sensitive gender --text text --embedding eyes --out a"
    assert "model" in run(command, code=2)
