# The digests on which the stages of dvc.yaml depend.
rule keys:
    log:
        "logs/keys.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.stage_keys(),
    message:
        "Computing the keys"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


# What the stages "data" and "train" of dvc.yaml run.
for stage, targets in STAGES.items():

    rule:
        name:
            f"version_{stage}"
        input:
            ancient(wiring.files(*targets)),
        log:
            f"logs/version-{stage}.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=STEP,
            job=lambda w, stage=stage: wiring.version(stage),
        message:
            "Handing the results to DVC"
        shell:
            "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule prune:
    log:
        "logs/prune.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: Job("prune", {}).message(overrides=config),
    message:
        "Removing the results that no preset names"
    shell:
        "{params.step:q} {params.job:q} 2>&1 | tee {log:q}"
