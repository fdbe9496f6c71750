"""Figures with sliders: live under a kernel, and precomputed in the static page."""

import json
import os
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import product
from typing import Any

import ipywidgets
from matplotlib.axes import Axes

from bookpress.figures.display import Bundle, fallback, figure, picture, publish

STATIC_VARIABLE = "BOOKPRESS_STATIC"  # the build sets it for the kernels that it starts


@dataclass(frozen=True)
class Slider:
    """A choice among a few values, for :func:`explore`.

    Parameters
    ----------
    label
        What the reader sees beside the slider.
    values
        At least two numbers or strings.
    start
        The value that is shown first. If ``values`` lacks it, it is put in its place among them.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> book.Slider("scale r", [0.5, 1, 2], start=1.5).values
    [0.5, 1, 1.5, 2]
    """

    label: str
    values: Sequence[Any]
    start: Any

    def __post_init__(self) -> None:
        if self.start not in self.values:
            values = [*self.values, self.start]
            if not any(isinstance(value, str) for value in values):
                values.sort(reverse=bool(values[0] > values[-2:][0]))
            object.__setattr__(self, "values", values)
        if len(self.values) < 2:
            raise ValueError(f"values must hold start={self.start!r} and at least one other")

    @property
    def _position(self) -> int:
        return list(self.values).index(self.start)

    @property
    def _readings(self) -> list[str]:
        return [value if isinstance(value, str) else f"{value:.4g}" for value in self.values]


def explore(
    draw: Callable[..., Axes | Sequence[Axes]],
    *,
    caption: str,
    alt: str,
    label: str | None = None,
    **sliders: Slider,
) -> None:
    """Display ``draw(**values)`` with a slider for each of its arguments.

    The static page holds one frame for every combination of values, so keep them few.
    In a notebook, an error in ``draw`` is shown in place of the figure.

    Parameters
    ----------
    draw
        Takes a value for each slider, by keyword, and returns one panel or several.
    caption, alt, label
        As for :func:`show`.
    **sliders
        A :class:`Slider` for each argument of ``draw``.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> def draw(slope):
    ...     axes = book.panel(ylim=(0, 3))
    ...     axes.plot([0, slope])
    ...     return axes
    >>> slope = book.Slider("slope", [1, 2, 3], start=2)
    >>> book.explore(draw, slope=slope, caption="The slope sets the rise.", alt="A line.")
    A line.
    The slope sets the rise.
    """
    if isinstance(label, Slider):  # for an argument of draw that has this name
        sliders["label"], label = label, None

    def drawn(positions: Sequence[int]) -> Sequence[Axes]:
        chosen = zip(sliders.items(), positions, strict=True)
        axes = draw(**{name: slider.values[at] for (name, slider), at in chosen})
        return [axes] if isinstance(axes, Axes) else axes

    def frame(positions: Sequence[int]) -> str:
        return picture(drawn(positions), alt, crop=False)

    controls = list(sliders.values())
    opening = drawn([slider._position for slider in controls])
    first = picture(opening, alt, crop=False)
    if os.environ.get(STATIC_VARIABLE):
        bundle: Bundle = {"text/html": figure(_static(frame, first, controls), caption, label)}
    else:
        captioned = partial(figure, caption=caption, label=label)
        bundle = _live(frame, first, controls, captioned)._repr_mimebundle_()
    publish(bundle | fallback(opening, caption, alt))


def _static(frame: Callable[[Sequence[int]], str], first: str, sliders: list[Slider]) -> str:
    """Range inputs and every frame. The page's ``book.js`` connects them."""
    controls = "".join(
        f'<label><span>{escape(s.label)}</span><input type="range" min="0" autocomplete="off" '
        f'max="{len(s.values) - 1}" value="{s._position}" '
        f'aria-valuetext="{escape(s._readings[s._position])}" '
        f'data-readings="{escape(json.dumps(s._readings))}">'
        f'<output style="min-width:{max(map(len, s._readings))}ch">'
        f"{escape(s._readings[s._position])}</output></label>"
        for s in sliders
    )
    start = tuple(s._position for s in sliders)
    places = product(*(range(len(s.values)) for s in sliders))
    frames = {at: first if at == start else frame(at) for at in places}
    stored = "".join(
        f'<template data-at="{",".join(map(str, at))}">{html}</template>'
        for at, html in frames.items()
    )
    return f'<div class="explorer">{controls}<div class="frame">{first}</div>{stored}</div>'


def _live(
    frame: Callable[[Sequence[int]], str],
    first: str,
    sliders: list[Slider],
    captioned: Callable[[str], str],
) -> Any:
    """Widgets that redraw the figure in the kernel."""
    controls = [
        ipywidgets.SelectionSlider(
            options=[(reading, at) for at, reading in enumerate(s._readings)],
            value=s._position,
            description=s.label,
            style={"description_width": "initial"},
            layout={"width": "min(32rem, 95%)"},
        )
        for s in sliders
    ]
    view = ipywidgets.HTML(captioned(first))

    def redraw(change: object) -> None:
        try:
            view.value = captioned(frame([control.value for control in controls]))
        except Exception:  # a widget would send it to a log that nobody reads
            view.value = (
                '<div role="alert"><b>This figure could not be drawn.</b> If a later cell has '
                "changed a variable that it uses, run the cells down to this one again."
                f'<pre style="line-height:1.3">{escape(traceback.format_exc())}</pre></div>'
            )

    for control in controls:
        control.observe(redraw, "value")
    return ipywidgets.VBox([*controls, view])
