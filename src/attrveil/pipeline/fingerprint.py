"""A digest of the code that a step can reach, without its comments and docstrings."""

import ast
import hashlib
import io
import sys
import tokenize
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path


def fingerprint(modules: Iterable[str]) -> str:
    """Covers `modules` and whatever they import from their own packages or the study's folder."""
    pending = list(modules)
    packages = {name.partition(".")[0] for name in pending}
    sources: dict[str, str] = {}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name not in sources and (top in packages or _is_local(top)) and (path := _locate(name)):
            sources[name], imports = _read(name, path)
            pending += imports
    text = "\0".join(f"{name}\0{source}" for name, source in sorted(sources.items()))
    return hashlib.sha256(text.encode()).hexdigest()


def bare_code(source: str) -> str:
    """Cut from the text, because the output of `ast` and `tokenize` varies between Pythons."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            around = (
                lines[first].encode()[: node.col_offset],
                lines[last].encode()[node.end_col_offset :],
            )
            if not b"".join(around).strip():
                lines[first : last + 1] = [""] * (last + 1 - first)
    return "\n".join(line.rstrip() for line in lines if line.strip())


@cache
def _read(name: str, path: Path) -> tuple[str, list[str]]:
    with tokenize.open(path) as file:
        source = file.read()
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    return bare_code(source), list(_imports(ast.parse(source), package))


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _is_local(top: str) -> bool:
    return top not in sys.stdlib_module_names and PathFinder.find_spec(top, ["."]) is not None


@cache
def _locate(name: str) -> Path | None:
    """The source file of a module, found without importing it."""
    top, *rest = name.split(".")
    spec = find_spec(top)
    for part in rest:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None
