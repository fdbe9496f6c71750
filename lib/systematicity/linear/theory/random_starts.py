"""What random weights amount to: exactly in one layer, and in two layers if they are small."""

from itertools import tee

import numpy as np

from systematicity._guards.arrays import FloatArray, IntArray, flip
from systematicity._guards.divergence import require_stable
from systematicity.linear.theory.dynamics import Clock, grow
from systematicity.linear.theory.spectrum import Kinds
from systematicity.linear.theory.trajectories import Maps, lone_modes
from systematicity.problem.modes import Spectrum
from systematicity.problem.networks import Network, Part, share_outputs
from systematicity.problem.requests import Request
from systematicity.problem.starts import Layers


def shallow_maps(request: Request, weights: Layers, clock: Clock) -> list[Maps]:
    """Each module's maps in a network of one layer, from any start."""
    starts = [layers[0] for layers in weights]
    if not share_outputs(request.modules):
        return [_decay(part, w, clock) for part, w in zip(request.parts, starts, strict=True)]
    # Without a hidden layer, the input-partitioned network is the dense one.
    (whole,) = Network().modules(request.data)
    first, second = tee(_decay(Part(request.data, whole), np.concatenate(starts, axis=-1), clock))
    edge = request.parts[0].widths[0]
    return [(both[..., :edge] for both in first), (both[..., edge:] for both in second)]


def _decay(part: Part, start: FloatArray, clock: Clock) -> Maps:
    """The distance from the best fit decays by itself along each eigenvector of Σx."""
    left, lengths, right = np.linalg.svd(part.inputs, full_matrices=False)
    used = lengths > 1e-13 * lengths.max(initial=0)
    distance = part.targets.T @ left[:, used] / lengths[used] - start @ right[used].T
    variances = lengths[used] ** 2 / part.data.examples
    require_stable(0 if clock.flow else variances.max(initial=0), clock.learning_rate)
    steps = clock.learning_rate * variances
    logarithm = -steps if clock.flow else np.log1p(-steps.clip(max=0.5))
    for epoch in clock.epochs:
        gently = -np.expm1(logarithm * epoch)  # this keeps its digits where it is close to 0
        covered = np.where(steps < 0.5, gently, 1 - _growth(-variances, epoch, clock))
        yield start + distance * covered @ right[used]


def _growth(rates: FloatArray, epoch: int, clock: Clock) -> FloatArray:
    """The factor by which τ dx/dt = rate · x has multiplied x."""
    steps = clock.learning_rate * rates
    return np.asarray(np.exp(steps * epoch) if clock.flow else (1 + steps) ** epoch)


def growing_part(layers: list[FloatArray], modes: Spectrum) -> FloatArray:
    """G = (W1 V + W2ᵀ U)/2, as ``[run, hidden, mode]``. The difference of the two decays."""
    return (layers[0] @ modes.input_vectors + flip(layers[1]) @ modes.output_vectors) / 2


def effective_start(growing: FloatArray, multiplicities: IntArray) -> tuple[FloatArray, FloatArray]:
    """Each mode's π0 as ``[run, mode]``, and the rotation to the modes that have those strengths.

    A faster mode claims its hidden direction first, and a slower one keeps only what is
    orthogonal to it. That is a QR factorization. Modes of one entry grow together, along the
    singular vectors of their block of R.
    """
    triangle = np.asarray(np.linalg.qr(growing, mode="r"))
    strengths, turn = np.empty(triangle.shape[:2]), np.zeros_like(triangle)
    for size, stop in zip(multiplicities, np.cumsum(multiplicities), strict=True):
        entry = slice(stop - size, stop)
        _, lengths, vectors = np.linalg.svd(triangle[:, entry, entry])
        strengths[:, entry], turn[:, entry, entry] = lengths**2, flip(vectors)
    return strengths, turn


def mixture(modes: Spectrum, layers: list[FloatArray], clock: Clock) -> FloatArray:
    """How much of each slower mode a faster one holds when it stops growing, from 0 to 1.

    It is ``[run, faster mode, slower mode]``.
    """
    growing = growing_part(layers, modes)
    initial, turn = effective_start(growing, modes.multiplicities)
    at_first = np.abs(np.linalg.qr(growing @ turn, mode="r")) / np.sqrt(initial)[..., None]
    values = np.repeat(modes.singular_values, modes.multiplicities)
    ends = values / np.repeat(modes.input_variances, modes.multiplicities)
    rates = values if clock.flow else np.log1p(clock.learning_rate * values)
    lead = np.maximum(1 - rates / rates[:, None], 0)
    diluted = np.sqrt(initial / ends)[..., None] ** lead
    return np.asarray(np.triu(at_first * diluted, 1).clip(max=1))


def walsh_start(module: Kinds, layers: list[FloatArray], kind: IntArray) -> FloatArray:
    """π0 as ``[run, mode]`` for every Walsh mode, with 0 for those that the module cannot learn."""
    learned = (module.singular_values > 0) & (module.counts > 0)
    growing = growing_part(layers, module.spectrum())
    initial = np.zeros((len(growing), len(kind)))
    initial[:, learned[kind]] = effective_start(growing, module.counts[learned])[0]
    return initial


def coupling(growing: FloatArray, initial: FloatArray) -> FloatArray:
    """What the modes' common start adds to the inverse of the matrix of strengths.

    In a balanced network with whitened inputs that inverse obeys a linear equation, and begins
    at (GᵀG)⁻¹. Independent modes account for the diagonal 1/π0. The rest fades as the modes
    grow, and matters only between modes whose singular values are close.
    """
    inverse = np.linalg.inv(flip(growing) @ growing)
    return np.asarray(inverse - np.eye(initial.shape[1]) / initial[:, None])


def coupled_maps(modes: Spectrum, layers: list[FloatArray], clock: Clock) -> Maps:
    """W = U A Vᵀ from small weights, where A⁻¹ is diag(1/π) plus the fading ``coupling``."""
    growing = growing_part(layers, modes)
    initial, turn = effective_start(growing, modes.multiplicities)
    common = coupling(growing @ turn, initial)
    u, v = modes.output_vectors @ turn, modes.input_vectors @ turn
    values = np.repeat(modes.singular_values, modes.multiplicities)
    path = grow(*lone_modes(modes), initial[..., None], clock)[..., 0]
    for epoch, alone in zip(clock.epochs, path, strict=True):
        fade = 1 / _growth(values, epoch, clock)
        inverse = np.eye(len(values)) / alone[:, None] + fade[:, None] * common * fade
        yield u @ np.linalg.solve(inverse, flip(v))
