"""The wheel, outside the checkout. Its dependencies are borrowed, which saves gigabytes."""

import subprocess
import sys
import venv
from pathlib import Path

import yaml
from study import Study
from typer.testing import CliRunner

from attrveil.cli import app

ROOT = Path(__file__).parents[2]


def test_a_wheel_runs_a_study_of_its_own(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(tmp_path / "env")
    python, [wheel] = tmp_path / "env/bin/python", tmp_path.glob("*.whl")
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*install, wheel], check=True, capture_output=True)
    [site] = tmp_path.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(str(Path(yaml.__file__).parents[1]))

    subprocess.run([python.with_name("attrveil"), "init", "study"], cwd=tmp_path, check=True)
    study = Study(tmp_path / "study").configure()
    output = study.run(f"{python} -m snakemake --printshellcmds")
    assert str(site / "attrveil") in output
    assert str(ROOT / "src") not in output
    assert study.results()["attack_accuracy"][0] > 0.7
    assert not list(study.folder.rglob("*.smk")), "the rules are the installed ones"
    study.run(f"{python} -m snakemake --report report.html")
    assert "error rates on the task" in (study.folder / "report.html").read_text()
    assert "reports/tiny/index.html" in study.run("dvc stage list")


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "dvc.yaml").write_text("mine")
    result = CliRunner().invoke(app, ["init", str(tmp_path)])
    assert (result.exit_code, "already has dvc.yaml" in result.output) == (2, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("dvc.yaml", "mine")]


def test_conda_and_pip_pin_the_same_versions():
    pins = yaml.safe_load((ROOT / "envs/attrveil.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) < set((ROOT / "envs/constraints.txt").read_text().splitlines())
