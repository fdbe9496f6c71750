"""Bad requests get a quick error, or a warning, that names the cause."""

import re
import tracemalloc

import numpy as np
import pytest

from systematicity import linear, relu

DATA = linear.CompositionalDataset(3, 2, 1, 1, 2)
GOOD = {
    "net": linear.Network(2, 200),
    "data": DATA,
    "init": linear.Gaussian(0.2),
    "learning_rate": 0.01,
    "epochs": 20,
}
BOTH = pytest.mark.parametrize("method", [relu.train, relu.predict])


@BOTH
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"net": "dense"}, "net must be of type Network"),
        ({"data": np.eye(3)}, "data must be of type Dataset"),
        ({"init": 0.1}, "init must be of type"),
        ({"init": linear.Aligned()}, "linear.Gaussian"),
        ({"learning_rate": -1}, "learning_rate=-1"),
        ({"learning_rate": 30}, "diverges at learning_rate=30"),
        ({"epochs": [5, 2]}, "increasing"),
        ({"epochs": 10**12}, "record fewer"),
        ({"test": linear.Dataset([1], [1])}, "test has"),
        ({"net": linear.Network(2, 10**10)}, "memory limit"),
        ({"init": linear.Gaussian(0.1, range(10**12))}, "fewer seeds"),
        ({"data": linear.CompositionalDataset(40, 1, 1, 1, 1)}, "memory limit"),
        ({"net": linear.Network(9, 5), "init": linear.Gaussian(1e50)}, "smaller"),
    ],
)
def test_errors_name_the_cause(method, change, words):
    with pytest.raises((TypeError, ValueError), match=words):
        method(**GOOD | change)


def test_a_blow_up_is_reported_even_if_it_ends_with_every_gate_shut():
    data, net = linear.Dataset([[1], [1]], [0.9, 0.9]), linear.Network(2, 1)
    start = linear.Weights([np.array([[0.9]]), np.array([[0.9]])])
    with pytest.raises(ValueError, match="diverges"):
        relu.train(net, data, init=start, learning_rate=100, epochs=[50])


def test_only_the_simulator_takes_weights():
    weights = relu.train(**GOOD).final_weights
    with pytest.raises(TypeError, match=r"simulate with relu\.train"):
        relu.predict(**GOOD | {"init": weights})
    with pytest.raises(ValueError, match="hidden=7"):
        relu.train(**GOOD | {"init": weights, "net": linear.Network(2, 7)})


def test_the_rate_that_an_error_offers_is_the_edge_of_stability():
    with pytest.raises(ValueError, match="below") as error:
        relu.predict(**GOOD | {"learning_rate": 5})
    edge = float(re.search(r"below ([\d.]+)", str(error.value))[1])
    close = GOOD | {"learning_rate": 0.99 * edge, "epochs": [9999]}
    with pytest.raises(ValueError, match="99% of the largest stable"):
        relu.predict(**close)
    assert relu.predict(**close, extrapolate=True).loss < 1e-9
    with pytest.raises(ValueError, match="diverges"):
        relu.predict(**GOOD | {"learning_rate": 1.01 * edge}, extrapolate=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"init": linear.Gaussian(0.01), "epochs": [10**6]}, "larger scale"),
        ({"init": linear.Gaussian(), "learning_rate": 0.1, "epochs": [1000]}, "larger scale"),
        ({"init": linear.Gaussian(1e-12), "epochs": [1000]}, "larger scale"),
        ({"data": linear.Dataset(DATA.inputs, 100 * DATA.targets)}, "smaller targets"),
        ({"net": linear.Network(2, 20), "init": linear.Gaussian(1)}, "hidden=20"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_prediction_outside_the_limit_is_refused_unless_it_is_meant(change, words):
    with pytest.raises(ValueError, match=f"{words}.*extrapolate=True"):
        relu.predict(**GOOD | change)
    assert np.isfinite(relu.predict(**GOOD | change, extrapolate=True).loss).all()


@pytest.mark.parametrize(
    ("hidden", "on_test"), [(40, False), (80, False), (110, True), (300, True)]
)
def test_a_rough_prediction_warns_its_caller_by_how_much(hidden, on_test):
    (seen, unseen), net = DATA.split(6), linear.Network(2, hidden)
    how = {"init": linear.Gaussian(10 / hidden**0.5, range(10)), "learning_rate": 0.003}
    how |= {"epochs": [0, 3, 10, 30], "test": unseen if on_test else None}
    with pytest.warns(RuntimeWarning, match=f"hidden={hidden}") as caught:
        law = relu.predict(net, seen, **how)
    assert caught[0].filename == __file__
    run = relu.train(net, seen, **how)
    said, predicted = (r.test_outputs if on_test else r.outputs for r in (run, law))
    gaps = np.linalg.norm(said - predicted, axis=(2, 3)).max(axis=1)
    gap = np.mean(gaps / np.linalg.norm(said[:, -1] - said[:, 0], axis=(1, 2)))
    estimate = int(re.search(r"about (\d+)%", str(caught[0].message))[1]) / 100
    assert estimate / 2 < gap < 2 * estimate


@pytest.mark.filterwarnings("error")
def test_a_prediction_inside_the_limit_is_quiet():
    assert relu.predict(**GOOD | {"epochs": [10**6]}).loss < 1e-20


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([[1, 2]], [[1, 2, 3]]), "2 columns but others has 3"),
        (([[1, np.nan]],), "missing value"),
        (([[1]], [["a"]]), "others has text"),
        ((np.ones(10**5),), "memory limit"),
    ],
)
def test_the_kernel_names_what_is_wrong(arguments, words):
    with pytest.raises(ValueError, match=words):
        relu.kernel(*arguments)


@BOTH
@pytest.mark.parametrize(
    ("net", "examples", "epochs"),
    [
        (linear.Network(2, 3000, "output_partitioned"), 100, 2),
        (linear.Network(5, 150), 10, 2),
        (linear.Network(1), 500, 2),
        (linear.Network(1), 50, 300),
    ],
)
def test_a_limit_of_a_tenth_of_the_real_memory_is_enforced(
    method, net, examples, epochs, monkeypatch
):
    table = np.random.default_rng(0).normal(size=(examples, 12))
    data = linear.Dataset(table[:, :6], table[:, 6:], 3, 3)
    how = {"init": linear.Gaussian(0.02, range(3)), "learning_rate": 1e-3, "epochs": epochs}
    how |= {"extrapolate": True} if method is relu.predict else {}
    tracemalloc.start()
    method(net, data, **how, test=data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    monkeypatch.setenv("SYSTEMATICITY_MEMORY_GB", str(peak / 1e10))
    with pytest.raises(MemoryError, match="memory limit"):
        method(net, data, **how, test=data)
