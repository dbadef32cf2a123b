"""Writes `release-2.tar.xz` and `release-2.json`, for what release 3bf0b15 added.

In a checkout of that commit, with this file in place of its own:

    PYTHONPATH=tests python tests/formats/make_fixtures_2.py

It is kept to show how the fixtures were made. Never make them again with newer code.
"""

import json
import os
import re
import shutil
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from attrveil.inputs.values import read_keys, read_numbers
from loans import make_loans, run
from publishers import WORDS, write_sentence_model
from study import Study
from test_interface import CONFIG, FORMATS, ROOT, arguments_of, keys_of, names_in, rules, words_of

import attrveil
from attrveil import extend
from attrveil.cli import app
from attrveil.core.dataset import Dataset
from attrveil.core.randomness import stream
from attrveil.encoders.encoder import Encoder
from attrveil.inputs.people import person_keys
from attrveil.methods.registry import METHODS, find_method
from attrveil.pipeline.scaffold import write_study

LOANS = "loans.csv --sensitive sex --drop note"
CHANNEL = "--max-advantage 0.3 --set folds=2 --id client"
ARRAY_ROWS = "rows.npy --labels rows.csv"

# By name: the arguments of `protect`, and those of `apply`.
PROTECTIONS = {
    "match": (f"{LOANS} --id client --learn-from since", "rows.csv --keep client"),
    "match-given": (
        f"{LOANS} --id client --method match --target repaid --given 'height>170'",
        "rows.csv",
    ),
    "combined": (
        f"{LOANS} --target repaid --sensitive 'height>170' --combined --given repaid {CHANNEL}",
        "rows.csv",
    ),
    "number": (
        f"{LOANS} --sensitive région --pool région=NA,EU --target income {CHANNEL}",
        "rows.csv",
    ),
    "eraser-alone": (f"{LOANS} --drop client --method leace", "rows.csv --seed 0"),
    "text": (
        f"loans.csv --sensitive sex --target repaid --text note --embedding model {CHANNEL}",
        "rows.csv",
    ),
    "match-embeddings": ("loans.npy --labels loans.csv --sensitive sex", ARRAY_ROWS),
    "match-number": (f"{LOANS} --id client --method match --target income", "rows.csv"),
    "match-text": (
        "loans.csv --sensitive sex --text note --embedding model --id client",
        "rows.csv --keep client",
    ),
    "match-commas": ("loans-commas.csv --sensitive sex --drop note", "rows-commas.csv --shuffle"),
    "given": (f"{LOANS} --target repaid --given région {CHANNEL}", "rows.csv --keep client"),
    "caveats": (
        "visits.csv --sensitive sex --sensitive région --pool région=EU,NA --leave-out région=None "
        f"--target repaid --drop note --keep height {CHANNEL}",
        "rows.csv --keep height",
    ),
    "repeats": (
        "visits.csv --sensitive sex --target repaid --max-advantage 0.3 --set folds=2",
        "rows.csv --seed 0",
    ),
}
# Stored digests and keyed draws rest on how such cells are read.
CELLS = [
    *("7", "007", " 7 ", "7.0", "7,0", "1,234", "1.234", "1 234,5", "1,234.50", "-0", "(3)", "4-"),
    *("$5", "12%", "1e3", "−2", "'8", "TRUE", "false", "inf", "12345678901234567890", "Ab  c"),
    *("ÉCOLE", "ｆｕｌｌ", "Straße", "C1000-01", "2024-01-06"),
]


