"""Figures and tables as a journal wants them."""

import re
import shutil
import subprocess

import pytest
from made_up import build, results, tuned

from attrveil.report.latex import latex_table

DOCUMENT = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    build(results(*tuned(0.85, 0.8, method="norm-train"), *tuned(0.83, 0.7)), folder)
    return folder


def test_each_pdf_is_one_or_two_columns_wide_and_has_its_fonts(report):
    widths = set()
    for content in (path.read_bytes() for path in report.glob("figures/*.pdf")):
        widths.add(float(re.search(rb"MediaBox \[ 0 0 (\S+)", content)[1]) / 72)
        assert (b"/FontFile2" in content, b"/Type3" in content) == (True, False)
    assert widths == {3.5, 7}


def test_a_large_table_is_split_and_loses_no_cell():
    titles = ["Method", *(f"Measure {column}" for column in range(14))]
    rows = [[f"row {n}", *(f"{n}.{column:03} ± 0.001" for column in range(14))] for n in range(70)]
    text = latex_table("all", "All", titles, rows, 1)
    assert len(set(re.findall(r"\d+\.\d+ \$", text))) == text.count(r"\pm") == 70 * 14
    for columns in re.findall(r"begin\{tabular\}(.*)", text):
        assert sum(map(float, re.findall(r"\d\.\d+", columns))) <= 1.005
    assert text.count("row 69 ") == text.count(r"\toprule") / 2 > 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX")
def test_the_tables_compile_with_booktabs_alone(report):
    tables = "".join(rf"\input{{{path}}}" for path in report.glob("tables/*.tex"))
    (report / "all.tex").write_text(DOCUMENT % tables)
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "all"], cwd=report, text=True)
    assert "Overfull" not in log
