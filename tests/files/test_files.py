"""Nothing is changed or lost between a user's file and the release."""

import datetime
import gzip
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loans import make_loans, run
from pyarrow import parquet

from attrveil.auditing import audit
from attrveil.core.formatting import inert
from attrveil.errors import InputError
from attrveil.files import limits
from attrveil.files.source import Source
from attrveil.protection.fitting import steps

LOANS = make_loans()[["income", "sex", "repaid"]]
PROTECT = "protect loans.csv --sensitive sex --target repaid --max-advantage 0.3 --set folds=2"
AUDIT = "audit loans.csv --sensitive sex"


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scorer")
    LOANS.assign(ref="x").to_csv(folder / "loans.csv", index=False)
    run(f"{PROTECT.replace('loans', f'{folder}/loans')} --keep ref --out {folder}/p")
    return folder / "p"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, scorer):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(scorer, "p")
    LOANS.to_csv("loans.csv", index=False)


def kept(name, ending="csv", options=""):
    run(f"apply p {name} --keep ref {options} --allow-leak --seed 0 --out out.{ending}")
    if ending == "xlsx":
        return [row[0] for row in openpyxl.load_workbook("out.xlsx").active.values][1:]
    if ending == "parquet":
        return parquet.read_table("out.parquet")["ref"].to_pylist()
    return list(pd.read_csv("out.csv", dtype=str, keep_default_na=False)["ref"])


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("quoting", [0, 1], ids=["few quotes", "all quoted"])
def test_kept_text_comes_back_as_it_was(ending, quoting):
    cells = ["007", "-1e-05", "-1,5", 'say "hi" , ok', "x\r=2+2", " pad ", "a\r\nb", "NA", "+44 20"]
    pd.DataFrame({"income": 50, "ref": cells}).to_csv(
        "new.csv", index=False, quoting=quoting, lineterminator="\r\n"
    )
    assert kept("new.csv", ending) == cells


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(" \t\r\n,;|\"'=-aé1", max_size=6), min_size=1, max_size=8))
def test_any_kept_text_survives(cells):
    table = pd.DataFrame({"income": 50, "ref": [*cells, *"abcdefghijkl"], "last": 1})
    table.to_csv("new.csv", index=False, lineterminator="\r\n")
    assert kept("new.csv") == list(map(inert, table["ref"]))


def test_kept_numbers_and_dates_come_back_as_they_were():
    columns = {"ref": pa.array([2**53 + 1, None, 3], pa.uint64()), "income": [50.0] * 3}
    parquet.write_table(pa.table(columns), "new.parquet")
    assert kept("new.parquet") == [str(2**53 + 1), "", "3"]
    assert kept("new.parquet", "parquet") == [2**53 + 1, None, 3]
    assert kept("new.parquet", "xlsx") == [str(2**53 + 1), None, 3]

    days = [datetime.date(1899, 12, 31), datetime.date(2024, 2, 29)]
    pd.DataFrame({"ref": days, "raw": b"\xff", "income": 50}).to_parquet("new.parquet")
    assert kept("new.parquet", "xlsx") == ["1899-12-31", datetime.datetime(2024, 2, 29)]

    cells = [12.345, 7, "12.3450", datetime.datetime(2024, 2, 29), True, None]
    pd.DataFrame({"ref": cells, "income": 50}).to_excel("new.xlsx", index=False)
    assert kept("new.xlsx", "xlsx") == cells
    assert kept("new.xlsx") == ["12.345", "7", "12.3450", "2024-02-29", "True", ""]


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        ("cp1251", ["Иванова", "Петров", "Смирнова", "Кузнецов", "Васильева", "Михайлов"]),
        ("cp932", ["東京都に住んでいます", "さくらの花がさいた", "田中さんと山田さん"]),
        ("cp1252", ["€ 3"]),
        ("cp1252", ["••••1234", "————"]),
        ("cp1252", ["ÅÄÖÜ", *["Köln"] * 20]),
        ("cp1252", ["é", "Hääyö", "à côté", "£5"]),
        ("utf-8", ["é", "😀", "\x1b[31m"]),
        ("utf-16-be", ["Иван"]),
        ("utf-32", ["é"]),
    ],
)
def test_the_encoding_is_found_and_said(encoding, cells):
    pd.DataFrame({"ref": cells * 5, "income": 50}).to_csv("new.csv", index=False, encoding=encoding)
    assert kept("new.csv") == cells * 5
    assert ("--encoding" in run("apply p new.csv --allow-leak --out out.csv")) == (
        encoding != "utf-8"
    )


