rule decode:
    input:
        ancient(lambda w: wiring.inputs(w.run)),
    output:
        f"{layout.IMAGES}/{{run}}/gallery.json",
    log:
        "logs/decode/{run}.log",
    conda:
        ENVIRONMENT
    resources:
        **wiring.resources("attack"),
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run),
    message:
        "Decoding {wildcards.run}"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule pretrained:
    output:
        f"{layout.PRETRAINED}/{{run}}/{layout.SOURCE}",
    log:
        "logs/pretrained/{run}.log",
    localrule: True  # compute nodes are often offline
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run),
    message:
        "Obtaining a pretrained model"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule embed:
    input:
        ancient(lambda w: wiring.inputs(w.run)),
    output:
        f"{layout.EMBEDDINGS}/{{run}}/gallery.json",
    log:
        "logs/embed/{run}.log",
    priority: 1  # it is long, and other jobs wait for it
    conda:
        ENVIRONMENT
    threads: wiring.threads("embed")
    resources:
        **wiring.resources("embed"),
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run, checkpoints=str(layout.CHECKPOINTS / w.run)),
    message:
        "Embedding {wildcards.run}; progress is in {log}"
    shell:
        "{params.step:q} {params.job:q} --gpus {resources.gpu} >{log:q} 2>&1"
