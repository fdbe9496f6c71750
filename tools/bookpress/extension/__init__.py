"""The Sphinx extension that builds the book."""

from typing import Any

from sphinx.application import Sphinx

from bookpress.extension import (
    appendix,
    audit,
    citations,
    freshness,
    ledger,
    marks,
    one_page,
    outline,
    pages,
    reading,
)

__all__ = ["setup"]


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point."""
    checking = ledger, audit, marks, appendix, citations
    for part in (outline, *checking, one_page, freshness, reading, pages):
        part.connect(app)
    return {"env_version": 4, "parallel_read_safe": False}  # reading.py does that itself
