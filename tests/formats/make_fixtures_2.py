"""Writes `release-2.tar.xz` and `release-2.json`, for what the second release added.

    PYTHONPATH=tests python tests/formats/make_fixtures_2.py

It is kept to show how the fixtures were made. Never make them again with newer code.
"""

import json
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import typer
from loans import make_loans, run
from publishers import WORDS, write_sentence_model
from test_interface import CONFIG, FORMATS, ROOT, arguments_of, keys_of, rules, words_of

import attrveil
from attrveil import extend
from attrveil.cli import app
from attrveil.methods.registry import METHODS, find_method

LOANS = "loans.csv --sensitive sex --drop note"
CHANNEL = "--max-advantage 0.3 --set folds=2 --id client"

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
}


def write_protections(out):
    write_sentence_model(Path("model"))
    for name, table in {"loans": make_loans(3000), "rows": make_loans(80, seed=1)}.items():
        rng = np.random.default_rng(0)
        notes = [" ".join(words) for words in rng.choice(WORDS, (len(table), 3))]
        clients = [f"{name}-{n}" for n in rng.permutation(len(table))]
        table.assign(client=clients, note=notes).to_csv(f"{name}.csv", index=False)
    out.mkdir(parents=True)
    for name, (protect, apply) in PROTECTIONS.items():
        run(f"protect {protect} --out {out / name}")
        run(f"apply {out / name} {apply} --out {out / name}.csv")
    shutil.move("rows.csv", out)
    (out / "arguments.json").write_text(json.dumps({n: a for n, (_, a) in PROTECTIONS.items()}))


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
        "make": re.search(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split(),
    }


def anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    (FORMATS / "release-2.json").write_text(json.dumps(public_names(), indent=1) + "\n")
    write_protections(Path("fixtures/protections"))
    with tarfile.open(FORMATS / "release-2.tar.xz", "w:xz") as archive:
        archive.add("fixtures", ".", filter=anonymous)
