"""Citations written as links, ``[Phillips (1994)](bibliography.md#phillips1994)``.

JupyterLab has no bibliography, so it would show a ``cite`` role as a broken key. A link reads
the same there as on the page, where it leads to the entry.
"""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.nodes import make_refnode

from bookpress.extension.outline import contents

logger = logging.getLogger(__name__)
_YEAR = re.compile(r"\b\d{4}(?!\d)")


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("doctree-read", _claim_links)
    app.connect("missing-reference", _link)


def _claim_links(app: Sphinx, doctree: nodes.document) -> None:
    for node in doctree.findall(addnodes.pending_xref):
        if node["reftarget"].endswith("bibliography") and (key := node.get("reftargetid")):
            node.attributes.update(refdomain="", reftype="source", reftarget=key, refwarn=True)


def _link(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, text: nodes.Element
) -> nodes.Element | None:
    if node["reftype"] == "source":
        source, years = contents(app).sources.get(node["reftarget"]), _YEAR.findall(text.astext())
        if source and years and (year := source.fields["year"]) not in years:
            logger.warning("%s cites a work of %s", text.astext(), year, location=node)
        for entry in env.domaindata["cite"]["citations"]:
            if entry.key == node["reftarget"]:
                page = entry.bibliography_key.docname
                return make_refnode(app.builder, node["refdoc"], page, entry.citation_id, text)
    return None
