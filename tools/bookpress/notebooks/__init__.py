"""The book as plain Jupyter notebooks, for students. Exporting them runs no chapter.

``python -m bookpress.notebooks`` writes them, from the root of the repository.
"""

import os
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from bookpress.notebooks.cells import fingerprint, notebook
from bookpress.notebooks.contents import Contents

__all__ = ["export"]


def export(root: str | os.PathLike[str], folder: str | os.PathLike[str]) -> list[Path]:
    """Write a notebook for each page of the book. One that somebody has edited is kept.

    Each is signed as ``jupyter trust`` would sign it. Its only outputs are the page's own prose.

    Parameters
    ----------
    root
        The folder that holds ``_toc.yml``.
    folder
        Where the notebooks go.

    Returns
    -------
    list of Path
        The edited notebooks that were kept although their page has changed.

    Raises
    ------
    ValueError
        If a page has markup that a notebook cannot show. Nothing is written then.
    """
    contents = Contents(Path(root))
    notebooks = {Path(folder, f"{x}.ipynb"): notebook(contents, x) for x in contents.notebooks}
    Path(folder).mkdir(parents=True, exist_ok=True)
    kept, key, notary = [], contents.settings.package, NotebookNotary()
    for file, new in notebooks.items():
        exported, now = _history(file, key) if file.exists() else ("", "")
        if exported == new.metadata[key].exported:
            continue  # its page is the same, so its outputs and edits stand
        if exported == now:
            partial = file.with_suffix(".partial")
            nbformat.write(new, partial)
            partial.replace(file)
            # Unsigned, a notebook that is saved half run would reopen with no figures.
            notary.sign(nbformat.read(file, as_version=4))
        else:
            kept.append(file)
    return kept


def _history(file: Path, key: str) -> tuple[str | None, str]:
    """The fingerprints of a notebook's cells when it was exported, and now."""
    try:
        old = nbformat.read(file, as_version=4)
        return old.metadata[key].exported, fingerprint(old.cells)
    except (ValueError, AttributeError, KeyError, nbformat.ValidationError):
        return None, ""  # not a file that we wrote, so it is the student's own
