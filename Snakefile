from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/images.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/upkeep.smk"


report: "workflow/report/workflow.rst"


onstart:
    drop_default_rate_limit()


onsuccess:
    if any(STAMP in job.input for job in workflow.dag.jobs):
        print(console.farewell(plan), file=sys.stderr)


onerror:
    print(console.failures(workflow.scheduler.failed), file=sys.stderr)


rule all:
    default_target: True
    input:
        STAMP,


rule data:
    input:
        wiring.files("data"),


rule train:
    input:
        wiring.files("train"),


rule attack:
    input:
        wiring.files("attack"),
