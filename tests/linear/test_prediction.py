import traceback
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from systematicity import Diverged, linear
from systematicity.linear.theory import dynamics

FIGURE_1 = linear.CompositionalDataset(3, 2, 1, 1, 2)
FIGURE_2 = linear.CompositionalDataset(3, 1, 3, 1, 1)


def gap(net, data, flow=False, **schedule):
    run, law = linear.train(net, data, **schedule), linear.predict(net, data, **schedule, flow=flow)
    return np.abs(run.block_norms - law.block_norms).max()


@pytest.mark.parametrize("depth", [1, 2, 3, 5])
def test_flow_solves_its_differential_equation(depth):
    def speed(t, pi):
        return depth * pi ** (2 - 2 / depth) * (0.7 - 1.3 * pi)

    oracle = solve_ivp(speed, (0, 20), [0.02], "Radau", np.arange(21), rtol=1e-11, atol=1e-13)
    found = linear.mode_strength(0.7, 1.3, 0.02, depth=depth, learning_rate=1, epochs=20, flow=True)
    assert_allclose(found, oracle.y[0], atol=1e-9)


@pytest.mark.parametrize(
    ("depth", "architecture", "init"),
    [
        (1, "dense", linear.Gaussian(0.1)),
        (2, "dense", linear.Aligned(1e-4)),
        (2, "input_partitioned", linear.Aligned(1e-3)),
        (3, "output_partitioned", linear.Aligned(1e-2)),
    ],
)
def test_flow_error_halves_with_the_step(depth, architecture, init):
    net = linear.Network(depth, 8, architecture)
    errors = [
        gap(
            net, FIGURE_2, True, init=init, learning_rate=0.02 / n, epochs=range(0, 500 * n, 10 * n)
        )
        for n in (1, 2)
    ]
    assert errors[0] / errors[1] == pytest.approx(2, abs=0.05)  # the next order is ε λ


@pytest.mark.parametrize("data", [FIGURE_1, FIGURE_2])
def test_random_start_is_predicted_ever_better(data):
    schedule = {"learning_rate": 0.05, "epochs": range(0, 1500, 10)}
    errors = [
        gap(linear.Network(), data, init=linear.Gaussian(scale, range(100, 110)), **schedule)
        for scale in (1e-3, 1e-4, 1e-5)
    ]
    assert errors[1] < 1e-3
    assert errors[2] < errors[1] / 3 < errors[0] / 9


def own_data(singular_values):
    """Rank-deficient, whitened inputs with chosen singular values and an unexplained remainder."""
    random = np.random.default_rng(1)
    patterns, turn, mix = (np.linalg.qr(random.normal(size=(n, n))).Q for n in (12, 7, 5))
    inputs = np.sqrt(12) * patterns[:, :5] @ turn[:5]
    targets = np.sqrt(12) * patterns[:, :4] * singular_values @ mix[:4] + patterns[:, 7:]
    return linear.Dataset(inputs, targets, systematic_inputs=3, systematic_outputs=2)


@pytest.mark.parametrize("values", [[2, 1, 1, 0], [1.02, 1.01, 1, 0.5]])
def test_own_data_with_repeated_or_close_singular_values(values):
    data, schedule = own_data(values), {"learning_rate": 0.02, "epochs": range(0, 1200, 10)}
    for depth in (1, 2, 4):
        assert gap(linear.Network(depth), data, init=linear.Aligned(0.01), **schedule) < 1e-10
    assert gap(linear.Network(), data, init=linear.Gaussian(1e-4, range(5)), **schedule) < 2e-3


def test_one_singular_value_with_two_variances_is_two_entries():
    modes = linear.spectrum(linear.Dataset(np.diag([1, 2]), np.diag([2, 1])))
    assert_allclose([modes.singular_values, modes.input_variances], [[1, 1], [2, 0.5]])
    assert modes.misalignment < 1e-12


def test_modules_of_a_readers_own():
    halves = [linear.Module(range(11), [0, *range(2, 10)]), linear.Module([1, 2], [1])]
    schedule = {"init": linear.Aligned(), "learning_rate": 0.1, "epochs": 150}
    assert gap(linear.Network(2, 8, halves), FIGURE_1, **schedule) < 1e-10


