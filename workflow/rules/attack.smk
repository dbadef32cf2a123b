for bundle in wiring.bundles["attack"]:
    fits = wiring.pending(bundle)

    rule:
        name:
            bundle.rule
        input:
            ancient(bundle.runs[0].data.file),
            [model(fit) for fit in fits],
        output:
            [fit.file("attack") for fit in fits],
        log:
            f"logs/attack/{bundle.name}.log",
        priority: -2 * bundle.turn - 2
        conda:
            ENVIRONMENT
        threads: wiring.threads("attack", bundle.runs)
        resources:
            **wiring.resources("attack", bundle.runs),
        params:
            **parameters(bundle, fits),
        message:
            "Attacking {params.title}"
        shell:
            "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule analyse:
    input:
        ancient(lambda w: wiring.inputs(w.run)),
        lambda w: model(Fit(wiring.runs[w.run], wiring.runs[w.run].seeds[0])),
    output:
        f"{layout.ATTACKS}/{{run}}/{layout.ANALYSIS}",
    log:
        "logs/analyse/{run}.log",
    priority: -2
    conda:
        ENVIRONMENT
    threads: wiring.threads("attack")
    resources:
        **wiring.resources("attack"),
    params:
        step=STEP,
        job=lambda w: wiring.message(w.run),
        title=lambda w: title_of(wiring.outputs[w.run].job, wiring.runs[w.run].seeds[:1]),
    message:
        "Analysing {params.title}"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"
