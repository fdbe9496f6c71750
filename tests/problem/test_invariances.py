"""What the maths says cannot matter must not: units, offsets, precision, batches and sizes."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from systematicity import linear, relu
from systematicity.linear import Dataset, Gaussian, Module, Network, Weights

pytestmark = pytest.mark.filterwarnings("error")
seeds = pytest.mark.parametrize("seed", range(5))


def rank(data):
    """Whitened inputs have variance 1 in some directions, and 0 in the rest."""
    variances = np.linalg.eigvalsh(data.inputs.T @ data.inputs / data.examples)
    assert_allclose(variances, variances.round().clip(0, 1), atol=1e-5)
    return int(variances.round().sum())


def fitted(seen, unseen):
    """What least squares says for new inputs. On whitened data that is one step of size 1."""
    zero = Weights([np.zeros(seen.widths[::-1])])
    run = linear.train(Network(1), seen.whitened(), init=zero, learning_rate=1, epochs=1)
    return run.outputs_for(unseen.whitened(like=seen))[0]


def shares(rng):
    """Three shares that sum to 1, and a column of ones: rank 3."""
    return np.column_stack([rng.dirichlet([2, 2, 2], 40), np.ones(40)])


@seeds
@pytest.mark.parametrize("copies", [0, 2])
@pytest.mark.parametrize("decades", [2, 5, 8, 20])
def test_a_whitened_fit_does_not_depend_on_the_units_of_the_columns(seed, copies, decades):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(50, 5)), rng.normal(size=(50, 2))
    x = np.hstack([x, x @ rng.normal(size=(5, copies))])
    rescaled = Dataset(x * 10 ** rng.uniform(-decades, decades, 5 + copies), y)
    assert rank(rescaled.whitened()) == 5
    assert_allclose(fitted(*rescaled.split(40)), fitted(*Dataset(x, y).split(40)), atol=1e-5)


@seeds
def test_a_whitened_fit_with_a_bias_does_not_depend_on_where_a_clock_starts(seed):
    rng = np.random.default_rng(seed)
    day, other = rng.uniform(0, 864e11, 50), rng.normal(size=50)  # in nanoseconds
    y = other + day / 864e11
    stamped = Dataset(np.column_stack([day + 1.7e18, other, np.ones(50)]), y)
    assert_allclose(fitted(*stamped.split(40)), stamped.split(40)[1].targets, atol=1e-6)


@seeds
@pytest.mark.parametrize(
    ("rounded", "precision"),
    [
        (lambda x: x.astype(np.float32), 1e-6),
        (lambda x: np.column_stack([x[:, :3].astype(np.float32), np.ones(len(x))]), 1e-6),
        (lambda x: torch.tensor(x).float(), 1e-6),
        (lambda x: x.astype(np.float16), 1e-3),
        (lambda x: torch.tensor(x).bfloat16(), 1e-2),
    ],
)
def test_round_off_does_not_become_a_feature(seed, rounded, precision):
    rng = np.random.default_rng(seed)
    x = shares(rng)
    y, unseen = x[:, 0] + rng.normal(0, 0.1, 40), Dataset([[0.33, 0.33, 0.33, 1]], [0])
    seen = Dataset(rounded(x), y).subset(range(40))
    assert rank(seen.whitened()) == rank(seen.whitened().whitened()) == 3
    assert_allclose(fitted(seen, unseen), fitted(Dataset(x, y), unseen), atol=precision)


@seeds
def test_a_faint_feature_is_not_taken_for_round_off(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 60))
    for x in (np.float32([a, a + 1e-4 * b]), np.float32([a, 1e-12 * b]), [a, a + 1e-9 * b]):
        assert rank(Dataset(np.transpose(x), b).whitened()) == 2
    counter = np.float32([10**7 + np.arange(60) % 2, np.ones(60)])  # whole numbers are exact
    assert rank(Dataset(counter.T, b).whitened()) == 2


@pytest.mark.parametrize("examples", [1000, 1001])  # more than 1,000 are condensed
@pytest.mark.parametrize("offset", [0, 1e2, 1e4, 1e7, 1e8])
def test_the_loss_does_not_depend_on_an_offset_that_a_bias_takes_up(examples, offset):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=examples), np.ones(examples)])
    y = x[:, 0] + rng.normal(0, 0.1, examples)
    data, start = Dataset(x, y + offset), Weights([[[0, offset]]])
    run = linear.train(Network(1), data, init=start, learning_rate=0.5, epochs=[60], test=data)
    least = np.linalg.lstsq(x, y, rcond=None)[1][0] / (2 * examples)
    assert_allclose([run.loss[0, 0], run.test_loss[0, 0]], least, rtol=1e-6)


@seeds
@pytest.mark.parametrize("net", [Network(1), Network(3, 4), Network(2, 9, "input_partitioned")])
def test_repeating_every_example_changes_nothing(seed, net):
    rng = np.random.default_rng(seed)
    examples = rng.integers(3, 20)  # with the fewest, the columns depend on each other
    few = Dataset(rng.normal(size=(examples, 4)), rng.normal(size=(examples, 3)), 2, 1)
    many = few.subset(np.tile(range(examples), 400))
    how = dict(init=Gaussian(0.3, [seed]), learning_rate=0.05, epochs=30)
    assert_allclose(linear.train(net, many, **how).loss, linear.train(net, few, **how).loss, 1e-9)
    chains = [linear.iterate(net, data, **how, generations=2) for data in (many, few)]
    assert_allclose(chains[0].final_map, chains[1].final_map, atol=1e-9)


@pytest.mark.parametrize("shared", [False, True])
def test_a_flow_does_not_depend_on_which_solver_its_size_selects(shared):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 10)) * np.geomspace(1, 3, 10), rng.normal(size=(30, 10))
    net = Network(2, 1, [Module(range(10), range(10))] * (1 + shared))
    how = dict(init=linear.Orthogonal(0.1), learning_rate=0.1, epochs=[1, 3, 10], flow=True)
    idle = 1 + 91 * shared  # outputs that are always 0 take the map past the solver's limit
    wider = Network(2, 1, [Module(range(10), range(10 + idle))] * (1 + shared))
    padded = Dataset(x, np.pad(y, [(0, 0), (0, idle)]))
    small, large = linear.predict(net, Dataset(x, y), **how), linear.predict(wider, padded, **how)
    assert_allclose(large.loss, small.loss, rtol=1e-7)


CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
METHODS = [
    linear.train,
    relu.train,
    *(partial(predict, extrapolate=True) for predict in (linear.predict, relu.predict)),
]


def random_network(rng):
    architecture = rng.choice(["dense", "input_partitioned", "output_partitioned"])
    return Network(rng.integers(1, 3), 12, str(architecture))


@seeds
@pytest.mark.parametrize("method", METHODS)
def test_a_run_depends_neither_on_its_neighbours_nor_on_what_is_recorded(seed, method):
    rng = np.random.default_rng(seed)
    net, chosen = random_network(rng), rng.choice(1000, 6, replace=False)
    one, times = rng.integers(6), np.sort(rng.choice(61, 3, replace=False))
    extras = {"record_maps": True, "record_weights": True} if method is linear.train else {}
    call = partial(method, net, CARS, learning_rate=0.1)
    among = call(init=Gaussian(0.01, chosen), epochs=60, test=CARS.subset([0]), **extras)
    alone = call(init=Gaussian(0.01, [chosen[one]]), epochs=times)
    assert_allclose(alone.loss[0], among.loss[one, times], rtol=1e-9)


@seeds
def test_a_lineage_depends_neither_on_its_neighbours_nor_on_what_is_recorded(seed):
    rng = np.random.default_rng(seed)
    net, chosen, lives = random_network(rng), rng.choice(1000, 4, False), rng.integers(20, 60, 4)

    def noisy(language, rng):
        return rng.normal(language, 0.1)

    how = {"learning_rate": 0.1, "generations": 3, "bottleneck": 6, "transmit": noisy}
    call = partial(linear.iterate, net, CARS, **how)
    among = call(init=Gaussian(0.01, chosen), lifetimes=lives, record_maps=True)
    alone = call(init=Gaussian(0.01, chosen[2:3]), epochs=lives[2])
    assert_allclose(alone.languages[0], among.languages[2], atol=1e-10)


def shouting(language, rng):
    language *= 2
    return language


@seeds
@pytest.mark.parametrize("method", [*METHODS, partial(linear.iterate, transmit=shouting)])
def test_nothing_that_the_caller_passed_in_changes(seed, method):
    rng = np.random.default_rng(seed)
    x, y = pd.DataFrame(rng.normal(size=(6, 3))), pd.DataFrame(rng.normal(size=(6, 2)))[::-1]
    raw, layers, mask = x.to_numpy(copy=True), [rng.normal(size=(2, 3))], x[0] > x[0].min()
    tables = pickle.dumps((x, y, raw, layers, mask))
    data, test = Dataset(x, y, 2, 1).subset(mask).whitened(), Dataset(x[[2, 0, 1]], y)
    Dataset(raw, y)
    init = Gaussian() if method is METHODS[3] else Weights(layers)
    chained = "transmit" in getattr(method, "keywords", ())
    how = {"generations": 2, "epochs": 5} if chained else {"test": test, "epochs": np.arange(5)}
    arguments = pickle.dumps((data, init, how))
    result = method(Network(1), data, init=init, learning_rate=0.1, **how)
    if hasattr(result, "tag_share"):
        result.tag_share(data)
    assert pickle.dumps((data, init, how)) == arguments
    assert pickle.dumps((x, y, raw, layers, mask)) == tables  # nor have they become read-only


def test_a_dataset_does_not_depend_on_how_torch_holds_it():
    rows = torch.eye(2, requires_grad=True)
    for inputs in (rows.to_sparse(), list(rows), rows.bfloat16()):
        assert Dataset(inputs, [1, 2]).inputs.tolist() == [[1, 0], [0, 1]]


def test_a_modes_strength_does_not_depend_on_how_torch_holds_its_numbers():
    how = {"depth": 2, "learning_rate": 0.1, "epochs": 5}
    values = torch.tensor([1.0, 2.0], requires_grad=True)
    expected = linear.mode_strength([1, 2], 1, 0.1, **how)
    for held in (values, list(values), values.to_sparse()):
        assert_allclose(linear.mode_strength(held, 1, 0.1, **how), expected)