def test_vast_dataset_builds_no_matrix():
    data, net = linear.CompositionalDataset(60, 20, 3, 1, 2), linear.Network(2, 2**60)
    tracemalloc.start()
    modes = linear.spectrum(data)
    law = linear.predict(net, data, init=linear.Aligned(), learning_rate=0.1, epochs=500, flow=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
    assert modes.multiplicities.tolist() == [20, 40, 2**60 - 60]
    assert_allclose(modes.singular_values, [1, 2 / 2**30, 4 * 3**0.5 / 2**60])
    assert_allclose(law.block_norms[0, -1, 0], np.sqrt([20, 20 * 12 / 2**60]))


@pytest.mark.parametrize(
    ("net", "data", "init", "message"),
    [
        (linear.Network(3), FIGURE_1, linear.Gaussian(), "Gaussian start at depth=3"),
        (linear.Network(2, 7), FIGURE_1, linear.Gaussian(), "hidden=7 is below the rank 8"),
        (linear.Network(), FIGURE_1.subset(range(5)), linear.Aligned(), "whiten"),
        (linear.Network(architecture="input_partitioned"), own_data(1), linear.Aligned(), "share"),
        # Σx barely turns this mode, but the fit ends far from it.
        (linear.Network(), linear.Dataset(np.diag([1, 1e-6]), [1, 1]), linear.Aligned(), "whiten"),
    ],
)
def test_what_the_theory_does_not_cover_is_refused(net, data, init, message):
    with pytest.raises(ValueError, match=message):
        linear.predict(net, data, init=init, learning_rate=0.1, epochs=5)


@pytest.mark.filterwarnings("error")
def test_a_growing_start_warns_and_is_then_refused_unless_it_is_meant():
    def at(scale, **options):
        how = {"init": linear.Gaussian(scale), "learning_rate": 0.1, "epochs": 150}
        return linear.predict(linear.Network(), FIGURE_1, **how, **options)

    at(0.003)
    with pytest.warns(RuntimeWarning, match=r"about 5%, because scale=0.03 is not small"):
        assert_allclose(at(0.03).loss, at(0.03, extrapolate=True).loss)
    with pytest.raises(ValueError, match=r"about 50%, because scale=0.1 .*extrapolate=True"):
        at(0.1)
    assert at(0.1, extrapolate=True).loss[0, -1] < 1e-3


@pytest.mark.parametrize("init", [linear.Aligned(), linear.Orthogonal(1e-3)])
def test_the_theory_can_be_watched_failing_on_data_that_it_does_not_cover(init):
    data, how = FIGURE_1.subset(range(5)), {"init": init, "learning_rate": 0.1, "epochs": [300]}
    law = linear.predict(linear.Network(), data, **how, extrapolate=True)
    assert law.loss > 1000 * linear.train(linear.Network(), data, **how).loss


def test_step_that_is_unstable_across_modes_is_refused():
    """Each mode alone is stable here, but the weak input needs weights that amplify the other."""
    data = linear.Dataset(np.diag([10, 0.2]), np.diag([0.1, 2]))
    schedule = {"init": linear.Gaussian(1e-4), "learning_rate": 0.05, "epochs": range(0, 3000, 10)}
    with pytest.raises(Diverged, match="use one below"):
        linear.predict(linear.Network(), data, **schedule)
    with pytest.raises(ValueError, match="diverges"):
        linear.train(linear.Network(), data, **schedule)


def test_close_modes_of_unequal_variance_draw_a_warning():
    data, init = (
        linear.Dataset(np.diag([1, 2]), np.diag([2.2, 1]), 1, 1),
        linear.Gaussian(1e-4, range(9)),
    )
    with pytest.warns(RuntimeWarning, match="unequal input variance"):
        assert gap(linear.Network(), data, init=init, learning_rate=0.05, epochs=300) > 0.01


def test_predict_reaches_the_sigmoid_in_two_steps(monkeypatch):
    callers = []

    def watched(*arguments, sigmoid=dynamics.sigmoid):
        callers.extend(frame.name for frame in traceback.extract_stack()[-3:-1])
        return sigmoid(*arguments)

    monkeypatch.setattr(dynamics, "sigmoid", watched)
    data, how = linear.Dataset([1], [2]), {"learning_rate": 0.1, "epochs": [10], "flow": True}
    law = linear.predict(linear.Network(), data, init=linear.Aligned(0.01), **how)
    assert callers == ["predict", "grow"]
    assert law.strength(0).item() == pytest.approx(2 / (1 + 199 * np.exp(-4)))
