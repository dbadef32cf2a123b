AGGREGATE = f"{plan.aggregate.path}.json"


rule aggregate:
    input:
        ancient(wiring.files("data")),
        ancient_unless_forced(wiring.files("attack")),
    output:
        AGGREGATE,
    log:
        f"logs/aggregate/{REPORT.name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: plan.aggregate.job.message(out=AGGREGATE),
    message:
        "Gathering the results"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule write_report:
    input:
        ancient_unless_forced(AGGREGATE),
    output:
        STAMP,
        report(f"{REPORT}/index.html", caption="../report/page.rst", category="Findings"),
        report(f"{REPORT}/results.csv", caption="../report/results.rst", category="Findings"),
        [
            report(f"{REPORT}/figures/{name}.png", f"../report/{name}.rst", category="Figures")
            for name in plan.figures
        ],
    log:
        f"logs/report/{REPORT.name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: plan.report.message(out=str(REPORT), key=plan.report.key),
    message:
        "Writing the report"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


# It names no file, so it takes no lock, and can run while the study does.
rule so_far:
    log:
        "logs/so-far.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: Job("so_far", {}).message(overrides=config),
    message:
        "Reporting on what has finished"
    shell:
        "{params.step:q} {params.job:q} 2>&1 | tee {log:q}"
