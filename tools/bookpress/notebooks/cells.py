"""One page of the book as the cells of a student's notebook."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any

import jupytext
from nbformat import NotebookNode, v4

from bookpress.figures.display import passage
from bookpress.notebooks.contents import FOLD, Contents, warned
from bookpress.notebooks.markdown import COMPUTED, GATE, Converter, anchor_tag
from bookpress.session import digest

Cell = Any  # nbformat's cells are untyped dictionaries

_FOLDED = {"jupyter": {"source_hidden": True}}
_HOW_TO_RUN = """\
> **To run this notebook,** choose *Run > Run All Cells*, or press Shift+Enter on each cell. That
> shows the figures and the questions, and fills in the numbers that are … until then. Click a
> folded cell to see its code. Then change a setting in the first cell of code that you see, and
> run it all again: a check that no longer holds will say so, and the rest will go on. Checks read
> their equations from the saved file, and say *not checked* where there is none, as on Colab."""
_HOW_TO_INSTALL = """
>
> It needs version {version} of the book's library, which Binder and `{lab}` provide.
> Elsewhere, {install}"""
_SETUP = """\
# Setup: when you run this by hand, a failed check reports and does not stop
import bookpress.session
{own}
bookpress.session.start(
    first_cell="{first_cell}",
    numbers={numbers},
)"""


def notebook(contents: Contents, page: str, alone: bool = False) -> NotebookNode:
    """The page as a notebook that has not been run. ``alone`` is as for ``Converter``.

    Solutions go to its end, since Shift+Enter would open one that was shut in its place. The
    cells' ids keep the order of the page.
    """
    source = jupytext.reads(contents.texts[page], "md:myst")
    converter = Converter(contents, page, alone)
    cells: list[Cell] = []
    gates: list[int] = []  # where each solution begins, and where it ends
    numbers = contents.numbers(page)
    for cell in source.cells:
        if cell.cell_type == "code":
            tagged = "hide-input" in cell.metadata.get("tags", ())
            folded = len(gates) % 2 or tagged or FOLD.match(cell.source)
            if drawn := [label for label in numbers if f'"{label}"' in cell.source]:
                _add_anchors(cells, drawn)
            metadata = {**cell.metadata, **(_FOLDED if folded else {})}
            cells.append(v4.new_code_cell(warned(cell.source), metadata=metadata))
        else:
            for is_gate, blocks in groupby(converter.blocks(cell.source), GATE.__eq__):
                cells += [] if is_gate else _text(list(blocks))
                gates += [len(cells)] if is_gate else []
    for start, end in zip(gates[::2], gates[1::2], strict=True):
        for cell in cells[start:end]:
            cell.metadata.solution = True
    cells += _text([*_ending(converter), *["## Solutions"] * bool(gates)])
    if code := [cell.source for cell in source.cells if cell.cell_type == "code"]:
        cells[0].source += "\n\n" + _HOW_TO_RUN + _how_to_install(contents, "\n".join(code))
        names = json.dumps(numbers, indent=4).replace("\n", "\n    ")
        own = contents.settings.setup.strip()
        setup = _SETUP.format(own=own, first_cell=digest(code[0]), numbers=names)
        cells.insert(1, v4.new_code_cell(setup, metadata=_FOLDED))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that the same page gives the same file
    cells.sort(key=lambda cell: "solution" in cell.metadata)
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    ours = {"version": contents.settings.version, "exported": fingerprint(cells)}
    result: NotebookNode = v4.new_notebook(
        cells=cells, metadata={"kernelspec": kernel, contents.settings.package: ours}
    )
    return result


def fingerprint(cells: Sequence[Cell]) -> str:
    """A digest of what is written in the cells. Running them does not change it."""
    return hashlib.sha256(json.dumps([cell.source for cell in cells]).encode()).hexdigest()


def fill(cell: Cell, values: Iterator[str]) -> None:
    """Give a passage with computed numbers its output, with the next few of ``values``."""
    parts = [cell.metadata.between[0]]
    for text in cell.metadata.between[1:]:
        parts += [next(values), text]
    cell.outputs = [v4.new_output("display_data", data=passage(parts))]


def _add_anchors(cells: list[Cell], labels: list[str]) -> None:
    """A link to a figure leads to the end of the text before it, so it works before a run."""
    text = next(cell for cell in reversed(cells) if cell.cell_type == "markdown")
    text.source += "\n\n" + "".join(map(anchor_tag, labels))


def _ending(converter: Converter) -> Iterator[str]:
    """What a web page has beside its text: the terms' meanings, the sources and the next page."""
    if converter.terms and converter.page != "glossary":
        yield "## Terms in this chapter"
        for term in sorted(converter.terms, key=lambda term: term.text.lower()):
            yield f"{converter.anchors(term.anchor)}**{term.text}.** {escape(term.meaning, False)}"
    if converter.cited:
        yield "## References"
        yield from map(converter.reference, sorted(converter.cited))
    pages, places = converter.contents.notebooks, converter.contents.places
    for following in pages[pages.index(converter.page) + 1 :][:1]:
        yield f"## Next: {converter.link('', places.get(f'{following}.md'))}"


def _text(blocks: list[str]) -> list[Cell]:
    """Blocks of Markdown as cells. A heading has its own, so that it can fold what follows."""
    cells: list[Cell] = []
    joinable = False
    for block in blocks:
        heading = re.match(r"#+ ", block)
        if COMPUTED in block:
            cells.append(_computed(block))
        elif joinable and not heading:
            cells[-1].source += "\n\n" + block
        else:
            cells.append(v4.new_markdown_cell(block))
        joinable = not heading and COMPUTED not in block
    return cells


def _computed(block: str) -> Cell:
    """Code that displays a passage with its numbers. Until it runs, it shows … for each."""
    pieces = block.split(COMPUTED)  # text and expressions, in turn
    arguments = [
        piece if at % 2 else "\n    ".join(map(repr, piece.splitlines(keepends=True) or [""]))
        for at, piece in enumerate(pieces)
    ]
    call = "".join(f"    {argument},\n" for argument in arguments)
    between = pieces[::2]
    # The checks look for the passage's formulas under "prose".
    metadata = {**_FOLDED, "prose": "…".join(between), "between": between}
    code = f"# Text, with computed numbers\nbook.prose(\n{call})"
    cell = v4.new_code_cell(code, metadata=metadata)
    fill(cell, iter("…" * len(between)))
    return cell


def _how_to_install(contents: Contents, code: str) -> str:
    settings = contents.settings
    needed = [name for name, pattern in settings.extras.items() if re.search(pattern, code, re.M)]
    if not needed:
        return ""
    extras = ",".join(needed)
    if contents.repository:
        install = f'run `%pip install "{settings.package}[{extras}] @ git+{contents.repository}"`'
        install += " in a new cell."
    else:
        install = f'run `pip install ".[{extras}]"` in a copy of the book\'s repository.'
    return _HOW_TO_INSTALL.format(version=settings.version, lab=settings.lab, install=install)
