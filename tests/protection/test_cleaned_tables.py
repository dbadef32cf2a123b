"""The table that `match` hands over is true to the table, and holds nobody's own value."""

import datetime
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import fix_keys, make_people, run
from safetensors.numpy import load_file
from scipy.stats import ks_2samp

import attrveil

pytestmark = [
    pytest.mark.xdist_group("cleaned"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

ROWS = 3000


def days(rng, first, span):
    return pd.Timestamp(first) + pd.to_timedelta(rng.integers(span, size=ROWS), "D")


def awkward_table():
    rng = np.random.default_rng(11)
    start, born = days(rng, "2022-01-01", 900), days(rng, "1990-01-01", 9000)
    rent, food, city = (rng.integers(*ends, ROWS) for ends in ((300, 900), (100, 500), (0, 40)))
    phone = rng.integers(7_000_000_000, 8_000_000_000, ROWS) * (rng.random(ROWS) < 0.7)
    return make_people(ROWS).assign(
        job=[f"job {k}" for k in rng.integers(1100, size=ROWS)],
        diagnosis=rng.choice(["250.1", "250.10", "250.01", "401", "V58"], ROWS),
        trade=np.where(
            rng.random(ROWS) < 0.01, rng.integers(9000, size=ROWS), rng.choice([10, 4700], ROWS)
        ),
        start=start,
        end=start + pd.to_timedelta(rng.integers(10, size=ROWS), "D"),
        rent=rent,
        food=food,
        total=rent + food,
        city=[f"city {k}" for k in city],
        country=[f"country {k % 7}" for k in city],
        phone=phone,
        salary=[f"${pay:,.2f}" for pay in rng.normal(4000, 600, ROWS)],
        latitude=rng.normal(53.8, 0.05, ROWS).round(6),
        pay=rng.normal(45_000_000, 9_000_000, ROWS).round().astype(int),
        seen=1_700_000_000 + rng.integers(30_000_000, size=ROWS),
        wakes=[
            f"{5 + s // 3600}:{s // 60 % 60:02}:{s % 60:02}"
            for s in rng.integers(15_000, size=ROWS)
        ],
        born=born.strftime("%Y%m%d").astype(int),
        hired=(born + pd.Timedelta(days=7000))
        .strftime("%d-%m-%Y")
        .where(rng.random(ROWS) < 0.9, "never"),
        loan=rng.integers(10, 4000, ROWS) * 50,
        rooms=np.where(rng.random(ROWS) < 0.1, "unknown", rng.integers(1, 9, ROWS).astype(str)),
        postcode=rng.choice(["01067", "04109", "80331"], ROWS),
        unused=np.nan,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cleaned")
    fix_keys(folder, "p")
    awkward_table().to_csv(folder / "true.csv", index=False)
    run(f"protect {folder}/true.csv --sensitive sex --categorical trade --out {folder}/p")
    run(f"apply {folder}/p {folder}/true.csv --out {folder}/out.csv")
    return folder


@pytest.fixture(scope="module")
def texts(folder):
    return [pd.read_csv(folder / f"{n}.csv", dtype=str, na_filter=False) for n in ("true", "out")]


@pytest.fixture(scope="module")
def cleaner():
    return attrveil.protect(make_people(4000), "sex")


def test_every_column_comes_back_and_no_blank_is_invented(texts):
    true, out = texts
    assert list(out) == list(true.drop(columns="sex"))
    assert list(out.columns[(out == "").any()]) == ["unused"]


def test_nobodys_own_value_is_released_or_stored(texts, folder):
    true, out = texts
    arrays = load_file(folder / "p/encoder/tensors.safetensors").values()
    stored = np.concatenate([array.ravel() for array in arrays if array.dtype == np.float64])
    written = "".join(path.read_text("utf-8") for path in folder.glob("p/**/*.[jh]*"))
    for name in out.drop(
        columns=["total", "end", "born", "hired"]
    ):  # a sum of stand-ins may be someone's by chance
        holders = true[name].value_counts()
        assert not out[name].isin(holders.index[holders < 5]).any(), name
    for name in ("phone", "salary", "latitude", "pay", "seen", "job"):
        own = true[name].drop_duplicates(keep=False)
        assert not any(f'"{text}"' in written or f">{text}<" in written for text in own), name
        if name != "job":
            numbers = own.str.replace(r"[$,]", "", regex=True).astype(float)
            assert not np.isin(
                numbers[numbers % 1 > 0 if name == "salary" else numbers > 0], stored
            ).any()


def test_long_numbers_and_times_of_day_get_stand_ins_like_any_number(texts):
    true, out = texts
    for name, read in {
        "pay": pd.to_numeric,
        "seen": pd.to_numeric,
        "wakes": pd.to_timedelta,
    }.items():
        own, ours = (pd.to_numeric(read(table[name])) for table in (true, out))
        assert ks_2samp(own, ours).statistic < 0.04
        assert own.corr(ours) > 0.3
    assert out["wakes"].str.fullmatch(r"[5-9]:[0-5]\d:[0-5]\d").all()


def test_rules_are_kept_and_listed(texts, folder):
    out = pd.read_csv(folder / "out.csv")
    assert (out["rent"] + out["food"]).equals(out["total"])
    assert (out["start"] <= out["end"]).all()
    assert out["country"].str[8:].astype(int).equals(out["city"].str[5:].astype(int) % 7)
    page = " ".join((folder / "p/index.html").read_text("utf-8").replace("&#39;", "'").split())
    for rule in ("'city' determines 'country'", "'start' never exceeds 'end'", "'total' = '"):
        assert rule in page
    figures = json.loads((folder / "p/audit.json").read_bytes())
    assert figures["correlations"]["mean_error"] < 1.5 * figures["correlations"]["mean_chance"]
    for shown in figures["distributions"]:
        assert sum(band["cleaned"] for band in shown["bands"]) == pytest.approx(1)
        assert all(band["true"] * figures["likeness_rows"] > 4.9 for band in shown["bands"][:-1])


def test_codes_stay_codes_and_rare_categories_are_pooled(texts):
    true, out = texts
    assert set(out["diagnosis"]) == set(true["diagnosis"])
    assert set(out["postcode"]) == set(true["postcode"])
    assert set(out["trade"]) == {"10", "4700", "(rare)"}
    holders = true["job"].value_counts()
    assert len(set(out["job"]) & set(holders.index[holders >= 5])) > 0.95 * (holders >= 5).sum()
    rare = holders[holders < 5].sum() / ROWS
    assert (out["job"] == "(rare)").mean() == pytest.approx(rare, abs=0.03)


def test_each_column_keeps_its_grid_and_its_spelling(texts):
    _, out = texts
    pd.to_datetime(out["born"], format="%Y%m%d")
    pd.to_datetime(out["hired"].mask(out["hired"] == "never"), format="%d-%m-%Y")
    shapes = {
        "born": r"\d{8}",
        "hired": r"\d\d-\d\d-\d{4}|never",
        "loan": r"\d+[05]0",
        "salary": r"\$\d,\d{3}\.\d\d",
        "income": r"-?\d+\.\d",
        "rooms": "[1-8]|unknown",
    }
    for name, shape in shapes.items():
        assert out[name].str.fullmatch(shape).all(), name


def test_every_type_and_name_comes_back(tmp_path):
    rng = np.random.default_rng(0)
    day, is_gap = days(rng, "2022-01-01", 9000), rng.random(ROWS) < 0.1
    table = make_people(ROWS).assign(
        visits=pd.array(np.where(is_gap, None, rng.poisson(2, ROWS)), "Int16"),
        children=pd.array(rng.poisson(1, ROWS), "UInt8"),
        weight=rng.normal(70, 9, ROWS).round(1).astype("f"),
        joined=day.tz_localize("Europe/Paris"),
        plan=pd.Categorical(rng.choice(["low", "high"], ROWS), ["low", "mid", "high"], True),
        member=rng.random(ROWS) < 0.3,
        asked=pd.array(np.where(is_gap, None, rng.random(ROWS) < 0.5), "boolean"),
        birthday=day.date,
        wakes=[datetime.time(6, *divmod(s, 60)) for s in rng.integers(3600, size=ROWS).tolist()],
        waited=pd.to_timedelta(rng.integers(900, size=ROWS), "m"),
        fee=[Decimal(cents).scaleb(-2) for cents in rng.integers(10**6, size=ROWS).tolist()],
        branch=rng.choice([2**60 + 1, 2**60 + 2], ROWS),
    )
    table.to_parquet(tmp_path / "in.parquet")
    protection = attrveil.protect(tmp_path / "in.parquet", "sex")
    protection.save(tmp_path / "p")
    run(f"apply {tmp_path}/p {tmp_path}/in.parquet --out {tmp_path}/out.parquet")
    true = table.drop(columns="sex")
    for out in (pd.read_parquet(tmp_path / "out.parquet"), protection.apply(table)):
        assert out.dtypes.to_dict() == true.dtypes.to_dict()
        assert [*map(type, out.dropna().iloc[0])] == [*map(type, true.dropna().iloc[0])]
        assert out["visits"].isna().equals(out["asked"].isna())
        assert (out["joined"].dt.hour == 0).all()
        assert set(out["branch"]) == set(true["branch"])
        assert out["weight"].equals(out["weight"].round(1))


def test_calendars_and_the_gaps_between_close_columns_are_kept(tmp_path):
    rng = np.random.default_rng(0)
    day = pd.Series(rng.choice(pd.bdate_range("2020-01-01", "2024-12-31"), ROWS))
    stay, billed = rng.geometric(0.3, ROWS) * (rng.random(ROWS) < 0.4), rng.lognormal(6, 1, ROWS)
    arrival = day + pd.to_timedelta(rng.integers(480, 1080, ROWS), "m")
    true = make_people(ROWS)[["sex"]].assign(
        day=day,
        arrival=arrival.dt.tz_localize("America/New_York"),
        left=day + pd.to_timedelta(stay, "D"),
        month=rng.choice(pd.date_range("1950-01-01", "2020-01-01", freq="MS"), ROWS),
        billed=billed.round(2),
        paid=(billed * np.where(rng.random(ROWS) < 0.9, 1, rng.random(ROWS))).round(2),
        change=[f"(${-x:.2f})" if x < 0 else f"${x:.2f}" for x in rng.normal(0, 90, ROWS)],
        unused=None,
    )
    true.to_csv(tmp_path / "true.csv", index=False)
    fix_keys(tmp_path, "p")
    run(f"protect {tmp_path}/true.csv --sensitive sex --out {tmp_path}/p")
    assert "leading '" not in run(f"apply {tmp_path}/p {tmp_path}/true.csv --out {tmp_path}/o.csv")
    out = pd.read_csv(tmp_path / "o.csv", parse_dates=["day", "left", "month"])
    gaps = (out["left"] - out["day"]).dt.days
    assert (gaps.mean(), (gaps == 0).mean()) == pytest.approx((stay.mean(), 0.6), rel=0.12)
    assert (out["paid"] == out["billed"]).mean() == pytest.approx(0.9, abs=0.025)
    assert (out["day"].dt.weekday < 5).all()
    assert (out["month"].dt.day == 1).all()
    assert (out["arrival"].str[:10] == out["day"].astype(str)).all()
    is_summer = out["arrival"].str.endswith("-04:00")
    assert is_summer[out["day"].dt.month == 7].all()
    assert not is_summer[out["day"].dt.month == 1].any()
    assert out["change"].str.fullmatch(r"\$\d+\.\d\d|\(\$\d+\.\d\d\)").all()


def test_a_protection_of_a_file_of_text_gives_typed_dates_back_as_dates(folder):
    batch = awkward_table()[:400].assign(
        hired=lambda t: pd.to_datetime(t["hired"], format="%d-%m-%Y", errors="coerce")
    )
    out = attrveil.load(folder / "p").apply(batch, seed=0)
    assert out["hired"].dtype == batch["hired"].dtype
    assert out["hired"].notna().mean() > 0.8


def test_whole_numbers_as_names_and_a_types_own_list_of_categories():
    table = make_people(600).set_axis(range(5), axis=1)
    table[3] = table[3].mask(table.index % 100 == 7, table.index.astype(str)).astype("category")
    out = attrveil.protect(table, 4).apply(table)
    assert out.columns.tolist() == [0, 1, 2, 3]
    assert list(out[3].cat.categories) == ["Hull", "Leeds", "York", "(rare)"]


@pytest.mark.parametrize("is_table", [True, False])
def test_a_wide_table_is_an_embedding_only_if_all_its_columns_are_alike(is_table):
    rng, people = np.random.default_rng(0), make_people(700)
    labs = pd.DataFrame((rng.normal(size=(700, 3)) @ rng.normal(size=(3, 100))).round(2))
    own = {"smoker": rng.integers(2, size=700), "age": people["age"]} if is_table else {}
    table = labs.add_prefix("lab").assign(**own, sex=people["sex"])
    protection = attrveil.protect(table, "sex")
    out = protection.apply(table, seed=0)
    assert len(protection.audit.column_likeness) == (102 if is_table else 1)
    assert out.equals(out.round(2))
    if is_table:
        assert set(out["smoker"]) == {0, 1}
        assert out["age"].std() == pytest.approx(table["age"].std(), rel=0.08)


def test_a_batch_that_differs_gets_its_own_generator(cleaner):
    later = make_people(8000, seed=1)
    old = later[later["age"] >= 60]
    with pytest.warns(UserWarning, match="differ from the fitted ones in 'age', so"):
        out = cleaner.apply(old, seed=0)
    assert out["age"].mean() == pytest.approx(old["age"].mean(), abs=0.5)
    assert out["age"].min() == 60


def test_so_does_one_in_which_only_a_relation_or_a_small_category_is_new(cleaner):
    later = make_people(4000, seed=2)
    related = later.assign(
        age=np.sort(later["age"])[later["income"].rank(method="first").astype(int) - 1]
    )
    assert cleaner.apply(related, seed=0)[["age", "income"]].corr("spearman").iloc[0, 1] > 0.95
    moved = later.assign(
        town=later["town"].mask(later.index.isin(later.sample(25, random_state=0).index), "Ely")
    )
    assert (cleaner.apply(moved, seed=0)["town"] == "Ely").sum() > 8


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("age >= 60 and sex == 'F'", "next to none of them"),
        ("age >= 78 and height % 2 == 0", "too few"),
    ],
)
def test_a_batch_that_differs_and_lacks_a_class_or_is_small_is_stopped(cleaner, rows, complaint):
    batch = make_people(5000, seed=3).query(rows)
    with pytest.raises(ValueError, match=f"differ from the fitted ones in 'age'.*{complaint}"):
        cleaner.apply(batch, seed=0)


def shares_of_women(cleaner, youngest):
    """The stand-ins of batches with 10% and with 90% of women."""
    for seed in range(10, 34):
        people = make_people(5000, seed).query(f"age >= {youngest}")
        is_many = (people["sex"] == "F") == bool(seed % 2)
        batch = pd.concat([people[is_many][:900], people[~is_many][:100]])
        yield cleaner.apply(batch, shuffle=True, seed=seed)


@pytest.mark.parametrize("youngest", [18, 50], ids=["saved generator", "their own"])
def test_the_stand_ins_do_not_show_how_many_of_a_batch_are_women(cleaner, youngest):
    releases = list(shares_of_women(cleaner, youngest))
    for name in ("height", "income"):  # the true rows' mean heights differ by 10
        for measure in ("mean", "std", "skew"):
            few, many = np.reshape([out[name].agg(measure) for out in releases], (-1, 2)).T
            error = np.sqrt((few.var(ddof=1) + many.var(ddof=1)) / len(few))
            assert abs(few.mean() - many.mean()) < 3.3 * error


def test_other_people_like_the_fitted_ones_get_the_saved_generator(cleaner, recwarn):
    for seed, rows in enumerate([60, 300, 2000, 9000], 40):
        cleaner.apply(make_people(rows, seed), seed=0)
    cleaner.apply(make_people(2000, seed=45).query("sex == 'F'"), seed=0)
    assert not [warning for warning in recwarn if "generator" in str(warning.message)]


def test_a_number_is_hidden_in_several_bands():
    table = make_people(1500).assign(service=lambda t: (t["age"] - 18) // 2 + t["height"] % 5)
    protection = attrveil.protect(table, "age>30/45/60")
    assert "The guarantee is for the bands of 'age>30/45/60'" in protection.audit.verdict
    out = protection.apply(table, seed=0)
    means = out["service"].groupby(pd.cut(table["age"], [0, 30, 45, 60, 99])).mean()
    assert "age" not in out
    assert np.ptp(means) < 2.5  # the true means span 24


def test_a_budget_that_a_given_column_exceeds_is_not_met(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_people(1000).to_csv("people.csv", index=False)
    command = "protect people.csv --sensitive sex --given height>171 --out p"
    assert "is not shown to be met" in run(f"{command} --max-advantage 0.1", code=3)
    assert not Path("p/encoder").exists()
    assert "no target to weigh" in run(f"{command} --set target_weight=2", code=2)
