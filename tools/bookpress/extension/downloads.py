"""Each page as a student's notebook with its outputs, and the links that lead to it."""

import re
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from bookpress.extension.outline import contents
from bookpress.notebooks.cells import notebook
from bookpress.notebooks.outputs import add_outputs

logger = logging.getLogger(__name__)
Context = dict[str, Any]


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    # The theme makes its buttons at priority 501, and copies the authors' notebook as it does.
    app.connect("html-page-context", _announce, priority=400)
    app.connect("html-page-context", _write, priority=600)
    app.connect("html-page-context", _redirect, priority=600)


def computed(doctree: nodes.document) -> list[nodes.inline]:
    """The results of the page's eval roles."""
    return [node for node in doctree.findall(nodes.inline) if "text_plain" in node["classes"]]


def _runs(app: Sphinx, name: str) -> bool:
    return "kernelspec" in app.env.metadata.get(name, ()) and _has_notebook(app, name)


def _has_notebook(app: Sphinx, name: str) -> bool:
    return Path(name).name in contents(app).notebooks


def _announce(app: Sphinx, name: str, template: str, context: Context, doctree: object) -> None:
    """The theme offers a notebook only beside a launch button, unless it is told of one."""
    if _runs(app, name):
        context["ipynb_source"] = f"{name}.ipynb"


def _write(app: Sphinx, name: str, template: str, context: Context, doctree: Any) -> None:
    """Pages with no code get a notebook too, so that the links between notebooks work."""
    page = Path(name).name
    if doctree is None or not _has_notebook(app, name):
        return
    try:
        download = notebook(contents(app), page, alone=True)
    except ValueError as error:
        logger.warning(str(error), location=name)
        return
    if _runs(app, name):
        executed = Path(app.env.mystnb_config.output_folder, f"{name}.ipynb")  # type: ignore[attr-defined]
        values = [node.astext() for node in computed(doctree)]
        add_outputs(download, nbformat.read(executed, 4), values, contents(app).numbers(page))
    file = Path(app.outdir, "_sources", f"{name}.ipynb")
    file.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(download, file)


def _redirect(app: Sphinx, name: str, template: str, context: Context, doctree: object) -> None:
    """Point the header's buttons and the chapter's problem at the student's notebook."""
    if not _runs(app, name):
        return
    file, settings = f"{Path(name).name}.ipynb", contents(app).settings
    download = f"{context['pathto']('_sources', 1)}/{name}.ipynb"
    ways = [f'<a href="{download}" download>download it</a>']
    for group in (x["buttons"] for x in context["header_buttons"] if x["type"] == "group"):
        group[:] = [button for button in group if button.get("label") != "download-source-button"]
        for button in group:
            if button.get("text") == "Binder":
                button["url"] = button["url"].removesuffix(f"{name}.md") + f"notebooks/{file}"
                ways.append(f'<a href="{escape(button["url"])}">open it on Binder</a>')
    note = (
        f'<p class="to-notebook">This chapter\'s notebook marks your answer: {", ".join(ways)}, '
        f"or run <code>{escape(settings.lab)}</code> and open <code>{file}</code>.</p>"
    )
    heading = rf"<h2>{re.escape(settings.problem)}<.*?</h2>"
    context["body"] = re.sub(heading, lambda found: found[0] + note, context["body"])
