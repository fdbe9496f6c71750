"""Properties that hold on every compositional dataset, the edges of the space included."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import linear

ARCHITECTURES = ["dense", "input_partitioned", "output_partitioned", "fully_partitioned"]
EDGES = [(3, 0, 2, 1, 1.3), (3, 3, 2, 1, 1.3), (3, 1, 0, 2, 1.3), (3, 1, 2, 0, 1.3)]
EDGES += [(3, 1, 2, 3, 0), (1, 1, 2, 3, 1.3), (1, 0, 1, 1, 0)]


@st.composite
def settings(draw):
    n_x = draw(st.integers(1, 4))
    n_y = draw(st.integers(0, n_x))
    k_x, k_y = draw(st.integers(0, 3)), draw(st.integers(0 if n_y else 1, 3))
    return n_x, n_y, k_x, k_y, draw(st.just(0) | st.floats(0.1, 2))


def over_the_space(test):
    for edge in EDGES:
        test = example(edge)(test)
    return given(settings())(test)


@over_the_space
def test_closed_form_is_the_svd(setting):
    data = linear.CompositionalDataset(*setting)
    X, Y, modes = data.inputs, data.targets, linear.spectrum(data)
    u, v = modes.output_vectors, modes.input_vectors
    values = np.repeat(modes.singular_values, modes.multiplicities)
    oracle = np.linalg.svd(Y.T @ X / len(X), compute_uv=False)
    assert_allclose(values, oracle[oracle > 1e-12], atol=1e-12)
    assert_allclose(u * values @ v.T, Y.T @ X / len(X), atol=1e-12)
    variances = np.repeat(modes.input_variances, modes.multiplicities)
    assert_allclose(X.T @ X @ v / len(X), v * variances, atol=1e-12)
    for vectors in (u, v):
        assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-12)
    assert np.all(np.diff(modes.singular_values) < 0)


@over_the_space
def test_numerical_spectrum_has_the_same_entries(setting):
    data = linear.CompositionalDataset(*setting)
    closed, found = (
        linear.spectrum(data),
        linear.spectrum(linear.Dataset(data.inputs, data.targets)),
    )
    assert_array_equal(found.multiplicities, closed.multiplicities)
    assert_allclose(found.singular_values, closed.singular_values, atol=1e-12)
    assert_allclose(found.input_variances, closed.input_variances, atol=1e-12)
    assert found.misalignment < 1e-9


@over_the_space
def test_theory_is_exact_where_it_says_so(setting):
    data = linear.CompositionalDataset(*setting)
    starts = [(depth, linear.Aligned(0.05)) for depth in (1, 2, 3)]
    for architecture in ARCHITECTURES:
        for depth, init in [*starts, (1, linear.Gaussian(0.2, range(2)))]:
            net = linear.Network(depth, 16, architecture)
            schedule = {"init": init, "learning_rate": 0.04, "epochs": [0, 9, 40]}
            run, law = linear.train(net, data, **schedule), linear.predict(net, data, **schedule)
            pairs = [(law.loss, run.loss), (law.block_norms, run.block_norms)]
            pairs += zip(law.mode_strengths, run.mode_strengths, strict=True)
            for theory, simulation in pairs:
                assert theory.shape == simulation.shape
                assert_allclose(theory, simulation, atol=1e-10, rtol=0)


@over_the_space
def test_every_result_is_finite(setting):
    data = linear.CompositionalDataset(*setting)
    for architecture in ARCHITECTURES:
        net = linear.Network(2, 16, architecture)
        schedule = {"init": linear.Gaussian(1e-6), "learning_rate": 0.04, "epochs": 3}
        assert np.isfinite(linear.iterate(net, data, **schedule, generations=2).languages).all()
        if linear.spectrum(data).singular_values.size:
            law = linear.predict(net, data, **schedule, flow=True, extrapolate=True)
            assert np.isfinite(law.block_norms).all()
