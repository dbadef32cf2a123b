"""No release leaves if it gives the attribute away, and every stop has a mend."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loans import applied, fix_keys, make_people, run

import attrveil
from attrveil.files import limits
from attrveil.protection.stored import keys

pytestmark = [pytest.mark.xdist_group("gate"), pytest.mark.filterwarnings("ignore::UserWarning")]


def clients(rows, seed, first=0):
    rng, people = np.random.default_rng(seed + 50), make_people(rows, seed)
    repaid = np.where(rng.logistic(people["income"] / 6 - 8.3) > 0, "yes", "no")
    return people.assign(client=rng.permutation(rows) + first, repaid=repaid)


LATER = clients(3000, seed=3, first=10**6)
IS_FEMALE = LATER["sex"] == "F"
SORTED = LATER.sort_values("sex")
ODD_IDS = LATER.assign(client=LATER["client"] * 2 + IS_FEMALE)


def in_cycles(length):
    """That many women, then that many men, and so on."""
    return LATER.iloc[np.lexsort((LATER["sex"], LATER.groupby("sex").cumcount() // length))]


@pytest.fixture(scope="module")
def protected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    fix_keys(folder, "m", "c", "g")
    clients(8000, seed=2).to_csv(folder / "fit.csv", index=False)
    clients(2000, seed=2).to_csv(folder / "few.csv", index=False)
    roles = "--sensitive sex --id client"
    run(f"protect {folder}/few.csv {roles} --drop repaid --out {folder}/m")
    run(f"protect {folder}/fit.csv {roles} --target repaid --set folds=2 --out {folder}/c")
    return folder


@pytest.fixture(autouse=True)
def folder(protected, tmp_path, monkeypatch):
    shutil.copytree(protected, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("protection", ["c", "m"])
@pytest.mark.parametrize(
    "batch",
    [SORTED, in_cycles(2), in_cycles(11), LATER.sort_values("income")],
    ids=["sorted", "households", "a long cycle", "by a related column"],
)
def test_a_telling_order_is_stopped_and_shuffling_mends_it(protection, batch):
    said = applied(protection, batch, "--keep client", code=3)
    assert "The order of the rows gives 'sex' away" in said
    assert "--shuffle" in said
    applied(protection, batch, "--keep client --shuffle")
    places = pd.Series(range(len(batch)), batch["client"])[pd.read_csv("out.csv")["client"]]
    assert abs(np.corrcoef(places, range(len(batch)))[0, 1]) < 0.07


def test_chunks_are_judged_and_shuffled_as_one_release(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_CELLS", 3000)
    applied("c", SORTED, code=3)
    applied("c", LATER, "--keep client")
    in_order = pd.read_csv("out.csv").set_index("client").sort_index()
    applied("c", SORTED, "--keep client --shuffle")
    shuffled = pd.read_csv("out.csv").set_index("client")
    assert shuffled.sort_index().equals(in_order)
    assert 0.4 < shuffled.index[:400].isin(LATER["client"][IS_FEMALE]).mean() < 0.6


@pytest.mark.parametrize("protection", ["c", "m"])
def test_an_order_or_an_id_that_follows_an_unrelated_column_is_innocent(protection):
    batch = LATER.sort_values("age").assign(client=range(len(LATER)))
    assert "checked" not in applied(protection, batch, "--keep client")


@pytest.mark.parametrize("protection", ["c", "m"])
@pytest.mark.parametrize(
    "batch",
    [
        ODD_IDS,
        in_cycles(9).assign(client=[f"c-{n}" for n in range(3000)]).sample(frac=1, random_state=0),
    ],
    ids=["its last digit", "handed out in turns"],
)
def test_a_telling_id_is_stopped_and_pseudonyms_mend_it(protection, batch):
    said = applied(protection, batch, "--keep client", code=3)
    assert "The id, 'client', gives 'sex' away" in said
    assert "--pseudonyms" in said
    applied(protection, batch, "--keep client --pseudonyms")
    written = pd.read_csv("out.csv")["client"].tolist()
    assert written == attrveil.load(protection).pseudonyms(batch["client"])
    assert len(set(written)) == len(batch)
    assert written != attrveil.load({"c": "m", "m": "c"}[protection]).pseudonyms(batch["client"])


@pytest.mark.parametrize("protection", ["c", "m"])
def test_an_index_that_is_returned_is_attacked_too(protection):
    batch = SORTED.reset_index(drop=True).sample(frac=1, random_state=0)
    protection = attrveil.load(protection)
    with pytest.raises(ValueError, match=r"The index of the rows gives 'sex' away.*shuffle=True"):
        protection.apply(batch)
    assert isinstance(protection.apply(batch, shuffle=True).index, pd.RangeIndex)
    assert protection.apply(LATER[::2]).index.equals(LATER.index[::2])


def test_cells_that_leak_in_a_changed_population_are_stopped_unless_that_is_allowed():
    batch = LATER.assign(income=LATER["income"] + np.where(IS_FEMALE, -8, 8))
    assert "The released cells give 'sex' away" in applied("c", batch, code=3)
    assert "The released cells give 'sex' away" in applied("c", batch, "--allow-leak")


def test_a_kept_column_counts_in_met_and_at_the_gate():
    run(
        "protect few.csv --sensitive sex --target repaid --max-advantage 0.2 --keep height --out k",
        3,
    )
    assert json.loads(Path("k/audit.json").read_bytes())["met"] is False
    assert "The kept column 'height' gives" in applied("k", LATER, "--keep height", code=3)
    assert "as protect found" in applied("k", LATER.drop(columns="sex"), "--keep height", code=3)
    applied("k", LATER)


def test_what_a_given_column_reveals_is_no_leak_but_an_order_within_it_is():
    run("protect few.csv --sensitive sex --given height>171 --drop repaid --drop client --out g")
    is_tall = LATER["height"] > 171
    applied("g", LATER.iloc[np.lexsort((IS_FEMALE, is_tall))], code=3)
    applied("g", LATER.iloc[np.argsort(is_tall, kind="stable")])


def test_what_protect_found_stops_a_small_batch_and_blames_only_the_column_that_leaks():
    roles = "--sensitive sex --target repaid --max-advantage 0.2 --keep height --keep town"
    run(f"protect few.csv {roles} --out k", code=3)
    applied("k", LATER[:50], "--keep height", code=3)
    applied("k", LATER.drop(columns="sex"), "--keep town")


def test_the_rows_of_a_person_leak_only_to_one_who_can_count_them():
    visits = LATER.loc[LATER.index.repeat(1 + IS_FEMALE)].sample(frac=1, random_state=0)
    applied("c", visits)
    assert "The number of rows that share" in applied("c", visits, "--pseudonyms", code=3)


def test_a_pool_is_attacked_although_the_batch_lacks_one_of_its_classes():
    table = pd.read_csv("few.csv")
    table.assign(sex=table["sex"].mask(table.index % 99 == 0, "X")).to_csv("x.csv", index=False)
    run("protect x.csv --sensitive sex --pool F,X --target repaid --max-advantage 0.2 --out x")
    applied("x", SORTED, code=3)
    applied("c", SORTED.replace({"sex": {"M": "Male"}}), code=3)


def test_pseudonyms_come_without_the_index_and_one_class_alone_is_no_stop():
    protection = attrveil.load("c")
    out = protection.apply(LATER.set_index("client", drop=False), pseudonyms=True)
    assert isinstance(out.index, pd.RangeIndex)
    assert "too few people have each class" in applied("c", LATER[IS_FEMALE])
    with pytest.raises(ValueError, match="The index of the rows gives"):
        protection.apply(LATER.set_index("sex"))


def test_a_method_that_promises_nothing_is_not_stopped():
    run("protect few.csv --sensitive sex --method leace --out l")
    assert "checked" not in applied("l", SORTED)


def test_without_the_attribute_one_line_says_what_was_not_checked():
    blind = SORTED.drop(columns="sex")
    said = applied("c", blind, "--keep client")
    assert said.count("Not checked: whether the release's order, id or cells give 'sex'") == 1
    assert "unlike the fitted ones in 'income'" in applied(
        "c", blind.assign(income=blind["income"] + 30), code=3
    )
    assert "rows that protect was given" in applied(
        "c", pd.read_csv("fit.csv").drop(columns="sex"), code=3
    )


def test_people_who_seem_to_repeat_stop_match():
    run("protect few.csv --sensitive sex --drop repaid --drop client --out r")
    twice = pd.concat([LATER[:1000]] * 2).sample(frac=1, random_state=0)
    assert "People seem to repeat" in applied("r", twice, code=3)


@pytest.mark.parametrize("unknown", [None, "NA", "?", "Unknown", "X"])
def test_people_of_unknown_class_get_a_draw_that_says_nothing_of_them(unknown):
    is_unstated = np.random.default_rng(0).random(len(LATER)) < 0.3
    said = applied("m", LATER.assign(sex=LATER["sex"].mask(is_unstated, unknown)))
    assert f"{is_unstated.sum()} people's 'sex' is missing" in said
    out = pd.read_csv("out.csv")
    assert abs(out["height"][is_unstated].corr(LATER["height"])) < 0.11
    assert out["age"][~is_unstated].corr(LATER["age"]) > 0.9


def test_the_list_of_unknowns_can_be_replaced():
    table = make_people(900).replace({"town": {"York": "NA", "Hull": "?"}})
    table["town"] = table["town"].mask(
        table.index % 2 == 0, np.random.default_rng(0).choice(["EU", "Leeds"], 900)
    )
    for options, unknown in (({}, ["NA", "?"]), ({"missing": "?"}, ["?"])):
        notes = " ".join(attrveil.protect(table, "town", **options).audit.notes)
        assert f"{table['town'].isin(unknown).sum()} of 900 rows are not used" in notes


def test_only_an_earlier_release_by_the_same_protection_is_replaced():
    LATER.to_csv("later.csv", index=False)
    Path("mine.csv").write_text("a,b\n1,2\n")
    assert "no earlier release" in run("apply c later.csv --out mine.csv", code=2)
    assert Path("mine.csv").read_text() == "a,b\n1,2\n"
    run("apply c later.csv --out mine.csv --force")
    run("apply c later.csv --out mine.csv")
    run("apply m later.csv --out mine.csv", code=2)
    Path("mine.csv").write_text(Path("mine.csv").read_text() + "my own note\n")
    run("apply c later.csv --out mine.csv", code=2)


def test_not_even_force_writes_over_an_input_a_key_or_a_protection():
    LATER.to_csv("later.csv", index=False)
    Path("same.csv").hardlink_to("later.csv")
    shutil.copy("m.key", "key.csv")
    for out in ("later.csv", "same.csv", "key.csv", "m/encoder/new.csv"):
        assert "must name a new file" in run(f"apply c later.csv --out {out} --force", code=2)


def test_no_model_stores_a_persons_extreme_value():
    for path in Path("c/encoder").glob("text-*.txt"):
        [ranges] = [line for line in path.read_text().splitlines() if "feature_infos" in line]
        assert not any(map(str.isdigit, ranges))


def test_a_class_of_one_person_is_counted_and_not_named():
    table = clients(1500, seed=4).assign(salary=lambda t: t["height"] * 100 + t.index / 1501)
    table.loc[7, "sex"], table.loc[8, "repaid"] = "Quirinus", "Zebedee"
    table.drop(columns="height").to_csv("one.csv", index=False)
    run("audit one.csv --sensitive sex --target repaid --out a")
    run("protect one.csv --sensitive sex --target repaid --method leace --out p")
    written = "".join(path.read_text("utf-8") for path in Path().glob("[ap]/**/*.[jh]*"))
    assert "Quirinus" not in written
    assert "Zebedee" not in written
    assert "(rare " in written
    assert "salary ≤" in written or "salary ≥" in written
    assert not any(f"{salary:.10g}" in written for salary in table["salary"][1:])


def test_a_key_is_whole_and_private_or_is_not_there(monkeypatch):
    def killed(descriptor):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", killed)
        with pytest.raises(KeyboardInterrupt):
            keys.obtain_key(Path("new.key"))
    assert not list(Path().glob("*new.key*"))
    assert len(keys.obtain_key(Path("new.key"))) == 32
    assert Path("new.key").stat().st_mode & 0o777 == 0o600


def command(words, **options):
    program = Path(sys.executable).with_name("attrveil")
    return subprocess.run([program, *words.split()], capture_output=True, text=True, **options)


def test_a_full_disk_gives_a_message_and_a_damaged_report_does_not_close_the_protection():
    LATER.to_csv("later.csv", index=False)
    result = command(
        "apply c later.csv --out out.xlsx",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert not list(Path().glob("*out.xlsx*"))
    Path("c/audit.json").write_text('{"format_version": 3, "verd')
    assert len(attrveil.load("c").apply(LATER)) == len(LATER)


@pytest.mark.parametrize("kind", ["saved generator", "own generator", "embeddings"])
def test_two_kinds_of_processor_give_the_same_release(kind):
    (LATER if kind != "own generator" else LATER[LATER["age"] > 50]).to_csv(
        "later.csv", index=False
    )
    words = "apply m later.csv"
    if kind == "embeddings":
        rng = np.random.default_rng(0)
        np.save("x.npy", (rng.normal(size=(len(LATER), 6)) @ rng.normal(size=(6, 40))).astype("f"))
        run("protect x.npy --labels later.csv --sensitive sex --out e")
        words = "apply e x.npy --labels later.csv"
    older = {
        "OPENBLAS_CORETYPE": "Nehalem",
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
    }
    run(f"{words} --seed 1 --out first.csv")  # a ledger would simply remember the first
    command(f"{words} --seed 1 --out second.csv", env=os.environ | older, check=True)
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()
