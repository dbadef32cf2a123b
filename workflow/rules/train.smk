# A rule's outputs cannot depend on its wildcards, so each block of seeds has a rule.
for seeds, runs in wiring.blocks("train").items():

    rule:
        name:
            f"train_seeds_{seeds[0]}_to_{seeds[-1]}"
        input:
            ancient(lambda w: wiring.inputs(w.run)),
        output:
            [f"{layout.MODELS}/{{run}}/seed-{seed}/encoder.json" for seed in seeds],
        log:
            f"logs/train/{{run}}/seeds-{seeds[0]}-{seeds[-1]}.log",
        wildcard_constraints:
            run=runs,
        priority: 1  # a training that starts last would leave the other cores idle until its attack
        conda:
            ENVIRONMENT
        threads: wiring.threads("train")
        resources:
            **wiring.resources("train"),
        params:
            step=STEP,
            job=lambda w, seeds=seeds: wiring.message(
                w.run, seeds=seeds, checkpoints=str(layout.checkpoint_folder(w.run, seeds))
            ),
            title=lambda w, seeds=seeds: wiring.title(w.run, seeds),
        message:
            "Training {params.title}"
        shell:
            "{params.step:q} {params.job:q} --gpus {resources.gpu} >{log:q} 2>&1"
