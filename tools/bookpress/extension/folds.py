"""What a reader opens with a click: folded code, and solutions."""

import re
from html import escape

from docutils import nodes
from sphinx.application import Sphinx

from bookpress.notebooks.contents import FOLD, plain_maths


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("doctree-read", _label_code)
    app.connect("doctree-resolved", _retitle)
    app.connect("doctree-resolved", _shut, priority=900)  # once solutions have their titles


def _label_code(app: Sphinx, doctree: nodes.document) -> None:
    """A folded cell's first line is a comment that says what it holds. Show that on the fold."""
    for cell in doctree.findall(nodes.container):
        if cell.get("nb_element") == "cell_code" and FOLD.match(cell.astext()):
            cell["hide_mode"] = "input"
            cell["classes"].insert(1, "tag_hide-input")
        if cell.get("hide_mode") and (comment := re.match(r"# (.+)", cell.children[0].astext())):
            cell["prompt_show"] = cell["prompt_hide"] = plain_maths(comment[1]).replace("`", "")
            if comment[1].startswith(("Check:", "Setup:")):  # shown only with the checks
                cell["classes"].append("of-checks")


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
            parts = [_html(opening), words, _html("</summary>"), *content, _html("</details>")]
            box.parent.replace(box, parts)


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
