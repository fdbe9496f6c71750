"""The Sphinx extension that builds the book."""

from typing import Any

from sphinx.application import Sphinx

from bookpress.extension import audit, freshness, ledger, one_page, outline, pages, reading

__all__ = ["setup"]


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point."""
    for part in (outline, ledger, audit, one_page, freshness, reading, pages):
        part.connect(app)
    return {"env_version": 4, "parallel_read_safe": False}  # reading.py does that itself
