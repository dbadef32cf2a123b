import numpy as np
import pandas as pd
import polars
import pytest
import torch
from loans import make_loans
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

import attrveil
from attrveil.api import obfuscator as obfuscator_module
from attrveil.errors import InputError
from attrveil.files.table import Table

LOANS = make_loans().drop(columns="since")
X, Y = LOANS.drop(columns="repaid"), LOANS["repaid"]
RANDOMISED = dict.fromkeys(
    ("check_methods_subset_invariance", "check_methods_sample_order_invariance"),
    "a row's noise depends on its batch",
)


@pytest.mark.filterwarnings("ignore")
def test_the_estimator_checks_on_real_fits(monkeypatch):
    """The checks bring a few rows, which would only ever meet the constant output.

    So each fit gets copies of its rows, with a first column that holds two equal groups.
    """
    cohort_of, fit_method, fits = obfuscator_module.cohort_of, obfuscator_module.fit_method, []

    def enlarged(table, *arguments):
        rows = np.arange(max(200, len(table))) % len(table)
        copies = table.cells.iloc[rows].reset_index(drop=True)
        copies.isetitem(0, np.random.default_rng(0).integers(2, size=len(copies)))
        fits.append("constant")
        return cohort_of(Table(copies), *arguments)

    def counted(*arguments):
        fits[-1] = "real"
        return fit_method(*arguments)

    monkeypatch.setattr(obfuscator_module, "cohort_of", enlarged)
    monkeypatch.setattr(obfuscator_module, "fit_method", counted)
    results = check_estimator(
        attrveil.Obfuscator("0>0.5", max_advantage=1), expected_failed_checks=RANDOMISED
    )
    assert sum(result["status"] == "passed" for result in results) > 40
    assert fits.count("real") > 40
    assert fits.count("constant") < 5, "only where the target has one class"


@pytest.mark.filterwarnings("ignore")
def test_the_estimator_checks_on_too_few_rows():
    obfuscator = attrveil.Obfuscator("0>0.5", max_advantage=1)
    results = check_estimator(obfuscator, expected_failed_checks=RANDOMISED)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_fitted_obfuscator():
    obfuscator = attrveil.Obfuscator("sex", max_advantage=0.2, random_state=0)
    scores = obfuscator.set_output(transform="pandas").fit(X, Y).transform(X[::-1])
    assert (list(scores), list(scores.index)) == (["p_no", "p_yes"], list(X.index[::-1]))
    assert np.mean((scores["p_yes"] > 0.5)[::-1] == (Y == "yes")) > 0.75
    assert scores.equals(obfuscator.transform(X[::-1].drop(columns="sex")))
    assert not scores.equals(obfuscator.set_params(random_state=None).transform(X[::-1]))


def test_too_few_rows_give_a_warning_and_reveal_nothing():
    with pytest.warns(UserWarning, match="too few rows to certify 'sex' at 0.05"):
        scores = attrveil.Obfuscator("sex").fit_transform(X[:200], Y[:200])
    assert len(np.unique(scores, axis=0)) == 1


def test_audit_finds_a_leak_and_no_other():
    leaky, quiet = (attrveil.audit(LOANS[n].to_numpy(), LOANS["sex"]) for n in ("height", "income"))
    assert leaky.attack_advantage_low < 0.72 < leaky.attack_advantage_high, "2Φ(13/12) − 1"
    assert quiet.attack_advantage_low < 0 < quiet.attack_advantage_high
    assert "no proof of safety" in quiet.verdict
    with pytest.raises(InputError, match="there are 1500 rows"):
        attrveil.audit(X, Y[:5])


def fitted(x, y, **settings):
    return attrveil.Obfuscator("sex", **{"max_advantage": 0.2} | settings).fit(x, y)


@pytest.mark.filterwarnings("error::UserWarning")
def test_clean_data_gives_no_warning():
    assert fitted(X, Y).notes_ == []
    assert attrveil.audit(X[["income", "height"]], X["sex"]).notes == ()


def panel():
    table = LOANS[:300].assign(client=range(300)).loc[np.arange(3000) // 10]
    return table.reset_index(drop=True).assign(income=make_loans(3000)["income"])


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (panel(), "People repeat. Rows that share their 'client'"),
        (LOANS.assign(sex=X["sex"].where(X["income"] > 2000)), "rows like the labelled ones"),
    ],
    ids=["repeated people", "missing labels"],
)
def test_the_commands_notes_are_warnings_and_fields(table, note):
    with pytest.warns(UserWarning) as warned:  # noqa: PT030, PT031
        obfuscator = fitted(table.drop(columns="repaid"), table["repaid"])
        found = attrveil.audit(table.drop(columns="sex"), table["sex"])
    assert [str(one.message) for one in warned] == [*obfuscator.notes_, *found.notes]
    assert all(note in " ".join(notes) for notes in (obfuscator.notes_, found.notes))
    assert not any("--" in str(one.message) for one in warned)
    assert (obfuscator.certified_advantage_["sex"] == 1) == ("repeat" in note)


