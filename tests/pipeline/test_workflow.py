"""The real Snakemake, end to end."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from study import FACES, Study, kill, wait_for

GUIDE = Path(__file__).parents[2] / "docs/adding-a-method.md"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A study of two of our methods and those that the guide tells users to write."""
    methods = {
        "grl": {"lambda": 1},
        "channel": {"max_advantage": [0.05, 0.3], "folds": 2, "codes": None},
        "shrink:Shrink": {"lambda": 0.01},
        "shrink:TwoAdversaries": {},
        "shrink:Hash": {"bits": 64},
        "noisy": {},
    }
    study = Study.create(
        tmp_path_factory.mktemp("study"),
        seeds=2,
        methods=methods,
        aliases={"noisy": "shrink:Noisy"},
        only=list(methods),
        attackers=["shrink:forest"],
    )
    (study.folder / "shrink.py").write_text(
        "".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S))
    )
    study.output = study.run("snakemake --cores 2")
    return study


@pytest.mark.xdist_group("workflow")
class TestAFinishedStudy:
    def test_has_a_sound_row_for_every_release_and_seed(self, finished):
        rows = finished.results()
        assert rows.groupby("method", sort=False).size().to_dict() == {
            "grl": 4,
            "channel": 4,
            "shrink:Shrink": 4,
            "shrink:TwoAdversaries": 4,
            "shrink:Hash": 4,
            "noisy": 8,
        }
        plain = rows[rows["release"] == "plain"]
        assert (plain["attack_accuracy"] > plain["majority_accuracy"] + 0.03).all()
        assert plain["certified_advantage"].isna().all()
        loose = rows[rows["release"] == "budget=0.3"]
        assert (loose["certified_advantage"] <= 0.3).all()
        assert (loose["task_accuracy"] > 0.8).all()
        tight = rows[rows["release"] == "budget=0.05"]
        assert (tight["unprotected_task_auc"] > tight["task_auc"] + 0.1).all()
        assert rows[["theorem_3_1", "theorem_3_2", "task_only_accuracy"]].notna().all(axis=None)

    def test_treats_a_users_method_and_attacker_like_its_own(self, finished):
        attackers = pd.read_csv(finished.folder / "reports/tiny/attackers.csv")
        forest = attackers.query("attacker == 'shrink:forest' and release == 'plain'")
        assert forest["method"].nunique() == 4
        assert (forest["validation_accuracy"] > 0.7).all()
        page = finished.read("index.html")
        assert "of 3 adversarially trained releases do not hide" in page
        assert re.search(r"TwoAdversaries (does not beat|is not shown to beat|beats) GRL", page)
        assert "Hide the attribute from a deeper adversary too." in page

    def test_has_its_report_and_says_where(self, finished):
        assert "reports/tiny/index.html" in finished.output
        assert "Other presets: adult, celeba, celeba-tuning, cifar100," in finished.output
        folder = finished.folder / "reports/tiny"
        assert {path.suffix for path in folder.glob("tables/table-6.*")} == {".csv", ".md", ".tex"}
        assert {path.suffix for path in folder.glob("figures/figure-1.*")} == {".png", ".pdf"}
        page = finished.read("index.html")
        assert "scaled down to 1000 rows" in page
        assert "Nothing here counts as a reproduction" in page
        assert not re.search(r'(src|srcset|href)="(?!data:|#)', page)
        assert 'href="tiny/index.html"' in finished.read("../index.html")

    def test_names_each_job_and_then_its_headline_results(self, finished):
        started = re.findall(r"^Job \d+: (.*)", finished.output, re.M)
        assert (len(started), "17 of 17 steps" in finished.output) == (16, True)
        assert "Training adult-gender grl lambda=1, seeds 0 to 1" in started
        rows = finished.results().query("method == 'grl' and release == 'plain'")
        shown = re.search(r"^  grl +1 +(\S+) +(\S+) +(\S+) +-", finished.output, re.M)
        expected = rows[["task_accuracy", "attack_accuracy", "attack_advantage"]].mean()
        assert list(map(float, shown.groups())) == pytest.approx(list(expected), abs=0.001)

    def test_records_each_jobs_time_and_memory(self, finished):
        usage = pd.read_csv(finished.folder / "logs/usage-tiny.csv")
        assert usage["step"].value_counts().to_dict() == {
            "train": 6,
            "attack": 6,
            "download": 1,
            "preprocess": 1,
        }
        trainings = usage.query("step == 'train'")
        assert trainings["memory_mb"].between(50, 3000).all()
        assert (trainings[["seconds", "cpu_seconds"]] > 0).all(axis=None)

    def test_plans_the_paper_without_the_slow_imports(self, finished):
        plan = (
            "import sys; from attrveil.pipeline import console, plan, scaffold, wiring; "
            'wiring.Wiring(plan.Plan({"preset": "paper"})).stage_keys()'
        )
        modules = finished.run(f"python -c '{plan}; print(*sys.modules)'").split()
        assert "attrveil.methods.two_stream.lord" in modules
        assert not {"torch", "sklearn", "lightgbm", "matplotlib"} & set(modules)

    def test_held_each_job_to_its_threads(self, finished):
        """Left to themselves, the libraries would take a thread for each core."""
        files = list(finished.folder.glob("results/attacks/*/seed-0.json"))
        origins = [o for f in files for o in json.loads(f.read_text())["provenance"].values()]
        assert [origin["threads"] for origin in origins] == [1] * 12
        probe = "from attrveil.pipeline.provenance import provenance; import numpy"
        unlimited = finished.run(f"python -c '{probe}; print(provenance()[\"threads\"])'")
        assert int(unlimited) > 1 or len(os.sched_getaffinity(0)) == 1

    def test_does_nothing_the_second_time(self, finished):
        assert "Nothing to be done" in finished.run("snakemake --cores 2")

    def test_attacks_and_reports_a_forced_model_anew(self, finished):
        models = sorted(finished.folder.glob("results/models/*/seed-0/encoder.json"))
        for model in models:  # as after `dvc pull`, which writes them last
            model.touch()
        target = models[0].relative_to(finished.folder)
        plan = finished.run(f"snakemake all --dry-run --quiet rules --forcerun {target}")
        assert dict(re.findall(r"^([a-z_]+?)(?:_adult\S+)? +(\d+)$", plan, re.M)) == {
            **dict.fromkeys(["train", "attack", "aggregate", "write_report", "all"], "1"),
            "total": "5",
        }

    def test_gives_snakemakes_own_report_with_captions(self, finished):
        finished.run("snakemake --report report.html")
        assert "error rates on the task" in (finished.folder / "report.html").read_text()

    def test_prunes_only_what_no_preset_names(self, finished):
        kept = sorted(finished.folder.glob("results/*/*/*"))
        stale = finished.folder / "results/models/adult-gender-grl-000000000000/seed-0"
        stale.mkdir(parents=True)
        finished.run("snakemake prune")
        assert sorted(finished.folder.glob("results/*/*/*")) == kept

    def test_plans_the_whole_paper(self, finished):
        plan = finished.run("snakemake --dry-run --quiet rules --config preset=paper")
        jobs = Counter(data for _, data in set(re.findall(r"^(train_([a-z\d]+)_\S+)", plan, re.M)))
        assert jobs == {
            "adult": 3 * 9,
            "utkface": 2 * 17 * 10,
            "cifar100": 19 * 3,
            "celeba": 13 * 3,
        }

    def test_refuses_a_misspelt_key_before_any_job(self, finished):
        output = finished.run("snakemake --config prest=adult", code=2)
        assert "unknown key 'prest'; did you mean 'preset'?" in output
        assert "Traceback" not in output


