"""What a reader opens with a click: folded code, and solutions."""

import ast
import re
import symtable
from collections.abc import Iterator
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from bookpress.extension.outline import raw
from bookpress.notebooks.contents import FOLD, plain_maths, warned
from bookpress.notebooks.figures import CELL, statements


class _Unsearched(nodes.comment):  # type: ignore[misc]
    """What the search index passes over, as it does any comment, although the page shows it."""


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.add_node(_Unsearched, html=(lambda *_: None, lambda *_: None))
    app.connect("doctree-read", _label_code)
    app.connect("doctree-resolved", _retitle)
    app.connect("doctree-resolved", _shut, priority=900)  # once solutions have their titles
    app.connect("doctree-resolved", _keep_questions_from_search, priority=900)


def names(code: str) -> tuple[set[str], set[str]]:
    """The global names that some code reads, in its functions too, and those that it binds."""
    tables = [symtable.symtable(code, "cell", "exec")]
    bound = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
    for table in tables:
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols()]
    return {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}, bound


def only_for_checks(text: str) -> Iterator[str]:
    """The folds of checks and set-up that no figure, visible cell or printed number depends on."""
    needed: set[str] = set()
    for at, part in reversed(list(enumerate(CELL.split(text)))):  # prose and code, in turn
        printed = (" ".join(x.split()) for x in re.findall(r"\{eval\}`([^`]+)`", part))
        code = part.strip() if at % 2 else "\n".join(printed)
        steps = [names(ast.unparse(statement)) for statement in statements(code)]
        serves = any(bound & needed for _, bound in steps)
        # A judge would give its answer away, and is itself a check of the student's.
        if code.startswith(("# Check:", "# Setup:")) and (not serves or "def judge" in code):
            yield code
            continue
        for read, bound in reversed(steps):
            needed = (needed - (bound - read)) | (read - bound)


def _label_code(app: Sphinx, doctree: nodes.document) -> None:
    """A folded cell's first line is a comment that says what it holds. Show that on the fold."""
    cells = [x for x in doctree.findall(nodes.container) if x.get("nb_element") == "cell_code"]
    text = Path(doctree["source"]).read_text("utf-8") if cells else ""
    waiting = set(only_for_checks(text))
    for cell in cells:
        code = cell[0].astext().strip() if cell.children else ""
        if FOLD.match(code) or (cell.get("hide_mode") and code.startswith("# ")):
            label = plain_maths(warned(code)[2:].partition("\n")[0]).replace("`", "")
            cell["prompt_show"] = cell["prompt_hide"] = label
            cell.setdefault("hide_mode", "input")
            # A tag marks a cell for a script, which makes results with it that the page shows.
            waits = code in waiting and set(cell["cell_metadata"].get("tags", ())) <= {"hide-input"}
            cell["classes"] += ["tag_hide-input", *["of-checks"] * waits]


def _retitle(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """An exercise's title follows a dot, since it may end in brackets of its own."""
    for box in doctree.findall(nodes.Admonition):
        if {"exercise", "solution"} & set(box["classes"]):
            for title in box[0].findall(nodes.Element):
                if " (" in title.children and title[-1] == ")":
                    title[title.index(" (")] = nodes.Text(" · ")
                    title.pop()


def _shut(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """Make each box of class ``dropdown`` the browser's own fold, which needs no script."""
    for box in list(doctree.findall(nodes.Admonition)):
        if "dropdown" in box["classes"] and isinstance(box[0], nodes.title):
            title, *content = box.children
            # Without its link, which would take a click away from the fold.
            words = nodes.inline(classes=["fold-title"])
            for part in title.children:
                words += part.children if isinstance(part, nodes.reference) else part
            classes = escape(" ".join(dict.fromkeys([*box["classes"], "admonition"])))
            anchors = "".join(f'<span id="{escape(name)}"></span>' for name in box["ids"][1:])
            anchor = "".join(f' id="{escape(name)}"' for name in box["ids"][:1])
            opening = f'{anchors}<details class="{classes}"{anchor}>'
            opening += '<summary class="admonition-title">'
            parts = [raw(opening), words, raw("</summary>"), *content, raw("</details>")]
            box.parent.replace(box, parts)


def _keep_questions_from_search(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """A question's code and its output both hold its hints."""
    for cell in list(doctree.findall(nodes.container)):
        if cell.get("nb_element") == "cell_code" and '<form class="question"' in cell.astext():
            cell[:] = [_Unsearched("", "", *cell.children)]
            # Sphinx leaves MathJax off a page if it has seen no maths there.
            app.env.domaindata["math"]["has_equations"][name] = True
