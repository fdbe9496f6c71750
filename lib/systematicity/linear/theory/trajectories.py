"""From the data to the races that its modes run, and from their strengths to a network's loss.

There are two ways. On a compositional dataset all modes of a kind are alike, so ``by_kind`` builds
no matrix. ``from_maps`` measures the maps that any other theory predicts.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from systematicity._guards.arrays import FloatArray, IntArray, flip
from systematicity.linear.theory.dynamics import Clock
from systematicity.linear.theory.spectrum import Kinds, closed_forms, module_spectrum
from systematicity.problem.modes import Spectrum, strengths
from systematicity.problem.networks import Network, Part, share_outputs, whole_map
from systematicity.problem.requests import Request
from systematicity.problem.results import Trajectory, block_norms, loss

Maps = Iterator[FloatArray]  # one module's [run, output, input], at each recorded epoch in turn
Race = tuple[FloatArray, FloatArray]  # gains [1, mode, pathway], and targets [mode, 1]

_ONE_OF_EACH = np.arange(3)  # modes enough for a start that treats all those of a kind alike


def races(request: Request, kind: IntArray = _ONE_OF_EACH) -> list[Race]:
    """A race for each module's modes, or one for all if the modules share their outputs.

    Where there is a closed form, ``kind`` lists the kind of each Walsh mode to follow.
    """
    modules = closed_forms(request)
    if not modules:
        return [lone_modes(module_spectrum(part)) for part in request.parts]
    gains = np.sqrt([module.input_power.sum(axis=1)[kind] for module in modules])
    targets = np.sqrt([module.output_power.sum(axis=1)[kind, None] for module in modules])
    if share_outputs(request.modules):
        return [(gains.T[None], targets[0])]
    return list(zip(gains[:, None, :, None], targets, strict=True))


def lone_modes(modes: Spectrum) -> Race:
    """Every mode as a race with one runner, of gain a = √δ and target c = λ/√δ."""
    gains = np.sqrt(np.repeat(modes.input_variances, modes.multiplicities))[:, None]
    return gains[None], np.repeat(modes.singular_values, modes.multiplicities)[:, None] / gains


def measure(request: Request, paths: list[FloatArray], clock: Clock) -> Trajectory:
    """The network whose ``races`` went as ``paths[race][time, run, mode, pathway]``."""
    if closed_forms(request):
        return by_kind(request, paths, clock)
    spectra = [module_spectrum(part) for part in request.parts]
    maps = [_diagonal_maps(modes, path[..., 0]) for modes, path in zip(spectra, paths, strict=True)]
    return from_maps(request, maps, clock)


def by_kind(
    request: Request, paths: list[FloatArray], clock: Clock, kind: IntArray = _ONE_OF_EACH
) -> Trajectory:
    """As ``measure``, for a compositional dataset: modes of a kind divide alike among blocks."""
    modules = closed_forms(request)
    weight = modules[0].counts.astype(float)[kind] / np.bincount(kind)[kind]  # modes stood for
    losses = _unwritten_loss(request, modules)
    for (gains, targets), path in zip(races(request, kind), paths, strict=True):
        losses = losses + ((targets[:, 0] - (gains * path).sum(axis=-1)) ** 2 @ weight).T / 2

    own = np.concatenate(paths, axis=-1).transpose(3, 1, 0, 2)  # [module, run, time, mode]
    squares, entries = [], []
    for module, path in zip(modules, own, strict=True):
        # Each π² divides among the blocks as u² and v² do.
        shares = _shares(module.output_power)[kind], _shares(module.input_power)[kind]
        squares.append(np.einsum("rtm,m,mo,mi->rtoi", path**2, weight, *shares))
        members = np.reshape([np.isin(kind, entry) for entry in module.entries()], (-1, len(kind)))
        entries.append(path @ _shares(members * weight).T)

    test_loss = None
    if request.test is not None:
        test_loss = from_maps(request, _walsh_maps(request, own, kind, weight), clock).test_loss
    # A new dataset has built no matrices, so the result does not hold on to the examples.
    bare = replace(request, data=replace(request.data), test=None)  # type: ignore[type-var]
    return Trajectory(
        clock.epochs,
        losses,
        np.sqrt(np.sum(squares, axis=0)),
        tuple(entries),
        test_loss=test_loss,
        settings=request.settings("predict", flow=clock.flow),
        _find_map=partial(_last_map, bare, own[:, :, -1:].copy(), kind, weight),
    )


def _unwritten_loss(request: Request, modules: Sequence[Kinds]) -> FloatArray:
    """The loss on the outputs that no module writes to."""
    (whole,) = Network().modules(request.data)
    everything = Kinds.of(Part(request.data, whole))
    assert everything is not None
    written = np.any([module.output_power > 0 for module in modules], axis=0)
    unwritten = (everything.output_power * ~written).sum(axis=1)
    return np.asarray(everything.counts.astype(float) @ unwritten / 2)


def _shares(power: FloatArray) -> FloatArray:
    """Each row as fractions of its sum."""
    total = power.sum(axis=1, keepdims=True)
    return np.asarray(power / np.where(total > 0, total, 1))


def _walsh_maps(
    request: Request, own: FloatArray, kind: IntArray, weight: FloatArray
) -> list[Maps]:
    """Each module's maps, from the strengths ``own[module, run, time, followed mode]``."""
    maps = []
    for module, path in zip(closed_forms(request), own, strict=True):
        copies = np.where(module.singular_values[kind] > 0, weight, 0).astype(int)
        maps.append(_diagonal_maps(module.spectrum(), np.repeat(path, copies, -1).swapaxes(0, 1)))
    return maps


def _last_map(request: Request, own: FloatArray, kind: IntArray, weight: FloatArray) -> FloatArray:
    """The whole map at one epoch. It is built only when asked for, since it may be vast."""
    request.require_room(math.prod(request.data.widths))
    maps = [next(module) for module in _walsh_maps(request, own, kind, weight)]
    return whole_map(request.modules, maps, request.data)


def _diagonal_maps(modes: Spectrum, path: FloatArray) -> Maps:
    """W = U diag(π) Vᵀ, for the strengths ``path[time, run, mode]``."""
    for now in path:
        yield modes.output_vectors * now[:, None] @ modes.input_vectors.T


def from_maps(request: Request, maps: Sequence[Maps], clock: Clock) -> Trajectory:
    """Measure a prediction that gives each module's map at each recorded epoch."""
    data, test = request.data, request.test
    spectra = [module_spectrum(part) for part in request.parts]
    shape = (request.init.runs, len(clock.epochs))
    losses, test_losses, norms = np.empty(shape), np.empty(shape), np.empty((*shape, 2, 2))
    paths = tuple(np.empty((*shape, len(modes.multiplicities))) for modes in spectra)
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported as an error
        for time, own_maps in enumerate(zip(*maps, strict=True)):
            whole = whole_map(request.modules, own_maps, data)
            losses[:, time] = loss(data.inputs @ flip(whole), data.targets)
            norms[:, time] = block_norms(whole, data)
            for path, own, modes in zip(paths, own_maps, spectra, strict=True):
                path[:, time] = strengths(own, modes)
            if test is not None:
                test_losses[:, time] = loss(test.inputs @ flip(whole), test.targets)
    return Trajectory(
        clock.epochs,
        losses,
        norms,
        paths,
        final_map=whole,
        test_loss=None if test is None else test_losses,
        settings=request.settings("predict", flow=clock.flow),
    )
