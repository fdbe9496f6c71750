"""Moves each check's result from its code cell to a small mark at its equation or sentence."""

import hashlib
import re
from html import escape

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from bookpress.extension.cards import describe
from bookpress.extension.ledger import Claim, inline_checks, ledger
from bookpress.extension.outline import contents, raw
from eqcheck import badges, source

logger = logging.getLogger(__name__)
_SENTENCE_END = re.compile(r"[.?!][”)]?(?=\s|$)")


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("doctree-read", _find_sentences, priority=600)  # once the ledger has the checks
    app.connect("doctree-resolved", _place_marks)


def anchor(label: str) -> str:
    """The id of a check's mark. A label that would not do as an id is replaced by its hash."""
    if re.fullmatch(r"[\w:.-]+", label):
        return f"check-{label}"
    return f"check-{hashlib.sha256(source.tidy(label).encode()).hexdigest()[:8]}"


class _Marker:
    """Makes the marks of one page. Only a label's first mark has its anchor."""

    def __init__(self, app: Sphinx, name: str) -> None:
        self.name, self.count = name, 0
        self.anchored: set[str] = set()
        self.papers = contents(app).settings.papers
        guide = contents(app).files.get("checks")  # a page of this name explains the kinds
        page = guide and app.env.path2doc(str(guide))
        self.guide = page and app.builder.get_relative_uri(name, page)

    def mark(self, record: badges.Record) -> nodes.raw:
        """A button, and the card that it opens."""
        label, kind, title = record["label"], record["kind"], badges.heading(record)
        is_first = record["page"] == self.name and label not in self.anchored
        self.anchored.add(label)
        self.count += 1
        target = f' id="{anchor(label)}"' if is_first else ""
        card = f"card-{self.name.replace('/', '-')}-{self.count}"
        guide = f'<a href="{self.guide}">What a check promises</a>' if self.guide else ""
        name = "" if source.is_inline(label) else f" <code>{escape(label)}</code>"
        lines = [f"<b>{title}</b>{name}", *describe(record, self.papers), guide]
        return raw(
            f'<span class="check-mark kind-{kind} tex2jax_ignore mathjax_ignore"{target}>'
            f'<button type="button" popovertarget="{card}" title="{title[2:]}" '
            f'aria-label="{title[2:]}: show the details" data-sign="{title[0]}"></button>'
            f'<span class="check-card no-search" id="{card}" popover>'
            f"{''.join(f'<span>{line}</span>' for line in lines if line)}</span></span>"
        )


def _place_marks(app: Sphinx, doctree: nodes.document, name: str) -> None:
    if name not in ledger(app.env):
        return
    marker, records = _Marker(app, name), ledger(app.env)[name].checks
    placed = []
    for claim in list(doctree.findall(Claim)):
        own = [record for record in records if record["label"] == claim.astext()]
        claim.parent.replace(claim, [marker.mark(record) for record in own])
        placed += own
    for block in list(doctree.findall(nodes.math_block)):
        own = [r for r in records if r["label"] == block.get("label") and "latex" in r]
        _beside_equation(block, [marker.mark(record) for record in own])
        placed += own
    checked = inline_checks(app.env, name)
    for formula in list(doctree.findall(nodes.math)):
        if found := checked.get(source.tidy(formula.astext())):
            formula.parent.insert(formula.parent.index(formula) + 1, marker.mark(found))
    placed += [r for r in records if source.is_inline(r["label"]) and r.get("latex") in checked]

    for badge in list(doctree.findall(nodes.raw)):
        for record in badges.records(badge.astext()):
            record["page"] = name
            if record in placed:
                _remove(badge)
            else:  # it names no place, so it stays under its cell
                mark, kind = marker.mark(record).astext(), record["kind"].capitalize()
                badge[:] = [nodes.Text(f'<div class="check-line">{kind} {mark}</div>')]


def _beside_equation(block: nodes.math_block, marks: list[nodes.raw]) -> None:
    at = block.parent.index(block)
    before, between = raw('<div class="checked">'), raw('<span class="marks">')
    block.parent[at : at + 1] = [before, block, between, *marks, raw("</span></div>")]


def _find_sentences(app: Sphinx, doctree: nodes.document) -> None:
    """A check that quotes a few words with ``at`` gets the role ``claim`` after their sentence."""
    for record in (x for x in ledger(app.env)[app.env.docname].checks if x.get("at")):
        label, words = record["label"], r"\s+".join(map(re.escape, record["at"].split()))
        pattern = re.compile(words.replace("'", "['‘’]").replace('"', '["“”]'))  # as printed
        match [node for node in doctree.findall(nodes.paragraph) if pattern.search(node.astext())]:
            case [paragraph]:
                _after_sentence(paragraph, pattern, Claim("", label))
            case _:
                problem = f"{label}: at={record['at']!r} must be in exactly one paragraph"
                logger.warning("%s", problem, location=app.env.docname)


def _after_sentence(paragraph: nodes.paragraph, words: re.Pattern[str], mark: Claim) -> None:
    """Insert the mark after the first full stop that follows the words."""
    texts = ["" if isinstance(child, nodes.raw | Claim) else child.astext() for child in paragraph]
    whole = "".join(texts)
    found = words.search(whole)
    stop = found and _SENTENCE_END.search(whole, found.end() - 1)
    remaining = stop.end() if stop else len(whole)
    for at, text in enumerate(texts):
        if remaining <= len(text):
            if isinstance(paragraph[at], nodes.Text):
                head, tail = nodes.Text(text[:remaining]), nodes.Text(text[remaining:])
                paragraph[at : at + 1] = [head, mark, tail]
            else:
                paragraph.insert(at + 1, mark)
            return
        remaining -= len(text)


def _remove(node: nodes.Element) -> None:
    """Take out a node, and the boxes that held nothing else."""
    parent = node.parent
    parent.remove(node)
    if isinstance(parent, nodes.container) and not parent.children:
        _remove(parent)
