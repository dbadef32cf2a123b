"""The generator of a table's rows: its levels, its rules and its draws."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrveil.core.randomness import stream
from attrveil.data import adult
from attrveil.synthesis.fitting import fit_generator
from attrveil.synthesis.levels import RARE, UNKNOWN, Cells, Levels

ROWS = 3000


def cells_of(column):
    if column.dtype.kind in "if":
        return Cells(column.to_numpy(float), np.where(column.isna(), 0, -1), [""])
    return Cells.of_words(*map(np.asarray, pd.factorize(column)))._replace(
        words=column.unique().tolist()
    )


def generated(table, weights=None, rows=None):
    """Draws from the table's generator, and the names of its rules' kinds and columns."""
    columns = [Cells.of_numbers(np.zeros(len(table))), *(cells_of(table[n]) for n in table)]
    weights = np.ones(len(table)) if weights is None else weights
    generator = fit_generator(columns, columns, weights, 1, 10, stream(0))
    drawn, found = generator.draw(np.full(rows or len(table), UNKNOWN), stream(1)), {}
    for place, name in enumerate(table, 1):
        cells = drawn.cells(place)
        is_number = table[name].dtype.kind in "if"
        found[name] = cells.numbers if is_number else np.array(cells.words)[cells.of_row]
    names = [None, *table, *["a gap"] * 3]
    rules = {(type(one).__name__, *(names[c] for c in one.columns)) for one in generator.rules}
    return pd.DataFrame(found), rules


@given(st.integers(0, 10**6), st.integers(5, 400), st.sampled_from([1, 50, 0.01, None]))
def test_no_level_is_a_number_of_fewer_than_five_people(seed, rows, step):
    rng = stream(seed)
    numbers = rng.lognormal(rng.uniform(0, 6), 1, rows + 50) * (rng.random(rows + 50) < 0.8)
    numbers = np.round(np.round(numbers) * step, 2) if step else numbers
    everyone = Cells.of_numbers(numbers)
    levels, codes = Levels.of(everyone.take(np.arange(rows)), everyone)
    values, holders = np.unique(numbers, return_counts=True)
    assert not np.isin(levels.numbers, values[holders < 5]).any()
    assert (levels.counts.min(), levels.counts.sum()) >= (5, rows)
    assert levels.numbers.min() >= 0
    if step:
        assert np.allclose(levels.numbers / step, np.round(levels.numbers / step))
    common = pd.Series(numbers[:rows]).map(pd.Series(numbers[:rows]).value_counts()) >= 5
    assert np.array_equal(levels.numbers[codes][common], numbers[:rows][common])


def test_the_means_of_rare_numbers_keep_a_long_tails_sum():
    cells = Cells.of_numbers(stream(0).pareto(1.5, ROWS).round(4))
    levels, codes = Levels.of(cells, cells)
    assert levels.numbers[codes].mean() == pytest.approx(cells.numbers.mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"York": 9, "york": 2, "Hull": 3, "hull": 2}, {"York": 11, "Hull": 5}),
        ({"York": 9, "Ely": 3, "Rye": 2, "": 1}, {"York": 9, "": 1, RARE: 5}),
        ({"York": 9, "Ely": 4}, {"York": 13}),
        ({"York": 9, RARE: 6, "Ely": 1}, {"York": 9, RARE: 7}),
    ],
)
def test_rare_words_are_pooled_and_rare_spellings_join_the_usual_one(counts, expected):
    of_row = np.repeat(np.arange(len(counts)), list(counts.values()))
    cells = Cells.of_words(of_row, list(counts))._replace(gists=[w.lower() for w in counts])
    levels, _ = Levels.of(cells, cells)
    assert dict(zip(levels.words, levels.counts, strict=True)) == expected


def test_rules_are_found_among_the_rows_that_have_their_cells_and_are_kept():
    rng = stream(1)
    parts = pd.DataFrame(rng.lognormal(5, 1, (ROWS, 3)).round(2), columns=["a", "b", "c"])
    city, start = rng.integers(300, size=ROWS), rng.integers(5000, size=ROWS)
    table = parts.assign(
        total=parts.sum(axis=1).round(2),
        city=[f"city {k}" for k in city],
        rate=(city * 7 % 120 / 10),
        start=start,
        end=np.where(rng.random(ROWS) < 0.2, np.nan, start + rng.integers(30, size=ROWS)),
        job=np.where(
            city % 2, rng.choice(["miner", "clerk"], ROWS), rng.choice(["clerk", "cook"], ROWS)
        ),
        half=np.where(city % 2, "odd", "even"),
    )
    table["b"] = table["b"].mask(rng.random(ROWS) < 0.1)
    out, rules = generated(table)
    expected = {
        ("Determines", "city", "rate"),
        ("Ordered", "start", "end"),
        ("Apart", "job", "half"),
    }
    assert rules >= expected
    assert {"a", "b", "c", "total"} in [set(rule[1:]) for rule in rules if rule[0] == "Sum"]
    assert not ((out["a"] + out["b"] + out["c"] - out["total"]).abs() > 1e-6).any()
    assert not (out["end"] < out["start"]).any()
    assert not ((out["job"] == "miner") & (out["half"] == "even")).any()
    named = out[out["city"] != RARE]
    assert named["rate"].equals(named["city"].map(table.groupby("city")["rate"].first()))
    assert np.allclose(out.isna().mean(), table.isna().mean(), atol=0.03)


def test_unrelated_columns_have_no_rules_and_no_copied_rows():
    rng = stream(2)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, ROWS),
            "height": rng.normal(170, 9, ROWS).round(),
            "hours": rng.integers(60, size=ROWS),
            "town": rng.choice(["Leeds", "York", "Hull"], ROWS),
        }
    )
    out, rules = generated(table)
    assert rules == set()
    assert len(out.merge(table.drop_duplicates(keep=False))) < 0.025 * ROWS  # chance gives 0.01


def test_weights_give_a_class_its_share():
    rng = stream(3)
    is_tall = rng.random(ROWS) < 0.1
    table = pd.DataFrame({"height": rng.normal(165 + 13 * is_tall, 6).round()})
    out, _ = generated(table, np.where(is_tall, 9.0, 1), rows=20_000)
    assert out["height"].mean() == pytest.approx(171.5, abs=0.6)


def test_adults_draws_are_true_to_it(tmp_path):
    adult.obtain(tmp_path, None, download=False)
    people = pd.read_csv(tmp_path / "adult.data", names=adult.COLUMNS).drop(columns="fnlwgt")
    table, held_out = people[:15_000], people[15_000:30_000]
    out, rules = generated(table)
    assert ("Determines", "education", "education-num") in rules
    for name in table:
        true, ours = (one[name].value_counts() for one in (table, out))
        assert true.sub(ours, fill_value=0).abs().sum() / 2 < 0.035 * len(table)
        assert (ours.reindex(true.index, fill_value=0) > true / 3)[true >= 25].all()
    correlations = [one.corr("spearman", numeric_only=True) for one in (table, out)]
    assert (correlations[0] - correlations[1]).abs().max(axis=None) < 0.07
    unique = table.drop_duplicates(keep=False)
    assert len(out.merge(unique)) < len(held_out.merge(unique)) + 0.01 * len(table)
