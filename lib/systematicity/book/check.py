"""Checks. Each shows a small badge when it passes, and raises ``CheckError`` when it fails.

:doc:`/book/checks` says what each kind promises. All but :func:`parameters` come from ``eqcheck``.
"""

from typing import Any

from eqcheck import (
    CheckError,
    Estimate,
    allow_play,
    attempt,
    claim,
    definition,
    formula,
    identity,
    mean,
    refute,
)

__all__ = [
    "CheckError",
    "Estimate",
    "allow_play",
    "attempt",
    "claim",
    "definition",
    "formula",
    "identity",
    "mean",
    "parameters",
    "refute",
]


def parameters(data: Any, names: str) -> dict[str, float]:
    """Part of a point for :func:`formula`: some of a dataset's parameters, by their symbols.

    Parameters
    ----------
    data
        A compositional dataset.
    names
        The symbols, with spaces between them. ``P`` is the number of examples.

    Examples
    --------
    >>> from systematicity import linear
    >>> parameters(linear.CompositionalDataset(3, 2, 1, 1, 2), "P n_y")
    {'P': 8, 'n_y': 2}
    """
    return {name: getattr(data, "examples" if name == "P" else name) for name in names.split()}
