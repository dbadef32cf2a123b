for seeds, runs in wiring.blocks("attack").items():

    rule:
        name:
            f"attack_seeds_{seeds[0]}_to_{seeds[-1]}"
        input:
            ancient(lambda w: wiring.inputs(w.run)),
            lambda w, seeds=seeds: models(w.run, seeds),
        output:
            [f"{layout.ATTACKS}/{{run}}/seed-{seed}.json" for seed in seeds],
        log:
            f"logs/attack/{{run}}/seeds-{seeds[0]}-{seeds[-1]}.log",
        wildcard_constraints:
            run=runs,
        conda:
            ENVIRONMENT
        threads: wiring.threads("attack")
        resources:
            **wiring.resources("attack"),
        params:
            step=STEP,
            job=lambda w, seeds=seeds: wiring.message(w.run, seeds=seeds),
            title=lambda w, seeds=seeds: wiring.title(w.run, seeds),
        message:
            "Attacking {params.title}"
        shell:
            "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule analyse:
    input:
        ancient(lambda w: wiring.inputs(w.run)),
        lambda w: models(w.run, (0,)),
    output:
        f"{layout.ATTACKS}/{{run}}/{layout.ANALYSIS}",
    log:
        "logs/analyse/{run}.log",
    conda:
        ENVIRONMENT
    threads: wiring.threads("attack")
    resources:
        **wiring.resources("attack"),
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run),
        title=lambda w: wiring.title(w.run, (0,)),
    message:
        "Analysing {params.title}"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"
