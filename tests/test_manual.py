"""The manual's generated pages and its links. A guide's examples run with its subject's tests."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
from loans import run

import attrveil

ROOT = Path(__file__).parents[1]
GENERATOR = runpy.run_path(ROOT / "docs/generate.py")


def test_the_generated_pages_are_current():
    for path, text in GENERATOR["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"
    assert {name.partition(".")[0] for name in GENERATOR["PYTHON"].split()} == {*attrveil.__all__}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=str)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    for link in re.findall(r"\]\((?!http)(.*?)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or target.suffix != ".md" or anchor in anchors(target), link


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_readmes_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "docs/example.py")
    section = (ROOT / "README.md").read_text("utf-8").split("## Your own data")[1].split("\n## ")[0]
    commands = re.findall(r"^attrveil (.*)", section, re.M)
    assert [run(command) and command.split()[0] for command in commands].count("apply") == 2
    first, second = (
        pd.read_csv(f"{month}-cleaned.csv", index_col="client") for month in ("january", "february")
    )
    assert list(first) == ["height", "job", "income", "repaid"]
    assert first[500:].equals(second[:7500])
    exec(re.search(r"```python\n(.*?)```", section, re.S)[1], {})
    assert capsys.readouterr().out.split()[:4] == list(first)
