"""A number as the target."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loans import run
from scipy.stats import spearmanr

from attrveil.core.target import Number


def make_wages(rows, seed):
    """Wages are skewed. Hours give away sex, and years of school do not."""
    rng = np.random.default_rng(seed)
    female, school = rng.random(rows) < 0.5, rng.integers(8, 20, rows)
    hours = rng.normal(42 - 8 * female, 5).round()
    wage = (hours * np.exp(rng.normal(5 + school / 7, 0.25))).round()
    return pd.DataFrame({"school": school, "hours": hours, "female": female, "wage": wage})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dollars = make_wages(2500, 0).assign(wage=lambda t: t["wage"].map("${:,.0f}".format))
    dollars.to_csv("wages.csv", index=False)


@pytest.mark.parametrize("method", ["channel --max-advantage 0.2", "match"])
def test_the_prediction_is_a_number_and_costs_what_is_said(method):
    new = make_wages(4000, 1)
    new.drop(columns="wage").to_csv("new.csv", index=False)
    said = run(f"protect wages.csv --sensitive female --target wage --method {method} --out p")
    run("apply p new.csv --seed 0 --out out.csv")
    released, figures = pd.read_csv("out.csv"), json.loads(Path("p/audit.json").read_bytes())
    predicted = released["prediction"]
    assert not [name for name in released if name.startswith("p_")]
    assert np.abs(predicted - new["wage"]).mean() == pytest.approx(figures["task_error"], rel=0.15)
    rank_correlation = spearmanr(predicted, new["wage"]).statistic
    assert rank_correlation == pytest.approx(figures["task_rank_correlation"], abs=0.05)
    assert figures["before"]["task_error"] < figures["task_error"]
    assert figures["task_error"] < 0.7 * figures["task_constant_error"]
    assert "rank correlation" in said

    def gap(wages):
        return abs(wages[new["female"]].mean() - wages[~new["female"]].mean())

    assert gap(predicted) < 0.7 * gap(new["wage"])


def test_another_method_asks_for_a_cut():
    command = "protect wages.csv --sensitive female --target wage --method grl --out p"
    assert "only channel and match" in run(command, code=2)


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 3)), min_size=2, unique=True))
def test_scores_stand_for_the_number_between_the_ends(values):
    y = np.array(values)
    target = Number.spanning(y)
    assert np.allclose(target.predict(target.ideal_scores(y)), y.clip(*target.ends), atol=1e-4)
