rule download:
    output:
        f"{layout.RAW}/{{run}}/{layout.SOURCE}",
    log:
        "logs/download/{run}.log",
    localrule: True  # compute nodes are often offline
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.message(
            w.run, **plan.config.model_dump(mode="json", include={"data_dir", "download"})
        ),
    message:
        "Obtaining {wildcards.run}"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule preprocess:
    input:
        ancient(lambda w: wiring.inputs(w.run)),
    output:
        f"{layout.DATASETS}/{{run}}/dataset.json",
    log:
        "logs/preprocess/{run}.log",
    conda:
        ENVIRONMENT
    threads: wiring.threads("attack")
    resources:
        **wiring.resources("attack"),
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run),
    message:
        "Preparing {wildcards.run}"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"
