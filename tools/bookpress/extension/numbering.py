"""A number, an anchor and a download link for each figure and table, and the ``fig`` role."""

import re
from collections import Counter
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util import logging
from sphinx.util.nodes import make_refnode

from bookpress.extension.outline import contents, raw

logger = logging.getLogger(__name__)

_FIGURE = re.compile(r'<figure class="book-figure" data-label="([^"]*)"')


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.add_role("fig", XRefRole(warn_dangling=True, innernodeclass=nodes.inline))
    app.connect("missing-reference", _link)
    app.connect("doctree-resolved", _number)


def _link(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, text: nodes.Element
) -> nodes.Element | None:
    label = node["reftarget"]
    place = contents(app).places.get(label)
    if node["reftype"] != "fig" or not label.startswith("fig-") or place is None:
        return None
    page = env.path2doc(str(contents(app).files[place.page])) or ""
    words = text if node["refexplicit"] else nodes.inline("", place.text.replace(" ", "\xa0"))
    return make_refnode(app.builder, node["refdoc"], page, label, words)


def _number(app: Sphinx, doctree: nodes.document, name: str) -> None:
    chapter = app.env.toc_secnumbers.get(name, {}).get("", ())
    counts: Counter[str] = Counter()
    promised = contents(app).numbers(Path(name).name)  # to the links, and to the notebook

    def count(kind: str, label: str) -> tuple[str, str, str]:
        """The next anchor, and the HTML for its number and its download, which a script makes."""
        counts[kind] += 1
        number = [str(part) for part in (*chapter, counts[kind])]
        anchor, title = "-".join([kind.lower(), *number]), f"{kind} {'.'.join(number)}"
        if label and promised.pop(label, None) != title:
            logger.warning(
                f"{label} is on {title}, but its links would not say so. Use a label once in the "
                "book, write it out in the call, and draw no figure or table in a loop before it",
                location=name,
            )
        ending = "csv" if kind == "Table" else "svg"
        return (
            anchor,
            f'<a class="figure-number" href="#{label or anchor}">{title}</a> ',
            f' <a class="figure-download" href="#{anchor}" download="{Path(name).name}-{anchor}.'
            f'{ending}" title="Download {title}">{ending.upper()}&nbsp;↓</a>',
        )

    for node in list(doctree.findall(lambda node: isinstance(node, nodes.raw | nodes.table))):
        html = node.astext()
        if isinstance(node, nodes.raw) and (found := _FIGURE.match(html)):
            label = found[1]
            kind = "Figure" if 'class="panels"' in html else "Table"
            anchor, number, download = count(kind, label)
            target = f'<span id="{label}"></span>' if label else ""
            html = html.replace(found[0], f'<figure class="book-figure" id="{anchor}"', 1)
            html = html.replace(">", f">{target}", 1)
            caption = r"(?s)(<figcaption[^>]*>)(.*)(?=</figcaption>)"
            node[:] = [nodes.Text(re.sub(caption, rf"\1{number}\2{download}", html))]
        elif isinstance(node, nodes.table) and (chapter or node["names"]):  # a typed one
            anchor, number, download = count("Table", "".join(node["names"]))
            title = node.pop(0).children if isinstance(node[0], nodes.title) else []
            below = nodes.paragraph("", "", raw(number), *title, raw(download))
            before = raw(f'<div class="book-table" id="{anchor}">')
            node.parent.replace(node, [before, node, below, raw("</div>")])
    for label in promised:
        logger.warning(f"the page shows no figure or table for {label}", location=name)
