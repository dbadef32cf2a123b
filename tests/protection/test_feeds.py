"""Nobody is drawn twice, whatever happens; and one person alone is hidden as well as a batch."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import lightgbm
import loans
import numpy as np
import pandas as pd
import pytest
from loans import fix_keys, follow_guide, make_people, run

import attrveil
from attrveil.core.randomness import stream
from attrveil.encoders.assignment import paired
from attrveil.protection.match.pools import staying
from attrveil.protection.match.recall import recalled

pytestmark = [pytest.mark.xdist_group("feeds"), pytest.mark.filterwarnings("ignore::UserWarning")]

COLUMNS = ["age", "income", "height", "town"]


def clients(rows, seed, first=0):
    """One in seven is a woman."""
    people = make_people(2 * rows, seed)
    people = people[(people["sex"] == "M") | (people.index % 6 == 0)][:rows].sample(
        frac=1, random_state=0
    )
    repaid = np.random.default_rng(seed + 50).logistic(people["income"] / 6 - 8.3) > 0
    return people.assign(client=np.arange(rows) + first, repaid=repaid).reset_index(drop=True)


LATER = clients(3000, seed=1, first=10**6)


@pytest.fixture(scope="module")
def protected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("feeds")
    fix_keys(folder, "m", "anonymous")
    clients(2500, seed=0).to_csv(folder / "fit.csv", index=False)
    command = f"protect {folder}/fit.csv --sensitive sex"
    run(f"{command} --id client --drop repaid --set pool_size=150 --out {folder}/m")
    run(f"{command} --drop client --drop repaid --out {folder}/anonymous")
    channel = "--target repaid --max-advantage 0.2 --set folds=2"
    run(f"{command} --drop client {channel} --out {folder}/c")
    return folder


@pytest.fixture(autouse=True)
def folder(protected, tmp_path, monkeypatch):
    shutil.copytree(protected, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def applied(protection, table, options="", code=0):
    """What the command says, and what it writes."""
    said = loans.applied(protection, table, options, code)
    return said, None if code else pd.read_csv("out.csv")


def test_the_guide():
    assert follow_guide((Path(__file__).parents[2] / "docs/feeds.md").read_text("utf-8")) == 3


def advantage_after_a_year(options):
    """Of trees on the means, spreads and counts of distinct values of each person's stand-ins."""
    months = [
        applied("m", LATER[50 * n :][:2400], f"--keep client {options}")[1] for n in range(12)
    ]
    by_person = pd.concat(months).query("1000550 <= client < 1002400").groupby("client")
    x = by_person[COLUMNS[:3]].agg(["mean", "std", "nunique"])
    x, is_female = x.to_numpy(), (LATER.set_index("client")["sex"] == "F")[x.index].to_numpy()
    trees = lightgbm.LGBMClassifier(num_leaves=4, n_estimators=40, verbose=-1)
    scores = trees.fit(x[::2], is_female[::2]).predict_proba(x[1::2])[:, 1]
    claimed, truth = scores > is_female.mean(), is_female[1::2]
    return claimed[truth].mean() - claimed[~truth].mean()


def test_a_monthly_feed_never_adds_up_and_fresh_draws_would():
    assert abs(advantage_after_a_year("")) < 0.17  # its standard error is 0.046
    assert advantage_after_a_year("--renew") > 0.2


