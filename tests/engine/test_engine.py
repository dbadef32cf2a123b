"""The workflow, the commands and `Obfuscator` are three callers of one engine, and must agree."""

import json

import numpy as np
import pandas as pd
import pytest
from loans import make_loans, run
from study import Study

import attrveil
from attrveil.methods import scorers
from attrveil.protection.fitting.method import RECIPE
from attrveil.protection.stored.saved import SavedProtection

LOANS = make_loans(1500)
MEASURES = [
    *("task_accuracy", "task_auc", "joint_error", "task_only_accuracy", "majority_accuracy"),
    *("attack_accuracy", "attack_advantage", "attack_advantage_given_target", "mixing"),
    *("certified_accuracy", "certified_advantage", "certified_advantage_given_target"),
]
# By method: its settings in a study, and the release to compare. So few rows meet channel's budget
# only by mixing, and the noise of ldp must be drawn alike by all three.
CASES = {
    "channel": ({"max_advantage": 0.08, "codes": 4}, "budget=0.08"),
    "fare": ({"max_advantage": 0.5, "max_leaves": 4}, "budget=0.5"),
    "ldp": ({}, "quantised"),
}


class SeedZero(np.random.RandomState):
    """Makes an Obfuscator use the seed that a study gives its first run."""

    def randint(self, *_):
        return 0


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    experiment = RECIPE.model_dump(mode="json", include={"hidden", "training"}) | {
        "use": "adult",
        "dataset": "loans.csv",
        "sensitive": "sex",
        "target": "repaid",
        "quantised_codes": 4,
        "only": list(CASES),
        "methods": {name: [settings] for name, (settings, _) in CASES.items()},
    }
    study = Study.create(tmp_path_factory.mktemp("engine"), base=experiment)
    LOANS.to_csv(study.folder / "loans.csv", index=False)
    study.run("snakemake --cores 2")
    return study


@pytest.mark.xdist_group("engine")
@pytest.mark.parametrize("method", CASES)
def test_a_study_the_command_and_the_transformer_agree(study, method, monkeypatch):
    settings, release = CASES[method]
    budget = settings.get("max_advantage")
    options = f"--max-advantage {budget}" if budget else ""
    rows = study.results().set_index(["method", "release"])
    of_study = rows.loc[method, release]

    monkeypatch.chdir(study.folder)
    command = f"protect loans.csv --sensitive sex --target repaid --method {method} --codes 4"
    run(f"{command} {options} --out {method}")
    of_command = json.loads((study.folder / method / "audit.json").read_bytes())
    for name in MEASURES:
        assert of_command[name] == pytest.approx(of_study[name], rel=1e-5), name

    obfuscator = attrveil.Obfuscator("sex", method, budget, codes=4, random_state=SeedZero())
    obfuscator.fit(LOANS.drop(columns="repaid"), LOANS["repaid"])
    assert obfuscator.certified_advantage_ == {"sex": of_command["certified_advantage"]}
    assert of_command["mixing"] > 0 or method != "channel"


def test_the_command_and_the_transformer_both_use_networks_on_embeddings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y, a = rng.integers(2, size=(2, 600))
    x = (rng.normal(size=(600, 128)) + y[:, None]).astype(np.float32)
    np.savez("vectors.npz", x=x, y=y, a=a)
    monkeypatch.setattr(scorers, "HIDDEN", (16,))  # a narrow network is quicker
    run("protect vectors.npz --sensitive a --target y --max-advantage 0.5 --out p")
    obfuscator = attrveil.Obfuscator("a", max_advantage=0.5, random_state=SeedZero())
    obfuscator.fit(pd.DataFrame(x).add_prefix("x").assign(a=a), y)

    saved = SavedProtection.load(tmp_path / "p")
    assert type(saved.encoder.trunk[0].models[0][0]).__name__ == "Network"
    certified = json.loads((tmp_path / "p/audit.json").read_bytes())["certified_advantage"]
    assert obfuscator.certified_advantage_ == {"a": certified}


def test_a_noisy_release_is_certified_on_the_draw_that_set_its_mixing():
    """Another draw of the noise would come out over the budget about half of the time."""
    x, y = LOANS.drop(columns="repaid"), LOANS["repaid"]
    for seed in range(4):
        obfuscator = attrveil.Obfuscator("sex", "ldp", 0.1, random_state=seed).fit(x, y)
        assert obfuscator.certified_advantage_["sex"] == pytest.approx(0.1, abs=1e-9)
