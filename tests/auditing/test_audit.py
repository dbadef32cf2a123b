"""The audit finds what the recipient of the file would, and calls noise no leak."""

import hashlib
import re
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from leaks import audited, noise_of_every_kind
from loans import run
from openpyxl.comments import Comment
from scipy.stats import binom, norm

import attrveil

ROWS = 6000
RNG = np.random.default_rng(1)
FEMALE = RNG.random(ROWS) < 0.5
NOISE = pd.DataFrame(RNG.normal(50, 15, (ROWS, 4)).round(1)).add_prefix("x")
NOISE["group"] = np.where(FEMALE, "F", "M")
DAYS = pd.Timestamp("2021-01-04") + pd.to_timedelta(RNG.integers(0, 150, ROWS) * 7, "D")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def either(women, men):
    return np.where(FEMALE, women, men)


def with_fill_values(rng):
    return np.where(np.arange(ROWS) % 500, rng.normal(178 - 13 * FEMALE, 6).round(), 1e20)


def postcodes(rng):
    """Nine in ten of an area's people are of one group."""
    areas = 2 * rng.integers(200, size=ROWS) + (FEMALE ^ (rng.random(ROWS) < 0.1))
    return rng.choice(np.arange(10_000, 99_999), 400, replace=False)[areas]


def national_numbers(rng):
    digits = rng.integers(10, size=(ROWS, 11))
    digits[:, 8] = digits[:, 8] // 2 * 2 + FEMALE
    return ["".join(map(str, row)) for row in digits]


def clock(rng):
    return DAYS + pd.to_timedelta(either(8, 14) * 3600 + rng.integers(14_400, size=ROWS), "s")


def weekends(rng):
    return DAYS + pd.to_timedelta(either(5, 1) * 86_400 + rng.integers(170_000, size=ROWS), "s")


def in_two_formats(rng):
    times = weekends(rng)
    written = np.where(rng.random(ROWS) < 0.5, times.astype(str), times.strftime("%d %B %Y %H:%M"))
    return np.where(rng.random(ROWS) < 0.3, "pending", written)


