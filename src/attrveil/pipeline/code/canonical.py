"""Code as text that leaves out what cannot change a result.

That is its layout, comments, docstrings, messages and the annotations of functions. The text is
written here from the syntax tree, because the output of `ast.dump` differs between Pythons.
"""

import ast

LOGGERS = ("log", "logger", "logging")
LOG_LEVELS = ("debug", "info", "warning", "error", "exception")
# Methods that only `apply` calls. They sit in classes that a study uses, but never run in one.
NEVER_IN_A_STUDY = ("output_columns", "draw_keyed", "sampled", "sampled_features")


def without_prose(module: ast.Module, ours: bool = True) -> ast.Module:
    """attrveil's own log calls change nothing. In a user's, an argument might draw a number."""
    return _ProseRemover(ours).visit(module)


def canonical(node: object) -> str:
    if isinstance(node, list):
        return f"[{', '.join(map(canonical, node))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    # Newer versions of Python add fields, which are empty in code that older ones can run.
    fields = [
        f"{name}={canonical(value)}"
        for name, value in ast.iter_fields(node)
        if value is not None and value != []
    ]
    return f"{type(node).__name__}({', '.join(fields)})"


class _ProseRemover(ast.NodeTransformer):
    def __init__(self, ours: bool) -> None:
        self.ours = ours

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        if isinstance(node.value, ast.Constant):  # a docstring
            return None
        owner, action = _called(node.value)
        warns = (owner, action) == ("warnings", "warn")
        logs = warns or (owner in LOGGERS and action in LOG_LEVELS)
        if logs and self.ours:
            return None
        if logs or (self.ours and (owner, action) == ("notes", "append")):
            return ast.Expr(_figures_of(node.value))
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        if self.ours and node.name in NEVER_IN_A_STUDY:
            return None
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        """The kind of error can decide what happens next. Its message cannot."""
        return ast.Raise(node.exc.func if isinstance(node.exc, ast.Call) else node.exc, None)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        names = [target.id for target in node.targets if isinstance(target, ast.Name)]
        if self.ours and any(name.endswith("NOTE") for name in names):
            node.value = _figures_of(node.value)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "Field":
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "description"]
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """Some versions of Python put empty strings between the parts of an f-string."""
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
        return self.generic_visit(node)


def _called(node: ast.expr) -> tuple[str, str]:
    """The last two names of a call such as `log.info(...)`; empty for any other expression."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=action)):
            return owner, action
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr=owner), attr=action)):
            return owner, action
    return "", ""


def _figures_of(message: ast.expr) -> ast.expr:
    """What a message computes, without its words. A note's figures are stored with the data."""
    return _WordRemover().visit(message)


class _WordRemover(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_words = isinstance(node.value, str) and " " in node.value
        return ast.Constant("") if is_words else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        values = [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
        return ast.Tuple(values, ast.Load())
