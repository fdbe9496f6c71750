"""Warnings that point at the reader's own line, however deep in the library they arise."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Issue a warning from the first caller outside this library."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("systematicity."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
