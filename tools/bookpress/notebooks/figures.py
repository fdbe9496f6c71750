"""The figures and tables of a page, found in its source, so that a notebook can number them."""

import ast
import re
from collections.abc import Iterator

CELL = re.compile(r"^```\{code-cell\}[^\n]*\n(?::[^\n]*\n|---\n.*?\n---\n)*(.*?)^```$", re.S | re.M)
_EXAMPLE = re.compile(r"^(`{3,})\w.*?^\1$", re.S | re.M)
# A typed table has a rule under its header. A table directive puts its options before that.
_TYPED = re.compile(r"^(?::name: *(\S+)\n(?::.*\n)*\n*\|.*\n)? *\|[-:| ]*-[-:| ]*\|$", re.M)


def figures(text: str) -> Iterator[tuple[str, str | None, bool]]:
    """Each in turn: "Figure" or "Table", its label if it has one, and whether it is typed."""
    makers = {"show": "Figure", "explore": "Figure", "table": "Table"}
    for at, part in enumerate(CELL.split(text)):  # prose and code, in turn
        if at % 2 == 0:
            yield from (("Table", m[1], True) for m in _TYPED.finditer(_EXAMPLE.sub("", part)))
            continue
        for statement in statements(part):
            for call in _calls(statement):
                if kind := makers.get(ast.unparse(call.func).rpartition(".")[2]):
                    if isinstance(statement, ast.FunctionDef):
                        makers[statement.name] = kind  # it counts where it is called
                    else:
                        yield kind, _label(call), False


def statements(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except SyntaxError:  # the kernel will report it, unless it is one of IPython's own commands
        return []


def _calls(statement: ast.stmt) -> list[ast.Call]:
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    return sorted(calls, key=lambda call: call.lineno)


def _label(call: ast.Call) -> str | None:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    values = (str(x.value) for x in arguments if isinstance(x, ast.Constant))
    return next((value for value in values if value.startswith("fig-")), None)
