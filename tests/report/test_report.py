"""The report, from made-up results whose right reading is known."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from made_up import DATA, PUBLISHED, build, results, row, tuned, two_seeds
from matplotlib.figure import Figure

from attrveil.core.formatting import ceiling
from attrveil.methods.registry import METHODS
from attrveil.papers.tradeoffs.claims import count_verdicts, verdicts
from attrveil.papers.tradeoffs.conclusions import findings
from attrveil.papers.tradeoffs.replicas import Agreement
from attrveil.papers.tradeoffs.replicas import replicas_of as replicas
from attrveil.papers.tradeoffs.reproduction import distributions, table_6
from attrveil.pipeline.console import headlines
from attrveil.report.caveats import caveats
from attrveil.report.comparison import Comparison
from attrveil.report.departures import departures, departures_table, scale
from attrveil.report.names import plain_name
from attrveil.report.rendering import environment
from attrveil.report.scatter import privacy_utility
from attrveil.report.significance import over_seeds
from attrveil.report.style import MARKS, mark


def words(made):
    found = findings(made, list(replicas(made, PUBLISHED)))
    return " ".join(" ".join([finding.claim, *finding.evidence]) for finding in found)


def departed(made):
    return [cells[1:] for cells in departures_table(made, PUBLISHED.setups).rows]


def test_the_findings_follow_the_numbers():
    leaky = words(results(row(), row(seed=1, attack_accuracy=0.84)))
    assert "1 of 1 adversarially trained releases do not hide" in leaky
    assert "A fresh attack gets 83.0%" in leaky
    quiet = words(results(row(attack_accuracy=0.675, attack_accuracy_low=0.667)))
    assert "do not hide" not in quiet
    assert "proves no safety" in quiet


@pytest.mark.parametrize(("unprotected", "is_said"), [(0.7, True), (0.81, False)])
def test_a_method_that_leaks_more_than_no_protection_is_named(unprotected, is_said):
    text = words(results(*tuned(0.85, unprotected, method="norm-train"), *tuned(0.85, 0.82)))
    assert ("GRL can leak more than no protection" in text) is is_said


def test_a_larger_leak_that_the_seeds_cannot_tell_is_no_finding():
    normal, grl = tuned(0.85, 0.7, method="norm-train"), tuned(0.85, 0.82)
    grl[0]["attack_accuracy"] = 0.69
    assert "can leak more" not in words(results(*normal, *grl))


def test_the_release_that_leaks_least_is_named():
    text = words(results(row(), row("max-ent", attack_accuracy=0.7, attack_accuracy_low=0.69)))
    assert "nearest to its floor is MAX-ENT (λ = 1) on Adult" in text


def test_the_bound_gets_no_verdict_where_nothing_is_protected():
    assert verdicts(Comparison(results(*two_seeds("norm-train")), "adult-gender")) == []


def test_the_page_names_the_task_and_says_whether_anything_was_tuned(tmp_path):
    page = build(results(*tuned(0.85, 0.8)), tmp_path)
    assert "On Adult, the task is to predict a high income." in page
    assert "The hidden classes are “Male”, “Female”." in page
    assert "No method is tuned" in page
    assert "No method is tuned" not in build(results(*tuned(0.85, 0.8), *tuned(0.8, 0.7)), tmp_path)
    own = results(row(), dataset="data/loans.csv", target="repaid")
    assert "On loans.csv, the task is to predict repaid." in build(own, tmp_path)


@pytest.mark.parametrize(("accuracy", "is_said"), [(0.54, True), (0.67, False)])
def test_an_adversary_that_is_worse_than_a_constant_guess_is_named(tmp_path, accuracy, is_said):
    page = build(results(row(own_adversary_accuracy=accuracy)), tmp_path)
    assert ("adversary of GRL does worse than a constant guess" in page) is is_said


def test_a_certified_release_has_no_adversary_to_doubt():
    certified = budget(0.05, 0.84, 0.04, own_adversary_accuracy=0.54)
    assert not any("own adversary" in caveat for caveat in caveats(results(certified)))


def test_only_the_whole_data_gets_a_verdict_on_its_counts():
    assert [verdict.held for verdict in count_verdicts(results(row()), PUBLISHED)] == [True]
    assert count_verdicts(results(row(), max_rows=1000), PUBLISHED) == []


def budget(size, task, certified, **changes):
    figures = {"task_accuracy": task, "certified_advantage": certified}
    return row("channel", setting="", release=f"budget={size}", **figures, **changes)


@pytest.mark.parametrize(("certified", "is_said"), [(0.045, True), (0.06, False)])
def test_a_tighter_certificate_with_a_higher_accuracy_is_explained(certified, is_said):
    small, large = budget(0.05, 0.7, 0.05, mixing=0.4), budget(0.08, 0.84, certified, mixing=0)
    assert ("40% of its rows get one fixed code" in words(results(small, large))) is is_said


def test_channel_is_set_against_its_own_models_unprotected():
    own = {"unprotected_task_accuracy": 0.868, "unprotected_task_auc": 0.905}
    text = words(results(budget(0.05, 0.845, 0.04, task_auc=0.735, **own)))
    assert "84.5% and AUC 0.735. Unprotected, its own models have 86.8% and AUC 0.905." in text


@pytest.mark.parametrize(("plain", "is_said"), [(0.88, True), (0.85, False)])
def test_channel_is_also_set_against_any_better_model(plain, is_said):
    channel = budget(0.05, 0.845, 0.04, unprotected_task_accuracy=0.868)
    text = words(results(channel, row("norm-train", task_accuracy=plain)))
    assert ("The best unprotected model has" in text) is is_said
    assert ("model has 88.0%" in text) is is_said


def groups(recall, false_positives):
    rates = {"rows": 100, "error": 0.1, "recall": 0.6, "false_positive_rate": 0.03}
    changed = {"recall": recall, "false_positive_rate": false_positives}
    return [rates | {"group": "Male"}, rates | changed | {"group": "Female"}]


@pytest.mark.parametrize(
    ("recall", "false_positives", "said"),
    [
        (0.4, 0.1, ["recall in the group “Female” is 40%, against 60%"]),
        (0.9, 0.2, ["false positive rate in the group “Female” is 20%, against 3%"]),
        (0.9, 0.04, []),
    ],
)
def test_the_group_that_pays_most_is_named(recall, false_positives, said):
    channel = budget(0.05, 0.845, 0.04, groups=groups(recall, false_positives))
    text = words(results(channel, row("norm-train", groups=groups(0.6, 0.03))))
    assert re.findall(r"It moves errors: the task's (.*?) with no protection", text) == said


def test_a_miss_is_listed():
    text = words(results(*two_seeds("grl"), *two_seeds("alt-up", task_accuracy=0.83)))
    part = "(run at 1 of 9 settings)"
    assert f"Table 6 reproduces for GRL {part}; it has misses for ALT-UP {part}." in text
    assert "Largest miss in task accuracy: ALT-UP (λ = 1) on gender, -0.018." in text


def test_a_published_figure_is_judged_by_both_spreads():
    def verdict(rows, measure="task_accuracy"):
        [replica] = [r for r in replicas(results(*rows), PUBLISHED) if r.measure == measure]
        return replica.agreement.value

    assert verdict(two_seeds("grl", task_accuracy=0.84)) == "no"
    assert verdict(two_seeds("grl", task_accuracy=0.84, spread=0.003)) == "yes"
    assert verdict([row(task_accuracy=0.84)]) == "inconclusive"
    assert verdict(two_seeds("grl", own_training=True)) == "not comparable"
    wild = [row(seed=seed, own_adversary_accuracy=0.6 + seed / 10) for seed in (0, 1)]
    assert verdict(wild, "own_adversary_accuracy") == "yes, but so would no protection"


def test_the_papers_claims_get_verdicts_for_both_attackers():
    normal = two_seeds("norm-train", setting="", own_adversary_accuracy=0.74)
    grl = two_seeds("grl", **{"lambda": 5})
    wild = two_seeds("max-ent", task_accuracy=0.7, spread=0.1, **{"lambda": 5})
    comparison = Comparison(results(*normal, *grl, *wild), "adult-gender")
    held = {verdict.claim: verdict.held for verdict in verdicts(comparison)}
    assert held["GRL hides more than NORM-TRAIN, from its own adversary"] is True
    assert held["GRL hides more than NORM-TRAIN, from a fresh attack"] is False
    assert held["MAX-ENT (λ = 5) loses accuracy that GRL keeps"] is None
    assert held["MAX-ENT (λ = 5) is less stable than GRL"] is True


def test_a_setting_is_chosen_for_accuracy_under_a_leak_on_validation_rows():
    def chosen(*runs, **selection):
        made = results(*(one for run in runs for one in run), selection=selection)
        return Comparison(made, "adult-gender").chosen["grl"]["setting"]

    leaky, safe, safest = tuned(0.85, 0.8, seen=(0.9, 0.674)), tuned(0.83, 0.69), tuned(0.8, 0.674)
    assert chosen(leaky, safe, safest) == "at=0.83"
    assert chosen(leaky, safe, max_leak=0.001) == "at=0.83", "none is within, so the least leak"
    assert chosen(leaky, safe, max_leak=0.2) == chosen(leaky, safe, rule="first") == "at=0.85"
    assert chosen(safe, tuned(0.86, 0.674, ablation=True)) == "at=0.83"
    assert chosen(safe, tuned(0.86, 0.674, release="quantised")) == "at=0.83"
    assert chosen(safe, tuned(0.86, 0.674)[:1]) == "at=0.83", "its other seed failed"


def test_every_method_is_in_the_findings_and_the_table_with_its_own_mark(tmp_path):
    own = [*tuned(0.83, 0.69, method="a:One"), *tuned(0.82, 0.7, method="a:One")]
    own += tuned(0.81, 0.68, method="b:Two")
    made = results(*tuned(0.85, 0.8, method="norm-train"), *own)
    page = build(made, tmp_path)
    opening = page[page.index("<h2>Findings") : page.index("<figure>")]
    assert "Two (λ = 1) does not beat NORM-TRAIN (λ = 1)." in opening
    table = pd.read_csv(tmp_path / "tables/adult-gender-methods.csv")
    assert list(table["Settings given"]) == [1, 2, 1]
    # The seeds differ by 0.002 in every method alike, which pairing takes out.
    assert table["Δ task"][1].lstrip("'") == "-0.020 [-0.020, -0.020]"
    chosen = pd.read_csv(tmp_path / "tables/chosen.csv")
    assert list(chosen["task_accuracy_difference_high"]) == pytest.approx([0, -0.02, -0.04])
    marks = [mark(made, method) for method in ("a:One", "b:Two", *MARKS)]
    assert len(set(marks)) == len(marks)


@pytest.fixture
def plotted(tmp_path, monkeypatch):
    """Gives the lines of a study's plot of privacy and utility."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))

    def lines(made):
        privacy_utility(made, tmp_path / "plot")
        return saved[-1].axes[0].lines

    return lines


