"""The one progress bar."""

import sys
from collections.abc import Iterable, Sized
from typing import Any

from tqdm import tqdm


def progress(
    items: Iterable[Any] | None, label: str, total: int | None = None, **options: Any
) -> "tqdm[Any]":
    """Show a bar once the work has taken two seconds. ``TQDM_DISABLE=1`` turns it off."""
    # Jupyter paints the error stream pink, and would leave a strip of that where the bar was.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    if (len(items) if isinstance(items, Sized) else total) == 1:  # it would only push others down
        options["disable"] = True
    return tqdm(items, desc=label, total=total, delay=2, leave=False, file=stream, **options)
