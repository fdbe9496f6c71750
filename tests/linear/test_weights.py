import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import linear

CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
RANDOM = np.random.default_rng(0)
W1, W2 = RANDOM.normal(0, 0.1, (30, 11)), RANDOM.normal(0, 0.1, (10, 30))
NET = linear.Network(2, 30)


def train(init, epochs=20, net=NET, data=CARS):
    return linear.train(net, data, init=init, learning_rate=0.1, epochs=epochs)


@pytest.mark.parametrize("first", [W1, 0 * W1, np.ones_like(W1) / 30])
def test_own_weights_follow_plain_gradient_descent(first):
    seen = CARS.subset([0, 1, 1, 6])
    w1, w2, x, y = first, W2, seen.inputs, seen.targets
    for _ in range(20):
        error = (y - x @ w1.T @ w2.T).T @ x / len(x)
        w1, w2 = w1 + 0.1 * w2.T @ error, w2 + 0.1 * error @ w1.T
    (ours,) = train(linear.Weights([first, W2]), data=seen).final_weights.layers
    assert_allclose(ours[0][0], w1, atol=1e-13)
    assert_allclose(ours[1][0], w2, atol=1e-13)


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("architecture", ["dense", "input_partitioned", "fully_partitioned"])
@pytest.mark.parametrize("data", [CARS, linear.CompositionalDataset(3, 2, 0, 0, 1)])
def test_a_run_goes_on_as_if_never_stopped(depth, architecture, data):
    net, init = linear.Network(depth, 30, architecture), linear.Gaussian(0.05, [4, 2])
    rest = train(train(init, 12, net, data).final_weights, 8, net, data)
    whole = train(init, 20, net, data)
    assert_allclose(rest.loss, whole.loss[:, 12:], atol=1e-13)
    assert_allclose(rest.final_map, whole.final_map, atol=1e-13)
    assert rest.seeds == (4, 2)


@pytest.mark.parametrize(
    "layers",
    [
        [W1.tolist(), W2.tolist()],
        [[W1, W2]],
        [[W1.tolist(), W2.tolist()]],
        (W1[None], W2),
        [torch.tensor(W1, requires_grad=True), torch.tensor(W2)],
    ],
)
def test_any_form_of_layers(layers):
    ((first, second),) = linear.Weights(iter(layers)).layers
    assert_array_equal(first, W1[None])
    assert_array_equal(second, W2[None])


def test_weights_keep_their_own_copy_and_training_leaves_it():
    mine = W1.copy()
    start = linear.Weights([mine, W2])
    mine[:] = 0
    train(start)
    assert_array_equal(start.layers[0][0][0], W1)
    assert not start.layers[0][0].flags.writeable


def test_one_layer_is_predicted_from_any_weights_on_any_data():
    seen, unseen = CARS.split(5)
    how = {"init": linear.Weights([W2 @ W1]), "learning_rate": 0.1, "epochs": 50, "test": unseen}
    run, law = (f(linear.Network(1), seen, **how) for f in (linear.train, linear.predict))
    assert_allclose(law.test_loss, run.test_loss, atol=1e-12)
    assert_allclose(law.final_map, run.final_map, atol=1e-12)
    with pytest.raises(ValueError, match="no theory covers a Weights start at depth=2"):
        linear.predict(NET, seen, **how | {"init": linear.Weights([W1, W2])})


def test_every_learner_of_a_chain_starts_from_the_same_weights():
    how = {"learning_rate": 0.1, "epochs": 20, "generations": 2}
    start = linear.Weights([W1, W2])
    chain = linear.iterate(NET, CARS, init=start, **how)
    child = train(start, data=linear.Dataset(CARS.inputs, chain.languages[0, 0]))
    assert_allclose(chain.languages[0, 1], CARS.inputs @ child.final_map[0].T, atol=1e-12)
    with pytest.raises(ValueError, match="Weights with seeds"):
        linear.iterate(NET, CARS, init=start, **how, bottleneck=5)
    own, drawn = (
        linear.iterate(NET, CARS, init=init, **how, bottleneck=5)
        for init in (linear.Weights([W1, W2], seeds=[3, 4]), linear.Gaussian(seeds=[3, 4]))
    )
    assert_array_equal(own.lessons, drawn.lessons)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: linear.Weights([]), "layers is empty"),
        (lambda: linear.Weights(0.1), "list of matrices"),
        (lambda: linear.Weights({"weight": W1}), "list of matrices, not dict"),
        (lambda: linear.Weights(W1), r"Weights\(\[W1, W2\]\)"),
        (lambda: linear.Weights([W1, np.zeros(30), W2]), r"layers\[1\].*no biases"),
        (lambda: linear.Weights([[W1, W2 * np.nan]]), r"layers\[0\]\[1\] has a missing"),
        (lambda: linear.Weights([W1 * 1j]), "real numbers"),
        (lambda: linear.Weights([np.ones((2, 3, 3)), np.ones((3, 3, 3))]), r"\[2, 3\] runs"),
        (lambda: train(linear.Weights([W1.T, W2.T])), "11×30, 30×10.*needs 30×11, 10×30"),
        (lambda: train(linear.Weights([W2 @ W1])), "depth=2"),
        (
            lambda: train(linear.Weights([[W1, W2]] * 2)),
            "10×30; 30×11.*needs 30×11, 10×30: .* each module",
        ),
        (lambda: train([W1, W2]), "init must be of type.*Weights"),
    ],
)
def test_bad_weights_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
