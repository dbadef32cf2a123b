"""What must work without the heavy libraries, and without waiting for them."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from loans import make_loans

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "tests/formats/protection-1"
LIGHT = ROOT / ".venv-apply/bin"
APPLY = f"apply {FIXTURE}/scorer {FIXTURE}/rows.csv"
PROTECT = f"protect {FIXTURE}/rows.csv --sensitive sex --target repaid"

needs_light_environment = pytest.mark.skipif(
    not LIGHT.exists(), reason="no environment for apply: build it with `make install-apply`"
)


def imported_by(code, folder):
    """The packages that a fresh Python has imported when it has run the code."""
    script = f"import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules)); {code}"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    return set(result.stdout.splitlines()[-1].split()), result


def command(words):
    return f"from attrveil.cli import app; app({words.split()})"


def test_applying_trees_imports_nothing_heavy(tmp_path):
    modules, result = imported_by(command(f"{APPLY} --out out.csv"), tmp_path)
    assert (result.returncode, "lightgbm" in modules) == (0, True)
    assert not modules & {"torch", "sklearn", "snakemake", "dvc", "matplotlib"}


def test_protecting_with_trees_from_python_imports_no_torch(tmp_path):
    make_loans().to_csv(tmp_path / "loans.csv", index=False)
    code = (
        "import attrveil, pandas; t = pandas.read_csv('loans.csv'); y = t.pop('repaid');"
        "attrveil.Obfuscator('sex', max_advantage=0.5).fit_transform(t, y)"
    )
    modules, result = imported_by(code, tmp_path)
    assert (result.returncode, "lightgbm" in modules, "torch" in modules) == (0, True, False)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (f"{PROTECT} --out p --max-advantge 0.1", "--max-advantage"),
        (f"{PROTECT} --out p --method chanel", "did you mean 'channel'"),
        (f"{PROTECT} --out p --max-advantage 5", "at most 1"),
        (f"{PROTECT} --out p --set fold=3", "did you mean 'folds'"),
        (f"{PROTECT} --out p --decimal ;", "must be '.' or ','"),
        (f"{APPLY} --out out.json", "must end in .csv"),
    ],
)
def test_a_mistyped_option_is_refused_before_the_slow_imports(words, complaint, tmp_path):
    modules, result = imported_by(command(words), tmp_path)
    assert (result.returncode, complaint in result.stderr) == (2, True)
    assert not modules & {"torch", "sklearn", "lightgbm", "pandas"}


@needs_light_environment
def test_the_light_environment_applies_trees(tmp_path):
    absent = "from importlib.util import find_spec as f; assert not any(map(f, sys.argv[1:]))"
    heavy = ["torch", "snakemake", "dvc", "matplotlib"]
    subprocess.run([LIGHT / "python", "-c", f"import sys; {absent}", *heavy], check=True)
    readers = {"out.csv": pd.read_csv, "out.parquet": pd.read_parquet, "out.xlsx": pd.read_excel}
    for name, read in readers.items():
        subprocess.run([LIGHT / "attrveil", *APPLY.split(), "--out", tmp_path / name], check=True)
        recorded = pd.read_csv(FIXTURE / "release.csv")
        pd.testing.assert_frame_equal(read(tmp_path / name), recorded, check_dtype=False)


@needs_light_environment
def test_the_light_environment_answers_for_one_person_from_python():
    code = (
        "import attrveil, pandas; protection = attrveil.load('scorer');"
        "print(*(protection.apply(row)['code'][0] for row in "
        "pandas.read_csv('rows.csv').to_dict('records')))"
    )
    codes = subprocess.check_output([LIGHT / "python", "-c", code], cwd=FIXTURE, text=True)
    assert list(map(int, codes.split())) == pd.read_csv(FIXTURE / "release.csv")["code"].tolist()


@needs_light_environment
@pytest.mark.parametrize(
    ("options", "columns"), [("", 5), ("--target repaid --max-advantage 0.5", 4)]
)
def test_the_light_environment_audits_protects_and_applies_a_table(tmp_path, options, columns):
    make_loans(600).to_csv(tmp_path / "loans.csv", index=False)
    for words in (
        "audit loans.csv --sensitive sex --out a",
        f"protect loans.csv --sensitive sex {options} --out p",
        "apply p loans.csv --shuffle --out out.csv",
    )[bool(options) :]:
        subprocess.run([LIGHT / "attrveil", *words.split()], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "out.csv").shape == (600, columns)


@needs_light_environment
def test_the_light_environment_says_what_it_lacks(tmp_path):
    make_loans(600).to_csv(tmp_path / "loans.csv", index=False)
    words = [
        "protect",
        "loans.csv",
        "--sensitive",
        "sex",
        "--target",
        "repaid",
        "--method",
        "grl",
        "--out",
        "p",
    ]
    result = subprocess.run(
        [LIGHT / "attrveil", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, "which is not installed" in result.stderr) == (2, True)
    assert "Traceback" not in result.stderr
