"""What the appendices use: the ``check`` and ``measured`` roles, and the ``checks`` directive."""

from collections import Counter
from html import escape

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

from bookpress.extension.cards import as_html, describe
from bookpress.extension.ledger import ledger
from bookpress.extension.marks import anchor
from bookpress.extension.outline import contents, raw
from eqcheck import badges


class _Checks(SphinxDirective):
    """A place for the list of all checks, which is known only when every page has been read."""

    def run(self) -> list[nodes.Node]:
        return [nodes.container(classes=["all-checks"])]


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.add_directive("checks", _Checks)
    for role in ("check", "measured"):
        app.add_role(role, XRefRole(warn_dangling=True, innernodeclass=nodes.inline))
    app.connect("missing-reference", _resolve)
    app.connect("doctree-resolved", _list_checks)


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, text: nodes.Element
) -> nodes.Element | None:
    """``check`` links to a mark. ``measured`` prints a claim's value, as in ``claim-x:.0%``."""
    records = {record["label"]: record for page in ledger(env).values() for record in page.checks}
    target = node["reftarget"]
    if node["reftype"] == "check" and target in records:
        page = records[target]["page"]
        return make_refnode(app.builder, node["refdoc"], page, anchor(target), text)
    name, _, style = target.partition(":")
    label = name.removesuffix(".control")
    value = records.get(label, {}).get("value" if label == name else "control")
    if node["reftype"] == "measured" and value is not None:
        return nodes.inline("", format(value, style or ".3g"))
    return None


def _list_checks(app: Sphinx, doctree: nodes.document, here: str) -> None:
    for place in (n for n in doctree.findall(nodes.container) if "all-checks" in n["classes"]):
        pages = ledger(app.env)
        kinds = Counter(record["kind"] for page in pages.values() for record in page.checks)
        counts = ", ".join(f"{count} of kind <b>{kind}</b>" for kind, count in kinds.most_common())
        equations = sum(len(page.equations) for page in pages.values())
        html = f"<p>This build displayed {equations} equations and ran these checks: {counts}.</p>"
        for name in app.env.collect_relations():  # in reading order
            if name in pages and pages[name].checks:
                address = app.builder.get_relative_uri(here, name)
                items = "".join(_item(app, record, address) for record in pages[name].checks)
                html += f"<h3>{escape(app.env.titles[name].astext())}</h3><dl>{items}</dl>"
        place["classes"] += ["tex2jax_ignore", "mathjax_ignore"]
        place.children.append(raw(html))


def _item(app: Sphinx, record: badges.Record, address: str) -> str:
    label = record["label"]
    link = f'<a href="{address}#{anchor(label)}"><code>{as_html(label)}</code></a>'
    kind = f'<span class="kind kind-{record["kind"]}">{record["kind"]}</span>'
    words = " ".join(describe(record, contents(app).settings.papers))
    return f"<dt>{link} {kind}</dt><dd>{words}</dd>"