@pytest.mark.parametrize("classes", [2, 100])
def test_a_plot_of_the_attacks_accuracy_marks_each_floor(plotted, classes):
    made = results(row(task_only_accuracy=0.2), row("pca", task_accuracy=0.8))
    made.datasets["adult-gender"] = DATA | {"classes": classes}
    ticks = [line.get_xydata().tolist() for line in plotted(made) if line.get_marker() == "|"]
    assert ticks == ([[[0.2, 0.845], [0.674, 0.8]]] if classes == 100 else [])


def test_a_run_that_sanitises_nothing_is_plotted_only_under_a_name_of_its_own(plotted):
    off = {"setting": "beta=0", "ablation": True, "task_accuracy": 0.8}
    made = results(row("focal-entropy"), row("focal-entropy", **off), row("bare", **off))
    tasks = {line.get_label(): list(line.get_ydata()) for line in plotted(made)}
    assert (tasks["FOCAL-ENTROPY"], tasks["BARE"]) == ([0.845], [0.8])


def test_a_choice_that_leaks_or_is_of_no_use_is_marked(tmp_path):
    constant = tuned(DATA["constant_accuracy"], 0.675, method="a:One")
    others = [one for name in "BCDEF" for one in tuned(0.8, 0.68, method=f"a:{name}")]
    page = build(results(*tuned(0.85, 0.8, method="norm-train"), *constant, *others), tmp_path)
    assert page[: page.index("<figure>")].count("<li><b>") == 5, "further findings are folded"
    table = pd.read_csv(tmp_path / "tables/adult-gender-methods.csv")
    assert list(table["Remarks"]) == ["over the limit", "no use", *"–" * 5]
    shown = headlines(tmp_path / "tables/chosen.csv").splitlines()
    assert (shown[2].endswith("over the limit"), shown[3].endswith("no use")) == (True, True)


