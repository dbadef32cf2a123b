"""`audit`, `protect` and `apply`, as users run them."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import follow_guide, make_loans, run
from publishers import DIGITS, jpeg, picture, write_folder, write_tiny_model
from study import Study

from attrveil.files import limits
from attrveil.protection.stored.saved import SavedProtection

FIXTURE = Path(__file__).parents[1] / "formats" / "protection-1"
GUIDE = (Path(__file__).parents[2] / "docs/own-data.md").read_text("utf-8")
PROTECT = "protect loans.csv --sensitive sex --target repaid --max-advantage 0.2"
NEW = make_loans(4000, seed=1).assign(client=[f"client-{n}" for n in range(4000)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_loans().assign(client=[f"client-{n}" for n in range(1500)]).to_csv(
        "loans.csv", index=False
    )
    NEW.to_csv("new.csv", index=False)
    shutil.copytree(FIXTURE / "scorer", "scorer")
    shutil.copy(FIXTURE / "scorer.key", "scorer.key")


def figures(folder):
    return json.loads(Path(folder, "audit.json").read_text("utf-8"))


def advantage(codes, members):
    return (codes[members].value_counts(normalize=True)).sub(
        codes[~members].value_counts(normalize=True), fill_value=0
    ).abs().sum() / 2


def test_the_guide():
    shutil.rmtree("scorer")
    Path("scorer.key").unlink()
    [roles] = re.findall(r"```yaml\n(.*?)```", GUIDE, re.S)
    Path("roles.yaml").write_text(roles)
    commands = follow_guide(GUIDE)
    scores, later = pd.read_csv("scores.csv"), pd.read_csv("later.csv")
    assert list(scores) == ["client", "code", "prediction", "p_no", "p_yes"]
    assert scores["client"].equals(later["client"])
    assert np.mean(scores["prediction"] == later["repaid"]) > 0.75
    assert advantage(scores["code"], later["sex"] == "F") < 0.08
    assert (commands, figures("check")["certified_rows"], Path("strict").exists()) == (
        6,
        8000,
        False,
    )
    assert [row["max_advantage"] for row in figures("scorer")["budgets"]] == [0.05, 0.1, 0.2]

    study = Study.create(Path("study").absolute())
    manual = (Path(__file__).parents[2] / "docs/studies.md").read_text("utf-8")
    preset = re.findall(r"```yaml\n(.*?)```", manual, re.S)[1].replace("seeds: 3", "seeds: 1")
    more = "    only: [pca, match]\n    other_targets: [rich]\n"
    Path("study/config/presets/tiny.yaml").write_text(preset + more)
    loans = pd.read_csv("loans.csv")
    loans.assign(rich=loans["income"] > 60).to_csv("study/loans.csv", index=False)
    study.run("snakemake")
    plain, quantised, matched = study.results().to_dict("records")
    assert (plain["dataset"], plain["attack_advantage"] > 0.6) == ("loans.csv", True)
    assert (matched["guarantee"], matched["certified_advantage"]) == ("exact", 0)
    assert 0.5 < quantised["use_kept"] < matched["use_kept"] <= 1
    assert json.loads(study.read("provenance.json"))["data"]["loans"]["inputs"] == 2
    assert "match (needs attribute)" in study.read("tables/transfer-loans.md")


def test_a_folder_of_format_1_opens_in_a_fresh_process():
    command = [Path(sys.executable).with_name("attrveil"), "apply", FIXTURE / "scorer"]
    subprocess.run([*command, FIXTURE / "rows.csv", "--out", "out.csv"], check=True)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_csv(FIXTURE / "release.csv"))


def test_audit_names_the_column_that_determines_and_never_says_safe():
    table = make_loans().assign(
        title=lambda t: t["sex"].map({"F": "Ms", "M": "Mr"}), name=NEW["client"]
    )
    table.loc[table.sample(10, random_state=0).index, "région"] = "<b>=rare"
    table.to_csv("loans.csv", index=False)
    output = run("audit loans.csv --sensitive sex --max-advantage 0.5 --out a", code=3)
    assert "'sex' is determined by 'title'" in output
    assert figures("a")["attack_accuracy"] == 1

    output = run("audit loans.csv --sensitive région --max-advantage 0.9 --out a", code=3)
    assert "That is no proof of safety" in output
    assert "too few rows to judge '<b>=rare'" in output
    assert "<b>=" not in Path("a/index.html").read_text("utf-8")


def test_several_attributes_kept_columns_and_a_folder_without_the_data():
    output = run(f"{PROTECT} --sensitive 'height>180' --keep région --keep height --out p", code=2)
    assert "'height' is sensitive, and so cannot be kept" in output
    for name in ("loans.csv", "new.csv"):
        table = pd.read_csv(name, keep_default_na=False)
        table["age"] = table["income"] // 200 + table.index % 40
        table.to_csv(name, index=False)
    run(f"{PROTECT} --sensitive 'age>35' --keep height --out p", code=3)
    sex, age = figures("p")["attributes"]
    assert max(sex["certified_advantage"], age["certified_advantage"]) <= 0.2
    assert sex["kept_with_release"]["attack_advantage"] > 0.6
    stored = b"".join(file.read_bytes() for file in Path("p").rglob("*.*"))
    assert not re.search(b"client-|le, sud", stored)

    run("apply p new.csv --keep height --allow-leak --out out.csv")
    codes = pd.read_csv("out.csv")["code"]
    assert max(advantage(codes, NEW["sex"] == "F"), advantage(codes, table["age"] > 35)) < 0.2
    assert "'income' was not declared" in run("apply p new.csv --keep income --out out.csv", code=2)


def test_a_rare_class_is_named_and_can_be_left_out():
    table = pd.read_csv("loans.csv", keep_default_na=False)
    table.loc[:11, "sex"] = "X"
    table.to_csv("loans.csv", index=False)
    output = run(f"{PROTECT} --out p", code=2)
    assert "Short of rows: 'X' (12 rows)" in output
    assert "Fitting" not in output
    assert "Not certified: the rows whose 'sex' is 'X'" in run(
        f"{PROTECT} --leave-out sex=X --out p"
    )


def test_a_useless_release_exits_3_and_leaves_no_encoder():
    make_loans(3000).assign(repaid=lambda t: t["sex"]).to_csv("loans.csv", index=False)
    assert "next to no use" in run(f"{PROTECT} --max-advantage 0.05 --out p", code=3)
    assert "holds no encoder" in run("apply p new.csv --out out.csv", code=2)
    run(f"{PROTECT} --max-advantage 0.05 --set folds=2 --force --out scorer", code=3)
    assert (len(released()), figures("scorer")["status"]) == (len(NEW), "ok")


def test_new_rows_certify_only_the_classes_that_they_have():
    NEW.assign(sex=NEW["sex"].replace("F", "X")).to_csv("new.csv", index=False)
    output = run("audit new.csv --encoder scorer --max-advantage 0.5 --out a", code=3)
    assert "Not certified, as these rows have none: 'F' of 'sex'" in output


def test_vectors_are_released_uncertified_and_a_persons_noise_repeats():
    command = "protect loans.csv --sensitive sex --target repaid --method ldp --set noise=0.3"
    assert "not certified" in run(f"{command} --id client --out p")
    NEW[:50][::-1].to_csv("few.csv", index=False)
    for name in ("new", "few"):
        run(f"apply p {name}.csv --out {name}.parquet")
    everyone, few = (
        pd.read_parquet(f"{name}.parquet").filter(like="z_") for name in ("new", "few")
    )
    assert np.array_equal(everyone[:50], few[::-1])
    assert 0.8 < np.corrcoef(everyone["z_1"], NEW["income"])[0, 1] < 0.95
    assert Path("p.key").stat().st_mode & 0o077 == 0
    Path("p.key").write_text("ab" * 32)
    assert "not this encoder's key" in run("apply p few.csv --out out.csv", code=2)
    assert "must lie outside" in run("apply p few.csv --key p/key --out out.csv", code=2)


@pytest.mark.parametrize(("option", "name"), [("", "sample"), ("--release mean", "mean")])
def test_a_vae_releases_its_sample_unless_told_otherwise(option, name):
    run(
        f"protect loans.csv --sensitive sex --target repaid --method focal-entropy {option} --out p"
    )
    for seed, out in enumerate(("first.csv", "second.csv")):
        run(f"apply p new.csv --seed {seed} --out {out}")
    repeats = Path("first.csv").read_bytes() == Path("second.csv").read_bytes()
    assert (figures("p")["release"], repeats) == (name, name == "mean")


def released(data="new.csv", options="", out="out.csv"):
    run(f"apply scorer {data} {options} --out {out}")
    read = {".parquet": pd.read_parquet, ".xlsx": pd.read_excel}.get(Path(out).suffix, pd.read_csv)
    return read(out)


def test_noise_is_unpredictable_unless_keyed_and_both_follow_one_law(monkeypatch):
    keyed, protection = released(), SavedProtection.load(Path("scorer"))
    monkeypatch.setattr(limits, "CHUNK_CELLS", 7000)
    assert released().equals(keyed)
    replace(protection, roles=replace(protection.roles, id=None)).save(Path("scorer"), None)
    Path("out.csv").unlink()
    first, second = released(), released(options="--renew")
    assert not first.equals(second)
    both = pd.concat([first["code"], keyed["code"]], ignore_index=True)
    assert advantage(both, both.index < len(NEW)) < 0.04
    assert "need an encoder" in run("apply scorer new.csv --id client --out out.csv", code=2)


def test_apply_takes_new_rows_as_they_come():
    clean = released()
    NEW.drop(columns=["sex", "repaid"]).iloc[:, ::-1].assign(extra=1).to_csv(
        "other.csv", sep=";", decimal=","
    )
    for out in ("out.csv.gz", "out.parquet", "out.xlsx"):
        pd.testing.assert_frame_equal(released("other.csv", out=out), clean, check_dtype=False)
    NEW.assign(région="Mars").to_csv("other.csv")
    assert "4,000 rare or unseen in 'région'" in run("apply scorer other.csv --out out.csv")
    fitted = pd.read_csv("loans.csv", keep_default_na=False)[::-1]
    fitted.to_csv("loans.csv", index=False)
    fitted.drop(columns="sex").to_csv("blind.csv", index=False)
    assert "rows that protect was given" in run("apply scorer blind.csv --out out.csv", code=3)
    assert "needs new ones" in run("audit loans.csv --encoder scorer --out a", code=2)


def test_kept_text_is_never_a_formula():
    NEW[:3].assign(client=["=1+1", "@x", "-5"]).to_csv("few.csv")
    options = "--keep client"
    assert list(released("few.csv", options)["client"]) == ["'=1+1", "'@x", "-5"]
    assert list(released("few.csv", options, "out.xlsx")["client"]) == ["=1+1", "@x", "-5"]


def edit(name, old, new):
    Path(name).write_bytes(Path(name).read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda: edit("new.csv", b"height", b"size"), "new.csv: unknown column 'height'"),
        (
            lambda: Path("new.csv").write_text(f"{NEW.to_csv(index=False)}tall,1,EU,,F,no,x\n"),
            "'tall' is no number, in the column 'income' at row 4002",
        ),
        (
            lambda: edit("scorer/encoder/text-0.txt", b"leaf_value=", b"leaf_value=9"),
            "text-0.txt is missing or has been changed",
        ),
        (lambda: Path("scorer/encoder/tensors.safetensors").unlink(), "damaged"),
        (lambda: edit("scorer/encoder/encoder.json", b'version": 1', b'version": 99'), "Upgrade"),
    ],
)
def test_a_failed_apply_leaves_the_output_alone(damage, complaint, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_CELLS", 7000)
    Path("out.csv").write_text("earlier")
    damage()
    assert complaint in run("apply scorer new.csv --out out.csv --force", code=2)
    assert [path.read_text() for path in Path().glob("*out.csv*")] == ["earlier"]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (f"{PROTECT} --out scorer", "already holds an encoder. Use --force"),
        ("audit new.csv --sensitive sex --out scorer", "already holds an encoder"),
        ("apply scorer/encoder new.csv --out out.csv", "Name scorer."),
        (f"{PROTECT} --out loans.csv", "needs a folder"),
        (f"{PROTECT} --max-advantage 5 --out p", "at most 1"),
        (f"{PROTECT} --method chanel --out p", "did you mean 'channel'"),
        (f"{PROTECT} --method attrveil.methods.pca:Pca --out p", "unknown method"),
        (f"{PROTECT} --method kernel-sarl --out p", "stores training rows"),
        (f"{PROTECT} --target height --out p", "takes one column"),
        (f"{PROTECT} --release mean --out p", "has only one release"),
        (f"{PROTECT} --method odr --release maen --out p", "did you mean 'mean'"),
        (f"{PROTECT} --set fold=3 --out p", "did you mean 'folds'"),
        ("apply scorer new.csv --id sex --keep sex --out out.csv", "cannot be its id"),
        ("apply scorer new.csv --out new.csv", "must name a new file"),
        ("apply scorer new.csv --out out.json", "must end in .csv"),
    ],
)
def test_a_mistaken_command_changes_nothing(command, complaint):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert complaint in run(command, code=2)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.xdist_group("embeddings")
def test_a_folder_of_images():
    red, high = np.arange(700) % 2, DIGITS.target[:700] == 0
    write_folder(
        Path("images"), {f"{n:03}.jpg": jpeg(picture(n, tint=60 * red[n])) for n in range(700)}
    )
    labels = pd.DataFrame({"photo": [f"{n:03}.jpg" for n in range(700)], "red": red, "zero": high})
    labels[::-1].to_csv("labels.csv", index=False)
    write_tiny_model("model")
    options = "--labels labels.csv --embedding model --image-size 16 --max-advantage 0.3"
    run(f"protect images --sensitive red --target zero {options} --out p")
    assert figures("p")["before"]["attack_advantage"] > 0.9
    shutil.rmtree("model")
    run("apply p images --seed 0 --allow-leak --out out.csv")
    scores = pd.read_csv("out.csv")["p_True"]
    assert scores[high].mean() > 1.3 * scores[~high].mean()
    Path("images/005.jpg").write_text("broken")
    assert "005.jpg cannot be decoded" in run("apply p images --out out.csv", code=2)


def test_protect_names_each_column_that_gives_the_target_outright():
    loans = pd.read_csv("loans.csv")
    is_repaid = loans["repaid"] == loans["repaid"][0]
    loans["owed"] = np.where(is_repaid, 0, 1 + np.arange(len(loans)) / 7)
    loans["stage"] = np.where(is_repaid, "closed", np.where(loans.index % 2, "late", "lost"))
    loans.to_csv("loans.csv", index=False)
    run(f"{PROTECT} --out outright")
    found = [one for one in figures("outright")["notices"] if one["kind"] == "determines_target"]
    assert [one["columns"] for one in found] == [["owed"], ["stage"]]
