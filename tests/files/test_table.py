"""Reading ends at the Table."""

import ast
from dataclasses import FrozenInstanceError
from pathlib import Path

import numpy as np
import pytest

import attrveil
from attrveil.errors import InputError
from attrveil.files.options import FileOptions
from attrveil.files.source import Source


def read(path, text, **options):
    path.write_text(text, "utf-8")
    return Source(path, FileOptions(**options)).read()


def test_a_column_has_its_numbers_and_its_text_as_written(tmp_path):
    table = read(tmp_path / "t.csv", "pay;zip\n1.234,50;007\n2,5;010\nNA;007\n")
    assert np.array_equal(table["pay"].numbers, [1234.5, 2.5, np.nan], equal_nan=True)
    assert list(table["zip"].written.each) == ["007", "010", "007"]
    assert list(table.take(np.array([1]))["pay"].numbers) == [2.5]


def test_a_table_never_changes(tmp_path):
    table = read(tmp_path / "t.csv", "a,b\n1,x\n2,y\n")
    with pytest.raises(FrozenInstanceError):
        table.notation = ","
    with pytest.raises(ValueError, match="read-only"):
        table["a"].numbers[0] = 7
    assert list(table.beside(table.cells.add_prefix("new "))) == ["a", "b", "new a", "new b"]
    assert (list(table.select(["b"])), list(table)) == (["b"], ["a", "b"])


@pytest.mark.parametrize(("name", "character"), [("~", "~"), ("tab", "\t"), (";", ";")])
def test_a_named_separator_overrules_the_detector(name, character, tmp_path):
    text = "a,b@c,d\n1,5@2,5\n3,5@4,5\n".replace("@", character)
    table = read(tmp_path / "t.csv", text, separator=name)
    assert {name: list(table[name].numbers) for name in table} == {
        "a,b": [1.5, 3.5],
        "c,d": [2.5, 4.5],
    }


def test_ragged_rows_name_the_option_for_the_separator(tmp_path):
    with pytest.raises(InputError, match="--separator"):
        read(tmp_path / "t.csv", "a,b,c\n" + "1,2,3\n" * 20 + "1,2\n")


def test_nothing_outside_files_has_a_name_for_how_a_file_is_written():
    package = Path(attrveil.__file__).parent
    for path in set(package.rglob("*.py")) - set(package.glob("files/*.py")):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        own = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute | ast.arg))
        names = {getattr(node, field, "") for node in own for field in ("id", "attr", "arg")}
        assert not names & {"decimal", "encoding", "header"}, path


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "男性 女性"),
        ("cp949", "남성 여성"),
        ("cp1251", "муж жен"),
        ("cp1252", "€€€ Größe"),
    ],
)
def test_a_few_foreign_categories_under_plain_names_are_read(encoding, words, tmp_path):
    rows = [f"{word},{age}" for age in range(18, 80) for word in words.split()]
    (tmp_path / "t.csv").write_text("\n".join(["sex,age", *rows]), encoding)
    assert list(Source(tmp_path / "t.csv").read()["sex"].written.texts) == words.split()


@pytest.mark.parametrize(
    ("top", "row", "other"),
    [
        ('Export of 15" screens\nsex;pay', "F;1692,63", "pay"),
        ("Staff list\nseen at\tsex", "2020-01-13 10:15:00\tF", "seen at"),
        ("phone of person,sex", "+44 20 7946 8781,F", "phone of person"),
    ],
)
def test_the_names_that_are_asked_for_decide_between_separators(top, row, other, tmp_path):
    (tmp_path / "t.csv").write_text("\n".join([top, *[row] * 50]))
    assert set(Source(tmp_path / "t.csv").read(["sex"])) == {"sex", other}
