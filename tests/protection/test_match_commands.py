"""`protect` and `apply` with `match`, and `--given`, as users run them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import fix_keys, follow_guide, make_loans, run
from publishers import jpeg, picture, write_folder, write_tiny_model
from pyarrow import parquet

pytestmark = pytest.mark.xdist_group("match")

GUIDE = (Path(__file__).parents[2] / "docs/match.md").read_text("utf-8")


def with_ids(rows, seed):
    ids = np.random.default_rng(seed + 100).permutation(rows)
    return make_loans(rows, seed).assign(client=[f"client-{n}" for n in ids])


NEW = with_ids(1000, seed=1)
COLUMNS = ["income", "height", "région", "since", "repaid"]


@pytest.fixture(scope="module")
def protected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    fix_keys(folder, "veil", "p")
    with_ids(1500, seed=0).to_csv(folder / "loans.csv", index=False)
    NEW.to_csv(folder / "new.csv", index=False)
    run(f"protect {folder}/loans.csv --sensitive sex --id client --out {folder}/veil")
    return folder


@pytest.fixture(autouse=True)
def folder(protected, tmp_path, monkeypatch):
    shutil.copytree(protected, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read(path):
    return pd.read_csv(path, keep_default_na=False)


def figures(folder):
    return json.loads(Path(folder, "audit.json").read_text("utf-8"))


def test_the_guide():
    commands = follow_guide(GUIDE)
    assert commands == 2
    assert list(read("cleaned.csv")) == ["income", "height"]


def test_a_known_column_helps_through_the_pairing_of_one_batch_and_is_named():
    """Income says nothing of sex here, and an attacker trained on another batch gains nothing."""
    rng = np.random.default_rng(0)
    female = rng.random(4000) < 0.5
    people = {
        "sex": np.where(female, "F", "M"),
        "height": rng.normal(178 - 13 * female, 6).round(),
        "income": rng.normal(50, 12, 4000).round(1),
    }
    pd.DataFrame(people).to_csv("people.csv", index=False)
    run("protect people.csv --sensitive sex --out p")

    found = figures("p")
    height, income = found["attributes"][0]["side_knowledge"]
    assert height["column"] == "height"
    assert height["with_release"] > 0.95
    assert income["alone"] < 0.1
    assert income["with_release"] > 0.2
    assert "It also helps one who knows 'income'." in found["verdict"][1]


def test_the_release_has_the_users_columns_keeps_their_use_and_hides_the_attribute():
    run("apply veil new.csv --out out.csv")
    out, female = read("out.csv"), NEW["sex"] == "F"
    assert out.dtypes.equals(read("new.csv")[COLUMNS].dtypes)
    assert set(out["région"]) == set(NEW["région"])
    assert out["since"].str.fullmatch(r"202\d-\d\d-\d\d").all()
    assert out["income"].corr(NEW["income"]) > 0.75
    assert abs(out["height"][female].mean() - out["height"][~female].mean()) < 1.5  # it was 13

    found = figures("veil")
    assert (found["guarantee"], found["certified_advantage"]) == ("exact", 0)
    assert found["attributes"][0]["side_knowledge"][0]["column"] == "height"
    assert "helps an attacker who already knows a person's true 'height'" in found["verdict"][1]
    assert found["verdict"][1] in found["caveats"]
    real = set(read("loans.csv")[COLUMNS].itertuples(index=False))
    assert not real & set(out.itertuples(index=False))


def test_parquet_keeps_its_types():
    typed = NEW.astype({"région": "category", "height": "Int16", "income": "float32"})
    typed.assign(since=NEW["since"].dt.date).to_parquet("new.parquet")
    run("apply veil new.parquet --out out.parquet")
    before, after = (parquet.read_schema(name) for name in ("new.parquet", "out.parquet"))
    assert after.types == [before.field(name).type for name in COLUMNS]


def test_the_same_people_get_the_same_stand_ins_in_any_order_but_only_with_the_key():
    again = NEW.sample(frac=1, random_state=0).assign(sex=NEW["sex"].str.lower())
    again.to_csv("again.csv", index=False)
    run("apply veil new.csv --keep client --out first.csv")
    run("apply veil again.csv --keep client --shuffle --out second.csv")
    run("apply veil new.csv --keep client --seed 1 --out third.csv")
    first, second, third = (
        read(f"{name}.csv").set_index("client").sort_index()
        for name in ("first", "second", "third")
    )
    assert first.equals(second)
    assert not first.equals(third)


@pytest.mark.parametrize(
    ("batch", "options", "complaint"),
    [
        (NEW.drop(columns="sex"), "", "match needs each person's 'sex'"),
        (NEW.assign(sex="unknown"), "", "none of the classes that protect saw"),
        (NEW.assign(sex=NEW["sex"].where(NEW.index % 9 == 0)), "", "888 people have none"),
        (pd.concat([NEW, NEW[:1]]), "", "one row"),
        (NEW, "--keep height", "--given"),
    ],
)
def test_a_batch_that_would_void_the_guarantee_or_be_useless_is_refused(batch, options, complaint):
    batch.to_csv("batch.csv", index=False)
    assert complaint in run(f"apply veil batch.csv {options} --out out.csv", code=2)
    assert not Path("out.csv").exists()


def test_new_and_missing_classes_are_served_and_counted():
    NEW.assign(sex=NEW["sex"].mask(NEW.index % 50 == 0).mask(NEW.index % 90 == 1, "X")).sample(
        frac=1, random_state=0
    ).to_csv("batch.csv", index=False)
    output = run("apply veil batch.csv --out out.csv")
    assert "32 people's 'sex' is missing, unknown or new" in output
    assert len(read("out.csv")) == len(NEW)


def test_given_columns_a_target_and_two_attributes():
    roles = "--sensitive sex --sensitive région --target repaid --given height>170 --id client"
    roles += " --method match --missing '?'"
    assert "adds nothing" in run(f"protect loans.csv {roles} --out p")
    found = figures("p")
    assert found["certified_advantage_given"] == 0 < found["certified_advantage"]
    run("apply p new.csv --out out.csv")
    out = read("out.csv")
    assert list(out) == ["income", "height", "since", "prediction", "p_no", "p_yes"]
    assert len(set(zip(out["height"], NEW["height"] > 170, strict=True))) == 2  # only the side
    assert (out["prediction"] == NEW["repaid"]).mean() > 0.75


@pytest.mark.parametrize("given", ["repaid", "région"])
def test_channel_is_certified_within_a_given_column_and_never_releases_the_target(given):
    make_loans(5000).to_csv("many.csv", index=False)
    roles = f"--sensitive sex --target repaid --given {given}"
    run(f"protect many.csv {roles} --max-advantage 0.25 --out p")
    assert (
        figures("p")["attack_advantage_given"] < figures("p")["certified_advantage_given"] <= 0.25
    )
    spelt_by_sex = NEW["région"].where(NEW["sex"] == "F", NEW["région"].str.lower())
    NEW.assign(région=spelt_by_sex).to_csv("new.csv", index=False)
    run("apply p new.csv --out out.csv")
    out = read("out.csv")
    assert list(out)[:-4] == ([] if given == "repaid" else [given])
    assert given == "repaid" or list(out[given]) == list(NEW[given])


def test_the_folder_holds_nobodys_own_number_class_or_given_value():
    people = with_ids(700, seed=2)[["income", "height", "sex", "région"]]
    people["phone"] = np.random.default_rng(0).integers(10**9, 10**10, 700)
    people.loc[0, ["sex", "région"]] = "Unusual", "Nowhere"
    people.to_csv("people.csv", index=False)
    run("protect people.csv --sensitive sex --given région --out p")
    saved = b"".join(path.read_bytes() for path in Path("p").rglob("*.*"))
    own_values = ["Unusual", "Nowhere", *map(str, people["phone"])]
    assert not [value for value in own_values if value.encode() in saved]
    run("apply p people.csv --out out.csv")
    assert list(read("out.csv")["région"]) == list(people["région"])


def test_a_folder_of_images_becomes_embeddings():
    red = np.random.default_rng(0).integers(2, size=600)
    names = [f"{n:03}.jpg" for n in range(600)]
    write_folder(
        Path("images"), {f: jpeg(picture(n, tint=60 * red[n])) for n, f in enumerate(names)}
    )
    pd.DataFrame({"photo": names, "red": red}).to_csv("labels.csv", index=False)
    write_tiny_model("model")
    options = "--labels labels.csv --embedding model --image-size 16"
    run(f"protect images --sensitive red {options} --out p")
    assert figures("p")["before"]["attack_advantage"] > 0.9
    run("apply p images --labels labels.csv --shuffle --out out.npy")
    assert len(np.load("out.npy")) == 600


def test_embeddings_come_back_in_their_own_units():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=1200)
    x = (50 + 9 * rng.normal(size=(1200, 3)) @ rng.normal(size=(3, 24))).astype("f")
    x[:, 0] += 60 * group
    np.save("x.npy", x)
    pd.DataFrame({"group": group}).to_csv("labels.csv", index=False)
    run("protect x.npy --labels labels.csv --sensitive group --out p")
    run("apply p x.npy --labels labels.csv --out out.npy")
    out = np.load("out.npy")
    assert (out.shape, out.dtype) == (x.shape, x.dtype)
    assert np.abs(out - x)[:, 1:].mean() < 0.45 * np.abs(x - 50)[:, 1:].mean()
    assert abs(out[group == 0, 0].mean() - out[group == 1, 0].mean()) < 6
    assert not np.isin(out, x).all(axis=1).any()
