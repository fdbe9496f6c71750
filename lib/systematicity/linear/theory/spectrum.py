"""The spectrum of a compositional dataset, with no matrix.

The Gram matrices of the inputs and of the targets are both diagonal in the Walsh basis over
examples. If a and b are the squared lengths of X and Y along one Walsh vector, that vector is a
mode with δ = a/P and λ = √(ab)/P. There are three kinds: spoken bits, unspoken bits, the rest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import hadamard

from systematicity._guards.arguments import instance
from systematicity._guards.arrays import FloatArray, IntArray
from systematicity._guards.memory import require_floats
from systematicity.problem.datasets import CompositionalDataset, Dataset
from systematicity.problem.modes import Spectrum
from systematicity.problem.networks import Network, Part, share_outputs
from systematicity.problem.requests import Request


def spectrum(data: Dataset) -> Spectrum:
    """The modes of a task: Σyx = YᵀX/P = U S Vᵀ, and the input variance δ = vᵀ Σx v along each.

    See :doc:`/book/spectrum`.

    Parameters
    ----------
    data
        Any dataset. For a :class:`CompositionalDataset` the result is a closed form, and the
        vectors are built only on first use, so ``n_x`` can be vast.

    Returns
    -------
    Spectrum
        One entry for each distinct pair (λ, δ), strongest first.

    Examples
    --------
    >>> modes = spectrum(CompositionalDataset(3, 2, 1, 1, 2))
    >>> modes.singular_values.round(3), modes.multiplicities
    (array([1.5  , 0.866, 0.5  ]), array([2, 1, 5]))
    """
    (whole,) = Network().modules(instance("data", data, Dataset))
    return module_spectrum(Part(data, whole))


def module_spectrum(part: Part) -> Spectrum:
    """The spectrum of what one module sees: in closed form where there is one."""
    kinds = Kinds.of(part)
    return kinds.spectrum() if kinds else part.spectrum


def closed_forms(request: Request) -> "list[Kinds]":
    """The three kinds of mode as each module sees them, or nothing unless all modules have them.

    Of the networks whose modules share outputs, only the input-partitioned one does.
    """
    partitioned = Network(architecture="input_partitioned").modules(request.data)
    if share_outputs(request.modules) and request.modules != partitioned:
        return []
    kinds = [module for part in request.parts if (module := Kinds.of(part))]
    return kinds if len(kinds) == len(request.parts) else []


@dataclass(frozen=True)
class Kinds:
    """The three kinds of Walsh vector, as a module made of whole blocks sees them."""

    part: Part
    counts: IntArray  # [kind]
    input_power: FloatArray  # [kind, block]: that block's part of a/P
    output_power: FloatArray  # [kind, block]: that block's part of b/P

    @staticmethod
    def of(part: Part) -> "Kinds | None":
        """None where there is no closed form."""
        data, blocks = part.data, part.whole_blocks
        if not isinstance(data, CompositionalDataset) or not blocks:
            return None
        reads, writes = blocks
        counts = [data.n_y, data.n_x - data.n_y, data.examples - data.n_x]
        x, y = (k * data.r**2 / data.examples for k in (data.k_x, data.k_y))
        return Kinds(
            part,
            np.array(counts, dtype=np.int64 if data.n_x < 63 else object),
            np.array([[1, x], [1, x], [0, x]]) * reads,
            np.array([[1, y], [0, y], [0, y]]) * writes,
        )

    @property
    def singular_values(self) -> FloatArray:
        """λ of each kind."""
        a, b = self.input_power.sum(axis=1), self.output_power.sum(axis=1)
        return np.asarray(np.sqrt(a) * np.sqrt(b))  # the product may underflow

    def entries(self) -> list[list[int]]:
        """The kinds that make up each entry of the spectrum. Kinds already descend in λ."""
        groups: dict[tuple[float, float], list[int]] = {}
        for kind, pair in enumerate(
            zip(self.singular_values, self.input_power.sum(1), strict=True)
        ):
            if pair[0] > 0 and self.counts[kind]:
                groups.setdefault(pair, []).append(kind)
        return list(groups.values())

    def spectrum(self) -> Spectrum:
        """The module's spectrum."""
        first = [kinds[0] for kinds in self.entries()]
        sizes = np.array([self.counts[kinds].sum() for kinds in self.entries()], self.counts.dtype)
        variances = self.input_power.sum(axis=1)
        return Spectrum(self.singular_values[first], variances[first], sizes, 0.0, self._vectors)

    def _vectors(self) -> tuple[FloatArray, FloatArray]:
        """u and v are the targets and the inputs projected on a Walsh vector, at unit length."""
        size, n_x = self.part.data.examples, int(self.counts[:2].sum())
        require_floats(4 * size * (size + sum(self.part.widths)), "Building the modes", "lower n_x")
        bits = [1 << (n_x - 1 - bit) for bit in range(n_x)]  # these columns are Ωx itself
        order = np.array(bits + [column for column in range(size) if column not in bits])
        walsh = hadamard(size, float)[:, order[np.repeat(self.singular_values > 0, self.counts)]]
        v, u = (side.T @ walsh for side in (self.part.inputs, self.part.targets))
        return u / np.linalg.norm(u, axis=0), v / np.linalg.norm(v, axis=0)
