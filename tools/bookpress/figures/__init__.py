"""Figures, tables and sliders that work on a static page and in a notebook."""

from bookpress.figures.display import prose, show, table
from bookpress.figures.drawing import arrow, band, box, compare, heatmap, label
from bookpress.figures.files import save
from bookpress.figures.limits import limits
from bookpress.figures.questions import ask
from bookpress.figures.sliders import Slider, explore
from bookpress.figures.style import GREY, INK, PALETTE, PAPER, canvas, panel, panels

__all__ = [
    "GREY",
    "INK",
    "PALETTE",
    "PAPER",
    "Slider",
    "arrow",
    "ask",
    "band",
    "box",
    "canvas",
    "compare",
    "explore",
    "heatmap",
    "label",
    "limits",
    "panel",
    "panels",
    "prose",
    "save",
    "show",
    "table",
]