def test_the_encoding_can_be_given_and_a_mixed_one_is_refused():
    pd.DataFrame({"ref": ["Łódź"], "income": 50}).to_csv("new.csv", index=False, encoding="cp1250")
    assert kept("new.csv", options="--encoding cp1250") == ["Łódź"]
    assert "no encoding of text" in run("apply p new.csv --encoding zip --out out.csv", code=2)
    Path("new.csv").write_bytes("ref,income\nété,5\nété,6\n".encode() + b"\xe9,7\n")
    assert "mixes several" in run("apply p new.csv --out out.csv", code=2)


def test_an_accent_far_into_a_file_decides_its_encoding():
    Path("new.csv").write_bytes(b"ref,income\n" + b"plain text,50\n" * 100_000 + b"\xe9,7\n")
    assert Source(Path("new.csv")).read()["ref"].cells.iloc[-1] == "é"


@pytest.mark.parametrize("gap", ['""', "", "NA"])
def test_a_missing_cell_of_a_single_column_is_a_row(gap):
    Path("new.csv").write_text(f"income\n20\n{gap}\n9000\n{gap}\n20\n9000\n\n")
    run("apply p new.csv --out out.csv")
    assert len(pd.read_csv("out.csv")) == 6


@pytest.mark.parametrize("cells", [["50,5", "20,1"], ["1 234", "2 000"]])
def test_a_single_column_keeps_its_commas_and_spaces(cells):
    Path("new.csv").write_text("\n".join(["income", *cells]))
    assert Source(Path("new.csv")).read(["income"]).cells.to_dict("list") == {"income": cells}


@pytest.mark.parametrize("delimiter", ";\t")
@pytest.mark.parametrize("cell", ["Doe, J\n1 Main St\nOslo, NO", "x, y\n" * 900, "x, y " * 8000])
def test_no_cell_misleads_the_search_for_the_delimiter(delimiter, cell):
    cells = [cell] * 2 + ["Doe, J\n1 Main St"] * 98
    pd.DataFrame({"ref": cells, "income": 50}).to_csv("new.csv", sep=delimiter, index=False)
    assert kept("new.csv") == cells


def test_stray_quotes_do_not_swallow_rows_unsaid():
    text = 'ref,income\na,1\n",2\nb,3\n",4\nc,5\n'
    Path("new.csv").write_text(text)
    assert "one row of lines 3 to 5" in run("apply p new.csv --out out.csv")
    Path("new.csv").write_text(text.replace(",", "\t"))
    assert "one row of lines 3 to 5" in run("apply p new.csv --out out.csv", code=2)


def test_an_odd_first_row_is_no_second_header():
    rows = [f"r{n},{n},{'AB'[n % 2]},{n}" for n in range(40)]
    Path("new.csv").write_text("\n".join(["ref,income,city,note", "A1,,Rome,pending", *rows]))
    assert len(kept("new.csv")) == 41
    Path("new.csv").write_text("\n".join(["ref,income,city,note", ",-,,-", *rows]))
    assert "Line 2 may be a second header" in run("apply p new.csv --allow-leak --out out.csv")


def test_every_skipped_line_is_said():
    Path("new.csv").write_text("Title\nref,income\na,1\n,\nref,income\nb,2\nTotal,3\n")
    output = run("apply p new.csv --out out.csv")
    for said in ("above the table", "empty cells", "repeat the header", "row of totals"):
        assert said in output


def test_a_saved_index_is_no_feature_but_is_examined():
    LOANS.sort_values("sex", ignore_index=True).sample(1200, random_state=0).to_parquet("i.parquet")
    assert "'__index_level_0__' is a counter" in run(
        f"{PROTECT} --out q".replace("loans.csv", "i.parquet")
    )
    assert "determined by '__index_level_0__'" in run("audit i.parquet --sensitive sex --out a")


def test_a_second_header_is_no_row():
    Path("two.csv").write_text(f"X1,X2,Y\n{LOANS.to_csv(index=False)}")
    for name in ("X2", "sex"):
        source = Source(Path("two.csv"))
        assert list(source.read([name])[name].cells) == list(LOANS["sex"])
        assert "skipped" in source.notices[0].worded()


def test_a_cell_with_only_a_format_is_no_cell():
    LOANS[:50].to_excel("new.xlsx", index=False)
    book = openpyxl.load_workbook("new.xlsx")
    for place in ("XFD1", "XFD40", "A900"):
        book.active[place].font = openpyxl.styles.Font(bold=True)
    book.save("new.xlsx")
    assert Source(Path("new.xlsx")).read().cells.shape == (50, 3)


