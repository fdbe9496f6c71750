"""What the other modules draw on: the book's contents, read once in each build, and its terms."""

from functools import cache
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from bookpress.notebooks.contents import Contents


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("builder-inited", lambda app: contents.cache_clear())
    app.connect("doctree-resolved", _explain_terms)


@cache
def contents(app: Sphinx) -> Contents:
    """Where everything is, as the notebooks have it."""
    return Contents(Path(app.srcdir))


def raw(html: str) -> nodes.raw:
    """A node that the page prints as it stands."""
    return nodes.raw("", html, format="html")


def _explain_terms(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """A link to the glossary gets the meaning as its title, which a script shows in place."""
    meanings = {term.anchor: term.meaning for term in contents(app).terms.values()}
    for link in doctree.findall(nodes.reference):
        if meaning := meanings.get(link.get("refid") or link.get("refuri", "").partition("#")[2]):
            link["reftitle"] = meaning
            link["classes"].append("term")
