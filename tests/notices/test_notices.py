"""Logic makes notices, and the catalogue alone has their words."""

import ast
import json
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import attrveil
from attrveil import notices
from attrveil.core.storage import load_part, save_part
from attrveil.notices import Gravity, Notice, RefusalError, catalogue, notice
from attrveil.options import ApplyOptions, ProtectOptions

SOURCE = [
    node
    for path in Path(attrveil.__file__).parent.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
]
WORDS = "".join(path.read_text("utf-8") for path in Path(notices.__file__).parent.glob("*.toml"))


def kinds_given_to(*makers):
    calls = [n for n in SOURCE if isinstance(n, ast.Call) and ast.unparse(n.func) in makers]
    return {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}


def kinds_of(gravity):
    return {kind for kind, entry in catalogue().items() if entry["gravity"] == gravity}


def test_every_kind_that_is_made_has_words_and_only_errors_are_raised():
    assert kinds_given_to("notice") <= catalogue().keys() - kinds_of("phrase")
    assert kinds_given_to("RefusalError", "TooFewRowsError") <= kinds_of(Gravity.ERROR)
    assert {entry["gravity"] for entry in catalogue().values()} <= {*Gravity, "phrase"}


def test_every_entry_is_used_and_none_is_written_twice():
    named = {node.value for node in SOURCE if isinstance(node, ast.Constant)}
    assert catalogue().keys() <= named | set(re.findall(r"include '(\w+)", WORDS))
    assert len(re.findall(r"^\[\w+\.\w+\]$", WORDS, re.M)) == len(catalogue())


def test_every_template_compiles_and_names_only_real_options():
    for kind, entry in catalogue().items():
        for name in (kind, *([f"{kind}.remedy"] if "option" in entry else [])):
            assert notices._templates().get_template(name)
    named = set(re.findall(r"(?:option|flag)\('(\w+)'", WORDS))
    named |= {entry["option"] for entry in catalogue().values() if "option" in entry}
    real = {*ProtectOptions.model_fields, *ApplyOptions.model_fields, "force", "encoder", "out"}
    assert {name.removeprefix("no_") for name in named} <= real


def test_one_notice_is_worded_for_the_command_and_for_python():
    error = RefusalError("not_declared", "phone", by="keep")
    assert str(error).endswith("Run protect with --keep.")
    assert error.message(["keep"]).endswith("Run protect with keep=.")


@pytest.mark.parametrize("name", ["--keep", "{{ 6 * 7 }}", "{% include 'drift' %}", "<b>&"])
def test_a_users_words_stay_as_they_are(name):
    said = notice("not_declared", name, by="keep")
    assert all(said.worded(arguments).startswith(f"'{name}' was") for arguments in (None, ["keep"]))


def test_a_notice_equals_its_stored_copies(tmp_path):
    said = notice("classes_left_out", "race", classes=("a", "b"), rows=np.int64(1200))
    save_part(said, tmp_path / "notice")
    assert said == load_part(tmp_path / "notice") == Notice(**json.loads(json.dumps(asdict(said))))
    assert said.gravity == Gravity.CAVEAT
    assert "1,200" in said.worded()
