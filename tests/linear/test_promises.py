"""``predict`` keeps the promises of its docstring on random problems, or says by how much not."""

import re
import warnings

import numpy as np
import pytest

from systematicity import Diverged, linear

UNSHARED = ["dense", "output_partitioned", "fully_partitioned"]


def compositional(random):
    n_x = random.integers(1, 4)
    n_y = random.integers(n_x + 1)
    k_x, k_y = random.integers(3), random.integers(0 if n_y else 1, 3)
    r = random.choice([0, random.uniform(0.2, 2), random.uniform(2, 8)], p=[0.1, 0.6, 0.3])
    return linear.CompositionalDataset(n_x, n_y, k_x, k_y, r), 2**n_x


def aligned(random):
    """Data whose singular values may be equal, close or far apart, whitened or not."""
    rank = random.integers(1, 5)
    inputs, outputs = rank + random.integers(3, size=2)
    gaps = random.choice([0, 1e-4, 0.01, 0.05, 0.2, 0.5, 0.9], rank) * random.random(rank)
    values = np.cumprod(1 - gaps) * 10 ** random.uniform(-1, 1)
    variances = 10 ** (random.uniform(-1, 1, inputs) * random.choice([0, 0, 0.01, 0.1, 1]))
    variances[rank:] *= random.integers(2)
    patterns, v, u = (np.linalg.qr(random.normal(size=(n, n)))[0] for n in (8, inputs, outputs))
    x = np.sqrt(8 * variances) * patterns[:, :inputs] @ v
    y = np.sqrt(8 / variances[:rank]) * values * patterns[:, :rank] @ u[:rank]
    blocks = random.integers([inputs + 1, outputs + 1]) if random.random() < 0.5 else []
    return linear.Dataset(x, y, *blocks), rank


def problem(random, depth, architectures):
    """A network, its data, and a learning rate from timid to reckless."""
    own = random.random() < 0.6
    data, rank = aligned(random) if own else compositional(random)
    architecture = "dense" if own else str(random.choice(architectures))
    strongest = linear.spectrum(data).singular_values.max(initial=0.1)
    net = linear.Network(depth, rank + random.choice([0, 0, 1, 4, 30]), architecture)
    return net, data, 10 ** random.uniform(-1.3, 0) / strongest


def error(net, data, **how):
    """The largest error, as a share of the learned map, and the estimate that a warning gave.

    It is None if ``predict`` refused.
    """
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            law = linear.predict(net, data, **how)
        except ValueError as refusal:
            assert isinstance(refusal, Diverged) or "extrapolate=True" in str(refusal)
            return None
    estimates = [int(re.search(r"off by about (\d+)%", str(w.message))[1]) / 100 for w in caught]
    run = linear.train(net, data, **how)
    pairs = [
        (run.block_norms, law.block_norms),
        *zip(run.mode_strengths, law.mode_strengths, strict=True),
    ]
    learned = np.linalg.norm(np.linalg.pinv(data.inputs, 1e-10) @ data.targets)
    return max(np.abs(a - b).max(initial=0) for a, b in pairs) / (learned or 1), estimates


def from_small_weights(seed):
    random = np.random.default_rng(seed)
    net, data, rate = problem(random, 2, UNSHARED)
    init = linear.Gaussian(10 ** random.uniform(-6, -1), [seed])
    return error(net, data, init=init, learning_rate=rate, epochs=range(0, 500, 10))


def in_a_race(seed):
    random = np.random.default_rng(seed)
    data, rank = compositional(random)
    net = linear.Network(2, rank + random.choice([0, 4, 30, 200]), "input_partitioned")
    rate = 10 ** random.uniform(-1.3, -0.3) / linear.spectrum(data).singular_values.max(initial=0.1)
    init = linear.Gaussian(10 ** random.uniform(-6, -3), [seed])
    return error(net, data, init=init, learning_rate=rate, epochs=range(0, 500, 10))


def from_an_exact_start(seed):
    random = np.random.default_rng(seed)
    depth = random.integers(1, 5)
    net, data, rate = problem(random, depth, [*UNSHARED, "input_partitioned"])
    starts = {1: linear.Gaussian(0.3), 2: linear.Orthogonal(10 ** random.uniform(-3, 0.5))}
    init = linear.Aligned(10 ** random.uniform(-3, -1))
    if depth in starts and random.random() < 0.6:
        init, net = starts[depth], linear.Network(depth, 40, net.architecture)
    return error(net, data, init=init, learning_rate=rate / 2, epochs=range(0, 100, 10))


