REPORT = wiring.report_folder


rule aggregate:
    input:
        ancient(wiring.targets("data")),
        ancient_unless_forced(wiring.targets("attacks")),
    output:
        f"{wiring.plan.aggregate.path}.json",
    log:
        f"logs/aggregate/{REPORT.name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.aggregate(),
    message:
        "Gathering the results"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"


rule write_report:
    input:
        ancient_unless_forced(f"{wiring.plan.aggregate.path}.json"),
    output:
        STAMP,
        report(f"{REPORT}/index.html", caption="../report/page.rst", category="Findings"),
        report(f"{REPORT}/results.csv", caption="../report/results.rst", category="Findings"),
        [
            report(f"{REPORT}/figures/{name}.png", f"../report/{name}.rst", category="Figures")
            for name in wiring.figures()
        ],
    log:
        f"logs/report/{REPORT.name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=STEP,
        job=lambda w: wiring.report(),
    message:
        "Writing the report"
    shell:
        "{params.step:q} {params.job:q} >{log:q} 2>&1"
