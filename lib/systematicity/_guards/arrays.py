"""Turning whatever a reader has into read-only arrays of finite numbers."""

import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from systematicity._guards.memory import require_floats

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]

LARGEST = 1e60  # fourth powers of the data must not overflow
_NUMERAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def flip(matrices: FloatArray) -> FloatArray:
    """Transpose each matrix of a batch."""
    return matrices.swapaxes(-1, -2)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, made read-only."""
    array.flags.writeable = False
    return array


def plain(name: str, values: Any) -> NDArray[Any]:
    """A list, data frame, sparse matrix or torch tensor as a NumPy array, of any type."""
    require_floats(math.prod(getattr(values, "shape", ())), f"A copy of {name}")
    if hasattr(values, "detach"):  # a torch tensor, perhaps of a type that NumPy lacks
        values = values.detach().cpu().to_dense()
        values = values.double() if values.is_floating_point() else values
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [plain(name, row) for row in values]
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked, missing values: fill them in or drop their rows")
    try:
        return np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError:
        raise ValueError(f"the rows of {name} have different lengths") from None


def matrix(name: str, values: Any) -> FloatArray:
    """A read-only copy with examples in rows. A flat sequence becomes one column."""
    array = plain(name, values)
    if array.ndim not in (1, 2):
        kind = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise ValueError(f"{name} {kind}: give a table of numbers, with one row per example")
    if array.size == 0:
        raise ValueError(f"{name} is empty: it needs at least one row and one column")
    if array.dtype.kind not in "biuf":
        array = _numbers(name, values)
    array = array.astype(float).reshape(len(array), -1)
    if not -LARGEST < array.min() <= array.max() < LARGEST:
        row, column = np.argwhere(~(np.abs(array) < LARGEST))[0]
        missing = np.isnan(array[row, column])
        kind = "a missing value (NaN)" if missing else "an infinite or vast value"
        raise ValueError(f"{name} has {kind} in {_place(values, row, column)}: mend or drop it")
    return frozen(array)


def _numbers(name: str, values: Any) -> FloatArray:
    """Convert cell by cell, to name the one that is not a number."""
    cells = np.asarray(values, dtype=object)
    cells = cells.reshape(len(cells), -1).copy()
    numeral = None
    for (row, column), cell in np.ndenumerate(cells):
        if cell is None or type(cell).__name__ == "NAType":
            cells[row, column] = np.nan
        elif isinstance(cell, str) and _NUMERAL.fullmatch(cell):
            # One "?" in a file turns its whole column into text, so look on for the real culprit.
            numeral = numeral or f"{cell!r}, in {_place(values, row, column)}"
        elif not isinstance(cell, Real | Decimal | np.bool_):
            kind = "text" if isinstance(cell, str | bytes) else f"a {type(cell).__name__} value"
            raise ValueError(
                f"{name} has {kind}, {cell!r}, in {_place(values, row, column)}: "
                "mend that cell, encode that column as real numbers (one-hot, say) or drop it"
            )
    if numeral:
        raise ValueError(f"{name} has text, {numeral}: convert it, as with .astype(float)")
    return cells.astype(float)


def _place(values: Any, row: int, column: int) -> str:
    return f"row {row}, column {values.columns[column] if hasattr(values, 'columns') else column}"
