"""Choosing the theory for a network, a dataset and a start."""

from collections.abc import Iterable

import numpy as np

from systematicity._guards.arguments import flag, recorded
from systematicity.linear.theory import map_flow, orthogonal, validity
from systematicity.linear.theory.dynamics import Clock, grow
from systematicity.linear.theory.random_starts import coupled_maps, shallow_maps, walsh_start
from systematicity.linear.theory.spectrum import closed_forms, module_spectrum
from systematicity.linear.theory.trajectories import by_kind, from_maps, measure, races
from systematicity.problem.datasets import Dataset
from systematicity.problem.networks import Network, share_outputs
from systematicity.problem.requests import Request, accept
from systematicity.problem.results import Trajectory
from systematicity.problem.starts import (
    Aligned,
    Gaussian,
    Orthogonal,
    Start,
    require_two_layers,
)


def predict(
    net: Network,
    data: Dataset,
    *,
    init: Start,
    learning_rate: float,
    epochs: int | Iterable[int],
    flow: bool = False,
    test: Dataset | None = None,
    extrapolate: bool = False,
) -> Trajectory:
    """What :func:`train` will record, from theory: each mode follows :func:`mode_strength`.

    How well depends on the start and the depth:

    - **Aligned**, at any depth: exact.
    - **Gaussian** or **Weights**, in one layer: exact, on any data.
    - **Orthogonal**, in two layers: exact, at any size.
    - **Gaussian**, in two layers: within about 2% for each run, or else it warns.

    The dense, output-partitioned and fully partitioned networks share no output. The
    input-partitioned network does, and needs a :class:`CompositionalDataset`. Every module needs
    a hidden unit for each of its modes, and a ``Spectrum.misalignment`` under 1e-4. Anything else
    is refused.

    Two layers from a Gaussian start are predicted best from a small scale, with small steps and
    singular values that are well apart. The 2% is of the norm of the fully learned map, and holds
    for every block norm and mode strength. It rests on an estimate of the error, not on a proof.
    An estimate above 1% comes in a ``RuntimeWarning``, with its cause, and one above 20% is
    refused. The race in an input-partitioned network is off by the order of 1/``hidden``. From any
    start, steps that are too large to settle raise :class:`~systematicity.Diverged`.

    With ``flow``, an :class:`Orthogonal` start is free of all those conditions. Where the modes
    do not come apart, each module's map follows τ dW/dt = (WWᵀ + γ²I)^½ E + E (WᵀW + γ²I)^½,
    with E = Σyx − WΣx. See :doc:`/book/rich-and-lazy`.

    On a :class:`CompositionalDataset` with a named architecture and no test set, an Aligned or
    Orthogonal start builds no matrix. Finite steps stop once they change nothing, so a late epoch
    costs no more than the time that learning takes. See :doc:`/book/dynamics`.

    Parameters
    ----------
    net, data, init, learning_rate, epochs, test
        As for :func:`train`.
    flow
        Take the limit of small steps, the gradient flow, in place of finite steps.
    extrapolate
        Watch the theory fail: apply its formulas with no warning, whatever the estimate of the
        error, the misalignment or the size of the steps. Formulas that blow up still raise.

    Returns
    -------
    Trajectory
        The loss, block norms and mode strengths of each run, at each recorded epoch.

    Examples
    --------
    >>> from systematicity import linear
    >>> net, data = linear.Network(), linear.CompositionalDataset(3, 2, 1, 1, 2)
    >>> how = dict(init=linear.Aligned(), learning_rate=0.1, epochs=200)
    >>> law, run = linear.predict(net, data, **how), linear.train(net, data, **how)
    >>> bool(abs(law.loss - run.loss).max() < 1e-10)
    True
    """
    request = accept(net, data, init, learning_rate, test, extrapolate)
    clock = _clock(request, epochs, flag("flow", flow))
    request.heed(validity.doubts_about_units(request, clock), validity.SMALL)
    if isinstance(init, Orthogonal):
        return _from_orthogonal(request, init.size, clock)
    validity.require_known_race(request)
    if isinstance(init, Aligned):  # every mode stays a mode, at any depth, and simply grows
        validity.require_settling(request, validity.independent_modes(request), clock)
        paths = []
        for gains, targets in races(request):
            initial = np.where(gains * targets > 0, init.strength, 0.0)
            paths.append(grow(gains, targets, initial, clock))
        return measure(request, paths, clock)
    if net.depth == 1:
        return from_maps(request, shallow_maps(request, request.initial_weights(), clock), clock)
    if net.depth == 2 and isinstance(init, Gaussian):
        return _from_small_weights(request, init.scale, clock)
    raise ValueError(
        f"no theory covers a {type(init).__name__} start at depth={net.depth}: "
        "use Aligned, or train"
    )


def _from_small_weights(request: Request, scale: float, clock: Clock) -> Trajectory:
    """Two layers of small weights line up with the modes before they have grown."""
    spectra = validity.independent_modes(request)
    validity.require_settling(request, spectra, clock)
    weights = request.initial_weights()
    doubts = [*validity.doubts_about_scale(request, spectra, scale)]
    doubts += validity.doubts_about_mixing(request, spectra, weights, clock)
    if share_outputs(request.modules):
        modules = closed_forms(request)
        kind = np.repeat(np.arange(3), modules[0].counts)  # each mode has a start of its own
        starts = [walsh_start(m, w, kind) for m, w in zip(modules, weights, strict=True)]
        (race,) = races(request, kind)
        law = by_kind(request, [grow(*race, np.stack(starts, axis=-1), clock)], clock, kind)
        doubts += validity.doubts_about_the_race(request, law)
    else:
        maps = [coupled_maps(modes, w, clock) for modes, w in zip(spectra, weights, strict=True)]
        law = from_maps(request, maps, clock)
    request.heed(doubts, validity.SMALL)
    return law


def _from_orthogonal(request: Request, size: float, clock: Clock) -> Trajectory:
    """Modes that come apart are solved at any size. Any others need the flow of the whole map."""
    require_two_layers(request.net)
    shared = share_outputs(request.modules)
    spectra = [module_spectrum(part) for part in request.parts]
    # The flow of the map is exact on any data, so a flow need not put up with any misalignment.
    limit = map_flow.ACCURACY if clock.flow else validity.MISALIGNMENT_LIMIT
    aligned = all(modes.misalignment <= limit for modes in spectra)
    aligned |= request.extrapolate and not clock.flow
    if closed_forms(request) or (aligned and not shared):
        validity.require_settling(request, spectra, clock, size)
        paths = [orthogonal.grow(*race, np.array(size), clock) for race in races(request)]
        return measure(request, paths, clock)
    if not clock.flow:
        cause = "modules share outputs" if shared else "data have a misalignment"
        raise ValueError(
            f"these {cause}, so the modes are not learned separately, and finite steps have no "
            "theory: use flow=True for the limit of small steps, or simulate with train"
        )
    request.heed(map_flow.doubts_about_round_off(request, size), validity.SMALL)
    return from_maps(request, map_flow.flowing_maps(request, size, clock), clock)


def _clock(request: Request, epochs: int | Iterable[int], flow: bool) -> Clock:
    """The schedule, once it and any matrices are known to fit in memory."""
    (inputs, outputs), modes = request.data.widths, 3
    if request.test or not (
        isinstance(request.init, Aligned | Orthogonal) and closed_forms(request)
    ):
        request.require_room(3 * outputs * (inputs + request.data.examples))
        modes = min(outputs, request.data.examples)
    times = recorded(epochs, request.init.runs * (20 + 4 * modes))
    return Clock(request.net.depth, request.learning_rate, times, flow)
