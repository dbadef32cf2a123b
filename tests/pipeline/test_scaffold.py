"""Upgrading the folders that each release's `attrveil init` wrote."""

import hashlib
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from study import Study

from attrveil.errors import InputError
from attrveil.pipeline import scaffold
from attrveil.pipeline.scaffold import upgrade_study, write_study

ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests/formats"
COLUMNS = json.loads((FORMATS / "release-1.json").read_bytes())["results.csv"]
# In a process of its own, since DVC keeps its records where the study's environment says.
UPGRADE = (
    "python -c 'from pathlib import Path; from attrveil.pipeline.scaffold import upgrade_study; "
    "print(*upgrade_study(Path()))'"
)


def released(number, tmp_path):
    with tarfile.open(FORMATS / f"release-{number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "study"


@pytest.fixture(params=[1, 2])
def folder(request, tmp_path):
    return released(request.param, tmp_path)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def add(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a") as file:
            file.write(text)


def test_git_passes_over_the_secrets_in_a_study(tmp_path):
    write_study(tmp_path)
    secrets = ["veil.key", "veil.ledger", "veil.ledger-journal", ".veil.embeddings/0.npy"]
    add(tmp_path, dict.fromkeys([*secrets, "veil/audit.json"], ""))
    added = subprocess.check_output(["git", "add", "--all", "--dry-run"], cwd=tmp_path, text=True)
    assert [line for line in added.splitlines() if "veil" in line] == ["add 'veil/audit.json'"]


def test_an_old_folder_asks_for_the_upgrade_and_then_runs(folder):
    study = Study(folder).configure()
    output = study.run("snakemake --dry-run", code=2)
    assert ("`attrveil init FOLDER --upgrade`" in output, "Traceback" in output) == (True, False)

    upgrade_study(folder)
    study.run("git init --quiet && dvc repro && snakemake prune && dvc plots show")
    results = study.results()
    assert list(results)[: len(COLUMNS)] == COLUMNS
    assert results["attack_accuracy"][0] > 0.7


def test_an_unedited_folder_becomes_a_new_one_with_its_own_config(folder, tmp_path):
    config = contents(folder / "config")
    assert "Removed workflow/rules/train.smk." in upgrade_study(folder)
    write_study(tmp_path / "new")
    old, new = contents(folder), contents(tmp_path / "new")
    assert contents(folder / "config") == config
    for name in {name for name in old | new if not name.startswith("config/")} - {"dvc.yaml"}:
        assert sorted(old[name].splitlines()) == sorted(new[name].splitlines())
    assert set(old["dvc.yaml"].splitlines()) <= set(new["dvc.yaml"].splitlines())
    assert not (folder / "workflow/rules").exists()

    assert upgrade_study(folder) == [f"{folder} is up to date."]
    assert contents(folder) == old


def test_nothing_that_the_user_wrote_is_lost(folder):
    edits = {"slurm/config.yaml": "jobs: 7\n", "workflow/rules/train.smk": "# mine\n"}
    own = {"workflow/rules/mine.smk": "# mine", "shrink.py": "# mine", "results/models/m/x": "1"}
    remote = "['remote \"store\"']\n    url = /somewhere\n"
    add(folder, edits | own | {".gitignore": "/private", ".dvc/config": remote})
    before = contents(folder)

    said = "\n".join(upgrade_study(folder))
    after = contents(folder)
    assert contents(folder / "before-upgrade-1") == {name: before[name] for name in edits}
    assert all(str(folder / "before-upgrade-1" / name) in said for name in edits)
    assert all(after[name] == before[name] for name in own)
    assert set(before[".gitignore"].splitlines()) <= set(after[".gitignore"].splitlines())
    config = Study(folder).run("git init --quiet && dvc config --list").split()
    assert {"remote.store.url=/somewhere", "cache.type=hardlink,reflink,copy"} < set(config)

    add(folder, {"slurm/config.yaml": "jobs: 8\n"})
    upgrade_study(folder)
    assert (folder / "before-upgrade-1/slurm/config.yaml").read_text().endswith("jobs: 7\n")
    assert (folder / "before-upgrade-2/slurm/config.yaml").read_text().endswith("jobs: 8\n")


def test_dvc_deletes_no_result_that_it_used_to_track(tmp_path):
    study = Study(released(1, tmp_path)).configure()
    results = {f"results/{name}/old/file": name for name in ("data/raw", "models", "attacks")}
    add(study.folder, results | {f"results/keys/{stage}.txt": "0" for stage in ("data", "train")})
    study.run("git init --quiet && dvc commit --force keys data train")
    study.run("git add -A && git commit -qm 'First run'")

    assert "results/models" in study.run(UPGRADE)
    study.run("dvc checkout --force --allow-missing && dvc repro data")
    assert {name: (study.folder / name).read_text() for name in results} == results


def test_only_a_study_is_upgraded(tmp_path):
    add(tmp_path, {"other/Snakefile": "# mine", "other/config/config.yaml": "mine: 1"})
    shutil.copytree(ROOT / "config", tmp_path / "checkout/config")
    add(tmp_path / "checkout", {"pyproject.toml": "", "src/attrveil/__init__.py": ""})
    before = contents(tmp_path)
    for name, words in {
        "other": "not a study",
        "none": "not a study",
        "checkout": "git pull",
    }.items():
        with pytest.raises(InputError, match=words):
            upgrade_study(tmp_path / name)
    assert contents(tmp_path) == before


def test_a_later_upgrade_will_know_todays_files_as_unedited():
    lines = {
        f"{hashlib.sha256((ROOT / source).read_bytes()).hexdigest()}  {name}"
        for name, source in scaffold.OWNED.items()
    }
    assert not lines - set(scaffold.DIGESTS.read_text().splitlines()), "add these lines to it"