@pytest.mark.parametrize(("guarantee", "remark"), [("exact", ""), (None, "over the limit")])
def test_chance_on_validation_rows_does_not_mark_a_proved_release(guarantee, remark):
    made = results(*tuned(0.85, 0.8, method="match", guarantee=guarantee))
    assert Comparison(made, "adult-gender").remarks(made.means.iloc[0]) == remark


def test_students_interval_covers_as_often_as_it_says():
    draws = np.random.default_rng(0).normal(1, 2, (2000, 3))
    intervals = [over_seeds(pd.Series(seeds)) for seeds in draws]
    assert np.mean([low < 1 < high for _, low, high in intervals]) == pytest.approx(0.95, abs=0.015)


def test_an_embedded_study_lists_its_departures_too():
    setup = PUBLISHED.setups["cifar100"] | {"dataset": "cifar100", "embedding": {"model": "m"}}
    made = results(row(), **setup | {"training": {"epochs": 10}})
    assert ["training: epochs", "10", "3000"] in departed(made)
    assert scale(made, PUBLISHED.setups) == "scaled down, 1 seed"


@pytest.mark.parametrize(
    "change", [{"max_rows": 1000}, {"hidden": [8]}, {"training": {"epochs": 1}}]
)
def test_a_changed_experiment_is_no_reproduction(change):
    [replica, _] = replicas(results(row(), **change), PUBLISHED)
    assert replica.agreement is Agreement.NOT_COMPARABLE
    assert "Table 6" not in words(results(row(), **change))


