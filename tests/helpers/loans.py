"""A made-up table, and the commands run on it."""

import doctest
import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from attrveil.cli import app


def make_loans(rows=1500, seed=0):
    """Height gives away sex, and bears on the outcome. So does income, which reveals nothing."""
    rng = np.random.default_rng(seed)
    female, income = rng.random(rows) < 0.4, rng.normal(3000, 900, rows).round(2)
    height = rng.normal(178 - 13 * female, 6).round().astype(int)
    return pd.DataFrame(
        {
            "income": income,
            "height": height,
            "région": rng.choice(["NA", "None", "Île, sud", "EU"], rows),
            "since": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "sex": np.where(female, "F", "M"),
            "repaid": np.where(rng.logistic(income / 300 + height / 30 - 15.8) > 0, "yes", "no"),
        }
    )


def make_people(rows=1500, seed=0):
    """Height gives away sex, and so does income, a little."""
    rng = np.random.default_rng(seed)
    female = rng.random(rows) < 0.5
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": rng.normal(56 - 12 * female, 15).round(1),
            "height": rng.normal(178 - 13 * female, 6).round().astype(int),
            "town": rng.choice(["Leeds", "York", "Hull"], rows),
            "sex": np.where(female, "F", "M"),
        }
    )


def fix_keys(folder, *names):
    """So that the draws, and the tests of them, repeat."""
    for name in names:
        (folder / f"{name}.key").write_text(hashlib.sha256(name.encode()).hexdigest())


def run(command, code=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def applied(protection, table, options="", code=0):
    """What `apply` says of the table. It must write out.csv if and only if it succeeds."""
    table.to_csv("batch.csv", index=False)
    Path("out.csv").unlink(missing_ok=True)
    said = run(f"apply {protection} batch.csv {options} --out out.csv", code)
    assert Path("out.csv").exists() == (code == 0)
    return said


def follow_guide(page):
    """Run a manual page's Python and commands, check their output, and count the commands."""
    names, commands = {}, 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "python":
            exec(block, names)
        elif language == "console":
            command, expected = block.removeprefix("$ attrveil ").split("\n", 1)
            output = run(command, code=2 if expected.startswith("Error") else 0)
            pattern = f"...{expected.strip()}...".replace("\n", "")
            assert doctest.OutputChecker().check_output(pattern, output, doctest.ELLIPSIS), output
            commands += 1
    return commands
