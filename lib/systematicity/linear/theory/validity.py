"""Where the theory holds: what it refuses, and by how much it may be off.

Each doubt estimates an error, as a share of the norm of the fully learned map.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from systematicity._guards.arrays import FloatArray
from systematicity._guards.divergence import require_stable
from systematicity.linear.theory.dynamics import Clock
from systematicity.linear.theory.random_starts import mixture
from systematicity.linear.theory.spectrum import Kinds, closed_forms, module_spectrum, spectrum
from systematicity.problem.modes import Spectrum
from systematicity.problem.networks import Part, share_outputs
from systematicity.problem.requests import Doubt, Request
from systematicity.problem.results import Trajectory
from systematicity.problem.starts import Layers, require_room

MISALIGNMENT_LIMIT = 1e-4  # a curve's relative error is of this order; float32 data stays below it
SMALL = 0.01  # an estimate gives only the order of an error, so this is half of what is promised


def require_known_race(request: Request) -> None:
    """Raise if modules share outputs in a way that no theory covers."""
    if share_outputs(request.modules) and not closed_forms(request):
        raise ValueError(
            "no theory covers this architecture, whose modules share outputs, except "
            "input_partitioned on a CompositionalDataset: simulate it with train, or predict "
            "two layers from init=Orthogonal(size) with flow=True"
        )


def independent_modes(request: Request) -> list[Spectrum]:
    """Each module's spectrum, if its modes can be learned apart from each other."""
    spectra = [module_spectrum(part) for part in request.parts]
    require_room(request.net, spectra, "the theory")
    misalignment = max(modes.misalignment for modes in spectra)
    if misalignment > MISALIGNMENT_LIMIT and not request.extrapolate:
        raise ValueError(
            "the theory needs the input correlations to share the task's singular vectors, but "
            f"their misalignment is {misalignment:.2g} (limit {MISALIGNMENT_LIMIT:g}): whiten "
            "the inputs with data.whitened(), or predict two layers from init=Orthogonal(size) "
            "with flow=True, or simulate with train"
        )
    return spectra


def require_settling(
    request: Request, spectra: Sequence[Spectrum], clock: Clock, size: float = 0.0
) -> None:
    """Steps overshoot the solution if the loss curves there by more than 2/ε in any direction.

    ``size`` is what an orthogonal start leaves in the layers, beside the strengths.
    """
    for part, modes in zip(request.parts, spectra, strict=True):
        if clock.flow or request.extrapolate or not all(part.widths):
            continue
        # The widest input counts too, as one more mode of strength 0.
        variances = np.append(modes.input_variances, _widest_variance(part))
        squares = np.hypot(np.append(_ends(modes), 0), size) ** (2 / clock.depth)  # w² in a layer
        # Changing one layer joins the input of each mode, by the layers below, to the output of
        # the strongest, by those above.
        below = np.arange(clock.depth)[:, None]
        routes = squares**below * squares.max() ** (clock.depth - 1 - below)
        require_stable((variances * routes.sum(axis=0)).max(), clock.learning_rate)


def doubts_about_units(request: Request, clock: Clock) -> Iterator[Doubt]:
    """An SVD loses a column that is tiny beside another, though a long flow would learn it."""
    if clock.flow and not closed_forms(request):
        sizes = np.abs(request.data.inputs).max(axis=0)
        lost = sizes[sizes < 1e-12 * sizes.max()].max(initial=0)
        cause = f"inputs of size {lost:.2g} are lost in the round-off of others (rescale them)"
        yield max(lost, lost**2) * clock.time[-1], cause


def doubts_about_scale(
    request: Request, spectra: Sequence[Spectrum], scale: float
) -> Iterator[Doubt]:
    """The theory takes the start to be nothing beside each module's task, and beside the whole."""
    hidden, whole = request.net.hidden, _final_norm(request)
    size = hidden * scale**2
    cause = (
        f"scale={scale:g} is not small for this task "
        f"(a far wider network of the same hidden·scale² follows init=Orthogonal(size={size:.3g}))"
    )
    for part, modes in zip(request.parts, spectra, strict=True):
        ends, unused = _ends(modes), max(part.widths) - modes.multiplicities.sum()
        yield scale**2 * np.sqrt(hidden * np.prod(part.widths)) / whole, cause  # the first map
        if ends.size:
            yield size / ends.max(), cause
        # A weight that no mode uses stays as it began, and a learned one passes it on to the map.
        yield scale * np.sqrt(unused * (ends @ modes.multiplicities)) / whole, cause


def doubts_about_mixing(
    request: Request, spectra: Sequence[Spectrum], weights: Layers, clock: Clock
) -> Iterator[Doubt]:
    """Modes that grow at close rates mix. The theory of that needs small steps and equal δ.

    The theory of a race leaves mixing out altogether.
    """
    one_block = not all(request.data.input_blocks) and not all(request.data.output_blocks)
    for part, modes, layers in zip(request.parts, spectra, weights, strict=True):
        values = np.repeat(modes.singular_values, modes.multiplicities)
        variances = np.repeat(modes.input_variances, modes.multiplicities)
        share = mixture(modes, layers, clock)
        if Kinds.of(part) or one_block:
            share = share**2  # modes that are orthogonal within each block add up in squares
        ends = values / variances / _final_norm(request)
        at_stake = share * np.maximum.outer(ends, ends)
        unequal = np.abs(np.log(np.divide.outer(variances, variances))).clip(max=1)
        step = 0 if clock.flow else clock.learning_rate * values[:, None]
        cause = "modes of unequal input variance grow at close rates (whitening would help)"
        yield np.linalg.norm(at_stake * unequal, axis=(1, 2)).max(), cause
        missed = 1 if share_outputs(request.modules) else step
        cause = "modes with close singular values mix (more units or smaller steps may help)"
        yield np.linalg.norm(at_stake * missed, axis=(1, 2)).max(), cause


def doubts_about_the_race(request: Request, law: Trajectory) -> Iterator[Doubt]:
    """Each mode races by itself, but two random hidden directions overlap by 1/H, in squares.

    That puts at stake all that the tags' module has won. Each of the n_x bits also disturbs the
    contest for the others, in which the stake is what the loser has won.
    """
    bits, tags = np.linalg.norm(law.block_norms, axis=-2).T / _final_norm(request)
    stake = np.maximum(tags, request.parts[0].widths[0] * np.minimum(bits, tags)).max()
    cause = f"in hidden={request.net.hidden} units the races of the modes disturb each other"
    yield stake / request.net.hidden, cause


def _ends(modes: Spectrum) -> FloatArray:
    """λ/δ, the final strength of each entry."""
    return modes.singular_values / modes.input_variances


def _final_norm(request: Request) -> float:
    """The Frobenius norm of the map that has learned every mode, or a tiny one in place of 0."""
    shared = share_outputs(request.modules)
    spectra = [spectrum(request.data)] if shared else map(module_spectrum, request.parts)
    norm = np.sqrt(sum(_ends(modes) ** 2 @ modes.multiplicities for modes in spectra))
    return float(norm) or 1e-150


def _widest_variance(part: Part) -> float:
    """The largest eigenvalue of Σx."""
    if kinds := Kinds.of(part):
        return float(kinds.input_power.sum(axis=1)[kinds.counts > 0].max())
    return float(part.space.variances.max())
