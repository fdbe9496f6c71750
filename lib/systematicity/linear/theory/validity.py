"""Where the theory holds: what it refuses, and what it doubts."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from systematicity._guards.arrays import FloatArray
from systematicity._guards.warnings import warn
from systematicity.linear.theory.dynamics import Clock
from systematicity.linear.theory.random_starts import mixture
from systematicity.linear.theory.spectrum import Kinds, closed_forms, module_spectrum
from systematicity.problem.datasets import Dataset
from systematicity.problem.modes import Spectrum
from systematicity.problem.networks import Part, share_outputs
from systematicity.problem.requests import Request
from systematicity.problem.starts import Layers, require_room

MISALIGNMENT_LIMIT = 1e-4  # a curve's relative error is of this order; float32 data stays below it
SMALL = 0.01  # an error of this share of the final map is worth a warning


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
    if misalignment > MISALIGNMENT_LIMIT:
        raise ValueError(
            "the theory needs the input correlations to share the task's singular vectors, but "
            f"their misalignment is {misalignment:.2g} (limit {MISALIGNMENT_LIMIT:g}): whiten "
            "the inputs with data.whitened(), and a test set with test.whitened(like=data), "
            "or predict two layers from init=Orthogonal(size) with flow=True, "
            "or simulate with train"
        )
    return spectra


def warn_of(*doubts: Iterator[str]) -> None:
    """Tell the caller of ``predict`` the first of these doubts, if there is any."""
    if doubt := next(chain(*doubts), None):
        warn(f"{doubt}, so the prediction is rough")


def doubts_about_units(request: Request, clock: Clock) -> Iterator[str]:
    """An SVD loses a column that is tiny beside another, though a long flow would learn it."""
    if not clock.flow or closed_forms(request):
        return
    sizes = np.abs(request.data.inputs).max(axis=0)
    lost = sizes[sizes < 1e-12 * sizes.max()].max(initial=0)
    if max(lost, lost**2) * clock.time[-1] > SMALL:
        yield (
            f"inputs of size {lost:.2g} are lost in the round-off of those of size "
            f"{sizes.max():.2g} (rescaling the columns would help)"
        )


def doubts_about_steps(
    request: Request, spectra: Sequence[Spectrum], clock: Clock, size: float = 0.0
) -> Iterator[str]:
    """Steps overshoot the solution if the loss curves there by more than 2/ε in any direction.

    ``size`` is what an orthogonal start leaves in the layers, beside the strengths.
    """
    for part, modes in zip(request.parts, spectra, strict=True):
        if clock.flow or not part.widths[0] or not part.widths[1]:
            continue
        # The widest input counts too, as one more mode of strength 0.
        variances = np.append(modes.input_variances, _widest_variance(part))
        squares = np.hypot(np.append(_ends(modes), 0), size) ** (2 / clock.depth)  # w² in a layer
        # Changing one layer joins the input of each mode, by the layers below, to the output of
        # the strongest, by those above.
        below = np.arange(clock.depth)[:, None]
        routes = squares**below * squares.max() ** (clock.depth - 1 - below)
        if clock.learning_rate * (variances * routes.sum(axis=0)).max() > 2:
            yield f"learning_rate={clock.learning_rate:g} is too large for the network to settle"


def doubts_about_scale(
    request: Request, spectra: Sequence[Spectrum], scale: float
) -> Iterator[str]:
    """The theory takes the start to be nothing beside each module's task, and beside the whole."""
    hidden, limit = request.net.hidden, SMALL * _final_norm(spectra)
    for part, modes in zip(request.parts, spectra, strict=True):
        ends, initial_map = _ends(modes), scale**2 * np.sqrt(hidden * np.prod(part.widths))
        if initial_map > limit or (ends.size and scale**2 * hidden > SMALL * ends.max()):
            yield _not_small(request, spectra, scale)


def doubts_about_unused_weights(
    request: Request, spectra: Sequence[Spectrum], scale: float
) -> Iterator[str]:
    """A weight that no mode uses stays as it began, and a learned one passes it on to the map."""
    for part, modes in zip(request.parts, spectra, strict=True):
        unused = max(part.widths) - modes.multiplicities.sum()
        passed_on = scale * np.sqrt(unused * (_ends(modes) @ modes.multiplicities))
        if passed_on > SMALL * _final_norm(spectra):
            yield _not_small(request, spectra, scale)


def _not_small(request: Request, spectra: Sequence[Spectrum], scale: float) -> str:
    # With m outputs and n inputs, random layers miss being orthogonal by a share √((m + n)/H),
    # and begin with a map of norm γ √(mn/H). Both must be under a tenth.
    size, (n, m) = scale**2 * request.net.hidden, request.data.widths
    wide = 100 * max(m + n, m * n * np.square(size / (_final_norm(spectra) or size)))
    return (
        f"scale={scale:g} is not small for this task (at the same hidden·scale², the map follows "
        f"init=Orthogonal(size={size:.3g}) to about a tenth once there are {wide:,.0f} hidden "
        f"units, and this network has {request.net.hidden:,})"
    )


def doubts_about_mixing(
    request: Request, spectra: Sequence[Spectrum], weights: Layers, clock: Clock
) -> Iterator[str]:
    """Modes that grow at close rates mix. The theory of that needs small steps and equal δ."""
    limit = SMALL * _final_norm(spectra)
    for part, modes, layers in zip(request.parts, spectra, weights, strict=True):
        values = np.repeat(modes.singular_values, modes.multiplicities)
        variances = np.repeat(modes.input_variances, modes.multiplicities)
        share = mixture(modes, layers, clock)
        if Kinds.of(part) or _one_block(request.data):
            share = share**2  # modes that are orthogonal within each block add up in squares
        at_stake = share * np.maximum.outer(values / variances, values / variances)
        unequal = np.abs(np.log(np.divide.outer(variances, variances))).clip(max=1)
        step = 0 if clock.flow else clock.learning_rate * values[:, None]
        if np.linalg.norm(at_stake * unequal, axis=(1, 2)).max() > limit:
            yield "modes of unequal input variance grow at close rates (whitening would help)"
        if np.linalg.norm(at_stake * step, axis=(1, 2)).max() > limit:
            yield (
                f"modes with close singular values mix, and learning_rate={clock.learning_rate:g} "
                "is too large to follow that (smaller steps or more hidden units would help)"
            )


def _one_block(data: Dataset) -> bool:
    return not all(data.input_blocks) and not all(data.output_blocks)


def _ends(modes: Spectrum) -> FloatArray:
    """λ/δ, the final strength of each entry."""
    return modes.singular_values / modes.input_variances


def _final_norm(spectra: Sequence[Spectrum]) -> float:
    """The Frobenius norm of the map that has learned every mode."""
    return float(np.sqrt(sum(_ends(modes) ** 2 @ modes.multiplicities for modes in spectra)))


def _widest_variance(part: Part) -> float:
    """The largest eigenvalue of Σx."""
    if kinds := Kinds.of(part):
        return float(kinds.input_power.sum(axis=1)[kinds.counts > 0].max())
    return float(part.space.variances.max())
