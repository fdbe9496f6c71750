"""The tags' share of the words, against its closed forms and against its definition."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import linear, relu
from systematicity.linear import CompositionalDataset, Dataset, Gaussian, Network

pytestmark = pytest.mark.filterwarnings("error")
CARS = CompositionalDataset(3, 2, 1, 1, 2)
SETTINGS = [(3, 2, 1, 1, 2), (4, 1, 3, 0, 0.9), (2, 2, 2, 3, 1.3), (3, 1, 0, 1, 2)]
HOW = {"init": Gaussian(1e-12, [0, 1]), "learning_rate": 0.1, "epochs": 200}


def formula(data, examples):
    tags = data.k_x * data.r**2
    return tags / (examples + tags)


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "method", [linear.train, linear.predict, relu.train, partial(linear.iterate, generations=2)]
)
def test_one_layer_has_the_books_share(setting, method):
    data = CompositionalDataset(*setting)
    share = method(Network(1), data, **HOW).tag_share(data)
    assert_allclose(share, [formula(data, data.examples)] * 2, atol=1e-10)  # the start is 1e-12


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("method", [linear.train, linear.predict])
def test_so_has_a_deep_network_long_before_it_has_finished(setting, method):
    data = CompositionalDataset(*setting)
    run = method(Network(3), data, init=linear.Aligned(0.01), learning_rate=0.1, epochs=10)
    assert_allclose(run.tag_share(data), [formula(data, data.examples)], atol=1e-12)


@pytest.mark.parametrize("train", [linear.train, relu.train])
def test_words_that_cannot_see_the_tags_owe_them_nothing(train):
    run = train(Network(2, 8, "fully_partitioned"), CARS, **HOW | {"init": Gaussian(0.1)})
    assert_array_equal(run.tag_share(CARS), [0])


@pytest.mark.parametrize("architecture", ["dense", "input_partitioned"])
def test_for_relu_units_it_is_the_definition(architecture):
    silenced = Dataset(CARS.inputs * (np.arange(11) < 3), CARS.targets)
    how = HOW | {"init": Gaussian(0.2, range(3)), "test": silenced}
    run = relu.train(Network(3, 9, architecture), CARS, **how)
    with_tags, without = (
        np.sum(said[:, -1, :, :2] * CARS.targets[:, :2], axis=(1, 2))
        for said in (run.outputs, run.test_outputs)
    )
    assert_allclose(run.tag_share(CARS), 1 - without / with_tags)
    assert_allclose(run.outputs_for(silenced), run.test_outputs[:, -1])  # whose blocks differ


def test_after_whitening_the_tags_are_silenced_as_the_data_have_them():
    run = linear.train(Network(1), CARS.whitened(), **HOW)
    for data in (CARS, CARS.whitened()):
        assert_allclose(run.tag_share(data), 1 / 3)


def test_without_words_there_is_no_share():
    silence = linear.Weights([np.zeros((10, 11))])
    run = linear.train(Network(1), CARS, init=silence, learning_rate=0.1, epochs=0)
    assert np.isnan(run.tag_share(CARS)).all()
    with pytest.raises(ValueError, match="no words"):
        run.tag_share(Dataset(CARS.inputs, CARS.targets, 3, 0))
    with pytest.raises(ValueError, match="data has 2 outputs, but the training set has 10"):
        run.tag_share(CompositionalDataset(3, 2, 1, 0, 2))
