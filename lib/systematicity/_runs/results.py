"""What the results of every package share: read-only arrays, and tables with named axes."""

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from systematicity import __version__
from systematicity._guards.arrays import frozen
from systematicity._guards.extras import require_extra

if TYPE_CHECKING:
    import xarray

Labelled = dict[str, tuple[tuple[str, ...], Any]]  # for each name, the axes and the array


class ReadOnly:
    """An object whose arrays cannot be written to, even in a copy or after pickling."""

    def __post_init__(self) -> None:
        _freeze(tuple(vars(self).values()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _freeze(tuple(state.values()))


def _freeze(value: object) -> None:
    if isinstance(value, np.ndarray):
        frozen(value)
    elif isinstance(value, tuple):
        for part in value:
            _freeze(part)


def table(arrays: Labelled, coordinates: Labelled, settings: Mapping[str, Any]) -> "xarray.Dataset":
    """The arrays with named axes, in a form that ``to_netcdf`` can always write.

    Whatever is None or empty is left out. Each setting becomes a scalar coordinate, which
    ``xarray.concat(…, coords="different", compat="equals")`` keeps for every table that it joins.
    """
    require_extra("to_xarray", "xarray", "xarray")
    import xarray

    def variables(labelled: Labelled) -> dict[str, Any]:
        return {
            name: (axes, *_storable(values))
            for name, (axes, values) in labelled.items()
            if values is not None and np.size(values) > 0
        }

    scalars: Labelled = {name: ((), value) for name, value in settings.items()}
    labels = variables(scalars | coordinates)
    return xarray.Dataset(variables(arrays), labels, {"version": __version__})


def _storable(values: Any) -> tuple[Any, None, dict[str, str]]:
    """A variable's array, attributes and encoding. SciPy's NetCDF has only 32-bit integers."""
    # NumPy would round a list that mixes small integers with those of 64 bits.
    exact = values if isinstance(values, np.ndarray) else np.array(values, object)
    largest = exact.max() if isinstance(exact.flat[0], Integral) else 0
    if largest > 2**53:  # not even a float holds every digit
        return exact.astype(str), None, {}
    return np.asarray(values), None, {"dtype": "float64"} if largest >= 2**31 else {}
