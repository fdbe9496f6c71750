"""Iterated learning with any torch module."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from torch import nn
from torch.optim import Optimizer

from systematicity._guards.arguments import instance, integer, integers
from systematicity._guards.memory import require_floats
from systematicity._runs.progress import progress
from systematicity._torch.models import build, build_each, require_variety
from systematicity.problem.datasets import Dataset, columns_of
from systematicity.problem.lineages import Channel, accept_channel, heard, lessons_of
from systematicity.problem.starts import random_stream
from systematicity.torchnet.descent import learn, rehearse
from systematicity.torchnet.recipes import Recipe, squared
from systematicity.torchnet.results import Chain


def iterate(
    make_model: Callable[[], nn.Module],
    data: Dataset,
    *,
    optimizer: Callable[[list[nn.Parameter]], Optimizer],
    epochs: int,
    generations: int,
    seeds: Iterable[int] = (0,),
    minibatch: int | None = None,
    bottleneck: int | None = None,
    transmit: Channel | None = None,
) -> Chain:
    """Pass a language down generations of new networks, each of which learns its parent's outputs.

    Generation 0 learns the targets of ``data``. With linear layers that have no biases, and plain
    ``torch.optim.SGD``, this is ``linear.iterate`` from the same weights.

    Parameters
    ----------
    make_model, data, optimizer, minibatch
        As for :func:`train`. The loss is the squared error.
    epochs
        Every learner's training time.
    generations
        How many learners a lineage has.
    seeds
        One independent lineage is run for each. Its first learner is that of :func:`train`.
    bottleneck, transmit
        As for ``linear.iterate``, and a seed gives the same lessons here as there.

    Returns
    -------
    Chain
        Each learner's language when its training stopped, and the last learners.

    Examples
    --------
    With a life that gets half of the way, each generation halves the language.

    >>> from functools import partial
    >>> import torch
    >>> from systematicity import linear, torchnet
    >>> def silent():
    ...     layer = torch.nn.Linear(1, 1, bias=False)
    ...     torch.nn.init.zeros_(layer.weight)
    ...     return layer
    >>> data, sgd = linear.Dataset([1], [8]), partial(torch.optim.SGD, lr=0.5)
    >>> torchnet.iterate(silent, data, optimizer=sgd, epochs=1, generations=3).languages.ravel()
    array([4., 2., 1.])
    """
    recipe, seeds = Recipe(optimizer, squared, minibatch), integers("seeds", seeds)
    life, generations = (
        np.array([integer("epochs", epochs)]),
        integer("generations", generations, 1),
    )
    shown, channel = accept_channel(instance("data", data, Dataset), bottleneck, transmit)
    size = len(seeds) * generations * (data.targets.size + shown)
    require_floats(size, "This chain", "use fewer seeds or generations")
    learners = build_each(make_model, seeds, copies=2, other_bytes=0, way_out="use fewer seeds")
    if (minibatch or shown) >= shown == data.examples and transmit is None:
        require_variety(learners, partial(rehearse, recipe, data))

    languages = np.empty((len(seeds), generations, *data.targets.shape))
    lessons = np.stack([lessons_of(seeds, g, data, shown) for g in range(generations)], axis=1)
    language = np.broadcast_to(data.targets, languages[:, 0].shape)
    for generation in progress(range(generations), "generations"):
        if generation > 0:
            births = (int(random_stream(seed, generation).integers(2**32)) for seed in seeds)
            learners = [build(make_model, birth) for birth in births]
            language = heard(transmit, language, seeds, generation) if transmit else language
        for run, (learner, rows) in enumerate(zip(learners, lessons[:, generation], strict=True)):
            lesson = Dataset(data.inputs[rows], language[run, rows])
            [[_, speech]], settings = learn(learner, recipe, [lesson, data], life)
            languages[run, generation] = speech.outputs
        language = languages[:, generation].copy()

    networks = tuple(learner.network for learner in learners)
    settings |= {"method": "torchnet.iterate", "data": repr(data), "epochs": int(life[0])}
    settings |= {"bottleneck": shown, "transmit": channel or "none"}
    return Chain(seeds, languages, lessons, networks, settings, _columns=columns_of(data))
