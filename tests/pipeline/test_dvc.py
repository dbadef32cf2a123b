"""Real Git, DVC and Snakemake, with a folder as the remote.

Each test tells one story, because every command costs seconds.
"""

import json

import pytest
from study import Study

GRL = "src/attrveil/methods/adversarial/grl.py"
METRICS = "reports/tiny/metrics/adult-gender.grl.json"


def test_each_change_retrains_just_what_it_affects(tmp_path):
    study = Study.create(tmp_path, resources={"seeds_per_job": 1}).own_package()
    assert study.trains("snakemake") == ["grl seeds-0-0"]
    first = study.read("results.csv")

    study.edit("src/attrveil/training/loop.py", "The one training loop.", "The loop.")
    study.edit(GRL, "batch.x)\n", "batch.x)  # a comment\n")
    study.edit("src/attrveil/training/loop.py", "a move needs one loss", "give one loss")
    study.edit("src/attrveil/papers/tradeoffs/bars.py", "lower is better", "less is more")
    study.edit("src/attrveil/report/templates/caveats.jinja", "is scaled down", "is cut down")
    figure = (tmp_path / "reports/tiny/figures/figure-2.png").read_bytes()
    assert study.trains("dvc repro") == [], "DVC after Snakemake, with new prose and a new figure"
    assert study.read("results.csv") == first
    assert (tmp_path / "reports/tiny/figures/figure-2.png").read_bytes() != figure
    assert "is cut down to 1000 rows" in study.read("index.html")

    study.configure(seeds=2, resources={"seeds_per_job": 1})
    assert study.trains("dvc repro -s report") == ["grl seeds-1-1"], "one more seed"
    assert study.read("results.csv").startswith(first)
    assert "Nothing to be done" in study.run("snakemake"), "Snakemake after DVC"

    study.configure(only=["grl", "pca"])
    assert study.trains("snakemake train") == ["pca seeds-0-0"], "one more method"
    study.edit(GRL, "-self.weight", "-2 * self.weight")
    cause = "the code of attrveil.methods.adversarial.grl:Grl"
    assert f"(changed: {cause})" in study.run("snakemake train --dry-run")
    assert study.trains("snakemake train") == ["grl seeds-0-0"], "one method's code"
    newest, _ = max(study.trained().items(), key=lambda pair: pair[1])
    assert f"because of a change in:\n  {cause}\n" in newest.read_text()


def test_a_clone_never_shows_stale_metrics(tmp_path):
    origin = Study.create(tmp_path / "origin")
    assert "snakemake version_train" in origin.run("dvc repro --dry"), "before any run"
    assert origin.trains("dvc repro") == ["grl seeds-0-0"], "no remote is needed"
    [weights] = origin.folder.glob("results/models/*/*/tensors.safetensors")
    assert any(map(weights.samefile, origin.folder.glob(".dvc/cache/files/*/*/*"))), "no copy"
    model = weights.with_name("encoder.json")
    assert not model.stat().st_mode & 0o200
    origin.run(f"snakemake train --dry-run --forcerun {model.relative_to(origin.folder)}")
    assert model.stat().st_mode & 0o200, "or Snakemake would call it protected"
    origin.run(f"dvc remote add -d store {tmp_path / 'store'} && dvc push")
    origin.run("git add -A && git commit -qm 'First run' && git clone -q . ../clone")
    first = origin.read("results.csv")

    clone = Study(tmp_path / "clone")
    clone.run("dvc repro --dry")
    assert clone.trains("dvc pull && dvc repro && snakemake") == [], "push, clone, pull"
    assert clone.read("results.csv") == first
    shown = json.loads(clone.run("dvc metrics show --json"))[""]["data"][METRICS]
    advantage = shown["data"]["advantage"]
    assert advantage == pytest.approx(clone.results()["attack_advantage"][0], abs=1e-4)
    assert max(map(len, clone.run("dvc metrics show").splitlines())) <= 100
    [plot] = json.loads(clone.run("dvc plots show --json"))["data"]["privacy-utility"]
    assert plot["content"]["encoding"]["color"]["field"] == "method"
    assert plot["content"]["data"]["values"][0]["method"] == "grl"

    # DVC has never seen this model, and `dvc exp run` starts with a forced checkout.
    clone.run("snakemake train --config seeds=2")
    [unseen] = clone.folder.glob("results/models/*/seed-1/tensors.safetensors")
    weights = unseen.read_bytes()

    change = "config/presets/tiny.yaml:experiments.adult-gender.methods.grl.lambda=2.5"
    assert clone.trains(f"dvc exp run -S {change}") == ["grl seeds-0-0"], "a changed setting"
    assert unseen.read_bytes() == weights
    second, changed = (
        clone.read("results.csv"),
        (clone.folder / "config/presets/tiny.yaml").read_text(),
    )
    difference = json.loads(clone.run("dvc metrics diff --json"))[METRICS]
    assert (difference["lambda"]["old"], difference["lambda"]["new"]) == (0.1, 2.5)
    assert difference["advantage"]["old"] == advantage != difference["advantage"]["new"]

    # Git now puts the first report beside the second one's stamp.
    clone.run("git checkout -q HEAD -- reports dvc.lock")
    assert (clone.read("results.csv"), "2.5" in changed) == (first, True)
    assert clone.trains("dvc repro -s report") == []
    assert clone.read("results.csv") == second

    clone.run("git checkout -q HEAD -- config")
    assert clone.trains("snakemake") == [], "back to the earlier config"
    assert clone.read("results.csv") == first
