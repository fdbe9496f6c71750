"""The ranges of the settings in a chapter's first cell."""

import sys
from numbers import Integral, Real
from typing import Any


class _OutOfRangeError(ValueError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def limits(**allowed: tuple[float, float] | list[Any]) -> None:
    """Say what a reader may change in this cell, and refuse any other value in plain words.

    Parameters
    ----------
    **allowed
        For each variable, by its name: its least and greatest values as a tuple, or a list of its
        choices. If both ends are written as whole numbers, it must be a whole number too.

    Examples
    --------
    >>> from bookpress import figures as book
    >>> bits, height, start = 3, 1.5, "small"
    >>> book.limits(bits=(2, 5), height=(0.5, 4), start=["small", "large"])
    """
    variables = sys._getframe(1).f_locals
    for name, values in allowed.items():
        value = variables[name]
        if isinstance(values, list):
            fits = any(isinstance(value, type(x)) and value == x for x in values)
            wanted = f"one of {', '.join(map(repr, values))}"
        else:
            whole = all(isinstance(end, int) for end in values)
            fits = isinstance(value, Integral if whole else Real)
            fits = fits and values[0] <= value <= values[1]
            wanted = f"a {'whole ' * whole}number from {values[0]:g} to {values[1]:g}"
        if not fits:
            advice = "Change it, and run this cell again."
            raise _OutOfRangeError(f"On this page {name} must be {wanted}, not {value!r}. {advice}")
