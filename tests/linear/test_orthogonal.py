"""The orthogonal start: its weights, its exact recursion, and the flow of the whole map."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from systematicity import linear

CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
ARCHITECTURES = ["dense", "input_partitioned", "output_partitioned", "fully_partitioned"]
OVERLAPPING = [linear.Module([4, 0, 2], [2, 0]), linear.Module([1, 2, 3], [0, 1])]


def tangled(examples=12, inputs=5, outputs=3, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(examples, inputs)) * np.linspace(0.4, 1.3, inputs)
    return linear.Dataset(x, random.normal(size=(examples, outputs)), 2, 1)


def readings(result):
    parts = [result.loss, result.block_norms, *result.mode_strengths]
    parts += [] if result.test_loss is None else [result.test_loss]
    return np.concatenate([part.ravel() for part in parts])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_weights_are_orthogonal(architecture):
    net = linear.Network(2, 25, architecture)
    run = linear.train(net, CARS, init=linear.Orthogonal(0.3), learning_rate=0.1, epochs=0)
    for (first,), (second,) in run.final_weights.layers:
        assert_allclose(first.T @ first, 0.3 * np.eye(first.shape[1]), atol=1e-14)
        assert_allclose(second @ second.T, 0.3 * np.eye(len(second)), atol=1e-14)
        assert_allclose(second @ first, 0, atol=1e-14)


@settings(max_examples=30)
@given(
    n_y=st.integers(1, 3),
    k_x=st.integers(0, 2),
    k_y=st.integers(0, 2),
    r=st.sampled_from([0, 0.7, 2, 3.1]),
    size=st.sampled_from([1e-4, 0.01, 0.6, 5]),
    architecture=st.sampled_from(ARCHITECTURES),
    tested=st.booleans(),
)
def test_recursion_is_exact(n_y, k_x, k_y, r, size, architecture, tested):
    data, net = (
        linear.CompositionalDataset(3, n_y, k_x, k_y, r),
        linear.Network(2, 40, architecture),
    )
    how = {"init": linear.Orthogonal(size), "learning_rate": 0.05 / (1 + size)}
    how |= {"epochs": range(0, 121, 30), "test": data.subset([1, 6]) if tested else None}
    run, law = linear.train(net, data, **how), linear.predict(net, data, **how)
    assert_allclose(readings(law), readings(run), atol=1e-10, rtol=0)


def test_recursion_is_exact_on_whitened_data():
    seen, unseen = tangled(20).split(14)
    how = {"init": linear.Orthogonal(0.2), "learning_rate": 0.1, "epochs": 80}
    how |= {"test": unseen.whitened(like=seen)}
    run, law = (f(linear.Network(), seen.whitened(), **how) for f in (linear.train, linear.predict))
    assert_allclose(readings(law), readings(run), atol=1e-10, rtol=0)


@pytest.mark.parametrize("size", [1e-30, 1e-3, 1, 1e8])
def test_closed_form_solves_the_flow(size):
    def speed(t, angle):  # π = γ sinh(angle), which a solver can follow at any size
        return 2 * (0.7 - 1.96 * size * np.sinh(angle))

    rate, data = 3 / (1 + 50 * size), linear.Dataset([1.4], [0.5])
    times = rate * np.arange(21)
    oracle = solve_ivp(
        speed, (0, times[-1]), [0], "LSODA", times, rtol=1e-12, atol=1e-22, max_step=rate
    )
    how = {"init": linear.Orthogonal(size), "learning_rate": rate, "epochs": 20, "flow": True}
    law = linear.predict(linear.Network(), data, **how)
    assert_allclose(law.strength(0)[0], size * np.sinh(oracle.y[0]), rtol=1e-8)


@pytest.mark.parametrize("architecture", [*ARCHITECTURES, OVERLAPPING])
@pytest.mark.parametrize("examples", [4, 12])
def test_on_misaligned_data_the_error_halves_with_the_step(architecture, examples):
    net, data = linear.Network(2, 8, architecture), tangled(examples)
    assert linear.spectrum(data).misalignment > 0.1
    errors = []
    for steps in (100, 200):
        how = {"init": linear.Orthogonal(0.1), "learning_rate": 1 / steps}
        how |= {"epochs": steps * np.arange(4), "test": tangled(seed=1)}
        run, law = linear.train(net, data, **how), linear.predict(net, data, **how, flow=True)
        gaps = readings(run) - readings(law), run.final_map - law.final_map
        errors.append([np.linalg.norm(gap) for gap in gaps])
    assert_allclose(np.divide(*errors), 2, atol=0.1)


@pytest.mark.parametrize("size", [1e-6, 0.05, 1e4])
def test_flow_of_the_map_agrees_with_the_race(size):
    """As a plain Dataset, the cars have no closed form, and take the other route."""
    plain = linear.Dataset(CARS.inputs, CARS.targets, 3, 2)
    net = linear.Network(architecture="input_partitioned")
    how = {"init": linear.Orthogonal(size), "learning_rate": 1 / (1 + size), "epochs": 30}
    laws = [linear.predict(net, data, **how, flow=True) for data in (CARS, plain)]
    assert_allclose(*map(readings, laws), atol=1e-8 + 1e-14 / size)  # the solver, and round-off


def test_a_large_map_flows_without_a_jacobian():
    net, data = linear.Network(2, 100), tangled(60, 50, 45)
    how = {"init": linear.Orthogonal(0.1), "learning_rate": 1e-3, "epochs": [500]}
    run, law = linear.train(net, data, **how), linear.predict(net, data, **how, flow=True)
    assert_allclose(law.final_map, run.final_map, atol=1e-3 * np.abs(run.final_map).max())


def test_a_long_flow_on_badly_scaled_data_ends_at_least_squares():
    data = linear.Dataset(tangled().inputs * [0.1, 1, 1, 3, 100], tangled().targets)
    how = {"init": linear.Orthogonal(), "learning_rate": 1, "epochs": [10**10], "flow": True}
    law = linear.predict(linear.Network(), data, **how)
    assert_allclose(law.final_map[0].T, np.linalg.pinv(data.inputs) @ data.targets, rtol=1e-6)


@pytest.mark.parametrize("zero", ["inputs", "targets", "time"])
def test_a_flow_with_nothing_to_learn_stays_at_zero(zero):
    x, y = tangled().inputs * (zero != "inputs"), tangled().targets * (zero != "targets")
    how = {"init": linear.Orthogonal(), "learning_rate": 0.1, "epochs": 5 * (zero != "time")}
    law = linear.predict(linear.Network(2, 8, OVERLAPPING), linear.Dataset(x, y), **how, flow=True)
    assert not law.block_norms.any()


@pytest.mark.parametrize(
    ("r", "tables"), [(2, [0.071, 0.256, 0.455, 0.65]), (4, [0.964, 0.872, 0.772, 0.68])]
)
def test_the_race_ends_between_a_winner_and_the_dense_shares(r, tables):
    data = linear.CompositionalDataset(3, 2, 1, 1, r)
    net, clock = linear.Network(2, 1, "input_partitioned"), {"learning_rate": 1, "epochs": [99]}
    sizes = [1e-4, 0.01, 0.1, 1, 1e3]
    laws = [linear.predict(net, data, init=linear.Orthogonal(s), **clock, flow=True) for s in sizes]
    found = [law.block_norms[0, 0, 0, 1] for law in laws]
    assert_allclose(found, [*tables, 2 / 3], atol=5e-3)  # the values are given to two places


def test_gaussian_weights_approach_it_with_the_root_of_the_width():
    clock = {"learning_rate": 0.05, "epochs": [20]}
    limit = linear.train(linear.Network(), CARS, init=linear.Orthogonal(1), **clock).final_map
    errors = []
    for hidden in (100, 1600):
        init = linear.Gaussian(hidden**-0.5, range(10))
        run = linear.train(linear.Network(2, hidden), CARS, init=init, **clock)
        errors.append(np.linalg.norm(run.final_map - limit))
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.25)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_generation_is_predicted_from_its_parents_language(architecture):
    net = linear.Network(2, 21, architecture)
    how = {"init": linear.Orthogonal(0.02), "learning_rate": 0.05, "epochs": 60}
    chain = linear.iterate(net, CARS, **how, generations=3)
    language = CARS.targets
    for said in chain.languages[0]:
        lesson = linear.Dataset(CARS.inputs, language, 3, 2)
        # The race on a plain Dataset has only the flow, so it is held to the step size.
        flow = architecture == "input_partitioned"
        language = CARS.inputs @ linear.predict(net, lesson, **how, flow=flow).final_map[0].T
        assert_allclose(said, language, atol=0.05 if flow else 1e-10)


@pytest.mark.parametrize("flow", [False, True])
def test_a_vast_dataset_needs_neither_matrices_nor_hidden_units(flow):
    data = linear.CompositionalDataset(60, 2, 1, 1, 2)
    how = {"init": linear.Orthogonal(1), "learning_rate": 0.1, "epochs": [300], "flow": flow}
    law = linear.predict(linear.Network(2, 1), data, **how)
    assert law.strength(0)[0, 0] == pytest.approx(1)
    assert law.strength(2)[0, 0] / (4 / 2**60) == pytest.approx(2 * 30)  # π ≈ 2γλt, at first


@pytest.mark.parametrize("size", [0, -1, np.nan, np.inf, 1e-70, 1e70, "large"])
def test_bad_sizes_are_named(size):
    with pytest.raises((ValueError, TypeError), match="size"):
        linear.Orthogonal(size)


def test_refusals_name_the_way_out():
    how = {"init": linear.Orthogonal(), "learning_rate": 0.1, "epochs": 5}
    with pytest.raises(ValueError, match="use hidden=21"):
        linear.train(linear.Network(2, 20), CARS, **how)
    for depth in (1, 3):
        for method in (linear.train, linear.predict):
            with pytest.raises(ValueError, match="needs depth=2"):
                method(linear.Network(depth), CARS, **how)
    for architecture in ("dense", OVERLAPPING):
        with pytest.raises(ValueError, match="flow=True"):
            linear.predict(linear.Network(2, 8, architecture), tangled(), **how)
    with pytest.raises(ValueError, match="bottleneck"):
        linear.iterate(linear.Network(), CARS, **how, generations=2, bottleneck=4)
    with pytest.raises(ValueError, match="diverges"):
        linear.predict(linear.Network(), CARS, **how | {"init": linear.Orthogonal(100)})


def test_a_size_that_round_off_would_drown_is_refused():
    net, clock = linear.Network(2, 50), {"learning_rate": 0.1, "epochs": 5}
    with pytest.raises(ValueError, match="round-off"):
        linear.predict(net, tangled(), init=linear.Orthogonal(1e-20), **clock, flow=True)
