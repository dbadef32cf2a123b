"""Which definitions a step can reach."""

import sys
from functools import cache
from pathlib import Path

from attrveil.pipeline.code.modules import (
    EVERYTHING,
    LOOSE,
    Module,
    Place,
    is_ours,
    read_module,
    source_file,
)

# These move, store and check things, and decide no figure. No key covers them.
PLUMBING = {
    "attrveil.errors",
    "attrveil.core.calls",
    "attrveil.core.disk",
    "attrveil.core.late",
    "attrveil.core.migrations",
    "attrveil.core.settings",
    "attrveil.core.storage",
    "attrveil.core.stored_names",
    "attrveil.data.download",
    "attrveil.notices",
    "attrveil.pipeline.layout",
    "attrveil.pipeline.provenance",
    "attrveil.training.checkpoint",
    "attrveil.training.stopwatch",
}


@cache
def reached_code(*starts: str) -> dict[str, str]:
    """The digest of each `module:name` in `starts`, and of every definition that they lead to.

    In attrveil, a function, class or constant counts only if some counted code names it. A user's
    module counts whole, with all that it imports from its own package or the study's folder.
    """
    pending: list[Place] = []
    for start in starts:
        module_name, _, name = start.partition(":")
        pending.append((module_name, name))
    packages = {"attrveil"} | {module_name.partition(".")[0] for module_name, _ in pending}

    digests: dict[str, str] = {}
    seen: set[Place] = set()
    while pending:
        place = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        module_name, name = place
        module = read_module(module_name) if _counts(module_name, packages) else None
        if module is None:
            continue
        if name in module.definitions:
            digests[f"{module_name}:{name}"] = module.definitions[name].digest
        pending += _next_places(module_name, module, name)
    return digests


def _next_places(module_name: str, module: Module, name: str) -> list[Place]:
    names = {LOOSE}
    if name == EVERYTHING or not is_ours(module_name):
        names |= {*module.definitions, *module.imports}
    elif name in module.definitions:
        names |= module.definitions[name].uses
    known = names & {*module.definitions, *module.imports}
    places = [(module_name, used) for used in known] + module.imports.get(name, [])
    package = module_name.rpartition(".")[0]  # importing a module runs its package's code first
    return [*places, (package, LOOSE)] if package else places


def _counts(module_name: str, packages: set[str]) -> bool:
    top = module_name.partition(".")[0]
    if top in packages:
        return module_name != "attrveil" and module_name not in PLUMBING
    path = None if top in sys.stdlib_module_names else source_file(module_name)
    # An environment may lie in the study's folder too, and libraries are no part of a key.
    return bool(path and path.is_relative_to(Path.cwd()) and "site-packages" not in path.parts)
