"""The ReLU simulator, against torch's autograd and against the small-start formula."""

import pickle

import numpy as np
import pytest
import torch

from systematicity import linear, relu

DATA = linear.CompositionalDataset(3, 2, 1, 1, 1.3)
SEEN, UNSEEN = DATA.split(5)
TANGLED = [linear.Module([4, 0, 2], [1, 7, 0]), linear.Module(range(1, 9), [0, 3])]
ARCHITECTURES = ["dense", "input_partitioned", "output_partitioned", "fully_partitioned", TANGLED]


def with_torch(net, start, rate, epochs):
    """One run's outputs on both sets at each epoch, and its last weights."""
    weights = [[torch.tensor(w, requires_grad=True) for w in module] for module in start]

    def say(data):
        total = torch.zeros(data.targets.shape, dtype=torch.float64)
        for module, layers in zip(net.modules(data), weights, strict=True):
            x = torch.tensor(data.inputs[:, list(module.inputs)])
            for layer in layers[:-1]:
                x = torch.relu(x @ layer.T)
            total[:, list(module.outputs)] += x @ layers[-1].T
        return total

    history = [(say(SEEN).detach(), say(UNSEEN).detach())]
    for _ in range(epochs):
        loss = ((say(SEEN) - torch.tensor(SEEN.targets)) ** 2).sum() / (2 * SEEN.examples)
        flat = [w for module in weights for w in module]
        for w, gradient in zip(flat, torch.autograd.grad(loss, flat), strict=True):
            w.data -= rate * gradient
        history.append((say(SEEN).detach(), say(UNSEEN).detach()))
    return *map(np.array, zip(*history, strict=True)), weights


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_it_equals_autograd_from_the_same_weights(architecture, depth):
    net, init = linear.Network(depth, 6, architecture), linear.Gaussian(0.4, [3, 8])
    start = relu.train(net, SEEN, init=init, learning_rate=0.1, epochs=0).final_weights
    run = relu.train(net, SEEN, init=start, learning_rate=0.1, epochs=25, test=UNSEEN)
    second = [[w[1] for w in module] for module in start.layers]
    seen, unseen, weights = with_torch(net, second, 0.1, 25)

    np.testing.assert_allclose(run.outputs[1], seen, atol=1e-12)
    np.testing.assert_allclose(run.test_outputs[1], unseen, atol=1e-12)
    np.testing.assert_allclose(run.loss[1], ((seen - SEEN.targets) ** 2).sum((1, 2)) / 10)
    np.testing.assert_allclose(run.test_loss[1], ((unseen - UNSEEN.targets) ** 2).sum((1, 2)) / 6)
    for ours, theirs in zip(run.final_weights.layers, weights, strict=True):
        for a, b in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(a[1], b.detach(), atol=1e-12)


def test_a_seed_gives_the_weights_of_the_linear_network_whatever_its_batch():
    net, how = linear.Network(2, 5, "output_partitioned"), {"learning_rate": 0.1, "epochs": 0}
    ours = relu.train(net, DATA, init=linear.Gaussian(0.3, [1, 4]), **how).final_weights
    theirs = linear.train(net, DATA, init=linear.Gaussian(0.3, [4]), **how).final_weights
    for a, b in zip(sum(ours.layers, ()), sum(theirs.layers, ()), strict=True):
        np.testing.assert_allclose(a[1], b[0], atol=1e-14)


def test_a_run_can_go_on_and_sparse_records_change_nothing():
    net, init = linear.Network(2, 8), linear.Gaussian(0.2, range(3))
    whole = relu.train(net, DATA, init=init, learning_rate=0.1, epochs=30)
    first = relu.train(net, DATA, init=init, learning_rate=0.1, epochs=[4, 10])
    for _ in range(2):  # the second time shows that the start was left alone
        rest = relu.train(net, DATA, init=first.final_weights, learning_rate=0.1, epochs=[20])
        np.testing.assert_array_equal(rest.outputs[:, 0], whole.outputs[:, 30])
    np.testing.assert_array_equal(first.outputs, whole.outputs[:, [4, 10]])
    assert rest.seeds == range(3)
    assert whole.test_loss is whole.test_outputs is None


@pytest.mark.parametrize("setting", [(4, 1, 2, 0, 1.3), (4, 2, 3, 0, 0.9), (3, 3, 1, 0, 2)])
def test_from_a_small_start_the_tags_share_has_half_the_examples(setting):
    data = linear.CompositionalDataset(*setting)
    bare = linear.Dataset(data.inputs * (np.arange(data.widths[0]) < data.n_x), data.targets)
    how = {"init": linear.Gaussian(1e-8, range(3)), "learning_rate": 0.2, "epochs": [500]}
    run = relu.train(linear.Network(2, 200), data, **how, test=bare)
    share = 1 - np.mean(run.test_outputs[:, 0] * data.targets, axis=(1, 2))
    tags = data.k_x * data.r**2
    np.testing.assert_allclose(share, tags / (data.examples / 2 + tags), atol=1e-3)


@pytest.mark.parametrize("method", [relu.train, relu.predict])
def test_results_are_read_only_and_labelled(method):
    how = {"init": linear.Gaussian(0.2, [7, 9]), "learning_rate": 0.01, "epochs": [0, 50]}
    run = method(linear.Network(2, 500), SEEN, **how, test=UNSEEN)
    for result in (run, pickle.loads(pickle.dumps(run))):
        with pytest.raises(ValueError, match="read-only"):
            result.test_outputs[0] = 0
    table = run.to_xarray().sel(seed=9, epoch=50)
    np.testing.assert_array_equal(table.test_outputs, run.test_outputs[1, 1])
    assert table.time == run.time[1] == 0.5