def test_transform_warns_of_rows_unlike_the_fitted_ones():
    with pytest.warns(UserWarning, match="unlike the fitted ones in 'height'"):
        fitted(X, Y).transform(X.assign(height=X["height"] / 2.54))


def test_audit_tells_of_the_order_but_does_not_count_it():
    table = LOANS.sort_values("sex")
    with pytest.warns(UserWarning, match="The order of the rows gives"):
        assert attrveil.audit(table["income"], table["sex"]).attack_advantage_low < 0


@pytest.mark.parametrize(
    "call",
    [
        lambda x: attrveil.certify(x["height"] > 171, X["sex"]),
        lambda x: attrveil.audit(x[["height"]], X["sex"]),
        lambda x: fitted(x, Y),
    ],
    ids=["certify", "audit", "Obfuscator"],
)
def test_indexes_that_differ_are_warned_of(call):
    with pytest.warns(UserWarning, match="paired by position"):
        call(X.sort_values("income"))


def test_equal_rows_get_noise_of_their_own_when_they_come_one_at_a_time():
    rng = np.random.default_rng(0)
    female = rng.random(8000) < 0.5
    x = pd.DataFrame({"tall": female ^ (rng.random(8000) < 0.85), "sex": female}).astype(int)
    y = x["tall"] ^ (rng.random(8000) < 0.1)
    for seed in range(3):
        obfuscator = fitted(x, y, random_state=seed)
        chances = []
        for tall in (0, 1):
            row = pd.DataFrame({"tall": [tall]})
            scores = np.array([obfuscator.transform(row)[0, 1] for _ in range(200)])
            chances.append(np.mean(scores > obfuscator.transform(x)[:, 1].mean()))
        assert 0.7 * abs(chances[1] - chances[0]) < 0.2 + 0.08  # the second is for chance


VECTORS = X[["height", "income"]].to_numpy(np.float32) / [1, 100]


@pytest.mark.parametrize(
    "z",
    [
        torch.tensor(VECTORS).bfloat16(),
        list(torch.tensor(VECTORS, requires_grad=True)),
        sparse.csr_array(VECTORS),
        pd.DataFrame({"embedding": list(VECTORS)}),
        pd.Series(VECTORS.tolist()),
        polars.from_pandas(X.drop(columns="sex")),
    ],
    ids=["bfloat16", "tensors", "sparse", "a column of vectors", "a series of lists", "polars"],
)
def test_audit_takes_the_arrays_of_any_library(z):
    found = attrveil.audit(z, polars.Series(list(X["sex"])), random_state=None)
    assert found.attack_advantage > 0.55


@pytest.mark.filterwarnings("ignore:.*rows are not used")
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X, Y.where(X.index > 9)),
        (X, [None, np.nan, *Y[2:]]),
        (polars.from_pandas(X), polars.Series(list(Y))),
        (X.assign(embedding=list(VECTORS)), Y),
    ],
    ids=["missing words", "a list with gaps", "polars", "a column of vectors"],
)
def test_obfuscator_takes_them_too(x, y):
    obfuscator = fitted(x, y)
    assert list(obfuscator.classes_) == ["no", "yes"]
    assert np.mean((obfuscator.transform(x)[:, 1] > 0.5) == (Y == "yes")) > 0.7


@pytest.mark.parametrize(
    "call",
    [
        lambda: attrveil.Obfuscator([]).fit(X, Y),
        lambda: attrveil.Obfuscator(["Secret", "b"] * 750).fit(X, Y),
        lambda: attrveil.Obfuscator("sex", max_advantage="0.2").fit(X, Y),
        lambda: attrveil.certify([0, 1], ["a", "b"], confidence=None),
        lambda: fitted(X[:0], Y[:0]),
        lambda: fitted(X, Y).transform(X[:0]),
        lambda: fitted(X, Y).transform(X.assign(income="Secret")),
        lambda: fitted(X, ["Secret", *range(1499)]),
        lambda: fitted(np.array(["Secret"] * 1500), Y),
        lambda: fitted(X.assign(income=[["Secret"]] * 1500), Y),
        lambda: fitted(X[["sex"]].assign(day=pd.date_range("2020", periods=1500)), Y),
        lambda: attrveil.Obfuscator("région>3").fit(X.assign(région="Secret"), Y),
        lambda: attrveil.audit([], []),
        lambda: attrveil.audit([[1, 2], ["Secret"]], ["a", "b"]),
        lambda: attrveil.audit(X, ["Secret"] * 1500),
        lambda: attrveil.audit(X, ["Secret", *["b"] * 1499]),
        lambda: attrveil.certify(pd.Series(list(VECTORS)), X["sex"]),
        lambda: attrveil.certify([0, 1], ["Secret", "b"], classes=["a", "b"]),
    ],
)
def test_an_error_is_plain_and_quotes_nobody(call):
    with pytest.raises(InputError) as raised:
        call()
    assert not any(word in str(raised.value).lower() for word in ("secret", "--"))
    assert raised.value.__cause__ is None
