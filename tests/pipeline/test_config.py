import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from study import TINY, Study

from attrveil.core.dataset import LabelNames
from attrveil.data import adult
from attrveil.errors import InputError
from attrveil.methods.registry import find_method
from attrveil.pipeline.plan import Plan
from attrveil.pipeline.wiring import Wiring


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study.create(tmp_path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"trainig": {}}, "unknown key 'trainig'; did you mean 'training'"),
        ({"training": {"epoch": 3}}, "training: unknown key 'epoch'; did you mean 'epochs'"),
        (
            {"training": {"epochs": 0}},
            "training.epochs: should be greater than or equal to 1, not 0",
        ),
        ({"training": {"epochs": True}}, "training.epochs: cannot be true"),
        ({"training": {"learning_rate": "0,01"}}, "learning_rate: should be a valid number"),
        ({"training": {"optimiser": "SGD"}}, "optimiser: unknown value 'SGD'; did you mean 'sgd'"),
        ({"sensitive": "gendre"}, "did you mean 'gender'"),
        ({"dataset": "adults"}, "did you mean 'adult'"),
        ({"use": "adlt"}, "unknown experiment 'adlt'; did you mean 'adult'"),
        ({"only": ["glr"]}, "did you mean 'grl'"),
        ({"methods": {"alt_up": {}}}, "unknown method 'alt_up'; did you mean 'alt-up'"),
        (
            {"methods": {"grl": {"lamda": 1}}},
            "methods.grl: unknown key 'lamda'; did you mean 'lambda'",
        ),
        (
            {"methods": {"grl": {"lambda": [1, -1]}}},
            "lambda: should be greater than or equal to 0, not -1",
        ),
        ({"methods": {"grl": {"lambda": []}}}, "lambda: should be a valid number"),
        (
            {"methods": {"channel": {"max_advantage": 5}}},
            "max_advantage.0: should be less than or equal to 1",
        ),
        ({"methods": {"absent:Method": {}}}, "cannot import the method 'absent:Method'"),
        ({"methods": {"pathlib:Path": {}}}, "not a subclass"),
        ({"aliases": {"mine": "mine.Mine"}, "methods": {"mine": {}}}, "'mine.Mine' needs a colon"),
        (
            {"aliases": {"mine": "pca"}, "methods": {"mien": {}}, "only": ["mine"]},
            "unknown method 'mien'; did you mean 'mine'",
        ),
        ({"image_size": 32}, "adult has no images"),
        ({"identities": 5}, "only celeba has `identities`"),
        ({"training": {"augment": True}}, "`training.augment` needs images"),
        (
            {"dataset": "celeba", "sensitive": "identity", "only": ["pca"]},
            "methods.pca: holds all rows in memory as floats",
        ),
        ({"seeds": [1, 1]}, "seeds: should be a number, or a list of different seeds"),
        ({"seeds": 0}, "seeds: should be greater than 0, not 0"),
        ({"seeds": [-1]}, "seeds.0: should be greater than or equal to 0"),
        ({"attackers": ["absent:tree"]}, "cannot import the attacker 'absent:tree'"),
        ({"attackers": ["math:pi"]}, "must name a function"),
        ({"version": 2}, "version: format 2 needs a newer attrveil"),
    ],
)
def test_a_mistake_is_named_with_its_file(study, change, complaint):
    study.configure(base=TINY | change)
    with pytest.raises(InputError, match=r"config/presets/tiny\.yaml.*" + re.escape(complaint)):
        Plan({})


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ({"preset": "quik"}, "did you mean 'quick'"),
        ({"data_dir": "absent"}, "absent is not a folder"),
        ({"cluster": {"partiton": "a"}}, "did you mean 'partition'"),
        ({"epochs": 3}, r"unknown key 'epochs'\. Valid"),  # no key is near
    ],
)
def test_a_mistake_on_the_command_line(study, overrides, complaint):
    with pytest.raises(InputError, match=complaint):
        Plan(overrides)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("seeds: 1\nseeds: 2\n", "'seeds' appears twice"),
        ("seeds: [1\n", "line 2"),
        ("", "key: value"),
    ],
)
def test_broken_yaml(study, text, complaint):
    Path("config/presets/tiny.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        Plan({})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_config_saved_on_windows_gives_the_same_keys(study, encoding):
    before = Plan({"preset": "quick"}).report.key
    for path in Path("config").rglob("*.yaml"):
        text = path.read_text("utf-8").replace("learning_rate: 0.001", "learning_rate: 1e-3")
        path.write_text(text, encoding, newline="\r\n")
    assert Plan({"preset": "quick"}).report.key == before


def test_a_pairing_that_cannot_work_is_refused_up_front(study, monkeypatch):
    monkeypatch.setitem(
        adult.LABELS, "gender", LabelNames(["hat", "smile"], ["m", "f"], multilabel=True)
    )
    study.configure(only=["channel"])
    with pytest.raises(InputError, match="channel: cannot take a multi-label target"):
        Plan({})


def test_an_alias_names_a_method_and_only_does_not_drop_it_unsaid(study, caplog):
    own = {"aliases": {"mine": "attrveil.methods.linear.pca:Pca"}, "methods": {"mine": {}}}
    study.configure(only=["mine"], **own)
    [run] = Plan({}).runs
    assert (run.method_name, type(run.method), caplog.text) == ("mine", find_method("pca"), "")
    study.configure(only=["grl"], **own)
    Plan({})
    assert "`only` leaves out your method mine" in caplog.text
    study.configure(aliases={"grl": "pca"})
    with pytest.raises(InputError, match="Choose another alias"):
        Plan({})


def test_a_method_can_sweep_its_own_training(study):
    study.configure(only=["grl"], methods={"grl": {"lambda": 1}})
    [usual] = Plan({}).runs
    epochs = usual.experiment.training.epochs
    study.configure(
        only=["grl"], methods={"grl": {"lambda": 1, "training": {"epochs": [epochs, 77]}}}
    )
    same, longer = Plan({}).runs
    assert same.model.path == usual.model.path != longer.model.path
    assert (longer.setting, longer.experiment.training.epochs) == (
        "lambda=1 training.epochs=77",
        77,
    )
    study.configure(methods={"grl": {"training": {"epoch": 3}}})
    with pytest.raises(InputError, match=r"methods.grl: training.*did you mean 'epochs'"):
        Plan({})


def test_lists_are_swept_but_budgets_share_a_fit(study):
    study.configure(only=["grl", "channel"], methods={"grl": {"lambda": [1, 1.0, 2]}})
    assert [(run.method_name, run.setting) for run in Plan({}).runs] == [
        ("grl", "lambda=1"),
        ("grl", "lambda=2"),
        ("channel", ""),
        ("channel", "codes=8"),
    ]


def test_only_neural_training_asks_for_a_gpu_and_a_retry_asks_for_more(study):
    study.configure(only=["pca", "grl"])
    cluster = {"partition": "cpu", "gpu_partition": "accel", "gpu_model": "a100", "account": 42}

    def request(step, index, attempt=1, **overrides):
        wiring = Wiring(Plan({"cluster": cluster, **overrides}))
        job = SimpleNamespace(run=wiring.plan.runs[index].model.stem)
        return {name: value(job, attempt) for name, value in wiring.resources(step).items()}

    plain = {
        "mem_mb": 3000,
        "runtime": 30,
        "gpu": 0,
        "gpu_model": None,
        "slurm_partition": "cpu",
        "slurm_account": "42",
    }
    assert request("train", 0) == request("attack", 1) == request("train", 1, gpu=False) == plain
    assert request("train", 1) == plain | {
        "gpu": 1,
        "gpu_model": "a100",
        "slurm_partition": "accel",
    }
    assert request("train", 0, attempt=3) == plain | {"mem_mb": 12000, "runtime": 120}
