"""Labels win over positions: permuting a table's labelled rows or columns changes nothing."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
import xarray
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import linear, relu, torchnet
from systematicity.linear import Dataset, Gaussian, Module, Network

pytestmark = pytest.mark.filterwarnings("error")
seeds = pytest.mark.parametrize("seed", range(4))
HOW = {"init": Gaussian(0.1, [0, 1]), "learning_rate": 0.02, "epochs": [0, 30]}


def frames(rng, examples=9):
    """Inputs and targets, whose rows have the same names."""
    rows = [f"car {number}" for number in rng.permutation(examples)]
    inputs = rng.normal(size=(examples, 4)) * [1, 2, 0.5, 3]
    targets = rng.normal(size=(examples, 3))
    return pd.DataFrame(inputs, rows, list("abcd")), pd.DataFrame(targets, rows, list("xyz"))


def shuffled(rng, frame):
    """The same table, in which no row and no column has kept its place."""
    rows, columns = (np.roll(range(size), rng.integers(1, size)) for size in frame.shape)
    return frame.iloc[rows, columns]


def with_torch(data, test):
    model, descent = partial(torch.nn.Linear, 4, 3), partial(torch.optim.SGD, lr=0.02)
    return torchnet.train(model, data, optimizer=descent, epochs=[0, 30], test=test)


METHODS = [
    partial(linear.train, Network(2, 5, "output_partitioned"), **HOW),
    partial(linear.predict, Network(1), **HOW),
    partial(relu.train, Network(2, 5, "input_partitioned"), **HOW),
    partial(relu.predict, Network(1), **HOW),
    with_torch,
]


@seeds
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("whiten", [False, True])
def test_a_test_set_in_any_order_has_the_same_loss(seed, method, whiten):
    rng = np.random.default_rng(seed)
    seen, (x, y) = Dataset(*frames(rng), 2, 1), frames(rng, 5)
    by_hand, mixed = (
        Dataset(x.to_numpy(), y.to_numpy()),
        Dataset(shuffled(rng, x), shuffled(rng, y)),
    )
    tests = [mixed, mixed.whitened(like=seen)] if whiten else [mixed]
    if whiten:
        root = np.linalg.lstsq(seen.inputs, seen.whitened().inputs, rcond=None)[0]
        plain = Dataset(seen.inputs @ root, seen.targets, 2, 1)
        expected = method(plain, test=Dataset(by_hand.inputs @ root, by_hand.targets)).test_loss
    else:
        expected = method(seen, test=by_hand).test_loss
    for test in tests:
        found = method(seen.whitened() if whiten else seen, test=test).test_loss
        assert_allclose(found, expected, rtol=1e-5 if method is with_torch else 1e-10)


@seeds
def test_one_table_whitened_in_two_orders_is_whitened_alike(seed):
    rng = np.random.default_rng(seed)
    x, y = frames(rng)
    test = Dataset(shuffled(rng, x), shuffled(rng, y)).whitened()
    run = linear.train(Network(), Dataset(x, y).whitened(), **HOW, test=test)
    assert_allclose(run.test_loss, run.loss, rtol=1e-10)


@seeds
@pytest.mark.parametrize("kind", [pd.DataFrame, xarray.DataArray])
def test_targets_and_masks_follow_the_labels_of_the_rows(seed, kind):
    rng = np.random.default_rng(seed)
    x, y = frames(rng)
    mixed = shuffled(rng, y)[y.columns]
    data = Dataset(kind(x), kind(mixed))
    assert_array_equal(data.targets, y)
    assert_array_equal(Dataset(x, mixed.z).targets[:, 0], y.z)
    mask = mixed.z > mixed.z.median()
    assert_array_equal(data.whitened().subset(mask).targets, y[y.z > y.z.median()])
    one = pd.Series([True, False, False], y.index[[0, 1, 4]])
    assert_array_equal(data.subset([4, 1, 0]).subset(one).targets, y[:1])


@seeds
@pytest.mark.parametrize(
    "method", [linear.train, relu.train, partial(linear.iterate, generations=2)]
)
def test_outputs_and_the_tags_share_follow_the_names(seed, method):
    rng = np.random.default_rng(seed)
    x, y = frames(rng)
    data = Dataset(x, y, 2, 2)
    run = pickle.loads(pickle.dumps(method(Network(2, 9), data, **HOW | {"epochs": 30})))
    asked = Dataset(shuffled(rng, x).loc[x.index], np.zeros(len(x)))
    assert_allclose(run.outputs_for(asked), run.outputs_for(data), atol=1e-12)
    within_blocks = Dataset(x[list("badc")], y[list("yxz")], 2, 2)
    assert_allclose(run.tag_share(within_blocks), run.tag_share(data), rtol=1e-10)


@seeds
@pytest.mark.parametrize("train", [linear.train, relu.train])
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("copies", [1, 120])  # more than 1,000 examples are condensed
def test_a_run_goes_on_with_its_columns_in_any_order(seed, train, depth, copies):
    rng = np.random.default_rng(seed)
    x, y = frames(rng)
    net, rows = Network(depth, 6), np.tile(range(9), copies)
    data, mixed = Dataset(x, y).subset(rows), Dataset(shuffled(rng, x), shuffled(rng, y))
    for start in (train(net, data, **HOW).final_weights, HOW["init"].build(net, data)):
        how = HOW | {"init": pickle.loads(pickle.dumps(start))}
        assert_allclose(train(net, mixed, **how).loss, train(net, data, **how).loss, rtol=1e-9)


def test_going_on_with_other_names():
    x, y = frames(np.random.default_rng(0))
    net = Network(2, 3, [Module([0, 1], [0]), Module([2, 3], [1, 2])])
    first = linear.train(net, Dataset(x, y), **HOW)
    go_on = partial(linear.train, net, **HOW | {"init": first.final_weights})
    for same in (Dataset(x[list("badc")], y[list("xzy")]), Dataset(x, y.add_prefix("new "))):
        assert_allclose(go_on(same).loss[:, 0], first.loss[:, -1])
    with pytest.raises(ValueError, match=r"inputs of data and of init.*'c'"):
        go_on(Dataset(x[list("acbd")], y))  # b has moved to another module
    with pytest.raises(ValueError, match=r"targets of data and of init.*'w'"):
        go_on(Dataset(x, y.rename(columns={"z": "w"})))


def test_a_kernel_matches_its_columns():
    rng = np.random.default_rng(0)
    x, _ = frames(rng)
    assert_allclose(relu.kernel(x, shuffled(rng, x).loc[x.index]), relu.kernel(x), atol=1e-12)


X, Y = frames(np.random.default_rng(0))
SEEN, RENAMED = Dataset(X, Y), Dataset(X.rename(columns={"b": "e"}), Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *((partial(method, SEEN, test=RENAMED), "inputs of test.*'b'") for method in METHODS),
        (lambda: METHODS[0](SEEN, test=Dataset(X, Y.add_prefix("_"))), "targets of test.*'x'"),
        (lambda: METHODS[0](SEEN).outputs_for(RENAMED), "inputs of data.*'b'"),
        (lambda: RENAMED.whitened(like=SEEN), "only one has 'b'"),
        (lambda: Dataset(X[:-1], Y[1:]), f"rows of inputs and targets.*'{X.index[0]}'"),
        (lambda: Dataset(X.iloc[[0, 0, 1]], Y.iloc[[0, 1, 0]]), "a label occurs twice"),
        (lambda: Dataset(X.iloc[[0, 1, 2]], Y.iloc[[0, 1, 0]]), f"'{X.index[2]}'"),
        (lambda: Dataset(X.iloc[[0, 1, 0]], Y.iloc[[0, 1, 2]]), f"'{X.index[2]}'"),
        (lambda: SEEN.subset((X.a > 0).add_prefix("_")), "the mask"),
    ],
)
def test_labels_that_cannot_be_matched_are_refused(call, message):
    with pytest.raises(ValueError, match=f"{message}.*to_numpy"):
        call()


def test_an_index_is_taken_for_row_numbers_only_where_they_are_its_labels():
    frame = pd.DataFrame({"x": [5, 6, 7]})
    assert_array_equal(Dataset(frame, frame).subset(frame.index[[2, 0]]).inputs, [[7], [5]])
    with pytest.raises(ValueError, match="isin"):
        Dataset(frame[::-1], frame).subset(frame.index[[2, 0]])


@pytest.mark.parametrize("kind", [float, "Int64", "string", "datetime64[ns]"])
def test_a_missing_label_matches_itself(kind):
    column = pd.Series([5, 6, 7], pd.Index([1, None, 2], "Int64").astype(kind))
    assert_array_equal(Dataset(column, column[::-1]).targets, [[5], [6], [7]])


def test_numbers_and_their_numerals_are_not_paired_by_position():
    with pytest.raises(ValueError, match="cannot be matched"):
        Dataset(pd.Series([5, 6], ["1", "0"]), pd.Series([6, 5]))


def test_without_labels_on_both_sides_positions_count():
    for targets in (Y.to_numpy(), Y.to_numpy().tolist(), pd.DataFrame(Y.to_numpy())):
        run = METHODS[0](SEEN, test=Dataset(X, targets))
        assert_allclose(run.test_loss, run.loss)
    twice = [0, 0, 1]
    assert_array_equal(Dataset(X.iloc[twice], Y.iloc[twice]).targets, Y.iloc[twice])
