"""A build of the one page that ``BOOKPRESS_PAGE`` names.

Other pages are not run or written. Where the last build's reading of one is stale, a sketch of it
is read instead: only what a link can lead to. The next whole build reads it again.
"""

import os
import re
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.errors import ConfigError

from bookpress.extension.outline import contents
from bookpress.notebooks.contents import landmarks
from eqcheck.source import tidy


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    app.connect("builder-inited", _write_only_it)
    app.connect("source-read", _sketch)


def chosen() -> str:
    """The page's name with no folder or ending. It is empty in a build of the whole book."""
    return Path(os.environ.get("BOOKPRESS_PAGE", "")).stem


def is_left_out(name: str) -> bool:
    """Whether this build is of some other page."""
    return chosen() not in ("", Path(name).name)


def is_sketched(app: Sphinx, name: str) -> bool:
    """Whether the chosen page can do without this one's code and results."""
    if not is_left_out(name):
        return False
    page, other = contents(app).texts[chosen()], contents(app).texts[Path(name).name]
    # A page with no code may repeat a formula that a chapter checks.
    formulas = [] if "{code-cell}" in page else re.findall(r"\$[^$]+\$", page)
    return not (
        re.search(r"\{(check|checks|measured)\}", page)
        or re.search(r"\{(glossary|bibliography)\}", other)
        or ("{py:" in page and "{eval-rst}" in other)
        or any(f'{tidy(formula)}"' in other for formula in formulas)
    )


def _write_only_it(app: Sphinx) -> None:
    if not chosen():
        return
    if chosen() not in contents(app).files:
        raise ConfigError(f"_toc.yml lists no page {chosen()}: {', '.join(contents(app).files)}")
    write, builder = app.builder._write_serial, vars(app.builder)
    builder["_write_serial"] = lambda names: write([x for x in names if not is_left_out(x)])
    if Path(app.outdir, "searchindex.js").exists():
        builder["dump_search_index"] = lambda: None  # a new one would lose the other pages


def _sketch(app: Sphinx, name: str, source: list[str]) -> None:
    if is_sketched(app, name):
        source[0] = "\n\n".join(map(_outline, landmarks(source[0])))


def _outline(found: re.Match[str]) -> str:
    if found["equation"]:
        return f"$$\nx\n$$ ({found['equation']})"
    if found["label"]:
        return f"```{{{found['directive'].removesuffix('-start')}}}\n:label: {found['label']}\n```"
    return found[0]