def test_kill_9_loses_no_finished_work_and_changes_no_number(tmp_path):
    resources = {"seeds_per_job": 1}
    study = Study.create(tmp_path, seeds=2, training={"epochs": 150}, resources=resources)
    process = study.start("snakemake --cores 1 train >killed.log 2>&1")

    def second_job_is_under_way():
        done = list(tmp_path.glob("results/models/*/seed-*/encoder.json"))
        running = [
            file
            for file in tmp_path.glob("results/checkpoints/*/*/*/game/*.npz")
            if done and file.stem[0] != done[0].parent.name[-1]
        ]
        return running and running[0].stem[0]

    seed = wait_for(second_job_is_under_way, process)
    kill(process)
    assert len(list(tmp_path.glob("results/models/*/seed-*/encoder.json"))) == 1

    study.run("snakemake --unlock")
    assert study.trains("snakemake --cores 1 train") == [f"grl seeds-{seed}-{seed}"]
    [log] = tmp_path.glob(f"logs/train/*/seeds-{seed}-{seed}.log")
    assert "resuming after epoch" in log.read_text()

    [folder] = tmp_path.glob(f"results/models/*/seed-{seed}")
    resumed = (folder / "tensors.safetensors").read_bytes()
    (folder / "encoder.json").unlink()
    study.run("snakemake --cores 1 train")
    assert "resuming" not in log.read_text()
    assert (folder / "tensors.safetensors").read_bytes() == resumed