def test_a_person_keeps_their_stand_in_in_any_batch_after_any_change_and_any_refit():
    _, first = applied("m", LATER[:1000], "--keep client")
    again = LATER[500:1500].assign(income=lambda t: t["income"] + (t.index < 530))
    said, second = applied("m", again.assign(client=again["client"].astype(float)), "--keep client")
    assert "500 people are new, and 500 keep their earlier stand-ins. The rows of 30" in said
    assert second[COLUMNS][:500].equals(first[COLUMNS][500:].reset_index(drop=True))
    assert str(10**6 + 7).encode() not in Path("m.ledger").read_bytes()
    assert Path("m.ledger").stat().st_mode & 0o777 == 0o600

    roles = "--sensitive sex --id client --seed 1 --force --out m"
    run(f"protect fit.csv --drop repaid --drop town {roles}")
    said, refitted = applied("m", LATER[:1000], "--keep client")
    assert refitted.equals(first.drop(columns="town"))
    assert "have changed" not in said
    run(f"protect fit.csv {roles}")
    assert "'repaid' had another role or none" in applied("m", LATER[:1000], code=2)[0]
    said, renewed = applied("m", LATER[:1000], "--renew")
    assert "learns more from the two" in said
    assert applied("m", LATER[:1000])[1].equals(renewed)


def test_a_stopped_release_draws_nobody():
    applied("m", LATER.sort_values("sex"), code=3)
    assert "3,000 people are new" in applied("m", LATER)[0]


def test_an_id_with_separators_is_stopped():
    applied("m", LATER)
    said, _ = applied("m", LATER.assign(client=LATER["client"].map("{:,}".format)), code=3)
    assert "Write ids as plain digits" in said


@pytest.mark.parametrize("protection", ["anonymous", "c"])
def test_without_ids_a_batch_is_known_again_and_an_overlap_is_stopped(protection):
    _, first = applied(protection, LATER[:1000])
    _, backwards = applied(protection, LATER[:1000][::-1])
    assert (backwards[::-1].to_numpy() == first.to_numpy()).all(axis=1).mean() > 0.99  # but twins
    assert attrveil.load(protection).apply(LATER[:1000])[list(first)[:1]].equals(first.iloc[:, :1])
    said, _ = applied(protection, LATER[900:1900], code=2)
    assert "--id" in said
    assert "--renew" in said
    applied(protection, LATER[1000:2000])
    assert not applied(protection, LATER[:1000], "--renew")[1].equals(first)


def test_a_refit_is_no_silent_second_draw_without_ids_either():
    applied("c", LATER)
    applied("anonymous", LATER)
    roles = "--sensitive sex --drop client --target repaid"
    run(f"protect fit.csv {roles} --max-advantage 0.3 --force --out c")
    assert "were released before" in applied("c", LATER, code=2)[0]
    run("protect fit.csv --sensitive sex --id client --drop repaid --force --out anonymous")
    assert "were released before" in applied("anonymous", LATER, code=2)[0]
    applied("m", LATER)
    run("protect fit.csv --sensitive sex --drop client --drop repaid --force --out m")
    assert "were released before" in applied("m", LATER, code=2)[0]


def test_an_overlap_shows_although_a_few_people_share_one_row():
    def with_twins(table):
        return table.assign(
            **{n: table[n].mask(table.index % 100 == 0, table[n].iloc[0]) for n in COLUMNS}
        )

    protection = attrveil.protect(
        with_twins(clients(2500, seed=0)), "sex", "repaid", drop="client", max_advantage=0.2
    )
    later = with_twins(clients(6000, seed=3))
    for start in range(0, 4000, 1000):
        protection.apply(later[start : start + 1000])
    with pytest.raises(ValueError, match="were released before"):
        protection.apply(later[3850:4850])


