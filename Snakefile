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
    if not workflow.output_settings.verbose:
        console.shorten_progress(len(workflow.dag))


onsuccess:
    if any(job.name == "all" for job in workflow.dag.jobs):
        print(wiring.farewell(), file=sys.stderr)


rule all:
    default_target: True
    input:
        STAMP,


rule data:
    input:
        wiring.targets("data"),


rule train:
    input:
        wiring.targets("models"),


rule attack:
    input:
        wiring.targets("attacks"),
