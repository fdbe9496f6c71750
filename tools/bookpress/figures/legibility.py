"""Keeps the words in a figure readable in both themes, whatever colours it is drawn in."""

from functools import cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseEvent
from matplotlib.collections import Collection
from matplotlib.colors import to_hex, to_rgb, to_rgba_array
from matplotlib.patches import Patch

from bookpress.figures.style import INK, PAPER

_CONTRAST = 4.5  # what WCAG 2.1 asks of text
_PALE = 0.25  # the opacity of a fill that still counts as the page
# The darkest that a pale fill makes a light page, and the lightest that it makes a dark one
_LIGHT_PAGE, _DARK_PAGE = "#d8d8d8", "#404040"


@cache
def readable(colour: str) -> tuple[str, str]:
    """The nearest shades of a colour that can be read on a light page, and on a dark one."""
    return _shade(colour, "black", _LIGHT_PAGE), _shade(colour, "white", _DARK_PAGE)


def back_labels(axes: Axes) -> None:
    """Put a patch of the page behind each label that lies on a strong fill or an image."""
    shapes: list[Patch | Collection] = [*axes.patches, *axes.collections]
    fills = [*axes.images, *(shape for shape in shapes if _opacity(shape) > _PALE)]
    for text in axes.texts if fills else ():
        box = text.get_window_extent()
        points = [(x, box.intervaly.mean()) for x in np.linspace(box.x0, box.x1, 7)[1::2]]
        events = [MouseEvent("", axes.figure.canvas, x, y) for x, y in points]
        under = [[fill for fill in fills if fill.contains(event)[0]] for event in events]
        if any(layers and not any(map(_is_paper, layers)) for layers in under):
            text.set_bbox({"boxstyle": "round,pad=0.15", "fc": PAPER, "ec": "none"})
            if to_hex(text.get_color()) in (PAPER, "#ffffff"):
                text.set_color(INK)


def _opacity(shape: Patch | Collection) -> float:
    return float(to_rgba_array(shape.get_facecolor())[:, 3].max(initial=0))


def _is_paper(fill: Artist) -> bool:
    """Such as a badge, which is a backing already."""
    return isinstance(fill, Patch) and to_hex(fill.get_facecolor()) == PAPER


def _shade(colour: str, towards: str, page: str) -> str:
    shades = map(to_hex, np.linspace(to_rgb(colour), to_rgb(towards), 21))
    lighter = 1 if towards == "white" else -1
    return next(x for x in shades if (_luminance(x) / _luminance(page)) ** lighter >= _CONTRAST)


def _luminance(colour: str) -> float:
    """As WCAG has it, with its allowance for flare."""
    channels = np.array(to_rgb(colour))
    linear = np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)
    return float(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