def test_seeds_are_added_merged_and_reported_while_others_are_missing(tmp_path):
    methods = {"grl": {"lambda": [0.1, 1]}}
    here, there = (Study.create(tmp_path / name, [0], methods=methods) for name in "ab")
    here.run("snakemake --cores 1 attack")
    there.run("snakemake --cores 1 attack --config 'seeds=[5]'")
    here.run("cp -a -n ../b/results/models ../b/results/attacks results/")

    here.configure([0, 1, 5], methods=methods)
    assert "4 of 6 fits are in reports/tiny-so-far/index.html" in here.run("snakemake so_far")
    assert "adult-gender grl lambda=0.1: seed 1<" in here.read("../tiny-so-far/index.html")
    assert not (here.folder / "reports/index.html").exists()

    def written():
        return {f: f.stat().st_mtime_ns for f in here.folder.glob("results/[ma]*/*/**/*.json")}

    before = written()
    assert "Training adult-gender grl lambda=0.1; lambda=1, seed 1" in here.run("snakemake")
    assert before.items() < written().items()
    assert len(written()) == len(before) + 4
    rows, early = here.results(), pd.read_csv(here.folder / "reports/tiny-so-far/results.csv")
    assert rows.groupby("seed").size().to_dict() == {0: 4, 1: 4, 5: 4}
    late = rows.query("seed != 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(late, early, check_dtype=False)


def test_a_rehearsal_takes_a_few_steps_and_scales_their_cost_up(tmp_path):
    methods = {"grl": {"lambda": [1, 2], "training": {"epochs": [100, 300]}}}
    study = Study.create(tmp_path, 3, FACES, only=["grl"], methods=methods).with_faces(400)
    study.edit("config/presets/smoke.yaml", "rehearses: paper", "rehearses: tiny")
    output = study.run("snakemake --cores 2 --config preset=smoke")
    assert "By estimate, the 12 fits of the preset tiny train for" in output
    assert "had none, so this is not their time on one" in output

    [log] = study.trained()
    assert re.findall(r"epoch (\d+/\d+)", log.read_text()) == ["1/2", "2/2"]
    [row] = pd.read_csv(tmp_path / "reports/smoke/results.csv").to_dict("records")
    # Four settings with three seeds, of which one setting was rehearsed with one seed.
    assert row["train_hours"] == pytest.approx(row["longest_job_hours"] * 800 * 3 / 300, rel=1e-4)
    assert row["train_hours"] > 0
    assert "preprocess" not in study.run("snakemake --dry-run --quiet rules"), "the data is shared"

    output = study.run("snakemake keys --config preset=smoke", code=1)
    assert "DVC cannot run a rehearsal" in output.partition("These jobs failed:")[2]


def test_the_scheduler_sleeps_until_a_job_ends_unless_the_user_limits_its_rate(tmp_path):
    study = Study.create(tmp_path, only=["grl", "norm-train"])
    output = study.run("snakemake train --cores 1 --verbose")
    assert 0 < output.count("Resources before job selection") <= output.count("Finished jobid")

    command = "snakemake data --forcerun data --verbose --max-jobs-per-timespan 5/1s"
    assert "Submitting maximum 5 job(s)" in study.run(command)
