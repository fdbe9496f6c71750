"""Refusal of requests that would not fit in memory, before anything is allocated.

The guard is coarse. A caller counts its largest arrays, to catch a request that is out by a factor
of ten or more, and does not follow every working copy.
"""

import os
from decimal import Decimal

LIMIT_VARIABLE = "SYSTEMATICITY_MEMORY_GB"
DEFAULT_LIMIT_GB = 4.0


class TooLargeError(MemoryError, ValueError):
    """A request would need more memory than the limit allows."""


def require_memory(size: int, what: str, way_out: str) -> None:
    """Raise if ``size`` bytes exceed the limit; ``way_out`` says how to ask for less."""
    setting = os.environ.get(LIMIT_VARIABLE, DEFAULT_LIMIT_GB)
    try:
        limit = float(setting)
    except ValueError:
        limit = 0.0
    if not limit > 0:
        raise ValueError(f"{LIMIT_VARIABLE}={setting!r} must be a number of gigabytes above 0")
    if size > limit * 1e9:
        gigabytes = Decimal(size) / 10**9  # the size may be beyond the range of a float
        raise TooLargeError(
            f"{what} needs about {gigabytes:.3g} GB, over the memory limit of {limit:g} GB: "
            f"{way_out}, or raise the limit with the environment variable {LIMIT_VARIABLE}"
        )


def require_floats(floats: int, what: str, way_out: str = "use fewer examples or columns") -> None:
    """As ``require_memory``, for a count of 8-byte numbers."""
    require_memory(8 * floats, what, way_out)