# Each column, the advantage that it gives, and what about it tells.
CASES = {
    "fill values": (with_fill_values, 0.72, ""),
    "numbers as categories": (postcodes, 0.78, "its exact value"),
    "rare categories": (lambda r: [f"{n:x}q" for n in postcodes(r)], 0.78, ""),
    "time of day": (clock, 1, "time of day"),
    "time of day in a timestamp": (lambda r: clock(r).as_unit("s").astype(int), 1, "time of day"),
    "weekday": (
        lambda r: (DAYS + pd.to_timedelta(either(1, 4), "D")).strftime("%m/%d/%Y"),
        1,
        "weekday",
    ),
    "dates in two formats, among words": (in_two_formats, 0.7, "weekday"),
    "a server's times": (lambda r: weekends(r).strftime("%d/%b/%Y:%T +0000"), 1, "weekday"),
    "a spreadsheet's times": (lambda r: weekends(r).to_julian_date() - 2_415_018.5, 1, None),
    "capitals in text": (
        lambda r: [
            f"{'so ' * r.integers(12, 40)}{word} {r.integers(99)} to pay"
            for word in either("URGENT", "urgent")
        ],
        1,
        "its capitals",
    ),
    "letter case": (lambda r: either("LEEDS", "Leeds"), 1, "its spelling"),
    "a stray space": (lambda r: either(" Leeds", "Leeds"), 1, "its spelling"),
    "the word for missing": (lambda r: either("NA", "null"), 1, ""),
    "decimals": (
        lambda r: [
            f"{v:.{n}f}" for v, n in zip(r.normal(500, 99, ROWS), either(2, 3), strict=True)
        ],
        1,
        "its format",
    ),
    "rounding": (
        lambda r: (
            (r.normal(30_000, 9000, ROWS) / either(100, 1)).round().astype(int) * either(100, 1)
        ),
        0.99,
        "its last 2 characters",
    ),
    "one digit": (national_numbers, 1, "character 3 from its end"),
    "free text": (
        lambda r: [f"call {n}: {word} rang" for n, word in enumerate(either("she", "her son"))],
        1,
        None,
    ),
    "one word in long text": (
        lambda r: [
            " ".join(r.permutation([word, *(f"w{chr(97 + n)}x" for n in r.integers(26, size=20))]))
            for word in either("she", "him")
        ],
        1,
        "its words",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_leak_in_one_column_is_found_and_named(case):
    make, advantage, reading = CASES[case]
    output, found = audited(NOISE.assign(clue=make(np.random.default_rng(0))))
    assert found["attack_advantage"] == pytest.approx(advantage, abs=0.05)
    [column] = found["columns"]
    assert (column["column"], found["finding"], found["unexamined_columns"]) == (
        "clue",
        "leaks",
        [],
    )
    assert reading is None or column["reading"] == reading
    assert "Remove 'clue'." in output


def billed_and_paid(rng):
    billed = rng.lognormal(10, 1, ROWS).round(2)
    return {"billed": billed, "paid": billed + either(1, -1) * rng.uniform(1, 9, ROWS).round(2)}


def surnames(rng):
    names = np.char.add("n", rng.integers(3000, size=(2, ROWS)).astype(str))
    return {"born": names[0], "called": either(*names[::-1])}


def split_dates(rng):
    times = weekends(rng)
    return {"m": times.month, "y": times.year, "d": times.day}


@pytest.mark.parametrize("make", [billed_and_paid, surnames, split_dates])
def test_a_leak_in_how_columns_compare(make):
    columns = make(np.random.default_rng(0))
    output, found = audited(NOISE.assign(**columns))
    assert found["attack_advantage"] > 0.99
    assert f"Remove '{list(columns)[-1]}'." in output


def test_noise_of_every_kind_passes_the_gate():
    output, found = audited(noise_of_every_kind(ROWS, seed=0), "--id client", code=0)
    assert (found["finding"], found["columns"], found["exposed_people"]) == ("within budget", [], 0)
    assert "no proof of safety" in output


@pytest.mark.filterwarnings("ignore")
def test_noise_is_seldom_called_a_leak():
    shares = (0.6, 0.4), (0.6, 0.25, 0.1, 0.04, 0.01)
    tables = (noise_of_every_kind(800, seed, shares[seed % 2]) for seed in range(30))
    findings = [attrveil.audit(t.drop(columns="group"), t["group"]).finding for t in tables]
    assert findings.count("leaks") <= binom.isf(0.01, len(findings), 0.05)


@pytest.mark.parametrize(
    "order",
    [
        lambda t: t.sort_values("group"),
        lambda t: (
            t.assign(day=np.arange(ROWS) // 40).sort_values(["day", "group"]).drop(columns="day")
        ),
        lambda t: t.assign(group=["F", "M"] * (ROWS // 2)),
    ],
    ids=["sorted", "sorted within days", "in couples"],
)
def test_the_order_of_the_rows(order):
    output, found = audited(order(NOISE))
    assert found["attack_advantage"] > 0.7
    assert "The order of the rows gives 'group' away" in output
    assert "Shuffle the rows." in output


def test_the_id_is_examined_unless_it_is_dropped():
    table = NOISE.assign(client=[f"{t}.{n}@example.org" for n, t in enumerate(either("mrs", "mr"))])
    output, found = audited(table, "--id client")
    assert ("The id, 'client', gives 'group' away" in output, found["attack_advantage"]) == (
        True,
        1,
    )
    audited(table, "--id client --drop client", code=0)


def test_all_of_a_persons_rows_are_read_together():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(2000), 9)
    table = pd.DataFrame({"client": people, "group": NOISE["group"].to_numpy()[people]})
    table["spent"] = rng.normal(0.4 * FEMALE[people]).round(2)
    output, found = audited(table.sample(frac=1, random_state=0), "--id client")
    one_row, nine_rows = 2 * norm.cdf(0.2) - 1, 2 * norm.cdf(0.6) - 1
    assert found["attack_advantage_low"] > one_row + 0.1
    assert found["attack_advantage"] == pytest.approx(nine_rows, abs=0.06)
    assert "all of a person's rows together" in output


def test_people_who_are_identified_are_counted_with_their_rules():
    rng = np.random.default_rng(0)
    leave, ward = FEMALE & (rng.random(ROWS) < 0.1), rng.choice(list("abcd"), ROWS)
    nights = np.where(ward == "c", FEMALE | (rng.random(ROWS) < 0.5), rng.random(ROWS) < 0.7)
    table = NOISE.assign(maternity=leave.astype(int), ward=ward, shift=np.where(nights, "n", "d"))
    output, found = audited(table, "--max-advantage 0.5", code=0)
    rules = {r["rule"]: (e["group"], r["people"]) for e in found["exposure"] for r in e["rules"]}
    days_in_c = int(((ward == "c") & ~nights).sum())
    assert rules == {
        "maternity = 1": ("F", leave.sum()),
        "shift = 'd' and ward = 'c'": ("M", days_in_c),
    }
    assert found["exposed_people"] == pytest.approx(leave.sum() + days_in_c, rel=0.15)
    assert "does not protect those who are identified" in output


def test_a_common_class_is_not_identified_by_being_common():
    table = NOISE.assign(group=np.where(np.random.default_rng(0).random(ROWS) < 0.98, "M", "F"))
    assert audited(table)[1]["exposed_people"] == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_small_class_cannot_hide_the_leak_of_another(seed):
    rng = np.random.default_rng(1)
    group = rng.permutation(np.repeat(list("ABCDEF"), [1400, 460, 50, 40, 35, 15]))
    table = pd.DataFrame({"score": rng.normal(0.5 * (group == "B")), "a": rng.normal(size=2000)})
    output, found = audited(table.round(2).assign(group=group), f"--seed {seed}")
    assert (found["finding"], found["exposed_class"] in "AB") == ("leaks", True)
    assert found["attack_advantage_low"] < 0.2 < found["attack_advantage_high"]
    assert "too few rows to judge 'F'" in output


def test_every_class_is_held_to_the_budget():
    group = np.where(np.random.default_rng(0).random(ROWS) < 0.015, "X", NOISE["group"])
    output, found = audited(NOISE.assign(group=group))
    assert found["finding"] == "too few rows"
    assert "stays within 0.1 for 'X' of 'group'" in output
    audited(NOISE.assign(group=group), "--pool M,X", code=0)


@pytest.mark.parametrize("seed", range(3))
def test_few_rows_pass_no_gate_by_an_attacker_who_names_nobody(seed):
    rng = np.random.default_rng(seed)
    table = NOISE[["group"]][:800].assign(flag=rng.random(800) < 0.002, same=1)
    _, found = audited(table, f"--max-advantage 0.05 --seed {seed}")
    assert found["finding"] == "too few rows"


def test_what_cannot_be_examined_fails_the_gate():
    _, found = audited(NOISE.assign(essay=["word " * 2000, *[""] * (ROWS - 1)]))
    assert (found["finding"], found["unexamined_columns"]) == ("not examined", ["essay"])
    with pd.ExcelWriter("book.xlsx") as book:
        NOISE[:900].to_excel(book, sheet_name="Data", index=False)
        NOISE[["group"]][:200].to_excel(book, sheet_name="Key", index=False)
        book.sheets["Data"]["A2"].comment = Comment("on maternity leave", "")
    output = run("audit book.xlsx --sensitive group --max-advantage 0.5 --out b", code=3)
    assert "perhaps revealing: 'sheet Key', 'cell comments'" in output


def test_dropping_columns_in_turn_and_when_it_will_not_help():
    rng = np.random.default_rng(0)
    two = NOISE.assign(weak=rng.normal(0.6 * FEMALE), strong=rng.normal(2.0 * FEMALE))
    output, found = audited(two)
    steps = [(step["column"], step["enough"]) for step in found["dropping"]]
    assert steps == [("strong", False), ("weak", True)]
    assert found["dropping"][0]["attack_advantage"] == pytest.approx(
        2 * norm.cdf(0.3) - 1, abs=0.05
    )
    assert "Remove 'strong', 'weak'. " in output

    spread = pd.DataFrame(rng.normal(0.4 * FEMALE[:, None], size=(ROWS, 14))).add_prefix("v")
    output, _ = audited(NOISE.join(spread.round(2)))
    assert re.search("Dropping columns will not help.*`match`", output)


def test_a_leak_that_only_two_columns_give_together():
    first = np.random.default_rng(0).random(ROWS) < 0.5
    output, found = audited(NOISE.assign(a=first, b=first ^ FEMALE))
    assert (found["attack_advantage"], found["columns"]) == (1, [])
    assert re.search("Remove '[ab]'.", output)


def test_the_page_is_for_a_privacy_officer():
    audited(NOISE.assign(**{"<b>title": either("Ms", "Mr")}))
    page = Path("a/index.html").read_text("utf-8")
    order = ["people can be identified", "What to do", "<svg", "<table"]
    assert sorted(order, key=page.index) == order
    digest = hashlib.sha256(Path("data.csv").read_bytes()).hexdigest()
    assert all(fact in page for fact in (digest, version("attrveil"), str(date.today().year)))
    assert not re.search(r"\b(hiding|ours?)\b|<b>title", page, re.I)
