"""Validation of arguments. Each function returns a clean value or names what is allowed."""

import math
from collections.abc import Collection, Iterable, Sequence, Sized
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from systematicity._guards.arrays import IntArray
from systematicity._guards.memory import require_floats, require_memory

T = TypeVar("T")


def integer(name: str, value: object, minimum: int = 0, maximum: int | None = None) -> int:
    """A Python or NumPy integer within inclusive bounds."""
    allowed = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name}={value!r} must be an integer {allowed}")
    if int(value) < minimum or (maximum is not None and int(value) > maximum):
        raise ValueError(f"{name}={value} must be an integer {allowed}")
    return int(value)


def number(name: str, value: object, *, allow_zero: bool = False) -> float:
    """A finite number above zero, or at zero where that is allowed."""
    allowed = "a finite number " + ("of at least 0" if allow_zero else "above 0")
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be {allowed}")
    result = float(value)
    if not math.isfinite(result) or result < 0 or (result == 0 and not allow_zero):
        raise ValueError(f"{name}={value} must be {allowed}")
    return result


def integers(
    name: str, values: Any, *, allow_empty: bool = False, allow_repeats: bool = False
) -> tuple[int, ...]:
    """A sequence of integers, none negative and by default distinct: seeds, columns or epochs."""
    scalar = isinstance(values, str | bytes) or getattr(values, "ndim", None) == 0
    if scalar or not isinstance(values, Iterable):
        raise TypeError(f"{name}={values!r} must be a sequence of integers, such as range(3)")
    if isinstance(values, Sized):
        require_memory(100 * len(values), f"Listing {name}", f"give fewer {name}")
    result = tuple(values.tolist() if hasattr(values, "tolist") else values)
    if set(map(type, result)) != {int} or min(result) < 0:  # the slow way finds the culprit
        result = tuple(integer(f"{name}[{i}]", value) for i, value in enumerate(result))
    if not result and not allow_empty:
        raise ValueError(f"{name} is empty: give at least one integer, such as range(3)")
    if not allow_repeats and len(set(result)) < len(result):
        raise ValueError(f"{name} holds a value twice: give distinct integers")
    return result


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    """One of a few names."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name}={value!r} is unknown: choose {', '.join(map(repr, allowed))}")
    return value


def flag(name: str, value: object) -> bool:
    """True or False, and not merely something with a truth value."""
    if type(value).__name__ not in ("bool", "bool_"):
        raise TypeError(f"{name}={value!r} must be True or False")
    return bool(value)


def instance(name: str, value: T, *allowed: type) -> T:
    """An object of one of the given classes."""
    if not isinstance(value, allowed):
        names = " or ".join(kind.__name__ for kind in allowed)
        raise TypeError(f"{name} must be of type {names}, not {type(value).__name__}")
    return value


def indices(name: str, values: Any, *, allow_empty: bool = False) -> Sequence[int]:
    """As ``integers``, but a range stays one, so that a vast range costs nothing."""
    if isinstance(values, range) and values and min(values[0], values[-1]) >= 0:
        return values
    return integers(name, values, allow_empty=allow_empty)


def count(values: Sequence[int]) -> int:
    """The length of a sequence, even of a range that is too long for ``len``."""
    return values.index(values[-1]) + 1 if isinstance(values, range) and values else len(values)


def recorded(epochs: Any, floats_each: int) -> IntArray:
    """The epochs to record, if ``floats_each`` numbers for each of them fit in memory."""
    times: Any = epochs if isinstance(epochs, Iterable) else range(integer("epochs", epochs) + 1)
    if not isinstance(times, Sequence) and getattr(times, "ndim", 0) != 1:
        times = indices("epochs", times)  # its length is unknown until it is listed
    way_out = "record fewer, as with epochs=range(0, last + 1, 100), or use fewer seeds"
    require_floats(count(times) * (floats_each + 1), "Recording these epochs", way_out)
    times = indices("epochs", times)
    integer("the last of epochs", max(times[0], times[-1]), maximum=2**62)
    array = np.fromiter(times, np.int64)
    if (np.diff(array) < 0).any():
        raise ValueError("epochs must be a count, or a sequence in increasing order")
    return array
