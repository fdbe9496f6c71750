"""What makes the built pages stand alone: no kernel, no other host and no dead link."""

import os
from ast import literal_eval
from pathlib import Path

from docutils import nodes
from jupyter_client.manager import AsyncKernelManager
from myst_nb.core.execute.inline import ModifiedNotebookClient
from sphinx.application import Sphinx
from sphinx.config import Config

from bookpress.extension import annotations, downloads, folds, moved, numbering
from bookpress.notebooks.contents import repository

_STATIC = Path(__file__).parents[1] / "static"


class _EncryptedKernels(AsyncKernelManager):
    """A kernel warns when its connection is not encrypted, and MyST-NB has no setting for it."""

    transport_encryption = "auto"


def connect(app: Sphinx) -> None:
    """Register this module's handlers, and those of the other modules that shape a page."""
    os.environ["TQDM_DISABLE"] = "1"  # kernels inherit it
    ModifiedNotebookClient.kernel_manager_class = _EncryptedKernels
    # Printed text arrives in pieces. MyST-NB's own way of joining them repeats some in a download.
    ModifiedNotebookClient.coalesce_streams = True
    app.connect("config-inited", _choose_buttons)
    app.connect("config-inited", _add_files, priority=400)  # before Sphinx converts the lists
    app.connect("doctree-read", _unquote)
    for part in (annotations, downloads, folds, moved, numbering):
        part.connect(app)


def _choose_buttons(app: Sphinx, config: Config) -> None:
    """Show the buttons that need the repository's address only when it is known."""
    options = config.html_theme_options
    address = options["repository_url"] = repository(options.get("repository_url", ""))
    options["use_repository_button"] = options["use_issues_button"] = bool(address)
    options["navbar_persistent"] = []  # or the theme's script binds only a hidden menu button
    if not address:
        options["launch_buttons"] = {}


def _add_files(app: Sphinx, config: Config) -> None:
    """The style sheets and scripts. A book's own file of the same name takes the place of one."""
    config.html_static_path = [str(_STATIC), *config.html_static_path]
    for names, pattern in ((config.html_css_files, "*.css"), (config.html_js_files, "*.js")):
        names[:0] = sorted({file.name for file in _STATIC.glob(pattern)}.difference(names))


def _unquote(app: Sphinx, doctree: nodes.document) -> None:
    """The ``eval`` role prints a string as Python does, with its escapes. Prose wants it bare."""
    for node in downloads.computed(doctree):
        text = node.rawsource
        if len(text) > 1 and text[0] == text[-1] in "'\"":
            node[:] = [nodes.Text(literal_eval(text))]
