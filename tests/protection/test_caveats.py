"""A certificate says when it is void, and what it does not cover."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import make_loans, run

from attrveil.data import adult
from attrveil.files.table import Table
from attrveil.inputs.drift import Profile, tally, unlike_columns
from attrveil.inputs.repeats import find_repeats
from attrveil.inputs.schema import Unused, fit_schema
from attrveil.protection.stored.saved import SavedProtection

PROTECT = "protect loans.csv --sensitive sex --target repaid --max-advantage 0.2 --set folds=2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clients(rows, seed=0, first=0):
    return make_loans(rows, seed).assign(client=range(first, first + rows))


def panel(people, visits, seed=0):
    table = clients(people, seed)
    table = table.loc[table.index.repeat(visits)].reset_index(drop=True)
    return table.assign(income=table["income"] + np.random.default_rng(0).normal(0, 50, len(table)))


def protected(table, options="", code=0):
    table.to_csv("loans.csv", index=False)
    return run(f"{PROTECT} {options} --out p", code), json.loads(Path("p/audit.json").read_bytes())


def applied(table, options="", code=0):
    table.to_csv("later.csv", index=False)
    return run(f"apply p later.csv {options} --out out.csv --force", code)


def repeats_of(table, sensitive):
    found = find_repeats(Table(table.drop(columns=sensitive)), pd.factorize(table[sensitive])[0])
    return found and found.columns


REPEATED = {
    "by an id": (lambda: panel(200, 30), ["client"]),
    "twice each": (lambda: panel(3000, 2).sample(frac=1, random_state=0), ["client"]),
    "whatever its name": (lambda: panel(200, 30).rename(columns={"client": "x"}), ["x"]),
    "with an ending for each visit": (
        lambda: make_loans(3000).assign(
            client=[f"C{n // 10}-{n % 10}" for n in range(3000)], sex=panel(300, 10)["sex"]
        ),
        ["client"],
    ),
    "with nothing else in common": (
        lambda: make_loans(3000).assign(client=panel(300, 10)["client"], sex=panel(300, 10)["sex"]),
        ["client"],
    ),
}


@pytest.mark.parametrize("case", REPEATED)
def test_repeated_people_are_found(case):
    make, columns = REPEATED[case]
    assert repeats_of(make(), "sex") == columns


def test_repeated_people_are_found_without_any_id():
    assert repeats_of(panel(300, 10).drop(columns="client"), "sex")
    few_values = make_loans(3000)[["height", "région", "sex"]]
    assert repeats_of(few_values, "sex") is None
    assert repeats_of(pd.concat([few_values.assign(n=np.arange(3000) % 97)] * 2), "sex") is not None


@pytest.mark.parametrize("seed", range(5))
def test_measurements_are_not_taken_for_people(seed):
    rng, table = np.random.default_rng(seed), make_loans(6000, seed)
    age, weight = rng.integers(18, 90, 6000), rng.normal(75, 12, 6000).round()
    table = table.assign(
        body_mass_index=(weight / (table["height"] / 100) ** 2).round(1),
        weight=weight,
        born=2024 - age,
        years_worked=age - 18,
        old=age > 50,
        branch_id=rng.integers(300, size=6000),
        first_name=[
            f"{sex}{'ab'[n % 2] * (1 + n // 2)}" for sex, n in zip(table["sex"], age, strict=True)
        ],
    )
    table["first_name"] = table.groupby("sex")["first_name"].transform(rng.permutation)
    assert (repeats_of(table, "sex"), repeats_of(table, "old")) == (None, None)


def test_census_rows_are_not_taken_for_repeated_people():
    path = Path(adult.__file__).with_name("files") / "adult.data.gz"
    table = pd.read_csv(path, header=None).add_prefix("c")
    assert (repeats_of(table, "c9"), repeats_of(table, "c8")) == (None, None)


def test_repeated_people_get_no_certificate_until_they_have_an_id():
    output, found = protected(panel(1200, 4), code=3)
    assert re.match(r"People repeat.*4,800 rows.*1,200 people.*--id 'client'", found["verdict"][0])
    assert (found["certified_advantage"], found["finding"]) == (None, "people repeat")
    assert "95% confidence" not in output + Path("p/index.html").read_text("utf-8")
    assert "leaves no certificate" in applied(clients(50, seed=1))
    panel(300, 10, seed=1).to_csv("later.csv", index=False)
    assert "as people repeat" in run("audit later.csv --encoder p --max-advantage 1 --out a", 3)
    _, found = protected(panel(1200, 4).assign(loan=range(4800)), "--id loan --force")
    assert found["verdict"][0].startswith("People may repeat")
    clients(600, seed=1).assign(loan=range(600)).to_csv("later.csv", index=False)
    run("audit later.csv --encoder p --max-advantage 1 --out b")
    assert "In plain words" not in Path("b/index.html").read_text("utf-8")
    assert protected(panel(1200, 4), "--id client --force")[1]["certified_rows"] == 600


def test_match_doubts_its_guarantee_if_people_repeat_under_different_ids():
    panel(400, 4).assign(loan=range(1600)).to_csv("loans.csv", index=False)
    run("protect loans.csv --sensitive sex --id loan --out p")
    found = json.loads(Path("p/audit.json").read_bytes())
    assert found["verdict"][0].startswith("People may repeat")
    assert found["caveats"][0] == found["verdict"][0]


def test_a_release_that_was_held_to_no_budget_has_met_none():
    make_loans(1000).to_csv("loans.csv", index=False)
    for method in ("leace", "norm-train"):
        run(f"protect loans.csv --sensitive sex --target repaid --method {method} --force --out p")
        found = json.loads(Path("p/audit.json").read_bytes())
        assert (found["method"], found["met"]) == (method, None)


def test_every_caveat_is_in_the_verdict_and_is_repeated_by_apply():
    table = panel(3000, 2).sort_values("sex")
    table["client"] = table["sex"] + table["client"].astype(str)
    table.loc[table["income"] < 2000, "repaid"] = None
    options = "--id client --sensitive région --pool région=EU,NA --leave-out région=None"
    _, found = protected(table, f"{options} --max-advantage 0.3")
    later = applied(clients(3000, seed=1).drop(columns="sex"))
    for caveat in (
        "only for rows like the labelled ones",
        "The classes 'EU', 'NA' of 'région' were pooled",
        "Not certified: the rows whose 'région' is 'None'",
        "A certificate counts the people",
        "The order of the rows gives 'sex' away",
        "The id, 'client', gives 'sex' away",
        "Their combination is not",
    ):
        assert caveat in " ".join(found["verdict"])
        assert caveat in later
    assert re.search(r"'income' \(\d+% of the rows are outside its fitted range", later)


def test_dates_and_counters_are_learnt_from_only_on_request():
    later = clients(2000, seed=1, first=10**6)
    later["since"] += pd.Timedelta(days=900)
    output, _ = protected(clients(2000))
    assert "'since' is a date; 'client' is a counter" in output
    assert "unlike" not in applied(later)

    protected(clients(2000), "--learn-from since --force")
    assert re.search(r"'since' \(\d+% of the rows are outside its fitted range", applied(later))
    replace(SavedProtection.load(Path("p")), profile=None).save(Path("p"), None)  # as in format 1
    assert "'since' (" in applied(later)
    assert "The certificate does not hold" in applied(later.drop(columns="sex"), code=3)
    assert "unlike" not in applied(clients(2000, seed=1))


RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=2000), "D"))
COLUMNS = {
    "day first": (DAYS.dt.strftime("%d/%m/%Y"), Unused.DATE),
    "a date with a stray word": (["unknown", *DAYS[1:].astype(str)], Unused.DATE),
    "a date as one number": (DAYS.dt.strftime("%Y%m%d").astype(int), Unused.DATE),
    "a month": (DAYS.dt.strftime("%Y-%m"), Unused.DATE),
    "a quarter": (DAYS.dt.to_period("Q").astype(str), Unused.DATE),
    "a time as one number": (DAYS.dt.strftime("%Y%m%d%H%M%S").astype(int), Unused.DATE),
    "often pending": (DAYS.astype(str).mask(RNG.random(2000) < 0.3, "pending"), Unused.DATE),
    "seconds since 1970": (DAYS.dt.as_unit("s").astype(int), Unused.DATE),
    "shuffled": (RNG.permutation(2000) + 500, Unused.COUNTER),
    "a sample": (RNG.choice(20_000, 2000, replace=False), Unused.COUNTER),
    "in steps": (np.arange(2000) * 10, Unused.COUNTER),
    "with gaps": (RNG.integers(1, 900, 2000).cumsum(), Unused.COUNTER),
    "Unnamed: 0": (np.arange(2000) % 700, Unused.COUNTER),
    "whole amounts": (RNG.integers(20_000, 90_000, 2000), None),
    "sorted amounts": (np.sort(RNG.normal(50_000, 9000, 2000).round()), None),
    "ages": (RNG.integers(18, 90, 2000), None),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_dates_and_counters_are_known_by_their_cells(name):
    cells, reason = COLUMNS[name]
    assert fit_schema(Table(pd.DataFrame({name: cells})))[1].get(name) == reason


def test_a_fill_value_does_not_flatten_a_feature():
    table = Table(pd.DataFrame({"height": [1e20, *make_loans()["height"]]}))
    assert fit_schema(table)[0].encode(table)[1:].std() == pytest.approx(1, abs=0.01)


def unlike(fitted, new):
    schema, _ = fit_schema(Table(fitted))
    profile = Profile.of(schema, schema.encode(Table(fitted)))
    return unlike_columns(schema, profile, tally(schema, schema.encode(Table(new))))


def test_drift_is_named_by_column_and_chance_is_not():
    fitted, new = make_loans(5000), make_loans(5000, seed=1)
    assert not any(unlike(fitted, make_loans(rows, rows)) for rows in (1, 3, 30, 300, 30_000))
    for name, cells in {
        "income": new["income"] + 450,
        "height": new["height"] / 100,
        "région": new["région"].replace("EU", "NA"),
    }.items():
        [drift] = unlike(fitted, new.assign(**{name: cells}))
        assert drift.column == name


def test_the_profile_holds_nobodys_value():
    table = make_loans()[["income"]]
    schema, _ = fit_schema(Table(table))
    profiles = [
        Profile.of(
            schema, schema.encode(Table(table.where(table.index.to_series() > 0, value, axis=0)))
        )
        for value in (9000, 900_000)
    ]
    assert np.array_equal(*(profile.counts for profile in profiles))


@pytest.mark.parametrize("flag", ["--pool", "--leave-out"])
@pytest.mark.parametrize("earlier_stays", [True, False])
def test_the_suggested_remedy_works_when_pasted(flag, earlier_stays):
    rare = np.repeat(["Rare, one", "O'Neil", "b", "c", "d"], [4, 8, 40, 200, 300])
    table = make_loans(4000)
    table["sex"] = np.random.default_rng(0).permutation([*rare, *table["sex"][len(rare) :]])
    table.to_csv("loans.csv", index=False)
    earlier = "--pool sex=b,d --pool " + shlex.quote('sex="Rare, one",O\'Neil')
    error = run(f"{PROTECT} {earlier} --out p", code=2)
    remedies = re.findall("Or use (.*?) to get by", error)
    remedy = remedies[flag == "--leave-out"]
    output = run(f"{PROTECT} {earlier * earlier_stays} {remedy} --out p")
    assert ("barely" not in output, "were pooled" in output) == (True, True)


def test_too_few_new_rows_are_no_broken_certificate():
    protected(clients(3000), "--id client")
    command = "audit later.csv --encoder p --max-advantage 0.2 --out a"
    clients(150, seed=1).to_csv("later.csv", index=False)
    assert "too few to confirm the budget" in run(command, code=3)
    assert json.loads(Path("a/audit.json").read_bytes())["finding"] == "too few rows"

    later = clients(3000, seed=1)
    later.assign(income=later["income"] + 1500 * (later["sex"] == "F")).to_csv("later.csv")
    output = run(command, code=3)
    assert "Its certificate does not hold for them" in output
    assert "unlike the fitted ones in 'income'" in output

    later.to_csv("later.csv")
    run("audit later.csv --encoder p --max-advantage 0 --out a", code=3)
    assert json.loads(Path("a/audit.json").read_bytes())["met"] is False


def test_ids_that_would_change_or_share_a_draw():
    protected(clients(2000), "--id client")
    later = clients(400, seed=1)
    assert "rows have an id" not in applied(later)
    assert "3 rows have an id that is a number" in applied(
        later.assign(client=["7,0", "17,000", "18.000", "3.0", *later["client"][4:]]), code=3
    )
    assert "300 rows share their 'client'" in applied(
        later.assign(client=later["client"].clip(lower=299)), code=3
    )
    assert "share their" not in applied(panel(30, 80))


def test_copies_of_rows_would_get_several_draws():
    protected(make_loans(2000))
    later = make_loans(500, seed=1)
    assert "copies" not in applied(later)
    assert "500 rows are copies" in applied(pd.concat([later, later]), "--renew", code=3)
