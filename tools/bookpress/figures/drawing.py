"""The few shapes that the book's figures are made of."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from numpy.typing import ArrayLike

from bookpress.figures.style import GREY, INK, PALETTE, PAPER
from eqcheck.intervals import ANYWHERE, Range, half_width


def box(
    axes: Axes,
    x: float,
    y: float,
    text: str,
    *,
    width: float = 0.9,
    height: float = 0.32,
    color: str = GREY,
) -> None:
    """Draw a labelled box.

    Parameters
    ----------
    axes
        A :func:`canvas`.
    x, y
        The centre.
    text
        The label.
    width, height
        The size, in the canvas's coordinates.
    color
        The colour of the edge. The inside is a pale shade of it.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.box(book.canvas(3, 1), 1.5, 0.5, "hidden layer", width=1.2)
    """
    corner, shape = (x - width / 2, y - height / 2), "round,pad=0,rounding_size=0.05"
    axes.add_patch(FancyBboxPatch(corner, width, height, shape, ec=color, fc=to_rgba(color, 0.18)))
    axes.text(x, y, text, ha="center", va="center", fontsize=9)


def arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], *, color: str = INK
) -> None:
    """Draw an arrow.

    Parameters
    ----------
    axes
        The panel.
    start, end
        The tail and the head, each as (x, y).
    color
        By default, that of the page's text.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.arrow(book.canvas(3, 1), (0.5, 0.5), (2.5, 0.5))
    """
    axes.add_patch(FancyArrowPatch(start, end, arrowstyle="-|>", mutation_scale=9, color=color))


def label(axes: Axes, x: float, y: float, text: str, *, color: str = INK, **style: Any) -> None:
    """Write a name next to a curve.

    Parameters
    ----------
    axes
        The panel.
    x, y
        Where the text begins, in the data's coordinates.
    text
        The name.
    color
        Usually that of the curve.
    **style
        For ``Axes.text``.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.label(book.panel(), 0.1, 0.9, "theory", color=book.GREY)
    """
    axes.text(x, y, text, color=color, **{"va": "center", "fontsize": 9, **style})


def band(
    axes: Axes, x: ArrayLike, samples: ArrayLike, *, within: Range = ANYWHERE, **style: Any
) -> None:
    """Draw the mean of several runs, in its 95% interval.

    Parameters
    ----------
    axes
        The panel.
    x
        The horizontal coordinates.
    samples
        The values, as [run, x]. A single run has no interval.
    within
        The range of possible values, such as ``(0, 1)`` for an accuracy. The band stops there.
    **style
        For ``Axes.plot``.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.band(book.panel(), [0, 1], [[0.1, 0.9], [0.0, 1.1], [0.2, 1.0]])
    """
    values = np.asarray(samples, dtype=float)
    centre, half = values.mean(axis=0), half_width(values)
    (line,) = axes.plot(x, centre, **style)
    if len(values) > 1:
        low, high = np.clip([centre - half, centre + half], *within)
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, lw=0)


def compare(
    axes: Axes, x: ArrayLike, theory: ArrayLike, simulation: ArrayLike, **style: Any
) -> None:
    """Draw theory as a line, and the simulation as about twenty markers.

    Parameters
    ----------
    axes
        The panel.
    x
        The horizontal coordinates.
    theory, simulation
        One value for each of ``x``.
    **style
        For the line's ``Axes.plot``. The markers take its colour.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.compare(book.panel(), [0, 1, 2], theory=[0, 1, 4], simulation=[0, 1.1, 3.9])
    """
    (line,) = axes.plot(x, theory, **style)
    every = max(1, np.size(x) // 20)
    points = (np.asarray(values)[::every] for values in (x, simulation))
    axes.plot(*points, "o", color=line.get_color(), mfc=PAPER)


def heatmap(axes: Axes, matrix: ArrayLike, *, limit: float | None = None) -> None:
    """Draw a matrix, with positive entries green and negative ones amber.

    Size is shown as opacity, so zero is the page's own colour in either theme.

    Parameters
    ----------
    axes
        The panel.
    matrix
        The entries, as [row, column].
    limit
        The size that gets full colour. By default, that of the largest entry.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.heatmap(book.panel(), [[1, -1], [0, 0.5]])
    """
    values = np.asarray(matrix, dtype=float)[..., None]
    opacity = np.minimum(np.abs(values) / (limit or np.abs(values).max() or 1), 1)
    hue = np.where(values > 0, to_rgb(PALETTE[0]), to_rgb(PALETTE[2]))
    axes.imshow(np.concatenate([hue, opacity], axis=-1), interpolation="none", aspect="auto")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=GREY)