@pytest.mark.parametrize(
    ("measure", "promise"),
    [(from_small_weights, 0.02), (in_a_race, 0.02), (from_an_exact_start, 1e-10)],
)
def test_right_or_warns_by_how_much(measure, promise):
    found = {seed: gap for seed in range(80) if (gap := measure(seed)) is not None}
    for seed, (gap, estimates) in found.items():
        # An estimate gives the order of an error, which is to say within a factor of √10.
        assert gap < (np.sqrt(10) * max(estimates) if estimates else promise), seed
    assert sum(not estimates for _, estimates in found.values()) > 30  # it cannot just doubt all


@pytest.mark.parametrize(
    ("targets", "hidden", "scale", "rate", "message"),
    [
        (np.sqrt(2) * np.diag([1, 0.9999]), 2, 1e-8, 0.6, "close singular values"),
        (np.zeros((3, 3)), 50, 0.3, 0.1, r"scale=0.3 is not small.*Orthogonal\(size=4.5\)"),
    ],
)
def test_a_refusal_names_its_cause(targets, hidden, scale, rate, message):
    data = linear.Dataset(np.eye(len(targets)), targets).whitened()
    net, init = linear.Network(2, hidden), linear.Gaussian(scale, range(5))
    with pytest.raises(ValueError, match=message):
        linear.predict(net, data, init=init, learning_rate=rate, epochs=5)


def test_a_warning_names_its_cause_at_the_callers_line():
    data = linear.Dataset(np.eye(3), np.diag([1, 0.99, 0.98])).whitened()
    net, init = linear.Network(2, 4), linear.Gaussian(1e-8, range(5))
    with pytest.warns(RuntimeWarning, match="close singular values") as caught:
        linear.predict(net, data, init=init, learning_rate=0.5, epochs=5)
    assert caught[0].filename == __file__


def test_many_unused_inputs_draw_a_warning():
    data, init = linear.Dataset(np.eye(1, 400), [1]), linear.Gaussian(0.01)
    with pytest.warns(RuntimeWarning, match="scale=0.01 is not small"):
        linear.predict(linear.Network(2, 1), data, init=init, learning_rate=0.1, epochs=5)


def test_a_lazy_start_can_be_too_stiff_for_its_steps():
    data, init = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Orthogonal(7)
    with pytest.raises(Diverged, match="use one below"):
        linear.predict(linear.Network(), data, init=init, learning_rate=0.1, epochs=5)


def test_one_layer_is_exact_on_inputs_of_very_unequal_size():
    data, init = linear.Dataset(np.diag([1, 1e-8]), [1, 1]), linear.Gaussian(1e-12)
    how = {"init": init, "learning_rate": 0.5, "epochs": [100]}
    run, law = (f(linear.Network(1), data, **how) for f in (linear.train, linear.predict))
    np.testing.assert_allclose(law.final_map, run.final_map, rtol=1e-10)


@pytest.mark.parametrize("architecture", [*UNSHARED, "input_partitioned"])
@pytest.mark.parametrize(("depth", "init"), [(3, linear.Aligned(0.05)), (1, linear.Gaussian(0.1))])
def test_the_test_loss_is_exact_where_the_rest_is(architecture, depth, init):
    data, random = linear.CompositionalDataset(3, 1, 2, 1, 1.5), np.random.default_rng(0)
    test = linear.Dataset(*(random.normal(size=(4, width)) for width in data.widths))
    net, how = linear.Network(depth, 8, architecture), {"learning_rate": 0.1, "epochs": 40}
    run, law = (f(net, data, init=init, **how, test=test) for f in (linear.train, linear.predict))
    np.testing.assert_allclose(law.test_loss, run.test_loss, atol=1e-10)


def test_the_test_loss_from_small_weights():
    seen, unseen = linear.CompositionalDataset(4, 2, 1, 0, 2).split(10)
    how = {"init": linear.Gaussian(1e-6), "learning_rate": 0.02, "epochs": range(0, 1200, 50)}
    how["test"] = unseen.whitened(like=seen)
    run, law = (f(linear.Network(), seen.whitened(), **how) for f in (linear.train, linear.predict))
    np.testing.assert_allclose(law.test_loss, run.test_loss, rtol=0.02)
