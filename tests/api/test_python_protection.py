"""`attrveil.protect`, `attrveil.load` and the fuller `attrveil.audit`, beside the commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loans import follow_guide, make_loans, run

import attrveil
from attrveil.evaluation.measures import neighbours_kept
from attrveil.files.table import Table
from attrveil.inputs.people import person_keys
from attrveil.inputs.schema import fit_schema

pytestmark = [pytest.mark.xdist_group("python"), pytest.mark.filterwarnings("ignore::UserWarning")]

GUIDE = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
LOANS = make_loans().assign(client=[f"{n:05}" for n in range(1500)])
NEW = make_loans(300, seed=1).assign(client=[f"{n:05}" for n in range(2000, 2300)])
NEW.loc[::7, "income"], NEW.loc[::11, "région"] = np.nan, "Mars"
QUICK = {"max_advantage": 0.2, "set": {"folds": 2}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NEW.to_csv("new.csv", index=False)


@pytest.fixture(scope="module")
def scorer():
    return attrveil.protect(LOANS, "sex", "repaid", id="client", **QUICK)


def test_the_guide():
    follow_guide(GUIDE)
    assert Path("service.key").exists()


def test_python_fits_what_the_command_fits(scorer):
    LOANS.to_csv("loans.csv", index=False)
    scorer.save("ours")
    options = "--id client --max-advantage 0.2 --set folds=2 --key ours.key"
    run(f"protect loans.csv --sensitive sex --target repaid {options} --out theirs")
    theirs = attrveil.load("theirs", key="ours.key")
    assert theirs.apply(NEW).equals(scorer.apply(NEW))
    for name in ("certified_advantage", "attack_advantage", "task_accuracy", "use_kept"):
        written = json.loads(Path("theirs/audit.json").read_bytes())[name]
        assert getattr(scorer.audit, name) == getattr(theirs.audit, name) == written


def test_a_person_gets_one_answer_however_they_are_asked_for(scorer):
    scorer.save("scorer")
    run("apply scorer new.csv --out out.csv")
    answers, loaded = pd.read_csv("out.csv")["code"].tolist(), attrveil.load("scorer")
    records = NEW.to_dict("records")
    texts = pd.read_csv("new.csv", dtype=str, keep_default_na=False).to_dict("records")
    for rows in (NEW, polars.from_pandas(NEW), records, texts, "new.csv"):
        assert loaded.apply(rows)["code"].tolist() == answers
    assert loaded.apply(NEW[::-1]).sort_index()["code"].tolist() == answers
    for rows in (records, texts, [row | {"client": int(row["client"])} for row in records]):
        assert [loaded.apply(row)["code"][0] for row in rows[:100]] == answers[:100]
    strangers = NEW.assign(client=NEW["client"] + "x")
    assert loaded.apply(strangers)["code"].tolist() != answers, "the answers are random"


@given(
    st.from_regex(r"[0-9eEa.+-]{0,4}[0-9]", fullmatch=True) | st.integers(), st.sampled_from(".,")
)
def test_a_cell_is_read_alike_alone_and_among_others(cell, decimal):
    alone, together = (Table(pd.DataFrame({"cell": [cell] * rows}), decimal) for rows in (1, 2))
    assert person_keys(alone["cell"])[0] == person_keys(together["cell"])[0]
    schema, _ = fit_schema(Table(pd.DataFrame({"cell": [1.5, 3, 20, 2.5]})))
    assert np.array_equal(schema.encode(alone)[0], schema.encode(together)[0])


def test_the_result_speaks_of_the_callers_names(scorer):
    audit = scorer.audit
    assert (audit.sensitive, audit.met, audit.columns[0]["column"]) == ("sex", True, "height")
    assert any("'since' is a date" in note and "learn_from=" in note for note in audit.notes)
    assert "--" not in " ".join([audit.verdict, *audit.notes])
    assert scorer._repr_html_().startswith("<iframe sandbox")
    assert "height" in scorer._repr_html_()


def test_saving_replaces_no_encoder_or_key_unasked(scorer):
    scorer.save("scorer")
    with pytest.raises(ValueError, match="force=True"):
        scorer.save("scorer")
    scorer.save("scorer", force=True)
    Path("other.key").write_text("0" * 64)
    with pytest.raises(ValueError, match=r"other\.key"):
        scorer.save("other")
    assert (Path("other.key").read_text(), Path("other").exists()) == ("0" * 64, False)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ({"income": 1, "région": "EU", "client": 1}, "column 'height'"),
        ({"income": 1, "height": "tall", "région": "EU", "client": 1}, "no number.*'height'"),
        ({"income": 1, "height": 170, "région": "EU", "client": None}, "client"),
    ],
)
def test_a_bad_row_is_refused(scorer, row, complaint):
    with pytest.raises(ValueError, match=complaint):
        scorer.apply(row)


def test_match_gives_the_commands_stand_ins():
    cleaner = attrveil.protect(LOANS[:600], "sex", drop="client")
    cleaner.save("cleaner")
    run("apply cleaner new.csv --out out.csv")
    ours, theirs = cleaner.apply(NEW), pd.read_csv("out.csv", keep_default_na=False)
    columns = ["income", "height", "région", "repaid"]
    theirs["income"] = pd.to_numeric(theirs["income"])
    pd.testing.assert_frame_equal(ours[columns].reset_index(drop=True), theirs[columns])
    assert {one["column"] for one in cleaner.audit.column_likeness} >= set(columns)


def test_an_audit_takes_an_id_and_several_attributes():
    twice = pd.concat([LOANS[:600]] * 2, ignore_index=True)[["height", "sex", "repaid", "client"]]
    found = attrveil.audit(twice, ["repaid", "sex"], id="client", max_advantage=0.5)
    assert (found.sensitive, found.met, list(found.attributes)) == ("sex", False, ["repaid", "sex"])
    assert found.attributes["repaid"].attack_advantage < 0.3 < 0.6 < found.attack_advantage
    by_rows = attrveil.audit(twice.drop(columns="client"), "sex")
    widths = [one.attack_advantage_high - one.attack_advantage_low for one in (found, by_rows)]
    assert widths[0] > 1.2 * widths[1], "the interval counts people, and not rows"


def test_a_combination_is_certified_only_if_asked():
    """The target is whether two attributes agree, which says nothing of either alone."""
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 4000))
    table = pd.DataFrame({"a": a, "b": b, "x": rng.normal(a == b, 0.3), "y": a == b})

    def leak_of_pair(protection):
        codes = protection.apply(table, seed=0)["code"]
        return attrveil.certify(codes, 2 * a + b).advantage

    settings = {"max_advantage": 0.4, "set": {"folds": 2}}
    apart = attrveil.protect(table, ["a", "b"], "y", **settings)
    together = attrveil.protect(table, ["a", "b"], "y", combined=True, **settings)
    assert any("combined=" in note for note in apart.audit.notes)
    assert together.audit.attributes["a and b"].certified_advantage <= 0.4
    assert leak_of_pair(together) < 0.45 < 0.55 < leak_of_pair(apart)


def test_leace_needs_no_target_and_changes_vectors_as_concept_erasure_does():
    import torch
    from concept_erasure import LeaceEraser

    rng = np.random.default_rng(0)
    a = rng.integers(2, size=2000)
    x = (rng.normal(size=(2000, 12)) + a[:, None] * 0.3) * np.geomspace(0.1, 10, 12) + 5
    eraser = attrveil.protect(x, a, method="leace")
    ours = eraser.apply(x).to_numpy()
    theirs = LeaceEraser.fit(torch.tensor(x), torch.tensor(a))(torch.tensor(x)).numpy()
    assert np.mean((ours - x) ** 2) < 1.3 * np.mean((theirs - x) ** 2)
    assert np.allclose(ours[a == 0].mean(axis=0), ours[a == 1].mean(axis=0), atol=0.2 * x.std(0))
    assert neighbours_kept(x, ours) > neighbours_kept(x, theirs) - 0.03
    assert eraser.audit.neighbours_kept == pytest.approx(neighbours_kept(x, ours), abs=0.1)


@pytest.mark.parametrize("method", ["grl", "alt-up"])
def test_an_adversarial_method_does_not_diverge_on_three_features(method):
    table = make_loans(3000)[["income", "height", "région", "sex", "repaid"]]
    protection = attrveil.protect(table, "sex", "repaid", method=method)
    assert protection.audit.task_accuracy > 0.75
    assert (protection.audit.met, protection.audit.exposed_people) == (None, None)
    assert "not certified" in protection.audit.notes[-1]
    assert np.abs(protection.apply(NEW).filter(like="z")).max(axis=None) < 100


def test_an_audit_of_two_attributes_flatters_neither():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 3000))
    flag = b * (rng.random(3000) < 0.2)
    table = pd.DataFrame({"a": a, "b": b, "score": rng.normal(a), "flag": flag})
    found = attrveil.audit(table.rename_axis("client"), ["a", "b"])
    assert (found.sensitive, found.attributes["a"].exposed_people) == ("a", 0)
    assert found.exposed_people == pytest.approx(flag.sum(), rel=0.2)
    assert (found.finding, found.attributes["b"].finding) == ("leaks", None)
    assert "Their combination is not. To judge that too, give combined=" in found.notes[0]
    assert "index was not examined" in found.notes[-1]
    assert "--sensitive 'a' --sensitive 'b' --out cleaner`" in found.advice[-1]


def test_a_row_of_a_table_is_one_row(scorer):
    assert scorer.apply(NEW.iloc[5]).equals(scorer.apply(NEW)[5:6])