@pytest.mark.parametrize("options", [{}, {"target": "tall", "max_advantage": 0.35}])
def test_different_people_with_equal_rows_get_independent_noise(options):
    people = make_people(2000)
    table = people[["sex", "town"]].assign(band=people["height"] // 8, tall=people["height"] > 171)
    protection, row = attrveil.protect(table, "sex", **options), table.iloc[0].to_dict()
    rows = [row | {"band": band} for band in (20, 21, 22) for _ in range(15)]
    with pytest.warns(UserWarning, match="Some rows equal ones that were released before"):
        answers = pd.concat(map(protection.apply, rows), ignore_index=True)
    assert answers.groupby(answers.index // 15).nunique().max(axis=None) > 1


def test_one_person_gets_one_row_and_the_same_from_then_on():
    protection, people = attrveil.load("m"), LATER[:60].to_dict("records")
    rows = pd.concat(map(protection.apply, people), ignore_index=True)
    assert rows.dtypes.equals(LATER[COLUMNS].dtypes)
    assert rows["age"].corr(LATER["age"]) > 0.8
    assert pd.concat(map(protection.apply, people), ignore_index=True).equals(rows)
    assert applied("m", LATER[:1000])[1][:60].equals(rows)
    assert len(protection.apply(people[0] | {"client": "new", "sex": None})) == 1
    with pytest.warns(UserWarning, match="The rows of 1 of those have changed"):
        assert protection.apply(people[0] | {"age": 99}).equals(rows[:1])


def test_a_known_person_gets_by_the_quick_way_what_a_table_of_one_would():
    def with_gaps(table):
        return table.assign(
            age=table["age"].mask(table.index % 3 == 0),
            town=table["town"].mask(table.index % 4 == 0),
        )

    roles = {"id": "client", "method": "match", "categorical": "height"}
    protection = attrveil.protect(with_gaps(clients(1500, seed=0)), "sex", "repaid", **roles)
    protection.apply(with_gaps(LATER[:1000]))
    rows = with_gaps(LATER[:30]).convert_dtypes().to_dict("records")
    usual = [protection.apply([row]) for row in rows]
    quick = [recalled(protection._saved, row, protection._vault) for row in rows]
    assert sum(one is not None for one in quick) > 15
    for row, expected in zip(rows, usual, strict=True):
        pd.testing.assert_frame_equal(protection.apply(row), expected)


def test_one_embedding_gets_one_stand_in():
    rng = np.random.default_rng(0)
    x, group = (
        (rng.normal(size=(1540, 2)) @ rng.normal(size=(2, 12))).astype("f"),
        rng.integers(2, size=1540),
    )
    protection = attrveil.protect(x[:1500], pd.Series(group[:1500], name="group"))
    out = np.vstack(
        [protection.apply(x[n], labels={"group": group[[n]]}) for n in range(1500, 1540)]
    )
    assert np.corrcoef(out[:, 0], x[1500:, 0])[0, 1] > 0.8


def standard_errors_one_at_a_time(next_pool):
    """Of an attacker who learns each class's stand-ins from the first half of 20,000 people."""
    rng, levels = stream(0), 20
    is_rare = rng.random(20_000) < 0.1
    pools = [rng.normal(shift, size=(10, 1)).astype("f") for shift in (0, 1.5)]
    released = np.empty(len(is_rare), int)
    for place, own in enumerate(is_rare.astype(int)):
        person, draws = rng.normal(1.5 * own, size=(1, 1)), rng.integers(levels, size=(11, 1))
        released[place] = draws[paired(person, pools[own], draws / 5, rng, 0)].item()
        pools[own] = next_pool(pools[own], person.astype("f"), 10, rng)
    (first, later), (was_rare, is_rare) = np.split(released, 2), np.split(is_rare, 2)
    shares = [
        np.bincount(first[side], minlength=levels) / side.sum() for side in (was_rare, ~was_rare)
    ]
    claimed = (shares[0] > shares[1])[later]
    error = np.sqrt(claimed.var() * (1 / is_rare.sum() + 1 / (~is_rare).sum()))
    return (claimed[is_rare].mean() - claimed[~is_rare].mean()) / error


def test_one_at_a_time_the_advantage_is_zero_and_a_pool_without_eviction_fails():
    assert abs(standard_errors_one_at_a_time(staying)) < 3
    assert standard_errors_one_at_a_time(lambda pool, *_: pool) > 5


def test_a_stream_is_stopped_once_it_leaks():
    protection, people = attrveil.load("m"), clients(3000, seed=2, first=10**7)
    for start in range(0, 1200, 100):
        protection.apply(people[start : start + 100].reset_index(drop=True))
    # The pools are of the fitted people, and so put every woman who is now far taller on top.
    run("protect fit.csv --sensitive sex --id client --drop repaid --force --out m")
    protection, later = attrveil.load("m"), people[1200:]
    later = later.assign(height=later["height"] + 25 * (later["sex"] == "F"))
    groups = [later[start : start + 8].to_dict("records") for start in range(0, 800, 8)]
    with pytest.raises(ValueError, match="who came a few at a time give 'sex' away"):
        list(map(protection.apply, groups))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda: Path("m.ledger").unlink(), "is missing"),
        (lambda: Path("m.ledger").write_bytes(b""), "cannot use the ledger"),
        (lambda: os.truncate("m.ledger", 20_000), "cannot use the ledger"),
        (lambda: shutil.copy("anonymous.ledger", "m.ledger"), "ledger of another key"),
        (
            lambda: sqlite3.connect("m.ledger").execute("PRAGMA user_version = 9"),
            "format version 9",
        ),
    ],
)
def test_a_ledger_that_cannot_be_trusted_is_a_stop(damage, complaint):
    applied("m", LATER)
    damage()
    assert complaint in applied("m", LATER, code=2)[0]
    assert complaint in run("protect fit.csv --sensitive sex --id client --force --out m", code=2)


