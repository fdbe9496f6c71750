"""The one progress bar."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar once the work has taken two seconds. ``TQDM_DISABLE=1`` turns it off."""
    return tqdm(items, desc=label, total=total, delay=2, leave=False)
