"""What a page prints is what its checks read, or the build fails."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from myst_nb.ext.eval import EvalRoleAny
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from bookpress.extension import appendix, citations, marks
from bookpress.extension.ledger import Page, inline_checks, ledger
from bookpress.extension.one_page import chosen, is_left_out
from bookpress.extension.outline import contents
from eqcheck import badges, inline, source

logger = logging.getLogger(__name__)

Problem = tuple[int | None, str]  # a line, and what is wrong there
_NAMED = re.compile(r'(?m)^\w+\.(?:claim|identity)\(\s*"([^"]+)"')
_PLAIN = ["text/plain"]


class _PlainEval(EvalRoleAny):  # type: ignore[misc]
    """The ``eval`` role, held to plain text. A notebook's sentences are filled from its results."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        bundles, messages = super().run()
        forms = [form for bundle in bundles for form in bundle.children]
        if [form["mime_type"] for form in forms if isinstance(form, nodes.Element)] == _PLAIN:
            return bundles, messages
        problem = f"{self.text} must give a number or a string, for its eval role"
        logger.warning("%s", problem, location=f"{self.source}:{self.line}")
        return [nodes.inline(classes=["text_plain"])], messages


def connect(app: Sphinx) -> None:
    """Register this module's handlers, and those of the modules that show what was checked."""
    app.connect("builder-inited", lambda app: app.add_role("eval", _PlainEval(), override=True))
    app.connect("builder-inited", lambda app: _file(app).unlink(missing_ok=True))
    app.connect("env-updated", _audit)  # on every build, even one that reads no page
    app.connect("build-finished", _write, priority=900)
    for part in (marks, appendix, citations):
        part.connect(app)


def _audit(app: Sphinx, env: BuildEnvironment) -> None:
    uses = Counter(record["label"] for page in ledger(env).values() for record in page.checks)
    # These count too, since a build of one page does not run the others.
    written = Counter(_NAMED.findall("\n".join(contents(app).texts.values())))
    for name, page in ledger(env).items():
        if is_left_out(name):
            continue
        problems = [*_displayed(page), *_inline(page, inline_checks(env, name)), *_unplaced(page)]
        unrun = [(None, f"{x} lets a failed check go unnoticed: take it out") for x in page.excuses]
        for line, problem in [*problems, *unrun, *_doubled(page, uses | written)]:
            logger.warning("%s", problem, location=(name, line))
            app.statuscode = 1


def _displayed(page: Page) -> Iterator[Problem]:
    for maths in page.stray:
        yield maths.line, f"display {maths.latex} as $$ … $$ (eq-label), so that it can be checked"
    for equation in page.equations:
        label = equation.label
        read = [r["latex"] for r in page.checks if r["label"] == label and "latex" in r]
        if not label:
            yield equation.line, f"an equation has no label: {equation.latex}"
        elif not read:
            yield equation.line, f"equation {label} has no check that reads its LaTeX"
        elif others := set(read) - {equation.latex}:
            printed = f"equation {label} prints {equation.latex}"
            yield equation.line, f"{printed}, but its check read {others.pop()}"


def _inline(page: Page, checks: dict[str, badges.Record]) -> Iterator[Problem]:
    for maths in page.inline:
        if maths.latex not in checks and (fault := inline.fault(maths.latex)):
            yield maths.line, fault
    for maths in page.broken:
        yield maths.line, f"put the sign beside ${maths.latex}$ inside the dollars, for its check"


def _doubled(page: Page, uses: Counter[str]) -> Iterator[Problem]:
    """Other pages link to a claim or an identity, and print its value, by its label alone."""
    for label in {record["label"] for record in page.checks if "latex" not in record}:
        if uses[label] > 1:
            yield None, f"{uses[label]} checks have the label {label}"


def _unplaced(page: Page) -> Iterator[Problem]:
    """Checks of something that the page does not print."""
    labels = {equation.label for equation in page.equations}
    inline = {maths.latex for maths in page.inline}
    for record in page.checks:
        label = record["label"]
        if not record["passed"]:
            yield None, f"{label} does not pass: {record['detail']}"
        elif "latex" in record and source.is_inline(label):
            if record["latex"] not in inline:
                yield None, f"the check of {label} finds no such formula on its page"
        elif ("latex" in record or label.startswith("eq-")) and label not in labels:
            yield None, f"the check of {label} finds no such equation on its page"
    for label in page.marked.keys() - {record["label"] for record in page.checks}:
        yield page.marked[label], f"a sentence is marked {label}, but this page has no such check"


def _file(app: Sphinx) -> Path:
    """It goes as the build starts, since a failed, killed or partial build vouches for nothing."""
    return Path(app.outdir, "checks.json")


def _write(app: Sphinx, error: Exception | None) -> None:
    if error is None and not app._warncount and not chosen():
        records = [record for _, page in sorted(ledger(app.env).items()) for record in page.checks]
        partial = _file(app).with_suffix(".partial")
        partial.write_text(json.dumps({"checks": records}, indent=1), encoding="utf-8")
        partial.replace(_file(app))
