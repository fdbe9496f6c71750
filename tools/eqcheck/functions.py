"""The functions that an equation may print, and what each means for a matrix."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import linalg, special


def is_matrix(value: Any) -> bool:
    """Arrays with two axes are matrices or vectors. The rest are batches of scalars."""
    return np.ndim(value) == 2


def power(base: Any, exponent: Any) -> Any:
    """A power of a number, or of a square matrix."""
    if is_matrix(exponent) or (is_matrix(base) and np.ndim(exponent)):
        raise ValueError("an exponent is not one number")
    if not is_matrix(base):
        return base**exponent
    if exponent == np.round(exponent):
        return np.linalg.matrix_power(base, int(exponent))
    return _on_eigenvalues(base, lambda values: values**exponent)


def _on_eigenvalues(matrix: Any, function: Callable[[Any], Any]) -> Any:
    round_off = len(matrix) * np.finfo(float).eps * np.linalg.norm(matrix)
    if not _is_square(matrix) or np.abs(matrix - matrix.T).max() > round_off:
        raise ValueError("a root or logarithm of a matrix needs a symmetric one")
    values, vectors = np.linalg.eigh(matrix)
    values[np.abs(values) <= round_off] = 0
    return (vectors * function(values)) @ vectors.T


def _is_square(value: Any) -> bool:
    return is_matrix(value) and value.shape[0] == value.shape[1]


def _log(x: Any) -> Any:
    return _on_eigenvalues(x, np.log) if _is_square(x) else np.log(x)


def _abs(x: Any) -> Any:
    if is_matrix(x):
        raise ValueError(r"single bars around a matrix are ambiguous: use \| or \det")
    return np.abs(x)


def _square(x: Any) -> Any:
    if np.ndim(x) and not _is_square(x):
        raise ValueError(f"a trace or determinant needs a square matrix, not the shape {x.shape}")
    return np.atleast_2d(x)


def _column(x: Any) -> Any:
    if np.ndim(x) and np.shape(x)[1:] != (1,):
        raise ValueError(f"a vector must be a column, of shape (n, 1), not {x.shape}")
    return np.atleast_2d(x)


def _mean(x: Any) -> Any:
    if np.ndim(x) != 1:
        raise ValueError("a bar takes the mean of a one-dimensional array")
    return x.mean()


_HYPERBOLIC = ("sinh", "cosh", "tanh")
INVERSES = {name: f"arc{name}" for name in ("sin", "cos", "tan", *_HYPERBOLIC)}

#: By printed name. The exponential and logarithm of a square matrix are the matrix functions.
#: An activation such as tanh acts on each entry.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "exp": lambda x: linalg.expm(x) if _is_square(x) else np.exp(x),
    "ln": _log,
    "log": _log,
    **{name: getattr(np, name) for pair in INVERSES.items() for name in pair},
    **{a + name: getattr(np, INVERSES[name]) for a in ("a", "ar") for name in _HYPERBOLIC},
    "relu": lambda x: np.maximum(x, 0),
    "softmax": lambda x: special.softmax(_column(x)),
    "max": lambda *values: reduce(np.maximum, values),
    "min": lambda *values: reduce(np.minimum, values),
    "tr": lambda x: np.trace(_square(x)),
    "det": lambda x: np.linalg.det(_square(x)),
    "diag": lambda x: np.diagflat(_column(x)),
    "rank": lambda x: np.linalg.matrix_rank(x if is_matrix(x) else _square(x)),
    # These are printed as bars, brackets or an exponent, and not by name.
    "abs": _abs,
    "norm": lambda x: np.linalg.norm(x) if is_matrix(x) else np.abs(x),
    "norm2": lambda x: np.linalg.norm(x, 2) if is_matrix(x) else np.abs(x),
    "pinv": lambda x: np.linalg.pinv(x if is_matrix(x) else _square(x)),
    "binom": special.binom,
    "overline": _mean,
}
