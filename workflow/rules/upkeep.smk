rule keys:
    """Write the digests on which the stages of dvc.yaml depend."""
    localrule: True
    log:
        "logs/keys.log",
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.stage_keys(),
    message:
        "Computing the keys"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule prune:
    """Remove the results that no preset names."""
    localrule: True
    log:
        "logs/prune.log",
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.prune(),
    message:
        "Removing the results that no preset names"
    shell:
        "{params.step:q} {params.job:q} 2>&1 | tee {log:q}"
