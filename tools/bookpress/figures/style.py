"""Blank panels in the book's style, which is kept to them so that a reader's other plots stay."""

from inspect import isfunction
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Hues that colour-blind readers can tell apart, at a lightness that suits both themes
PALETTE = ("#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#868b93"
INK = "#222832"
PAPER = "#fffffe"

STYLE = matplotlib.rc_params_from_file(
    Path(__file__).with_name("book.mplstyle"), use_default_template=False
)


class Panel(Axes):
    """Axes whose methods run under the book's style."""


# Matplotlib reads its global settings whenever it makes an artist: in the plotting methods,
# which Axes defines itself, and in these few that it inherits. Ticks are made while drawing.
_INHERITED = ["clear", "draw", "get_tightbbox", "set_xlabel", "set_ylabel", "twinx", "twiny"]
_PLOTTING = [name for name, x in vars(Axes).items() if isfunction(x) and not name.startswith("_")]
for _name in (*_INHERITED, *_PLOTTING):
    setattr(Panel, _name, matplotlib.rc_context(STYLE)(getattr(Axes, _name)))


def panel(*, size: tuple[float, float] = (3.6, 2.7), **settings: Any) -> Axes:
    """Axes on a figure of their own, so that panels can wrap on a phone.

    The book's style applies to this panel alone: Matplotlib's global settings do not change.

    Parameters
    ----------
    size
        The width and height, in inches.
    **settings
        For ``Axes.set``, such as ``xlabel`` or ``ylim``.

    Returns
    -------
    Axes
        Draw on it as usual, and pass it to :func:`show` or :func:`save`.

    Examples
    --------
    >>> panel(xlabel="time").get_xlabel()
    'time'
    """
    width, height = size
    with_margins = (0.65 / width, 0.5 / height, 1 - 0.8 / width, 1 - 0.8 / height)
    place = settings.pop("position", with_margins)  # a canvas may be too small to have margins
    with matplotlib.rc_context(STYLE):
        axes = Figure(size).add_axes(place, axes_class=Panel)
        # Said outright, because more ticks are made whenever the limits change.
        axes.tick_params(which="both", colors=INK, labelsize=STYLE["xtick.labelsize"])
        axes.set(**settings)
    return axes


def panels(count: int, **settings: Any) -> list[Axes]:
    """Several panels with the same settings.

    Parameters
    ----------
    count
        How many.
    **settings
        For :func:`panel`.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> from bookpress import figures as book
    >>> left, right = book.panels(2, xlabel="time")
    """
    return [panel(**settings) for _ in range(count)]


def canvas(width: float, height: float) -> Axes:
    """A blank panel for a diagram.

    Parameters
    ----------
    width, height
        Its size in inches. Its coordinates are in inches too, from the bottom left.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from bookpress import figures as book
    >>> diagram = book.canvas(3, 1)
    """
    axes = panel(size=(width, height), position=(0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes
