"""Write the digests on which DVC's stages depend."""

from attrveil.core.disk import write_text
from attrveil.errors import InputError
from attrveil.pipeline.layout import RESULTS


def run(digests: dict[str, str], rehearsal: bool) -> None:
    if rehearsal:
        raise InputError("DVC cannot run a rehearsal, which has no results. Use `snakemake`.")
    for stage, digest in digests.items():
        write_text(RESULTS / "keys" / f"{stage}.txt", f"{digest}\n")
