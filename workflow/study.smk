# The rules are those of the installed attrveil. Rules of your own can follow.
from attrveil.pipeline.scaffold import RULES


include: RULES


rule study:
    default_target: True
    input:
        rules.all.input,
