"""What changes a key, what does not, and what the log then says."""

import ast
import json
import logging
from pathlib import Path

import pytest
from publishers import write_folder
from study import FACES, Study

from attrveil.errors import InputError
from attrveil.pipeline.code import modules
from attrveil.pipeline.code.canonical import canonical, without_prose
from attrveil.pipeline.code.reach import reached_code
from attrveil.pipeline.job import Job, load
from attrveil.pipeline.plan import Plan

FROM_DATA = ["data", "model", "attack", "report"]
FROM_MODEL = FROM_DATA[1:]


def keys():
    plan = Plan({})
    [run] = plan.runs
    return {
        "data": run.data.stem,
        "model": run.model.stem,
        "attack": run.attack.stem,
        "report": plan.report.key,
    }


def forget_code():
    modules.read_module.cache_clear()
    reached_code.cache_clear()


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return Study.create(tmp_path)


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Makes the keys see an edited copy of one of attrveil's modules."""

    def edit(module, old, new):
        source_file, name = modules.source_file, f"attrveil.{module}"
        text, copy = source_file(name).read_text("utf-8"), tmp_path / f"{module}.txt"
        assert old in text
        copy.write_text(text.replace(old, new), "utf-8")
        monkeypatch.setattr(modules, "source_file", lambda n: copy if n == name else source_file(n))
        forget_code()

    yield edit
    forget_code()


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"resources": {"seeds_per_job": 3, "train": {"mem_mb": 1}}}, []),
        ({"seeds": 3}, ["report"]),
        ({"methods": {"grl": {"lambda": 2}}}, FROM_MODEL),
        ({"hidden": [8]}, FROM_MODEL),
        ({"quantised_codes": 4}, FROM_MODEL),
        ({"max_rows": 500}, FROM_DATA),
    ],
)
def test_a_setting_changes_the_keys_downstream_of_it(study, change, affected):
    before = keys()
    study.configure(**change)
    assert [name for name, key in keys().items() if key != before[name]] == affected


@pytest.mark.parametrize(
    ("module", "old", "new", "affected"),
    [
        ("methods.linear.pca", "self.components", "3", []),
        ("papers.focal.probes", "STRONG_DROPOUT = 0.5", "STRONG_DROPOUT = 0.4", []),
        ("core.disk", "uuid4", "uuid1", []),
        ("methods.base", "cannot take a multi-label target", "takes one label", []),
        ("data.adult", "Get it from", "Fetch it from", []),
        ("data.adult", "stays among the inputs", "is kept", []),
        ("training.loop", "resuming after", "going on from", []),
        ("training.schedule", "Rows a step", "The rows of a step", []),
        ("core.arrays", "def one_hot", "def unused(): return 1\ndef one_hot", []),
        ("encoders.vectors", "z_{number}", "dimension_{number}", []),
        ("training", '"""How', 'import torch; torch.set_flush_denormal(True)\n"""How', FROM_MODEL),
        ("papers.tradeoffs.conclusions", "LEAST_LOSS = 0.01", "LEAST_LOSS = 0.02", ["report"]),
        ("evaluation.neighbours", "NEIGHBOURS = 25", "NEIGHBOURS = 5", ["attack", "report"]),
        ("evaluation.neural", "epochs=13", "epochs=1", ["attack", "report"]),
        ("papers.tradeoffs.theorems", "6 / entropy", "7 / entropy", ["attack", "report"]),
        ("methods.adversarial.grl", "-self.weight", "self.weight", FROM_MODEL),
        ("methods.recipe", "Mlp(shape, self.hidden)", "Mlp(shape, (1,))", FROM_MODEL),
        ("training.optimiser", "nesterov=False", "nesterov=True", FROM_MODEL),
        ("training.optimiser", "from torch.optim.sgd", "from elsewhere", FROM_MODEL),
        ("certificates.bounds", "DELTA = 0.05", "DELTA = 0.5", FROM_MODEL),
        ("data.adult", '["age"] > 35', '["age"] > 36', FROM_DATA),
    ],
)
def test_code_changes_only_the_keys_that_it_can_affect(study, edit, module, old, new, affected):
    before = keys()
    edit(module, old, new)
    assert [name for name, key in keys().items() if key != before[name]] == affected


