import json
from pathlib import Path

import pytest
from study import Study

from attrveil.errors import InputError
from attrveil.files import atomically
from attrveil.pipeline import fingerprint
from attrveil.pipeline.job import Job, load
from attrveil.pipeline.plan import Plan


def keys(overrides=None):
    plan = Plan(overrides or {})
    [run] = plan.runs
    return {
        "data": run.data.stem,
        "model": run.model.stem,
        "attack": run.attack.stem,
        "report": plan.report.key,
    }


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return Study.create(tmp_path)


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"resources": {"seeds_per_job": 3, "train": {"mem_mb": 1}}}, []),
        ({"seeds": 3}, ["report"]),
        ({"methods": {"grl": {"lambda": 2}}}, ["model", "attack", "report"]),
        ({"hidden": [8]}, ["model", "attack", "report"]),
        ({"quantised_codes": 4}, ["model", "attack", "report"]),
        ({"max_rows": 500}, ["data", "model", "attack", "report"]),
    ],
)
def test_a_setting_changes_the_keys_downstream_of_it(study, change, affected):
    before = keys()
    study.configure(**change)
    assert [name for name, key in keys().items() if key != before[name]] == affected


@pytest.mark.parametrize(
    ("module", "affected"),
    [
        ("methods.pca", []),
        ("methods.shared.registry", []),
        ("report.findings", ["report"]),
        ("evaluation.attackers", ["attack", "report"]),
        ("methods.grl", ["model", "attack", "report"]),
        ("training.optimiser", ["model", "attack", "report"]),
        ("data.adult", ["data", "model", "attack", "report"]),
    ],
)
def test_code_changes_the_keys_of_the_steps_that_reach_it(study, monkeypatch, module, affected):
    before, read = keys(), fingerprint._read

    def edited(name, path):
        code, imports = read(name, path)
        return code + "\nx = 1" * (name == f"attrveil.{module}"), imports

    monkeypatch.setattr(fingerprint, "_read", edited)
    assert [name for name, key in keys().items() if key != before[name]] == affected


def test_a_plug_ins_helpers_count(study):
    Path("plugged.py").write_text("def fit():\n    from helpers.maths import double\n")
    Path("helpers").mkdir()
    Path("helpers/maths.py").write_text("from .constants import TWO\n")
    digests = set()
    for value in (2, 3):
        Path("helpers/constants.py").write_text(f"TWO = {value}\n")
        fingerprint._read.cache_clear()
        digests.add(fingerprint.fingerprint(["plugged"]))
    assert len(digests) == 2


def test_only_comments_docstrings_and_blank_lines_are_ignored():
    code = 'def f(λ):\n    return "# λ" + λ'
    noisy = '"""Module."""\n\n# Why.\ndef f(λ):  # λ\n'
    noisy += '    """Two\n    lines."""\n\n    return "# λ" + λ  \n'
    assert fingerprint.bare_code(noisy) == code
    assert fingerprint.bare_code('def f(): "doc"; return 1') == 'def f(): "doc"; return 1'


def test_a_job_refuses_to_run_under_an_outdated_key():
    message = json.loads(Job("keys", {}).message())
    assert callable(load(json.dumps(message)))
    with pytest.raises(InputError, match="code changed"):
        load(json.dumps(message | {"key": "0" * 12}))


def test_a_large_studys_message_fits_a_command_line():
    settings = {f"stage-{number}": "a setting" * 30 for number in range(2000)}
    message = Job("keys", settings).message()
    assert len(message) < 2**17
    assert load(message).keywords == settings


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    def interrupted():
        with atomically(tmp_path / "result") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result", "old")]
