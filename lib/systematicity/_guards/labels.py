"""Labels win over positions: named rows and columns are matched by their names, or refused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Names = tuple[str, ...]
Labels = Names | NDArray[Any]  # empty where a table has none


def labels_of(table: Any) -> tuple[Labels, Names]:
    """The labels of the rows and of the columns, in a data frame, a series or a ``DataArray``."""
    table = table.to_pandas() if hasattr(type(table), "dims") else table
    index = getattr(table, "index", None)  # a list has a method of this name
    rows: Labels = np.array(index) if hasattr(index, "dtype") else ()
    if len(rows) and (gaps := table.index.to_series().isna()).any():
        rows = np.where(gaps, np.array(None), rows)  # NaN would not equal itself
    return rows, tuple(map(str, getattr(table, "columns", ())))


def places(wanted: Labels, given: Labels, what: str) -> list[int] | slice:
    """The index that puts whatever has the ``given`` labels into the order of the ``wanted`` ones.

    It keeps the order if either has no labels, or is merely numbered where the other has names.
    """
    if not len(wanted) or not len(given) or np.array_equal(wanted, given):
        return slice(None)
    place = {label: index for index, label in enumerate(given)}
    missing = [label for label in wanted if label not in place]
    if not missing and len(wanted) == len(set(wanted)) == len(given):
        return [place[label] for label in wanted]
    if set(map(str, wanted)).isdisjoint(map(str, given)) and (numbered(wanted) or numbered(given)):
        return slice(None)
    odd = missing or sorted(place.keys() - set(wanted), key=str)
    fault = f"only one has '{odd[0]}'" if odd else "a label occurs twice"
    raise ValueError(
        f"{what} cannot be matched by their labels, since {fault}: give both the same labels, "
        "or pair them by position by giving one table as table.to_numpy()"
    )


def numbered(labels: Labels) -> bool:
    """Whether these labels only count from 0, as a data frame's do by default."""
    return all(str(label) == str(index) for index, label in enumerate(labels))