def write_protections(out):
    write_sentence_model(Path("model"))
    for name, table in {"loans": make_loans(3000), "rows": make_loans(80, seed=1)}.items():
        rng = np.random.default_rng(0)
        notes = [" ".join(words) for words in rng.choice(WORDS, (len(table), 3))]
        clients = [f"{name}-{n}" for n in rng.permutation(len(table))]
        table = table.assign(client=clients, note=notes)
        table.to_csv(f"{name}.csv", index=False)
        table.to_csv(f"{name}-commas.csv", index=False, sep=";", decimal=",")
        measured = table[["income", "height"]].to_numpy() / [900, 8]
        np.save(f"{name}.npy", (measured @ rng.normal(size=(2, 6))).astype(np.float32))
    visits = pd.concat([pd.read_csv("loans.csv", keep_default_na=False)] * 2).sort_values("sex")
    visits["repaid"] = visits["repaid"].where(visits["income"] > 1500)
    visits.assign(client=visits["sex"] + visits["client"]).to_csv("visits.csv", index=False)
    out.mkdir(parents=True)
    for name, (protect, apply) in PROTECTIONS.items():
        run(f"protect {protect} --out {out / name}", code=3 if name == "repeats" else 0)
        run(f"apply {out / name} {apply} --out {out / name}.csv")
    for rows in ("rows.csv", "rows-commas.csv", "rows.npy"):
        shutil.move(rows, out)
    (out / "arguments.json").write_text(json.dumps({n: a for n, (_, a) in PROTECTIONS.items()}))


def write_results(out):
    """A study's dataset with other targets, and its encoder of match."""
    keys = {"dataset": "loans.csv", "sensitive": "sex", "target": "repaid"}
    study = Study.create(
        Path("ran").absolute(),
        **keys,
        only=["match"],
        methods={"match": {}},
        other_targets=["height>170"],
    )
    table = make_loans(600)
    table.assign(income=table["income"].where(table.index % 9 > 0)).to_csv("ran/loans.csv")
    study.run("snakemake train")
    [dataset], [model] = (Path("ran/results").glob(p) for p in ("data/prepared/*", "models/*/*"))
    encoder, rows = Encoder.load(model), Dataset.load(dataset).test
    shutil.copytree(dataset, out / "dataset")
    replace(encoder, provenance={}).save(out / "match")
    np.save(out / "match.npy", encoder.releases["matched"].draw_batch(rows, stream(0)))


def audit_names():
    run("audit visits.csv --sensitive sex --id client --max-advantage 1 --out audit")
    folders = {name: f"fixtures/protections/{name}" for name in ("match", "number", "caveats")}
    return {
        name: sorted(names_in(json.loads(Path(folder, "audit.json").read_bytes())))
        for name, folder in (folders | {"audit": "audit"}).items()
    }


def read_cells():
    cells = pd.Series(CELLS, dtype="string")
    return {
        "cells": CELLS,
        "ids": list(person_keys(cells)),
        "keys": {mark: list(read_keys(cells, mark)) for mark in ".,"},
        "numbers": {mark: list(map(str, read_numbers(cells, mark))) for mark in ".,"},
    }


def public_names():
    functions = {*attrveil.__all__, "Protection.apply", "Protection.save"} - {"Protection"}
    commands = typer.main.get_command(app).commands
    return {
        "commands": {name: words_of(command) for name, command in commands.items()},
        "python": {name: arguments_of(attrveil, name) for name in sorted(functions)},
        "extend": extend.__all__,
        "extend functions": {"encode": arguments_of(extend, "encode")},
        "methods": {name: sorted(keys_of(find_method(name))) for name in METHODS},
        "config": {name: sorted(keys_of(model)) for name, model in CONFIG.items()},
        "presets": sorted(path.stem for path in ROOT.glob("config/presets/*.yaml")),
        "snakemake": [name for name in rules() if name.startswith("version_")],
        "audit.json": audit_names(),
        "read": read_cells(),
        "make": re.search(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split(),
    }


def anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    write_protections(Path("fixtures/protections"))
    write_results(Path("fixtures/results"))
    write_study(Path("fixtures/study"))
    shutil.rmtree("fixtures/study/.git")
    (FORMATS / "release-2.json").write_text(json.dumps(public_names(), indent=1) + "\n")
    with tarfile.open(FORMATS / "release-2.tar.xz", "w:xz") as archive:
        archive.add("fixtures", ".", filter=anonymous)
