import pickle
from functools import partial

import numpy as np
import pytest
import torch
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from systematicity import Diverged, linear, relu, torchnet

SEEN, UNSEEN = linear.CompositionalDataset(3, 2, 1, 1, 2).split(6)
INPUTS, OUTPUTS = SEEN.widths
CLASSES = linear.Dataset([[0, 0], [0, 1], [1, 0], [1, 1]], np.eye(2)[[0, 0, 1, 1]])
SGD, ADAM = partial(torch.optim.SGD, lr=0.1), partial(torch.optim.Adam, lr=0.01)
PLAIN = partial(nn.Linear, INPUTS, OUTPUTS)


def noisy():
    return nn.Sequential(nn.Linear(INPUTS, 9), nn.Tanh(), nn.Dropout(0.5), nn.Linear(9, OUTPUTS))


def train(model=noisy, data=SEEN, **options):
    return torchnet.train(model, data, **{"optimizer": ADAM, "epochs": 4} | options)


@pytest.mark.parametrize(("package", "unit"), [(linear, nn.Identity), (relu, nn.ReLU)])
def test_plain_descent_without_biases_is_the_numpy_simulation(package, unit):
    def model():
        first, second = nn.Linear(INPUTS, 7, bias=False), nn.Linear(7, OUTPUTS, bias=False)
        return nn.Sequential(first, unit(), second).double()

    [start] = train(model, epochs=0).networks
    init = linear.Weights([[start[i].weight.detach().numpy()[None] for i in (0, 2)]])
    options = {"epochs": [0, 3, 40], "test": UNSEEN}
    ours = train(model, optimizer=SGD, **options)
    theirs = package.train(linear.Network(hidden=7), SEEN, init=init, learning_rate=0.1, **options)
    assert_allclose(ours.loss, theirs.loss, rtol=1e-12)
    assert_allclose(ours.test_loss, theirs.test_loss, rtol=1e-12)


def test_it_is_the_loop_that_one_would_write():
    torch.manual_seed(3)
    network, shuffler = noisy(), np.random.default_rng(3)
    optimizer = ADAM(network.parameters())
    x, y = torch.tensor(SEEN.inputs).float(), torch.tensor(SEEN.targets).float()
    for _ in range(4):
        for rows in np.split(shuffler.permutation(6), [4]):
            optimizer.zero_grad()
            ((network(x[rows]) - y[rows]).square().sum(1).mean() / 2).backward()
            optimizer.step()
    run = train(seeds=[3], minibatch=4)
    torch.testing.assert_close(run.networks[0].state_dict(), network.state_dict())
    assert_allclose(run.outputs[0, -1], network.eval()(x).detach(), atol=1e-6)


@pytest.mark.parametrize("minibatch", [None, 1, 4])
def test_a_run_depends_on_its_seed_and_on_nothing_else(minibatch):
    state = torch.get_rng_state()
    alone = train(seeds=[5], minibatch=minibatch, epochs=[4])
    with torch.no_grad():
        among = train(seeds=[1, 5, 2], minibatch=minibatch, test=UNSEEN)
    assert_array_equal(alone.outputs[0, 0], among.outputs[1, 4])
    assert len(set(among.loss[:, -1])) == 3
    assert torch.equal(state, torch.get_rng_state())


def test_cross_entropy_and_a_loss_of_ones_own():
    model = partial(nn.Linear, 2, 2)
    run = train(model, CLASSES, loss="cross_entropy")
    chances = np.exp(run.outputs) / np.exp(run.outputs).sum(-1, keepdims=True)
    assert_allclose(run.loss, -(CLASSES.targets * np.log(chances)).sum(-1).mean(-1), rtol=1e-6)

    labels = linear.Dataset(CLASSES.inputs, [0, 0, 1, 1])
    own = train(model, labels, loss=lambda y, t: nn.functional.cross_entropy(y, t[:, 0].long()))
    assert_allclose(own.outputs, run.outputs, atol=1e-6)


def test_unusual_layers_and_optimizers():
    assert train(PLAIN, optimizer=torch.optim.LBFGS).loss[0, -1] < 1e-6
    assert train(partial(nn.LazyLinear, OUTPUTS), seeds=[0, 1]).loss.shape == (2, 5)

    def leaky(inplace):
        return nn.Sequential(nn.LeakyReLU(0.5, inplace), PLAIN())

    assert_array_equal(train(partial(leaky, True)).loss, train(partial(leaky, False)).loss)


def test_the_result_is_read_only_and_labelled(tmp_path):
    run = pickle.loads(pickle.dumps(train(seeds=[7, 8], epochs=[1, 3], test=UNSEEN)))
    assert not run.outputs.flags.writeable
    assert not run.networks[0].training
    run.to_xarray().to_netcdf(tmp_path / "run.nc")
    table = xarray.load_dataset(tmp_path / "run.nc")
    assert table.test_loss.sel(seed=8, epoch=3) == run.test_loss[1, 1]
    assert table.test_outputs.dims == ("seed", "epoch", "test_example", "output")
    assert "test_loss" not in train().to_xarray()


def test_a_table_names_the_optimizers_constants_however_it_was_given():
    by_lambda = train(optimizer=lambda weights: torch.optim.Adam(weights, lr=0.01))
    assert "lr: 0.01" in by_lambda.to_xarray().optimizer.item()
    assert by_lambda.settings == train().settings


@pytest.mark.parametrize("epochs", [5, 500])
def test_divergence_is_an_error_before_and_after_it_overflows(epochs):
    with pytest.raises(Diverged, match="seed 0"):
        train(PLAIN, optimizer=partial(torch.optim.SGD, lr=10), epochs=[epochs])


def test_slow_divergence_gets_a_warning():
    data, model = linear.Dataset([1], [10]), partial(nn.Linear, 1, 1, bias=False)
    with pytest.warns(RuntimeWarning, match="may be diverging") as caught:
        train(model, data, optimizer=partial(torch.optim.SGD, lr=2.1), epochs=10)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": PLAIN()}, "not an instance of Linear"),
        ({"model": nn.ReLU}, "ReLU has no trainable parameters"),
        ({"model": partial(nn.Linear, INPUTS, 1)}, r"returned shape \(6, 1\): it must be"),
        ({"model": partial(nn.RNN, INPUTS, OUTPUTS)}, "output must be of type Tensor"),
        ({"data": (SEEN.inputs, SEEN.targets)}, "data must be of type Dataset"),
        ({"test": CLASSES}, "test has 2 inputs"),
        ({"optimizer": ADAM(PLAIN().parameters())}, "optimizer must be a function"),
        ({"optimizer": list}, "must be of type Optimizer"),
        ({"loss": "hinge"}, "loss='hinge' is unknown"),
        ({"loss": "cross_entropy"}, "needs one-hot targets"),
        ({"loss": nn.MSELoss}, r"give MSELoss\(\)"),
        ({"loss": nn.MSELoss(reduction="none")}, "loss must return one number"),
        ({"loss": nn.CrossEntropyLoss()}, "needs one-hot targets"),
        ({"scheduler": 0.5}, "scheduler must be a function"),
        ({"minibatch": 0}, "minibatch=0"),
        ({"seeds": 3}, r"such as range\(3\)"),
        ({"epochs": [3, 1]}, "increasing order"),
        ({"epochs": 10**10}, "memory limit"),
        ({"model": partial(nn.Linear, 1000, 1000), "seeds": range(1000)}, "memory limit"),
    ],
)
def test_a_bad_request_is_refused_by_name(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        train(**options)
