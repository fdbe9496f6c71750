"""The build's outputs, put into a student's notebook to make the download."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from nbformat import NotebookNode, v4

from bookpress.notebooks.cells import Cell, fill


def add_outputs(
    notebook: NotebookNode, executed: NotebookNode, values: Iterable[str], numbers: dict[str, str]
) -> None:
    """Make ``notebook`` look as if it had been run.

    ``executed`` is the source chapter as the build ran it, and ``values`` are the results of
    its eval roles, in order. ``numbers`` says what its labelled figures are called.
    """
    results = iter(values)
    ran = (cell for cell in executed.cells if cell.cell_type == "code")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, start=1):
        cell.execution_count = count
    for cell in sorted(code, key=lambda cell: int(cell.id.removeprefix("cell-"))):  # as on the page
        if "prose" in cell.metadata:
            fill(cell, results)
        elif cell.execution_count > 1:  # the first is the notebook's setup, which prints nothing
            outputs = (_numbered(output, numbers) for output in next(ran).outputs)
            cell.outputs = [part for output in outputs for part in _portable(output)]
    notebook.metadata.language_info = executed.metadata.language_info


def _numbered(output: Cell, numbers: dict[str, str]) -> Cell:
    html = output.get("data", {}).get("text/html", "")
    if (label := re.match(r'<figure [^>]*data-label="([^"]+)"', html)) and label[1] in numbers:
        number = rf"\g<0><b>{numbers[label[1]]}</b> "
        output.data["text/html"] = re.sub(r"<figcaption[^>]*>", number, html)
    return output


def _portable(output: Cell) -> Iterator[Cell]:
    """A figure as an image and a caption, since Jupyter strips SVG from a stranger's notebook."""
    data = output.get("data", {})
    caption = re.search(r"<figcaption[^>]*>(.*)</figcaption>", data.get("text/html", ""), re.S)
    if caption and "image/png" in data:
        image = {kind: data[kind] for kind in ("image/png", "text/plain")}
        alt = unescape(re.findall(r'aria-label="([^"]*)"', data["text/html"])[0])
        yield v4.new_output("display_data", data=image, metadata={"image/png": {"alt": alt}})
        yield v4.new_output("display_data", data={"text/html": f"<p>{caption[1]}</p>"})
    else:
        yield output