def test_utkface_is_not_compared_with_adults_figures_and_says_how_it_was_scaled_down(tmp_path):
    setup = PUBLISHED.setups["utkface"] | {"dataset": "utkface", "sensitive": "age"}
    face = row(experiment="utkface-age", dataset="utkface", sensitive="age")
    assert not list(replicas(results(face, **setup), PUBLISHED))
    assert departures(setup, PUBLISHED.setups) == []
    made = results(face, **setup | {"image_size": 32, "methods": {"pca": [{}]}})
    assert ["image size", "32", "64"] in departed(made)
    assert ["pca: components", "not set", "2048"] in departed(made)
    assert "Nothing here counts as a reproduction" in build(made, tmp_path)
    assert not list(tmp_path.glob("tables/table-6*"))


def test_table_6_has_the_papers_layout_and_shows_trouble():
    normal = row("norm-train", setting="", task_accuracy=0.85, **{"lambda": None})
    made = results(normal, row(), row(seed=1, task_accuracy=0.755, status="diverged"))
    task = table_6(made, PUBLISHED).rows[0]
    assert task[1:] == [
        "GRL",
        "Task accuracy",
        "0.8500",
        "–",
        "0.8000 ± 0.0636 (1 of 2 diverged)",
        "–",
    ]


def test_tables_1_to_3_say_whether_the_counts_match():
    made = results(row())
    assert "equal the published" in distributions(made, PUBLISHED)[1].caption
    made.datasets["adult-gender"] = DATA | {"counts": [[1, 2], [3, 4]]}
    assert "differ from the published" in distributions(made, PUBLISHED)[1].caption


def test_channel_wins_only_with_as_strong_a_certificate():
    trees = [(0.02, 0.76), (0.15, 0.85), (0.3, 0.85)]
    fare = [budget(bound, task, bound) | {"method": "fare"} for bound, task in trees]
    text = words(results(*fare, budget(0.1, 0.84, 0.1), budget(0.2, 0.87, 0.2)))
    assert "at 1 of FARE's 3 settings" in text
    assert "differs by -0.010 to +0.020" in text


def test_the_worst_seeds_certificate_is_shown():
    made = results(row(certified_advantage=0.1), row(seed=1, certified_advantage=0.3))
    assert made.means["certified_advantage"].tolist() == [0.3]


def test_a_bound_is_never_rounded_down():
    assert [ceiling(b) for b in (0.0501, 0.05, 0.05 - 1e-12)] == ["0.051", "0.050", "0.050"]


def test_a_study_in_which_everything_failed_still_reports(tmp_path):
    page = build(results(row(figures={}, status="failed")), tmp_path)
    assert "1 of 1 failed, 1 without figures" in page
    assert not re.search(r"\bnan\b", re.sub(r"base64,[^\"]*", "", page))


def test_a_probe_that_was_cut_short_is_named_with_its_method():
    made = results(row(probes_cut_short=0), row("leace", probes_cut_short=1))
    assert "some probes of LEACE reached their last epoch" in caveats(made)[-1]


