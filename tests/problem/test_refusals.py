"""A number that means nothing is not returned, and a rough one warns at the caller's own line."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import Diverged, linear, relu
from systematicity.linear import Dataset, Gaussian, Module, Network

pytestmark = pytest.mark.filterwarnings("error")
CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
HOW = {"init": Gaussian(), "learning_rate": 0.1, "epochs": 3}


@contextlib.contextmanager
def warns(match):
    with pytest.warns(RuntimeWarning, match=match) as caught:
        yield
    assert {warning.filename for warning in caught} == {__file__}


def one_generation(*problem, **how):
    return linear.iterate(*problem, **how, generations=1)


SIMULATORS = [linear.train, one_generation, relu.train]


@pytest.mark.parametrize("method", [*SIMULATORS, linear.predict, relu.predict])
@pytest.mark.parametrize("architecture", ["dense", "input_partitioned"])
def test_an_unstable_rate_in_one_layer_is_refused_before_the_loss_has_risen(method, architecture):
    net = Network(1, architecture=architecture)
    method(net, CARS, init=Gaussian(), learning_rate=1.33, epochs=100)  # the edge is 2/δ = 4/3
    with pytest.raises(Diverged, match=r"learning_rate=1.34: use one below 1.33"):
        method(net, CARS, init=Gaussian(), learning_rate=1.34, epochs=1)


@pytest.mark.parametrize("method", [*SIMULATORS, relu.predict])
def test_modules_add_their_curvatures_only_where_they_share_an_output(method):
    data, how = Dataset([[1, 1]], [[1, 1]]), HOW | {"learning_rate": 1.01}
    method(Network(1, 1, [Module([0], [0]), Module([1], [1])]), data, **how)
    with pytest.raises(Diverged, match="use one below 1,"):
        method(Network(1, 1, [Module([0], [0]), Module([1], [0, 1])]), data, **how)


def test_a_bottleneck_can_make_a_rate_unstable():
    how = HOW | {"learning_rate": 1, "generations": 1}
    linear.iterate(Network(1), CARS, **how)
    with pytest.raises(Diverged, match=r"below 0\.286"):  # one car has a squared length of 7
        linear.iterate(Network(1), CARS, **how, bottleneck=1)


def test_one_shallow_mode_at_an_unstable_rate():
    with pytest.raises(Diverged, match="below 1,"):
        linear.mode_strength(2, 2, 1, depth=1, learning_rate=1.01, epochs=1)


@pytest.mark.parametrize("method", SIMULATORS)
def test_a_loss_that_ends_above_its_start(method):
    start = linear.Weights([[[0.5]], [[0.5]]])  # one step takes the map from 0.25 to 2.6
    with pytest.raises(Diverged):
        method(Network(2, 1), Dataset([1], [1]), init=start, learning_rate=3, epochs=1)


def test_whether_a_run_diverges_does_not_depend_on_what_is_recorded():
    """One wide layer throws the loss far up, which shrinks that layer until the steps settle."""
    how = {"init": linear.Weights([[[1e-3]], [[1.6]]]), "learning_rate": 1}
    whole = linear.train(Network(2, 1), Dataset([1], [0]), **how, epochs=100).loss[0]
    last = linear.train(Network(2, 1), Dataset([1], [0]), **how, epochs=[100]).loss[0]
    assert whole.max() > 1e4 * whole[0] > 1e8 * whole[-1]
    assert whole[-1] == last[0]


def test_the_kernel_limit_near_its_stable_rate():
    net, init = Network(2, 1000), Gaussian(0.1)
    edge = 2 * CARS.examples / np.linalg.eigvalsh(10 * relu.kernel(CARS.inputs))[-1]
    relu.predict(net, CARS, init=init, learning_rate=0.7 * edge, epochs=5)
    with warns("85% of the largest stable"):
        relu.predict(net, CARS, init=init, learning_rate=0.85 * edge, epochs=5)
    with pytest.raises(ValueError, match="95% of the largest stable"):
        relu.predict(net, CARS, init=init, learning_rate=0.95 * edge, epochs=5)


def test_an_orthogonal_start_for_relu_units():
    with pytest.raises(TypeError, match="shut for good"):
        relu.train(Network(2, 100), CARS, **HOW | {"init": linear.Orthogonal()})


def test_round_off_that_arithmetic_in_float64_has_disguised():
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 40).astype(np.float32)
    inputs = np.column_stack([shares, np.ones(40)]) / 3
    unseen = np.array([[0.33, 0.33, 0.33, 1]]) / 3
    with pytest.raises(ValueError, match="further out than the training set's"):
        Dataset(unseen, [0]).whitened(like=Dataset(inputs, shares))
    mended = Dataset(unseen, [0]).whitened(like=Dataset(np.float32(inputs), shares))
    assert abs(mended.inputs).max() < 2


def test_a_true_outlier_is_no_round_off():
    assert_allclose(Dataset([1e6], [0]).whitened(like=Dataset([-2, 2], [0, 0])).inputs, 5e5)


@pytest.mark.parametrize(("depth", "init"), [(1, Gaussian(1e-30)), (2, linear.Orthogonal())])
def test_a_flow_that_cannot_see_a_small_column_beside_a_vast_one(depth, init):
    small = np.array([1.0, -1, 1, -1])
    how = {"init": init, "learning_rate": 1, "epochs": [100], "flow": True}
    law = linear.predict(Network(depth), Dataset(np.c_[np.full(4, 1e3), small], small), **how)
    assert law.loss[0, 0] < 1e-10
    with pytest.raises(ValueError, match="inputs of size 1 are lost"):
        linear.predict(Network(depth), Dataset(np.c_[np.full(4, 1.7e18), small], small), **how)


def test_a_mask_of_zeros_and_ones():
    data = Dataset([5, 6, 7], [0, 0, 0])
    with pytest.raises(ValueError, match=r"np.array\(rows, bool\)"):
        data.subset([1, 0, 1])
    assert_array_equal(data.subset(np.array([1, 0, 1], bool)).inputs, [[5], [7]])
    assert_array_equal(data.subset([0, 1]).subset([1, 0, 1]).inputs, [[6], [5], [6]])


@pytest.mark.parametrize("init", [linear.Aligned(), linear.Orthogonal(), Gaussian()])
def test_a_prediction_for_a_very_late_epoch_stops_when_learning_does(init):
    law = linear.predict(Network(), CARS, init=init, learning_rate=0.1, epochs=[0, 10**10])
    assert_allclose(law.outputs_for(CARS)[0], CARS.targets, atol=1e-9)


def test_a_prediction_that_would_take_days_is_refused():
    with pytest.raises(ValueError, match="use flow=True"):
        linear.mode_strength(1, 1, 1e-4, depth=2, learning_rate=1e-9, epochs=[10**10])
