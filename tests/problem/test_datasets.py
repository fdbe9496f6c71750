import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from systematicity import linear

TABLE = [[1, 0], [0, 1], [1, 1]]


def test_smallest_compositional_dataset():
    data = linear.CompositionalDataset(n_x=1, n_y=1, k_x=2, k_y=1, r=3)
    assert_array_equal(data.inputs, [[1, 3, 0, 3, 0], [-1, 0, 3, 0, 3]])
    assert_array_equal(data.targets, [[1, 3, 0], [-1, 0, 3]])
    assert data.input_blocks == (range(1), range(1, 5))


def test_numpy_integers_are_integers():
    data = linear.CompositionalDataset(*np.array([70, 1, 2, 1], np.int8), np.float32(2))
    assert data == linear.CompositionalDataset(70, 1, 2, 1, 2.0)
    assert data.examples == 2**70


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        np.array(TABLE, np.uint8),
        np.array(TABLE, bool),
        sparse.csr_matrix(TABLE),
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).astype({0: "Int64", 1: bool}),
        torch.tensor(TABLE),
        torch.tensor(TABLE, dtype=torch.bfloat16, requires_grad=True),
    ],
)
def test_any_table_is_accepted(table):
    data = linear.Dataset(table, pd.Series([1, 2, 3]))
    assert_array_equal(data.inputs, np.array(TABLE, float), strict=True)
    assert_array_equal(data.targets, [[1], [2], [3]])


def test_dataset_keeps_its_own_read_only_copy():
    mine = np.eye(2)
    data = linear.Dataset(mine, mine)
    mine[0, 0] = 5
    assert data.inputs[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        data.inputs[0, 0] = 5


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (TABLE[:2], "inputs has 2 rows but targets has 3"),
        ([[1, 0], [0, np.nan], [1, 1]], "missing value.*row 1, column 1"),
        ([[1, 0], [None, 1], [1, 1]], "missing value.*row 1, column 0"),
        (pd.DataFrame({"age": pd.array([1, None, 2]), "b": True}), "missing value.*column age"),
        (np.ma.masked_equal(TABLE, 0), "missing"),
        ([[1, 0], [0, np.inf], [1, 1]], "infinite"),
        (pd.DataFrame({"a": [1, 2, 3], "colour": list("rgb")}), "text, 'r'.*column colour"),
        ([[1, "2"]] * 3, "text, '2', in row 0, column 1"),
        (pd.read_csv(io.StringIO("size\n1.5\n2.5\n?")), r"text, '\?', in row 2, column size"),
        (np.array([["1.5", "2"], ["3", "4"], ["5", "n/a"]]), "text, 'n/a', in row 2, column 1"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "column day"),
        (np.array(TABLE) * 1j, "complex"),
        ([], "inputs is empty"),
        (np.zeros((3, 0)), "inputs is empty"),
        ([[1], [1, 2], [1]], "different lengths"),
        (np.zeros((3, 2, 2)), r"shape \(3, 2, 2\)"),
        ("data.csv", "inputs is a str"),
    ],
)
def test_bad_table_is_named(inputs, message):
    with pytest.raises(ValueError, match=message):
        linear.Dataset(inputs, [1, 2, 3])


def test_split_partitions_the_examples_and_keeps_the_blocks():
    data = linear.CompositionalDataset(3, 1, 2, 1, 1.5)
    seen, unseen = data.split(train=6, seed=3)
    assert (seen.examples, unseen.examples) == (6, 2)
    assert sorted(map(tuple, [*seen.inputs, *unseen.inputs])) == sorted(map(tuple, data.inputs))
    assert_array_equal(seen.inputs[:, 0], seen.targets[:, 0])
    assert (seen.input_blocks, seen.output_blocks) == (data.input_blocks, data.output_blocks)
    assert_array_equal(seen.inputs, data.split(train=6, seed=3)[0].inputs)
    assert not np.array_equal(seen.inputs, data.split(train=6, seed=4)[0].inputs)


