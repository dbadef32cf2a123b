"""One object of options serves the command line, Python and a file of options."""

import json
from pathlib import Path

import pandas as pd
import pytest
from loans import make_loans, run

import attrveil
from attrveil.errors import InputError
from attrveil.options import ApplyOptions, AuditOptions, ProtectOptions

ROLES = """\
version: 1
sensitive: sex
target: repaid
id: client
drop: [since, région]
keep: client
max-advantage: 0.3
set: {folds: 2}
seed: 3
"""
FLAGS = (
    "--sensitive sex --target repaid --id client --drop since --drop région --keep client "
    "--max-advantage 0.3 --set folds=2 --seed 3"
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("roles.yaml").write_text(ROLES, "utf-8")


def figures(folder):
    return json.loads(Path(folder, "audit.json").read_bytes())


def test_a_file_gives_what_the_flags_give_in_every_command_and_in_python():
    for seed, name in enumerate(("loans", "later")):
        rows = make_loans(1000, seed)
        rows.assign(client=[f"{name}-{n}" for n in rows.index]).to_csv(f"{name}.csv", index=False)
    run(f"protect loans.csv {FLAGS} --key secret --out by-flags")
    run("protect loans.csv --options roles.yaml --key secret --out by-file")
    assert figures("by-file") == figures("by-flags")
    protection = attrveil.protect("loans.csv", options="roles.yaml", key="secret")
    assert protection.audit.task_auc == figures("by-file")["task_auc"]

    run("apply by-file later.csv --options roles.yaml --key secret --out scores.csv")
    scores = protection.apply("later.csv", options="roles.yaml")
    assert scores[["client", "code"]].astype(str).to_numpy().tolist() == (
        pd.read_csv("scores.csv", dtype=str)[["client", "code"]].to_numpy().tolist()
    )

    run("audit loans.csv --options roles.yaml --out audit", code=3)
    assert (figures("audit")["seed"], figures("audit")["max_advantage"]) == (3, 0.3)
    found = attrveil.audit("loans.csv", options="roles.yaml")
    assert found.attack_advantage == figures("audit")["attack_advantage"]


def test_what_is_given_replaces_the_files_value():
    options = ProtectOptions.of("roles.yaml", drop="height", seed=0, target=None)
    assert (options.drop, options.seed, options.target) == (("height",), 0, "repaid")


def test_the_seed_of_a_file_never_decides_the_noise():
    assert (AuditOptions.of("roles.yaml").seed, ApplyOptions.of("roles.yaml").seed) == (3, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_gives_the_same_options(encoding):
    Path("windows.yaml").write_text(ROLES, encoding, newline="\r\n")
    assert ProtectOptions.of("windows.yaml") == ProtectOptions.of("roles.yaml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sensitve: sex", "did you mean 'sensitive'"),
        ("sensitive: sex\nsensitive: race", "sensitive"),
        ("sensitive: [sex, no]", "quote words"),
        ("sensitive: sex\nmax-advantage: 5%", "at most 1"),
        ("sensitive: sex\nlabels: labels.csv", "'labels' belongs to one run"),
        ("sensitive: race\npool: {race: [B, C]}", "such as 'race=B,C'"),
        ("sensitive: sex\nversion: 2", "Upgrade attrveil"),
        ("- sex", "bad.yaml"),
        ("sensitive: [sex", "line"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(text, cause):
    Path("bad.yaml").write_text(text)
    with pytest.raises(InputError, match=cause) as raised:
        ProtectOptions.of("bad.yaml")
    assert "bad.yaml" in str(raised.value)


def test_a_bad_value_is_named_as_it_was_given():
    assert "--max-advantage: must be" in run("audit roles.yaml --max-advantage 5 --out a", code=2)
    with pytest.raises(ValueError, match=r"^max_advantage: must be"):
        attrveil.audit(make_loans(100), "sex", max_advantage=5)


def test_a_key_in_the_home_folder_goes_there(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("roles.yaml").write_text(ROLES + "key: ~/my.key", "utf-8")
    assert ProtectOptions.of("roles.yaml").key == tmp_path / "home/my.key"


def test_one_file_serves_match_with_the_id_kept():
    rows = make_loans(1000)[["income", "height", "sex"]]
    rows.assign(client=rows.sample(frac=1, random_state=0).index).to_csv("loans.csv", index=False)
    Path("match.yaml").write_text("{sensitive: sex, id: client, keep: client}")
    run("protect loans.csv --options match.yaml --out cleaner")
    run("apply cleaner loans.csv --options match.yaml --out cleaned.csv")
    assert list(pd.read_csv("cleaned.csv")) == ["income", "height", "client"]


def test_an_audit_says_what_the_file_made_it_leave_out():
    make_loans(400).to_csv("loans.csv", index=False)
    Path("drop.yaml").write_text("{sensitive: sex, drop: height}")
    assert "without 'height'" in run("audit loans.csv --options drop.yaml --out audit")
