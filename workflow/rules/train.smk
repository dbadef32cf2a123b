# A rule's outputs cannot depend on its wildcards, so each job has a rule of its own.
for bundle in wiring.bundles["train"]:
    fits = wiring.pending(bundle)

    rule:
        name:
            bundle.rule
        input:
            ancient(bundle.runs[0].data.file),
        output:
            [fit.file("train") for fit in fits],
        log:
            f"logs/train/{bundle.name}.log",
        # The first seeds of all runs come first, so that an early report has every method. Among
        # them, a training that starts last would leave the other cores idle until its attack.
        priority: -2 * bundle.turn - 1
        conda:
            ENVIRONMENT
        threads: wiring.threads("train", bundle.runs)
        resources:
            **wiring.resources("train", bundle.runs),
        params:
            **parameters(bundle, fits),
        message:
            "Training {params.title}"
        shell:
            "{params.step:q} {params.job:q} --gpus {resources.gpu} >{log:q} 2>&1"
