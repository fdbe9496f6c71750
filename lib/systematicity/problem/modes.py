"""The modes of any data, found numerically."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from systematicity._guards.arrays import FloatArray, IntArray, flip, frozen
from systematicity._guards.memory import require_floats
from systematicity._runs.results import ReadOnly

_SAME = 1e-9  # values this close, relative to their size, are one value repeated
_ROUND_OFF = 1e-13  # what an SVD can lose, relative to the size of its matrix


@dataclass(frozen=True, eq=False)
class Spectrum(ReadOnly):
    """Σyx = U S Vᵀ, with one entry per distinct pair (λ, δ), by descending λ > 0.

    :func:`spectrum` returns one. See :doc:`/book/spectrum`.
    """

    singular_values: FloatArray
    """λ, the strength of each mode in the input-output correlations Σyx."""
    input_variances: FloatArray
    """δ = vᵀ Σx v, the variance of the inputs along each mode."""
    multiplicities: IntArray
    """How many modes share each entry."""
    misalignment: float
    """How far the modes are from being eigenvectors of Σx, as the theory needs. It is the sine of
    the largest angle by which Σx or its pseudo-inverse turns one of them, so 0 is exact."""
    _find_vectors: Callable[[], tuple[FloatArray, FloatArray]] = field(repr=False)

    @cached_property
    def _vectors(self) -> tuple[FloatArray, ...]:
        return tuple(map(frozen, self._find_vectors()))

    @property
    def output_vectors(self) -> FloatArray:
        """U, as ``[output, mode]``. An entry of multiplicity m owns m neighbouring columns."""
        return self._vectors[0]

    @property
    def input_vectors(self) -> FloatArray:
        """V, as ``[input, mode]``, in the same order."""
        return self._vectors[1]


class RowSpace(NamedTuple):
    """Orthonormal directions that span the examples: Σx = basis · diag(variances) · basisᵀ."""

    basis: FloatArray  # [..., input, direction]
    variances: FloatArray  # [..., direction]

    def varying(self) -> "RowSpace":
        """Without the directions in which no example has any length."""
        return self.leading(int((self.variances > 0).sum()))

    def leading(self, count: int) -> "RowSpace":
        """Only the directions of most variance."""
        return RowSpace(self.basis[:, :count], self.variances[:count])


def row_space(inputs: FloatArray) -> RowSpace:
    """The principal directions of ``inputs[..., example, input]``."""
    require_floats(6 * inputs.size, "An SVD of the inputs")  # with its vectors and workspace
    basis, lengths, _ = np.linalg.svd(flip(inputs), full_matrices=False)
    lengths[lengths < _ROUND_OFF * lengths[..., :1]] = 0
    return RowSpace(basis, lengths**2 / inputs.shape[-2])


def numerical_spectrum(inputs: FloatArray, targets: FloatArray, space: RowSpace) -> Spectrum:
    """The spectrum by SVD, worked out within ``space``, the row space of the inputs."""
    basis, variances = space.varying()
    correlations = targets.T @ (inputs @ basis) / len(inputs)
    noise = float(_ROUND_OFF * np.linalg.norm(inputs) * np.linalg.norm(targets) / len(inputs))
    u, values, v = _svd_above(noise, correlations)

    singular_values, input_variances, multiplicities = [], [], []
    for group in _repeats(values, noise):
        # Any rotation of a repeated value's vectors is an SVD. Take the one that diagonalizes Σx.
        spreads, turn = _principal_axes(v[:, group].T * variances @ v[:, group])
        u[:, group], v[:, group] = u[:, group] @ turn, v[:, group] @ turn
        for entry in _repeats(spreads, 0.0):
            singular_values.append(values[group].mean())
            input_variances.append(spreads[entry].mean())
            multiplicities.append(entry.stop - entry.start)

    return Spectrum(
        np.array(singular_values, float),
        np.array(input_variances, float),
        np.array(multiplicities, int),
        _misalignment(v, variances),
        partial(tuple, (u, basis @ v)),  # type: ignore[arg-type]  # a lambda cannot be pickled
    )


def entry_means(values: FloatArray, multiplicities: IntArray) -> FloatArray:
    """Average ``values[..., mode]`` over the modes of each entry of a spectrum."""
    starts = np.cumsum(multiplicities) - multiplicities
    return np.add.reduceat(values, starts, axis=-1) / multiplicities


def strengths(maps: FloatArray, modes: Spectrum) -> FloatArray:
    """π = uᵀ W v for ``maps[..., output, input]``, averaged within each entry of ``modes``."""
    each = (modes.output_vectors * (maps @ modes.input_vectors)).sum(axis=-2)
    return entry_means(each, modes.multiplicities)


def _svd_above(noise: float, matrix: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """U, the singular values and V, without the modes that are only round-off."""
    u, values, v_transposed = np.linalg.svd(matrix, full_matrices=False)
    real = values > noise
    return u[:, real], values[real], v_transposed[real].T


def _principal_axes(symmetric: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Eigenvalues and eigenvectors, largest first."""
    values, vectors = np.linalg.eigh(symmetric)
    return values[::-1], vectors[:, ::-1]


def _repeats(descending: FloatArray, noise: float) -> Iterator[slice]:
    """The stretches of equal values."""
    steps = np.flatnonzero(-np.diff(descending) > _SAME * descending[:-1] + noise) + 1
    return (slice(a, b) for a, b in pairwise([0, *steps, len(descending)]) if b > a)


def _misalignment(vectors: FloatArray, variances: FloatArray) -> float:
    """The sine of the largest angle by which diag(variances), or its inverse, turns a vector."""
    sines = []
    for power in (1, -1):  # where Σx is nearly singular, its inverse turns what it hardly does
        turned = vectors * variances[:, None] ** power
        turned = turned / np.linalg.norm(turned, axis=0)
        across = turned - vectors * (vectors * turned).sum(axis=0)
        sines.append(np.linalg.norm(across, axis=0).max(initial=0))
    return float(max(sines))