@pytest.mark.parametrize(
    ("module", "old", "new", "survives"),
    [
        ("core.dataset", "ALL_ROWS: RowLimits", "MORE = 1\nALL_ROWS: RowLimits", True),
        ("core.dataset", "return len(self.a)", "return len(self.y)", True),
        ("core.target", "> 0.5", "> 0.6", True),
        ("data.adult", "// 5", "// 4", True),
        ("data.decoding", "test images show only", "images are only", True),
        ("data.decoding", "not the published one", "another one", True),
        ("networks.pretrained", "is not a model of images", "takes no images", True),
        ("training.rows", "ROWS_IN_ORDER = 512", "ROWS_IN_ORDER = 5", True),
        ("networks.pretrained", "bicubic", "bilinear", False),
        ("data.decoding", '"RGB"', '"L"', False),
        ("data.utkface", "age > 35", "age > 36", False),
    ],
)
def test_frozen_embeddings_survive_unrelated_changes(study, edit, module, old, new, survives):
    def embeddings():
        [embedded] = Plan({}).runs[0].data.inputs
        return embedded.path

    study.configure(base=FACES, embedding={"model": "some/model"})
    before = embeddings()
    edit(module, old, new)
    assert ("embeddings" in before, embeddings() == before) == (True, survives)


@pytest.mark.parametrize(
    ("file", "first", "second", "same"),
    [
        ("helpers/constants.py", "TWO = 2", "TWO = 3", False),
        ("helpers/__init__.py", "W = 1", "W = 2", False),
        ("lib/beside.py", "W = 1", "W = 2", False),
        ("helpers/constants.py", "A = draw()\nB = draw()", "B = draw()\nA = draw()", False),
        ("helpers/constants.py", "from math import *", "from cmath import *", False),
        ("helpers/constants.py", "log.info('got %s', draw())\nA = draw()", "A = draw()", False),
        ("helpers/constants.py", "log.info('got %s', A)", "log.info('A is %s', A)", True),
    ],
)
def test_a_plug_in_counts_whole_with_its_helpers(study, monkeypatch, file, first, second, same):
    plug_in = "import beside\nclass M: ...\ndef fit():\n    from helpers.maths import *\n"
    files = {"plugged.py": plug_in, "helpers/maths.py": "from .constants import TWO\n"}
    files |= dict.fromkeys(["helpers/__init__.py", "helpers/constants.py", "lib/beside.py"], "")
    digests = []
    for content in (first, second):
        write_folder(
            Path(), {name: text.encode() for name, text in (files | {file: content}).items()}
        )
        monkeypatch.syspath_prepend(Path("lib").absolute())
        modules.source_file.cache_clear()
        forget_code()
        digests.append(reached_code("plugged:M"))
    assert (digests[0] == digests[1]) == same


def essence(code):
    return canonical(without_prose(ast.parse(code)))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (
            "def f(x):\n  return (x +\n 1)",
            'def f(x: int) -> int:\n "Doc."\n return x + 1  # λ',
            True,
        ),
        ("raise E('one')", "raise E(f'{two}') from error", True),
        ("x = 1", "log.info('x is %d', x)\nx = 1", True),
        ("notes.append(f'{n} rows went')", "notes.append(f'Skipped: {n}')", True),
        ("notes.append(f'{n} rows went')", "notes.append(f'{n + 1} rows went')", False),
        ("raise E('one')", "raise F('one')", False),
        ("stream(0, 'a purpose')", "stream(0, 'another purpose')", False),
        ("x = 1", "x = 1.0", False),
        ("f(None)", "f()", False),
        ("if a:\n  x = 1\n  y = 1", "if a:\n  x = 1\ny = 1", False),
    ],
)
def test_only_what_cannot_change_a_result_is_ignored(first, second, same):
    assert (essence(first) == essence(second)) == same


def test_the_log_says_why_a_job_runs(study, edit, caplog):
    def logged():
        caplog.clear()
        job = Plan({}).runs[0].model.job
        job.history.begin(job.ingredients)
        return caplog.text

    caplog.set_level(logging.INFO, "attrveil")
    assert "No earlier run" in logged()
    assert "output was missing" in logged()
    study.configure(training={"epochs": 5, "learning_rate": 0.02})
    edit("training.optimiser", "nesterov=False", "nesterov=True")
    causes = (
        "  recipe.training.epochs, from 3 to 5\n  the code of attrveil.training.optimiser:Optimiser"
    )
    assert logged().endswith(f"because of a change in:\n{causes}\n")
    assert causes in logged(), "a retry, or another block of seeds"


def test_a_job_refuses_to_run_under_an_outdated_key():
    message = json.loads(Job("keys", {}).message())
    assert callable(load(json.dumps(message)))
    with pytest.raises(InputError, match="code changed"):
        load(json.dumps(message | {"key": "0" * 12}))


def test_a_large_studys_message_fits_a_command_line(study):
    digests = {"data": "a long setting" * 20_000}
    message = Job("keys", {"digests": digests, "rehearsal": False}).message()
    assert len(message) < 2**17
    load(message)()
    assert Path("results/keys/data.txt").read_text() == digests["data"] + "\n"