def test_whitening_rank_deficient_inputs():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(20, 3)) @ random.normal(size=(3, 5))
    white = linear.Dataset(inputs, random.normal(size=(20, 2))).whitened()
    assert_allclose(
        np.linalg.eigvalsh(white.inputs.T @ white.inputs / 20), [0, 0, 1, 1, 1], atol=1e-12
    )
    assert linear.spectrum(white).misalignment < 1e-12


def test_whitening_a_wide_table_with_one_vast_column_needs_little_memory():
    inputs = np.random.default_rng(0).normal(size=(50, 40_000))
    inputs[:, 0] *= 1e12
    tracemalloc.start()
    white = linear.Dataset(inputs, np.zeros(50)).whitened().inputs
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * inputs.nbytes  # a matrix of columns by columns would be 800 times
    assert_allclose(white @ white.T / 50, np.eye(50), atol=1e-10)


@pytest.mark.parametrize("kind", [list, iter, np.array, pd.Series, torch.tensor])
def test_subset_takes_masks_and_repeated_rows(kind):
    data = linear.Dataset(TABLE, [1, 2, 3], systematic_inputs=1)
    assert_array_equal(data.subset(kind([True, False, True])).targets, [[1], [3]])
    assert_array_equal(data.subset(kind([1, 0, 1, 1])).targets, [[2], [1], [2], [2]])
    assert data.subset(kind([0, 0])).input_blocks == data.input_blocks


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([True, False], "mask of length 2, for 3 examples"),
        ([False] * 3, "False everywhere"),
        ([True, 2], r"rows\[0\]=True"),
        ([0.0], r"rows\[0\]=0.0"),
        ([-1], r"rows\[0\]=-1"),
        ([], "rows is empty"),
        (2, "sequence"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises((TypeError, ValueError), match=message):
        linear.Dataset(TABLE, [1, 2, 3]).subset(rows)


SEEN, UNSEEN = linear.CompositionalDataset(5, 3, 1, 0, 2).split(20)
FIT = {"init": linear.Gaussian(1e-9), "learning_rate": 0.1, "epochs": [1500]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [linear.train, linear.predict])
@pytest.mark.parametrize("like", [None, SEEN, pickle.loads(pickle.dumps(SEEN.whitened()))])
def test_whitening_like_the_training_set_keeps_the_test_loss(method, like):
    outputs = UNSEEN.inputs @ np.linalg.pinv(SEEN.inputs) @ SEEN.targets
    expected = ((outputs - UNSEEN.targets) ** 2).sum() / (2 * UNSEEN.examples)
    test = UNSEEN.whitened(like=like) if like else UNSEEN
    run = method(linear.Network(1), SEEN.whitened(), **FIT, test=test)
    assert run.test_loss[0, -1] == pytest.approx(expected, abs=1e-8)
    assert_allclose(pickle.loads(pickle.dumps(run)).outputs_for(test)[0], outputs, atol=1e-7)


@pytest.mark.parametrize("method", [linear.train, linear.predict])
@pytest.mark.parametrize(
    ("data", "test"),
    [
        (SEEN.whitened(), UNSEEN.whitened()),
        (SEEN.whitened().subset([0, 1, 1]), UNSEEN.whitened().split(5)[0]),
        (SEEN, UNSEEN.whitened(like=SEEN)),
    ],
)
def test_whitening_apart_is_refused(method, data, test):
    with pytest.raises(ValueError, match=r"whitened\(like=seen\)"):
        method(linear.Network(1), data, **FIT | {"epochs": 1}, test=test)


@pytest.mark.filterwarnings("error")
def test_parts_of_one_whitened_dataset_belong_together():
    seen, unseen = SEEN.whitened().split(15)
    for data, test in [(seen, unseen), (seen.whitened(), unseen.whitened(like=seen))]:
        assert linear.train(
            linear.Network(1), data, **FIT | {"epochs": 1}, test=test
        ).test_loss.size
    with pytest.raises(ValueError, match="not whitened alike"):
        UNSEEN.whitened().whitened(like=SEEN)
    with pytest.raises(ValueError, match="has 37 inputs, but the training set has 1"):
        UNSEEN.whitened(like=linear.Dataset([1], [1]))
