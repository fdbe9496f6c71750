"""The code that a chapter shows is the code that makes its stored runs."""

from pathlib import Path
from typing import Any

import jupytext

BOOK = Path(__file__).parents[1] / "book"


def stored_code(chapter: str, **imports: Any) -> dict[str, Any]:
    """Run a chapter's cells that are tagged ``stored-model``, and return the names they define.

    ``imports`` are the names that those cells take from the rest of the chapter.
    """
    names = {"__name__": "__main__", **imports}  # as in a notebook, where a dataclass looks it up
    for cell in jupytext.read(BOOK / f"{chapter}.md").cells:
        if "stored-model" in cell.metadata.get("tags", ()):
            exec(cell.source, names)
    return names
