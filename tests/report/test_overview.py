"""The page that gathers the studies."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from made_up import DATA, results, tuned, two_seeds

from attrveil.errors import InputError
from attrveil.report.chapter import Chapter
from attrveil.report.comparison import Comparison
from attrveil.report.overview import write_overview, write_summary
from attrveil.report.side_by_side import Pair
from attrveil.report.wording import Finding, Verdict


def summarise(folder, *rows, seeds=2, held=()):
    made = results(*(one | {"seed": s} for one in rows for s in range(one["seed"], seeds, 2)))
    verdicts = [Verdict("It hides", "", answer, "") for answer in held]
    found = [Finding(f"{seeds} seeds found this.", [])]
    pairs = [Pair(made.means.iloc[0], "GRL", "task_accuracy", "Task accuracy", 0.75)]
    chapter = Chapter("a", "A paper", "", "", f"{seeds} seeds", found, verdicts, pairs, "")
    write_summary(made, [chapter], [Comparison(made, rows[0]["experiment"])], folder)
    [best] = json.loads((folder / "summary.json").read_text("utf-8"))["best"].values()
    return best


def test_the_best_release_is_of_use_and_needs_no_attribute(tmp_path):
    leaky, constant = tuned(0.85, 0.8), tuned(DATA["constant_accuracy"], 0.674, method="fare")
    matched = tuned(0.86, 0.674, method="match", guarantee="exact")
    safe = tuned(0.8, 0.68, seen=(0.79, 0.681), method="leace")
    best = summarise(tmp_path, *leaky, *constant, *matched, *safe)
    assert (best["Best release"], best["Task accuracy"]) == ("LEACE (λ = 1)", "0.790")
    assert best["match's task accuracy"] == "0.860"
    assert summarise(tmp_path, *leaky, *constant)["Best release"] == "GRL (λ = 1): over the limit"
    assert summarise(tmp_path, *constant)["Best release"] == "none is of use"


def test_the_best_release_shows_its_cost_and_a_partial_proof_is_starred(tmp_path):
    plain, safe = tuned(0.87, 0.8, method="norm-train"), tuned(0.8, 0.68, method="leace")
    matched = tuned(0.86, 0.7, method="match", guarantee="exact beyond what is given")
    best = summarise(tmp_path, *plain, *safe, *matched)
    assert (best["Task accuracy"], best["… with no protection"]) == ("0.800", "0.870")
    assert best["match's task accuracy"] == "0.860*"


def test_verdicts_are_pooled_and_the_largest_study_of_any_data_speaks(tmp_path):
    summarise(tmp_path / "few", *tuned(0.83, 0.68), held=[None])
    summarise(tmp_path / "many", *tuned(0.8, 0.68), seeds=10, held=[True, True, False])
    summarise(tmp_path / "own", *two_seeds("grl", experiment="<script>"), held=[False])
    write_overview(tmp_path / "own")
    page = (tmp_path / "index.html").read_text("utf-8")
    cells = re.findall(r"<td[^>]*>(.*?)</td>", page)
    assert cells[:2] == ["It hides", "Mixed<small>2 held, 2 failed</small>"]
    assert ("0.800" in cells, "0.830" in cells) == (True, False)
    assert re.findall("<b>(.*) found this", page) == ["10 seeds"]
    assert '"few/index.html"' in page
    assert "<script>" not in page
    # The plot's square runs from 0.5 to 1, over 190 units from (44, 196).
    assert re.search(r'cx="139.0" cy="82.0".*Published 0.750, ours 0.800', page)


@pytest.mark.parametrize(
    ("held", "words", "cell"),
    [
        ([False], "did not hold", "Did not hold"),
        ([True] * 12, "12 held", "Held"),
        ([None, None], "2 inconclusive", "Not settled"),
        ([None, False], "1 did not hold, 1 inconclusive", "Not settled"),
        ([None, True], "1 held, 1 inconclusive", "Not settled"),
        ([None, True, False], "1 held, 1 did not hold, 1 inconclusive", "Mixed"),
        ([None, False, *[True] * 3], "3 held, 1 did not hold, 1 inconclusive", "Mostly held"),
    ],
)
def test_a_summary_of_version_1_shows_the_same_verdict(tmp_path, held, words, cell):
    def claims():
        write_overview(tmp_path / "p")
        return re.search("<table.*?</table>", (tmp_path / "index.html").read_text("utf-8"), re.S)[0]

    path = tmp_path / "p/summary.json"
    summarise(path.parent, *tuned(0.83, 0.68), held=held)
    new, summary = claims(), json.loads(path.read_text("utf-8")) | {"format_version": 1}
    summary["papers"]["A paper"]["verdicts"] = {"It hides": words}
    del summary["papers"]["A paper"]["figures"]
    path.write_text(json.dumps(summary))
    assert claims() == new
    assert f">{cell}<" in new


def test_the_committed_summaries_open(tmp_path):
    reports, others = (
        Path(__file__).parents[2] / "reports",
        ("figures", "tables", "*.csv", "*.html"),
    )
    shutil.copytree(reports, tmp_path / "reports", ignore=shutil.ignore_patterns(*others))
    write_overview(tmp_path / "reports/quick")
    page = (tmp_path / "reports/index.html").read_text("utf-8")
    assert all(
        f'"{path.parent.name}/index.html"' in page for path in reports.glob("*/summary.json")
    )


def test_a_scratch_preset_leaves_a_committed_overview_alone(tmp_path):
    def page_after(preset):
        summarise(tmp_path / preset, *tuned(0.83, 0.68))
        write_overview(tmp_path / preset)
        return (tmp_path / "index.html").read_text("utf-8")

    first = page_after("kept")
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
    assert page_after("scratch") == page_after("kept") == first
    subprocess.run(["git", "add", "scratch"], cwd=tmp_path, check=True)
    assert "scratch/index.html" in page_after("scratch")


def test_a_newer_summary_is_refused(tmp_path):
    summarise(tmp_path / "p", *tuned(0.83, 0.68))
    path = tmp_path / "p/summary.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"format_version": 4}))
    with pytest.raises(InputError, match="format version 4"):
        write_overview(tmp_path / "p")
