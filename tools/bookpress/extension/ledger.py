"""What each page prints and what it checks, collected as Sphinx reads it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from docutils import nodes
from docutils.parsers.rst.roles import GenericRole
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from eqcheck import arithmetic, badges, inline, source

# Ways to show maths that give it no label
_IN_TEXT = re.compile(r"\\\[|\\\(|\\begin\s*\{[^}]*\}")
_IN_MATHS = re.compile(r"\\displaystyle|\\begin\s*\{(?:align|equation|gather|multline|split)\w*")
# A cell's tags and a page's settings. Backticks would make it prose about them.
_EXCUSE = re.compile(
    r"(?<![`\w])(?:skip-execution|raises-exception|execution_mode|execution_allow_errors)\b"
)
_SIGNS = ("=", "≈")


class Claim(nodes.Inline, nodes.TextElement):  # type: ignore[misc]
    """The role ``claim``: the place in the prose where the mark of a claim or an identity goes."""


@dataclass(frozen=True)
class Maths:
    """One piece of printed LaTeX."""

    latex: str
    line: int | None
    label: str | None = None


@dataclass
class Page:
    """The maths of one page, and the records of its checks."""

    runs_code: bool = False
    equations: list[Maths] = field(default_factory=list)
    inline: list[Maths] = field(default_factory=list)
    stray: list[Maths] = field(default_factory=list)  #: Displayed in a form that has no check.
    broken: list[Maths] = field(default_factory=list)  #: With their sign outside the dollars.
    excuses: list[str] = field(default_factory=list)  #: Settings that let a cell fail, or not run.
    checks: list[badges.Record] = field(default_factory=list)
    marked: dict[str, int | None] = field(default_factory=dict)  #: Each claim role's line.


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.add_role("claim", GenericRole("claim", Claim))
    app.connect("doctree-read", _collect)
    app.connect("env-purge-doc", lambda app, env, name: ledger(env).pop(name, None))
    app.connect("env-merge-info", _merge)


def ledger(env: BuildEnvironment) -> dict[str, Page]:
    """What has been collected from each page. Sphinx keeps it between builds."""
    pages: dict[str, Page] = vars(env).setdefault("bookpress_ledger", {})
    return pages


def inline_checks(env: BuildEnvironment, name: str) -> dict[str, badges.Record]:
    """The checks that answer for a page's inline formulas, by their LaTeX.

    A chapter checks its own. A page with no code may repeat what a chapter has checked.
    """
    pages = ledger(env)
    sources = [pages[name]] if pages[name].runs_code else [pages[key] for key in sorted(pages)]
    return {
        record["latex"]: record
        for page in sources
        for record in page.checks
        if record["passed"] and "latex" in record and source.is_inline(record["label"])
    }


def _collect(app: Sphinx, doctree: nodes.document) -> None:
    name = app.env.docname
    page = ledger(app.env)[name] = Page(runs_code="kernelspec" in app.env.metadata[name])
    for block in doctree.findall(nodes.math_block):
        page.equations.append(Maths(source.tidy(block.astext()), block.line, block.get("label")))
    for formula in doctree.findall(nodes.math):
        maths = Maths(source.tidy(formula.astext()), formula.line)
        is_stray = _IN_MATHS.search(maths.latex) or _has_doubled_dollars(formula)
        (page.stray if is_stray else page.inline).append(maths)
        if _has_loose_sign(formula):
            page.broken.append(maths)
    written = Path(app.env.doc2path(name)).read_text("utf-8")
    page.excuses = _EXCUSE.findall(written) if page.runs_code else []
    # Markdown takes the backslash off \[, so these show only in the source.
    text = source.without_maths(source.prose(written))
    page.stray += [Maths(m[0], text.count("\n", 0, m.start()) + 1) for m in _IN_TEXT.finditer(text)]
    for node in doctree.findall(nodes.raw):
        for record in badges.records(node.astext()):
            page.checks.append({"label": record["label"], "page": name, **record})
    page.checks += _worked_sums(page, name)
    page.marked = {node.astext(): node.parent.line for node in doctree.findall(Claim)}


def _worked_sums(page: Page, name: str) -> list[badges.Record]:
    """Records for the displayed equations of plain arithmetic, which need no cell."""
    checked = {record["label"] for record in page.checks}
    return [
        {"label": maths.label, "page": name, **arithmetic.record(maths.latex)}
        for maths in page.equations
        if maths.label and maths.label not in checked and arithmetic.is_arithmetic(maths.latex)
    ]


def _has_loose_sign(formula: nodes.math) -> bool:
    """Whether an equality is in pieces, as $A$ = $3^n$, $2^3$ = 9 and $2^3$ $= 9$ are."""
    at, sentence = formula.parent.index(formula), formula.parent.children
    before = [node for node in sentence[:at] if node.astext().strip()]
    match before[-1:]:
        case [nodes.Text() as words] if words.rstrip().endswith(_SIGNS):
            return True
        case [nodes.math()] if formula.astext().startswith((*_SIGNS, r"\approx")):
            return True
    after = formula.next_node(descend=False, siblings=True)
    is_followed = isinstance(after, nodes.Text) and after.lstrip().startswith(_SIGNS)
    return is_followed and not inline.is_setting(f"{formula.astext()} = 0")


def _has_doubled_dollars(formula: nodes.math) -> bool:
    """In a table or a sentence, $$a$$ is read as inline maths between two spare dollars."""
    before = formula.parent.children[: formula.parent.index(formula)]
    return formula.astext().startswith("$") or "".join(n.astext() for n in before).endswith("$")


def _merge(app: Sphinx, env: BuildEnvironment, names: list[str], other: BuildEnvironment) -> None:
    ledger(env).update({name: ledger(other)[name] for name in names})
