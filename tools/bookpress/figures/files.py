"""Panels side by side in one picture file."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from bookpress.figures.legibility import back_labels
from bookpress.figures.style import STYLE

#: What can be shown: a panel, a Matplotlib figure, or a list or an array of panels
Panels = Axes | Figure | Iterable["Panels"]

_FORMATS = (".png", ".svg", ".pdf")
_MARGIN = 0.08  # inches


def save(file: str | os.PathLike[str], *axes: Panels, dpi: float = 200) -> None:
    """Save panels side by side, on white, for a slide or a paper.

    Parameters
    ----------
    file
        Where to write. Its ending chooses the format: ``.png``, ``.svg`` or ``.pdf``.
    *axes
        The panels, as for :func:`show`.
    dpi
        The dots per inch of a PNG.

    Examples
    --------
    >>> import tempfile
    >>> from bookpress import figures as book
    >>> axes = book.panel(xlabel="time")
    >>> _ = axes.plot([0, 1, 4])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     book.save(f"{folder}/growth.pdf", axes)
    """
    if not isinstance(file, str | os.PathLike) or not axes:
        raise TypeError('give the file and then its panels, as in save("modes.png", axes)')
    ending = Path(file).suffix.lower()
    if ending not in _FORMATS:
        raise ValueError(f"{os.fspath(file)!r} must end in one of {', '.join(_FORMATS)}")
    Path(file).expanduser().write_bytes(render(axes, ending[1:], dpi))


def figures_of(axes: Panels) -> list[Figure]:
    """The figures that hold these panels, each once, with their labels made legible."""
    panels = _flat(axes)
    if not panels:
        raise TypeError("there is nothing to show: give at least one panel")
    for panel in panels:
        back_labels(panel)
    return list(dict.fromkeys(cast(Figure, panel.figure) for panel in panels))


def _flat(axes: Panels) -> list[Axes]:
    if isinstance(axes, Axes | Figure):
        return [axes] if isinstance(axes, Axes) else axes.axes
    if isinstance(axes, str) or not isinstance(axes, Iterable):
        raise TypeError(f"expected a panel, as book.panel() gives, and got {axes!r}")
    return [panel for part in axes for panel in _flat(part)]


def render(axes: Panels, kind: str, dpi: float) -> bytes:
    """The contents of a file of this kind, with each panel cropped to what it draws."""
    sheets = figures_of(axes)
    boxes = [sheet.get_tightbbox().padded(_MARGIN) for sheet in sheets]
    height = max(box.height for box in boxes)
    row, left = Figure((sum(box.width for box in boxes), height)), 0.0
    for sheet, box in zip(sheets, boxes, strict=True):
        row.add_artist(_Placed(sheet, (left - box.x0, (height - box.height) / 2 - box.y0)))
        left += box.width
    buffer = io.BytesIO()
    # Outlines and embedded fonts look the same on a machine that lacks the font.
    with matplotlib.rc_context({**STYLE, "svg.fonttype": "path", "pdf.fonttype": 42}):
        row.savefig(buffer, format=kind, dpi=dpi, facecolor="white")
    return buffer.getvalue()


class _Placed(Artist):
    """A figure drawn inside another, ``offset`` inches from its corner.

    Each panel has a figure of its own, and Matplotlib cannot move axes between figures.
    """

    def __init__(self, sheet: Figure, offset: tuple[float, float]) -> None:
        super().__init__()
        self.sheet, self.offset = sheet, offset

    def draw(self, renderer: RendererBase) -> None:
        sheet = self.sheet
        dpi, corners = sheet.dpi, sheet.bbox_inches.get_points().copy()
        try:
            sheet.set_dpi(cast(Figure, self.figure).dpi)
            sheet.bbox_inches.set_points(corners + self.offset)
            sheet.draw(renderer)
        finally:
            sheet.bbox_inches.set_points(corners)
            sheet.set_dpi(dpi)
