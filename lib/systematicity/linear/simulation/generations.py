"""Iterated learning: each network learns from the outputs of the one before."""

from collections.abc import Iterable

import numpy as np

from systematicity._guards.arguments import flag, integer
from systematicity._guards.arrays import FloatArray, IntArray, flip
from systematicity._guards.memory import require_floats
from systematicity._runs.progress import progress
from systematicity.linear.simulation.descent import Descent, condensed
from systematicity.problem.datasets import Dataset
from systematicity.problem.lineages import Channel, accept_channel, heard, lessons_of
from systematicity.problem.modes import row_space, strengths
from systematicity.problem.networks import Network, whole_map
from systematicity.problem.requests import Request, accept
from systematicity.problem.results import Chain, block_norms
from systematicity.problem.starts import Start


def iterate(
    net: Network,
    data: Dataset,
    *,
    init: Start,
    learning_rate: float,
    epochs: int | Iterable[int] | None = None,
    generations: int,
    lifetimes: Iterable[int] | None = None,
    bottleneck: int | None = None,
    transmit: Channel | None = None,
    record_maps: bool = False,
) -> Chain:
    """Pass a language down generations of learners: generation g + 1 learns Y = X W_gᵀ.

    Generation 0 learns the targets of ``data``. See :doc:`/book/iterated-learning`.

    Parameters
    ----------
    net, data, learning_rate
        As for :func:`train`.
    init
        How every learner starts, with one independent lineage for each run. A :class:`Gaussian`
        start is drawn afresh for each learner. Any other is the same for all of them, and an
        :class:`Aligned` one lies on the modes of ``data``.
    epochs
        Every learner's training time. A sequence means ``lifetimes`` here, and not the epochs to
        record, as it does in :func:`train`.
    generations
        How many learners a lineage has.
    lifetimes
        In place of ``epochs``, one training time for each lineage.
    bottleneck
        A transmission bottleneck: each learner is shown only this many examples, freshly drawn,
        and then speaks about all of them.
    transmit
        ``transmit(language, rng)`` is what the next learner hears when its parent says
        ``language``, a table ``[example, output]``. It is called for each lineage, before any
        bottleneck, with a NumPy generator that the lineage's seed decides (or its position, if
        the start has no seeds). The chain records what was said, not what was heard.
    record_maps
        Keep every learner's map.

    Returns
    -------
    Chain
        Each learner's language, block norms and mode strengths when its training stopped.

    Examples
    --------
    With split outputs and a short life, the words last and the names fade.

    >>> from systematicity import linear
    >>> net = linear.Network(2, 32, "output_partitioned")
    >>> data, init = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Gaussian(1e-3)
    >>> chain = linear.iterate(net, data, init=init, learning_rate=0.1, epochs=85, generations=9)
    >>> np.linalg.norm(chain.block_norms[0, -1], axis=1).round(1)
    array([1.2, 0. ])

    A listener who rounds what she hears restores the words to full strength.

    >>> how = dict(init=init, learning_rate=0.1, epochs=85, generations=9)
    >>> chain = linear.iterate(net, data, **how, transmit=lambda language, rng: language.round())
    >>> chain.languages[0, -1, 0, :2].round()
    array([1., 1.])
    """
    asked = accept(net, data, init, learning_rate)
    generations = integer("generations", generations, 1)
    shown, channel = accept_channel(data, bottleneck, transmit)
    if bottleneck is not None and init.seeds is None:
        raise ValueError(
            "bottleneck draws its examples from seeds: use a Gaussian init, or Weights with seeds"
        )
    request = condensed(asked) if bottleneck is None and transmit is None else asked
    learners, (inputs, outputs) = (init.runs, generations), data.widths
    request.require_room(3 * outputs * inputs + (bottleneck is not None) * 6 * shown * inputs)
    kept = 4 + shown + outputs * (data.examples + flag("record_maps", record_maps) * inputs)
    require_floats(init.runs * generations * kept, "This chain", "use fewer seeds or generations")
    lives = _lifetimes(epochs, lifetimes, init.runs)

    norms = np.empty((*learners, 2, 2))
    languages = np.empty((*learners, data.examples, outputs))
    lessons = np.tile(np.arange(shown), (*learners, 1))
    maps = np.empty((*learners, outputs, inputs)) if record_maps else None
    spectra = [part.spectrum for part in request.parts]
    paths = tuple(np.empty((*learners, len(modes.multiplicities))) for modes in spectra)

    language = np.broadcast_to(request.data.targets, (init.runs, *request.data.targets.shape))
    for generation in progress(range(generations), "generations"):
        if transmit is not None and generation > 0:
            language = heard(transmit, language, init.seeds or range(init.runs), generation)
        rows = None
        if bottleneck is not None:
            rows = lessons[:, generation] = lessons_of(init.seeds or (), generation, data, shown)
        own_maps = _learn(_learner(request, generation, language, rows), lives)
        learned = whole_map(request.modules, own_maps, data)
        language = request.data.inputs @ flip(learned)

        norms[:, generation] = block_norms(learned, data)
        languages[:, generation] = data.inputs @ flip(learned)
        for path, own, modes in zip(paths, own_maps, spectra, strict=True):
            path[:, generation] = strengths(own, modes)
        if maps is not None:
            maps[:, generation] = learned

    settings = asked.settings("iterate", bottleneck=bottleneck and shown, transmit=channel)
    return Chain(
        norms,
        languages,
        lessons,
        maps,
        epochs=lives,
        mode_strengths=paths,
        final_map=learned,
        settings=settings,
    )


def _lifetimes(epochs: object, lifetimes: object, runs: int) -> IntArray:
    """The training time of each lineage."""
    if (epochs is None) == (lifetimes is None):
        raise TypeError("give either epochs, for every learner, or lifetimes, one for each lineage")
    name, given = ("epochs", epochs) if lifetimes is None else ("lifetimes", lifetimes)
    times = list(given) if isinstance(given, Iterable) else [given] * runs
    if len(times) != runs:
        raise ValueError(
            f"{name} has {len(times)} times for {runs} lineages: give one, or one for each seed"
        )
    return np.array([integer(name, time) for time in times])


def _learner(
    request: Request, generation: int, language: FloatArray, rows: IntArray | None
) -> Descent:
    """A new learner for each lineage, about to learn these ``rows`` of its parent's language."""
    inputs = request.data.inputs
    if generation == 0 or rows is not None:
        request.require_stable(rows)
    if rows is None:
        spaces = [part.space for part in request.parts]  # the same in every generation
    else:
        spaces = [row_space(part.inputs[rows]) for part in request.parts]
        inputs, language = inputs[rows], np.take_along_axis(language, rows[..., None], axis=1)
    return Descent(request, request.initial_weights(generation), inputs, language, spaces)


def _learn(descent: Descent, lifetimes: IntArray) -> list[FloatArray]:
    """Each module's map ``[run, output, input]``, at the end of that run's own life."""
    stops = np.unique(lifetimes)
    final = [[layer.copy() for layer in module] for module in descent.layers]
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported as an error
        for stop, layers in zip(stops, descent.course(stops), strict=True):
            ending = lifetimes == stop
            for kept, module in zip(final, layers, strict=True):
                for kept_layer, layer in zip(kept, module, strict=True):
                    kept_layer[ending] = layer[0, ending]
        descent.require_descended(final)
    return descent.maps(final)
