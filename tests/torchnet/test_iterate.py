from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from systematicity import linear, torchnet

CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
INPUTS, OUTPUTS = CARS.widths
SGD = partial(torch.optim.SGD, lr=0.1)
FIRST, SECOND = (np.random.default_rng(0).normal(0, 0.1, s) for s in [(7, INPUTS), (OUTPUTS, 7)])


def two_layers():
    network = nn.Sequential(nn.Linear(INPUTS, 7, False), nn.Linear(7, OUTPUTS, False))
    network[0].weight.data, network[1].weight.data = torch.tensor(FIRST), torch.tensor(SECOND)
    return network


def noisy(language, rng):
    return language + rng.normal(0, 0.1, language.shape)


@pytest.mark.parametrize(
    ("seeds", "channel"),
    [([4], {}), ([4, 1], {"bottleneck": 5}), ([4, 1], {"bottleneck": 6, "transmit": noisy})],
)
def test_linear_layers_give_the_chain_of_the_numpy_simulation(seeds, channel):
    init = linear.Weights([[np.stack([w] * len(seeds)) for w in (FIRST, SECOND)]], seeds=seeds)
    how = {"epochs": 30, "generations": 4, **channel}
    ours = torchnet.iterate(two_layers, CARS, optimizer=SGD, seeds=seeds, **how)
    theirs = linear.iterate(linear.Network(2, 7), CARS, init=init, learning_rate=0.1, **how)
    assert_allclose(ours.languages, theirs.languages, atol=1e-12)
    assert_array_equal(ours.lessons, theirs.lessons)
    assert_allclose(ours.tag_share(CARS), theirs.tag_share(CARS), atol=1e-12)
    assert ours.to_xarray().languages.dims == theirs.to_xarray().languages.dims


def test_each_learner_is_new_and_a_lineage_depends_on_its_seed_alone():
    model = partial(nn.Linear, INPUTS, OUTPUTS)
    chain = partial(torchnet.iterate, model, CARS, optimizer=SGD, epochs=0, generations=3)
    both, alone = chain(seeds=[0, 1]), chain(seeds=[1])
    assert_array_equal(both.languages[1], alone.languages[0])
    assert len(np.unique(both.languages[:, :, 0, 0])) == 6
    first = torchnet.train(model, CARS, optimizer=SGD, epochs=0, seeds=[1])
    assert_array_equal(alone.languages[0, 0], first.outputs[0, 0])


def test_lineages_that_would_be_one_are_refused():
    with pytest.raises(ValueError, match="would be one run"):
        torchnet.iterate(two_layers, CARS, optimizer=SGD, epochs=1, generations=2, seeds=[0, 1])


@pytest.mark.parametrize(("n_x", "k_x", "r"), [(3, 1, 2), (4, 3, 0.5)])
def test_the_tags_share_of_one_layer_is_the_formula(n_x, k_x, r):
    data = linear.CompositionalDataset(n_x, 2, k_x, 1, r)

    def silent():
        layer = nn.Linear(*data.widths, bias=False).double()
        nn.init.zeros_(layer.weight)
        return layer

    run = torchnet.train(silent, data, optimizer=SGD, epochs=[20])
    assert_allclose(run.tag_share(data), k_x * r**2 / (2**n_x + k_x * r**2), rtol=1e-12)
