"""Two layers from an orthogonal start, on any data: the gradient flow of the whole map."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.integrate import BDF

from systematicity._guards.arrays import FloatArray
from systematicity._guards.memory import require_floats
from systematicity.linear.theory.dynamics import Clock, Field, integrate
from systematicity.linear.theory.trajectories import Maps
from systematicity.problem.networks import share_outputs
from systematicity.problem.requests import Doubt, Request

ACCURACY = 1e-10
_FEW_ENTRIES = 100  # for these, a Jacobian by finite differences costs next to nothing
_MOST_FOR_A_JACOBIAN = 2000


def flowing_maps(request: Request, size: float, clock: Clock) -> list[Maps]:
    """Each module's maps under τ dW/dt = (WWᵀ + γ²I)^½ E + E (WᵀW + γ²I)^½, on any data.

    A map only ever reads the directions in which its inputs vary, so we follow it in those.
    """
    spaces = [part.space.varying() for part in request.parts]
    bases = [space.basis for space in spaces]
    rows = [np.array(module.outputs, int) for module in request.modules]
    edges = np.cumsum([0, *(basis.shape[1] for basis in bases)])
    blocks = [(own, slice(*edges[i : i + 2])) for i, own in enumerate(rows)]
    shapes = [(len(own), basis.shape[1]) for own, basis in zip(rows, bases, strict=True)]
    cuts = np.cumsum([outputs * inputs for outputs, inputs in shapes])
    require_floats(3 * int(cuts[-1]) * len(clock.epochs), "This flow", "record fewer epochs")

    # Side by side, the modules' inputs are those of one map, so all errors come from one product.
    inputs = np.hstack([p.inputs @ basis for p, basis in zip(request.parts, bases, strict=True)])
    sigma_x = inputs.T @ inputs / len(inputs)
    sigma_yx = request.data.targets.T @ inputs / len(inputs)

    def unpack(flat: FloatArray) -> list[FloatArray]:
        pieces = np.split(flat, cuts[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    def velocity(flat: FloatArray) -> FloatArray:
        maps, whole = unpack(flat), np.zeros_like(sigma_yx)
        for own, block in zip(maps, blocks, strict=True):
            whole[block] = own
        error = sigma_yx - whole @ sigma_x
        moves = (_move(own, error[block], size) for own, block in zip(maps, blocks, strict=True))
        return np.concatenate([move.ravel() for move in moves])

    def implicit_step(flat: FloatArray, h: float) -> Field:
        steps = [
            _implicit_step(w, s.variances, size, h)
            for w, s in zip(unpack(flat), spaces, strict=True)
        ]
        return lambda r: np.concatenate([f(x) for f, x in zip(steps, unpack(r), strict=True)], None)

    def in_columns(index: int) -> Maps:
        return ((unpack(flat)[index] @ bases[index].T)[None] for flat in path)

    how: dict[str, Any] = {"method": "LSODA" if cuts[-1] <= _MOST_FOR_A_JACOBIAN else "DOP853"}
    # The quick implicit step takes no account of what modules that share outputs do to each other.
    if cuts[-1] > _FEW_ENTRIES and not share_outputs(request.modules):
        how = {"method": _Implicit, "step": implicit_step}
    scale = _typical_strength(request) or 1.0
    # A slow mode waits at about the size, unless round-off in a fast one drowns that.
    atol = np.clip(ACCURACY * size, 1e-15 * scale, ACCURACY * scale)
    path = integrate(velocity, np.zeros(cuts[-1]), clock.time, rtol=ACCURACY, atol=atol, **how)
    return [in_columns(index) for index in range(len(bases))]


def _move(own: FloatArray, error: FloatArray, size: float) -> FloatArray:
    """The flow's right side. Each root is γI, plus a part along the singular vectors of W."""
    u, values, v = np.linalg.svd(own, full_matrices=False)
    grown = values**2 / (np.hypot(values, size) + size)  # √(s² + γ²) − γ
    return np.asarray(2 * size * error + u * grown @ (u.T @ error) + error @ v.T * grown @ v)


def _implicit_step(own: FloatArray, variances: FloatArray, size: float, h: float) -> Field:
    """The function that solves Δ + h (A Δ Σx + Δ Σx B) = R, where A and B are the flow's roots.

    Those terms are what makes the flow stiff when the inputs differ in scale. For F = Δ Σx they
    make a Sylvester equation, h A F + F (Σx⁻¹ + h B) = R, which two sets of eigenvectors solve.
    """
    u, values, v = np.linalg.svd(own)
    a, b = (np.hypot(np.pad(values, (0, side - len(values))), size) for side in own.shape)
    spreads, turn = np.linalg.eigh(np.diag(1 / variances) + h * v.T * b @ v)
    return lambda r: u @ (u.T @ r @ turn / (h * a[:, None] + spreads)) @ turn.T / variances


class _Implicit(BDF):  # type: ignore[misc]
    """SciPy's stiff solver, with ``step(y, h)`` in place of its LU factors of I − hJ.

    Only its speed depends on ``step``: its error is controlled by the flow itself.
    """

    def __init__(self, *problem: Any, step: Callable[[FloatArray, float], Field], **how: Any):
        super().__init__(*problem, jac=sparse.identity(len(problem[2])), **how)
        self.I, self.J, self.jac = 0, -1, lambda t, y: -1  # so that what it factors is h itself
        self.lu = lambda h: step(self.y, h)
        self.solve_lu = lambda solve, residual: solve(residual)


def doubts_about_round_off(request: Request, size: float) -> Iterator[Doubt]:
    """Round-off in a mode that is learned can give a waiting one a false start."""
    cause = f"size={size:g} is near the round-off of a map for this task"
    yield 1e-14 * _typical_strength(request) / size, cause


def _typical_strength(request: Request) -> float:
    """The size of a map that takes inputs of this size to targets of that size."""
    inputs = np.linalg.norm(request.data.inputs)
    return float(np.linalg.norm(request.data.targets) / inputs) if inputs else 0.0