def test_json_lines_are_read():
    LOANS.to_json("new.jsonl.gz", orient="records", lines=True)
    assert Source(Path("new.jsonl.gz")).read().cells.to_dict("list") == LOANS.astype(str).to_dict(
        "list"
    )
    cells = [2**64 + 1, 1.234, "2024-01-06T10:00:00+02:00", "007"]
    lines = [json.dumps({"ref": cell, "income": 50}) for cell in (*cells, None)]
    Path("new.jsonl").write_text("\n".join(["", *lines]))
    assert kept("new.jsonl") == [*map(str, cells), ""]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LOANS.to_json(orient="records").encode(), "is JSON"),
        (b"% A comment\n@RELATION loans\n@attribute x numeric\n", "is ARFF"),
        (b"<?xml version='1.0'?><rows/>", "is XML"),
        (b"SQLite format 3\0", "is an SQLite database"),
    ],
    ids=["JSON", "ARFF", "XML", "SQLite"],
)
def test_other_formats_are_named(content, name):
    Path("data").write_bytes(content)
    assert name in run("audit data --sensitive sex --out a", code=2)


def packed(head, block, times):
    Path("vast").write_bytes(gzip.compress(head) + gzip.compress(block) * times)


def repeated_text():
    cells = pa.DictionaryArray.from_arrays(np.zeros(40_000, np.int32), ["x" * 100_000])
    parquet.write_table(pa.table({"x": cells}), "vast", store_schema=False)


def workbook(edit):
    LOANS[:50].to_excel("small.xlsx", index=False)
    with (
        zipfile.ZipFile("small.xlsx") as old,
        zipfile.ZipFile("vast", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))


@pytest.mark.parametrize(
    ("write", "complaint"),
    [
        (lambda: packed(b"sex,x\n", b"F,1\nM,2\n" * 2**20, 600), "over 100,000,000 cells"),
        (lambda: packed(b"sex,x\nF,1\n", b"\n" * 2**23, 600), "over 100,000,000 cells"),
        (lambda: packed(b"sex,x\n", b"1," * 2**22, 128), "line 2 is over"),
        (lambda: packed(b"", b'{"a":1,"b":2}\n' * 2**20, 60), "over 100,000,000 cells"),
        (repeated_text, "over 3 GB"),
        (lambda: packed(b"sex" + b",x" * 40_000, b"\nF" + b",1" * 40_000, 3), "40,001 columns"),
        (lambda: workbook(lambda xml: xml.replace(b'row r="51"', b'row r="999999999"')), "blank"),
        (
            lambda: workbook(lambda xml: xml.replace(b">sex<", b">" + b"x" * 2**26 + b"<")),
            "unpacks",
        ),
    ],
    ids=["rows", "blanks", "a line", "JSON", "Parquet", "columns", "a range", "a sheet's cell"],
)
def test_vast_input_is_refused(write, complaint):
    write()
    with pytest.raises(InputError, match=complaint):
        Source(Path("vast")).read()


def test_typed_files_are_refused_by_their_stated_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    LOANS.to_parquet("vast.parquet")
    np.save("vast.npy", np.zeros((600, 2)))
    for name in ("vast.parquet", "vast.npy"):
        with pytest.raises(InputError, match="over 1,000 cells"):
            next(Source(Path(name)).chunks(whole=True))


@pytest.mark.parametrize(
    ("module", "command"),
    [(audit, AUDIT), (steps, PROTECT), (steps, f"{PROTECT} --force")],
    ids=["audit", "protect", "protect --force"],
)
def test_a_run_that_overlaps_another_leaves_its_encoder(module, command, monkeypatch):
    outcome_of = module.outcome_of

    def overtaken(*arguments):
        shutil.copytree("p", "shared")
        return outcome_of(*arguments)

    monkeypatch.setattr(module, "outcome_of", overtaken)
    assert "another run has meanwhile" in run(f"{command} --out shared", code=2)
    for name in ("audit.json", "encoder/checksums.json"):
        assert Path("shared", name).read_bytes() == Path("p", name).read_bytes()


def test_someone_elses_report_is_not_replaced():
    Path("site").mkdir()
    Path("site/audit.json").write_text(json.dumps({"auditor": "Accounts"}))
    Path("site/index.html").write_text("<title>Our audit</title>")
    for command in (AUDIT, f"{PROTECT} --force"):
        assert "did not write" in run(f"{command} --out site", code=2)
    assert Path("site/index.html").read_text() == "<title>Our audit</title>"


@pytest.mark.parametrize("name", ["text-0.txt", "encoder.json", "checksums.json"])
def test_a_stray_byte_in_an_encoder(name):
    with Path("p/encoder", name).open("ab") as file:
        file.write(b"\xff")
    assert "damaged" in run("apply p loans.csv --out out.csv", code=2)
