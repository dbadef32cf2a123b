"""What releases have promised. Add to the lists that these tests read, and never take away."""

import importlib
import inspect
import json
import pkgutil
import re
import shutil
from pathlib import Path

import pytest
import typer

import attrveil
from attrveil import extend, storage
from attrveil.cli import app
from attrveil.pipeline.plan import Plan

FORMATS = Path(__file__).parent / "formats"
PAGE = (Path(__file__).parents[1] / "docs/interface.md").read_text("utf-8")


def listed(name):
    """The names on the page's line for a command or a function."""
    return re.findall("`(.*?)`", re.search(rf"^\| `{name}[ A-Z]*` \|(.*)", PAGE, re.M)[1])


def test_the_commands_have_the_listed_options():
    commands = typer.main.get_command(app).commands
    assert set(commands) == set(re.findall(r"^\| `attrveil (\w+)", PAGE, re.M))
    for name, command in commands.items():
        words = {word for p in command.params for word in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word[0] == "-"} == set(listed(f"attrveil {name}"))


@pytest.mark.parametrize("name", attrveil.__all__)
def test_python_names_have_the_listed_arguments_in_order(name):
    assert list(inspect.signature(getattr(attrveil, name)).parameters) == listed(name)


def test_the_names_for_methods_are_listed():
    paragraph = re.search(r"`attrveil.extend` has(.*?)as far as", PAGE, re.S)[1]
    assert re.findall("`(.*?)`", paragraph) == extend.__all__


def test_every_part_of_format_1_can_still_be_built():
    for module in pkgutil.walk_packages(attrveil.__path__, "attrveil."):
        importlib.import_module(module.name)
    for kind, stored in json.loads((FORMATS / "parts-1.json").read_text()).items():
        inspect.signature(storage._PARTS[kind]).bind(**dict.fromkeys(stored))


def test_a_config_of_format_1_still_plans(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMATS, tmp_path / "formats") / "study-1")
    assert len({run.method_name for run in Plan({}).runs}) == 17