def test_a_ledger_that_is_read_only_is_a_stop(monkeypatch):
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # no file's mode binds root
    assert "read-only" in applied("m", LATER, code=2)[0]


def test_saving_and_loading_carry_the_ledger():
    protection = attrveil.protect(clients(600, seed=0), "sex", id="client", drop="repaid")
    first = protection.apply(LATER[:300])
    protection.save("saved")
    second = protection.apply(LATER[300:600])
    attrveil.load("saved").save("moved", key="secrets/own.key")
    assert Path("secrets/own.ledger").exists()
    assert (
        attrveil.load("moved", "secrets/own.key")
        .apply(LATER[:600])
        .equals(pd.concat([first, second]))
    )


WORKER = """
import sys, warnings, attrveil, numpy, pandas
warnings.simplefilter("ignore")
protection, people = attrveil.load("m"), pandas.read_csv("people.csv")
rng = numpy.random.default_rng(int(sys.argv[1]))
print("ready", flush=True)
while True:
    out = protection.apply(people.sample(6, random_state=rng), keep="client")
    print(out.to_csv(header=False, index=False), end="", flush=True)
"""


def test_processes_that_overlap_and_are_killed_never_give_a_person_two_stand_ins():
    LATER[:400].to_csv("people.csv", index=False)
    rng, lines = np.random.default_rng(0), []
    for turn in range(5):
        words = [[sys.executable, "-c", WORKER, str(4 * turn + n)] for n in range(4)]
        workers = [subprocess.Popen(own, stdout=subprocess.PIPE, text=True) for own in words]
        for worker in workers:
            assert worker.stdout.readline() == "ready\n"
        lines.append(workers[0].stdout.readline())
        for worker in workers:
            time.sleep(rng.uniform(0, 0.6))
            assert worker.poll() is None
            worker.send_signal(signal.SIGKILL)
        lines += [line for one in workers for line in one.communicate()[0].splitlines(True)]
    final = attrveil.load("m").apply(LATER[:400], keep="client").to_csv(header=False, index=False)
    released = {line for line in lines if line.endswith("\n")}
    assert len(released) > 30
    assert released <= set(final.splitlines(True))


def test_a_full_disk_leaves_the_ledger_whole():
    _, first = applied("m", LATER[:300])
    LATER.to_csv("all.csv", index=False)
    limit = Path("m.ledger").stat().st_size + 20_000
    result = subprocess.run(
        [
            Path(sys.executable).with_name("attrveil"),
            "apply",
            "m",
            "all.csv",
            "--out",
            "all-out.csv",
        ],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (result.returncode, "cannot use the ledger" in result.stderr) == (2, True)
    assert not Path("all-out.csv").exists()
    said, again = applied("m", LATER)
    assert "2,700 people are new" in said
    assert again[:300].equals(first)