def test_other_weights_and_seeds_are_departures():
    paper = PUBLISHED.setups["cifar100"]["settings"]["entropy-vae"]
    runs = [row("entropy-vae", settings=paper | {"kl": kl}) for kl in (0.1, 0.2)]
    ablation = row("entropy-vae", settings=paper | {"beta": 0}, ablation=True)
    made = results(*runs, ablation, **PUBLISHED.setups["cifar100"], dataset="cifar100")
    assert departed(made) == [["entropy-vae: kl", "0.1 or 0.2", "not set"]]
    assert departed(results(row())) == [["study: seeds", "1", "10"]]


def test_users_text_stays_text(tmp_path):
    name = r"=cmd|<script>$\frac_%&$"
    page = build(results(row(experiment=name)), tmp_path)
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert pd.read_csv(tmp_path / "results.csv")["experiment"][0] == f"'{name}"
    table = tmp_path / "tables/table-6.csv"
    assert list(csv.reader(table.read_text("utf-8").splitlines()))[1][0] == f"'{name}"
    assert r"\$\textbackslash{}frac\_\%\&" in table.with_suffix(".tex").read_text("utf-8")
    assert r"=cmd\|\<script\>" in table.with_suffix(".md").read_text("utf-8")


def test_a_cell_is_coloured_by_its_verdict_and_not_by_its_words(tmp_path):
    page = build(results(*two_seeds("grl", task_accuracy=0.83, experiment="held")), tmp_path)
    assert '<td class="miss">no</td>' in page
    assert '<td class="name mixed">Mixed</td>' in page
    named = build(results(row(groups=groups(0.6, 0.03), release="held")), tmp_path)
    assert '<td class="name">held</td>' in named


def test_a_run_is_named_by_its_settings_and_not_by_their_spelling():
    run = row("a:Own", setting="lambda=1 objective=both my_lambda=2 postcodes=3")
    [means] = results(run).means.to_dict("records")
    assert means["label"] == "Own λ=1 both my_lambda=2 postcodes=3"
    assert plain_name(means) == "Own (λ = 1, both)"


def test_a_published_loss_that_the_tolerance_cannot_see_is_not_reproduced():
    [replica, _] = replicas(results(*two_seeds("max-ent", **{"lambda": 5})), PUBLISHED)
    assert replica.difference > 0.05
    assert replica.agreement is Agreement.UNTELLING


@pytest.mark.parametrize(("accuracy", "held"), [(DATA["constant_accuracy"], None), (0.84, False)])
def test_a_noisy_rival_of_no_use_tests_nothing(accuracy, held):
    noisy = two_seeds("ldp", task_accuracy=accuracy, attack_accuracy=0.674)
    found = verdicts(Comparison(results(*two_seeds("grl"), *noisy), "adult-gender"))
    topic = "Learning to hide beats adding noise"
    assert [one.held for one in found if one.topic == topic] == [held]


def test_a_tree_that_many_budgets_chose_counts_once_and_a_lower_auc_is_said():
    rows = [
        budget(size, 0.8, 0.1 * (1 + size % 2), task_auc=0.8, seed=seed) | {"method": "fare"}
        for seed in range(10)
        for size in range(8)
    ]
    rows += [budget(0.1, 0.84, 0.1, task_auc=0.7, seed=seed) for seed in range(10)]
    text = words(results(*rows))
    assert "at 2 of FARE's 2 settings" in text
    assert "AUC is lower at 2, by up to 0.10" in text


def test_other_targets_get_a_finding_and_a_table(tmp_path):
    probes = [
        {"target": name, "accuracy": accuracy, "auc": 0.8, "constant_accuracy": 0.5}
        for name, accuracy in (("rents", 0.6), ("works", 0.9))
    ]
    channel = budget(0.05, 0.84, 0.04, use_kept=0.44, transfer=probes)
    page = build(results(channel), tmp_path)
    assert "channel keeps 44% at a certified advantage of 0.040." in page
    table = pd.read_csv(tmp_path / "tables/transfer-adult-gender.csv")
    assert list(table.loc[0, ["“rents”", "Their mean", "Use kept"]]) == [0.6, 0.75, "44%"]


def test_every_built_in_method_is_explained():
    key = environment().get_template("report/templates/method_key.html").module.KEY
    assert set(key) == set(METHODS)
