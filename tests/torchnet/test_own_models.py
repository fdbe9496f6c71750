"""A run owns its network, and depends on its seed alone."""

# ruff: noqa: NPY002
import copy
import random
from functools import partial

import numpy as np
import pytest
import torch
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

from systematicity import Diverged, linear, torchnet

DATA = linear.Dataset(*np.random.default_rng(0).normal(size=(2, 9, 3)))
SGD, PLAIN = partial(torch.optim.SGD, lr=0.1), partial(nn.Linear, 3, 3)


def train(model=PLAIN, data=DATA, **options):
    return torchnet.train(model, data, **{"optimizer": SGD, "epochs": 3} | options)


class Restless(nn.Linear):
    """Draws from all three generators: when it is made, in training and in evaluation."""

    def __init__(self):
        super().__init__(3, 3)
        self.bias.data += np.random.normal() + random.random()

    def forward(self, inputs):
        return super().forward(inputs) + torch.rand(()) + np.random.rand() + random.random()


def states():
    return torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()


@settings(max_examples=15)
@given(
    st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=3, unique=True),
    st.sets(st.integers(0, 4)),
    st.sampled_from([None, 2, 9]),
    st.sampled_from([None, DATA]),
)
def test_a_run_depends_on_neither_its_neighbours_nor_its_records(seeds, looks, minibatch, test):
    before, run = states(), partial(train, Restless, minibatch=minibatch)
    among = run(seeds=seeds, epochs=[*sorted(looks), 5], test=test)
    assert_array_equal(among.outputs[-1, -1], run(seeds=seeds[-1:], epochs=[5]).outputs[0, 0])
    np.testing.assert_equal(states(), before)


@pytest.mark.parametrize("whole", [False, True])
def test_a_frozen_body_in_evaluation_mode_stays_so(whole):
    body = nn.Sequential(PLAIN(), nn.BatchNorm1d(3), nn.Dropout()).requires_grad_(False).eval()
    before = copy.deepcopy(body.state_dict())

    def model():
        network = nn.Sequential(body, PLAIN())
        return network.eval() if whole else network

    both, alone = train(model, seeds=[0, 1]), train(model, seeds=[1])
    assert_array_equal(both.loss[1], alone.loss[0])
    for part in body, both.networks[1][0]:
        torch.testing.assert_close(part.state_dict(), before)


def test_fine_tuning_leaves_the_first_run_whole_and_turns_dropout_on():
    first = train(lambda: nn.Sequential(nn.Dropout(), PLAIN()))
    second = train(lambda: first.networks[0], seeds=[0, 1])
    assert_array_equal(first.outputs_for(DATA), first.outputs[:, -1])
    assert (second.loss[:, 0] == first.loss[0, -1]).all()
    assert second.loss[0, -1] != second.loss[1, -1]


class Entangled(nn.Module):
    """Has all that copy.deepcopy refuses, drops or shares."""

    def __init__(self):
        super().__init__()
        self.layer, self.gain = nn.utils.spectral_norm(PLAIN()), nn.Parameter(torch.ones(()))
        self.layer(torch.ones(3))  # now its weight is a computed tensor
        self.layer.bias.register_hook(torch.zeros_like)
        self.layer.register_forward_hook(lambda _, __, outputs, gain=self.gain: outputs * gain)
        self.after = [lambda outputs: outputs + self.gain]
        self.gain.label, self.functional = "gain", nn.functional
        self.square = nn.Parameter(torch.eye(3))
        self.tied, self.view = nn.Parameter(self.square.t()), self.square.t()

    def forward(self, inputs):
        return self.after[0](self.layer(inputs @ self.tied @ self.view))


def test_the_copy_trains_as_the_original_would():
    network = Entangled()
    [ours] = train(lambda: network).networks
    optimizer = SGD(network.parameters())
    inputs, targets = (torch.tensor(part).float() for part in (DATA.inputs, DATA.targets))
    for _ in range(3):
        optimizer.zero_grad()
        ((network(inputs) - targets).square().sum(1).mean() / 2).backward()
        optimizer.step()
    torch.testing.assert_close(ours.state_dict(), network.state_dict())
    assert ours.gain.label == "gain"


def test_seeds_that_would_be_one_run_are_refused():
    def self_seeding():
        torch.manual_seed(0)
        return nn.Sequential(nn.Dropout(), PLAIN())

    network = PLAIN()
    for model in (lambda: network), (lambda: copy.deepcopy(network)), self_seeding:
        with pytest.raises(ValueError, match="all 5 seeds would be one run"):
            train(model, seeds=range(5))
        assert len(set(train(model, seeds=range(5), minibatch=3).loss[:, -1])) == 5


def test_an_optimizer_or_a_loss_may_not_reach_past_the_copy():
    network, given_to_it = PLAIN(), []

    def optimizer(weights):
        given_to_it[:] = weights
        return SGD(weights)

    def penalized(weights):
        return lambda y, t: nn.functional.mse_loss(y, t) + weights[0].square().sum()

    with pytest.raises(ValueError, match="optimizer must use the list"):
        train(lambda: network, optimizer=lambda _: SGD(network.parameters()))
    with pytest.raises(ValueError, match="loss reads your network"):
        train(lambda: network, loss=penalized([network.weight]))
    with pytest.raises(ValueError, match="loss reads your network"):
        train(
            lambda: network, loss=lambda y, t: (y - t).square().mean() + getattr(network, "cost", 0)
        )
    critic = PLAIN()  # another network is welcome
    train(lambda: network, loss=lambda y, t: (critic(y) - critic(t)).square().mean())
    [small] = train(lambda: network, optimizer=optimizer, loss=penalized(given_to_it)).networks
    assert small.weight.norm() < train(lambda: network, loss=nn.MSELoss()).networks[0].weight.norm()


def test_a_blow_up_that_kills_every_unit_is_divergence():
    def model():
        network = nn.Sequential(nn.Linear(1, 1, False), nn.ReLU(), nn.Linear(1, 1, False))
        for weight in network.parameters():
            nn.init.ones_(weight)
        return network

    # The weights go from 1 to 28 and then far below 0, where the loss is back at 50.
    with pytest.raises(Diverged, match="seed 0"):
        train(model, linear.Dataset([1], [10]), optimizer=partial(SGD, lr=3), epochs=[20])


@pytest.mark.parametrize(
    "loss", [nn.CrossEntropyLoss(), lambda y, t: nn.functional.cross_entropy(y, t)]
)
def test_cross_entropy_of_one_logit_is_refused(loss):
    with pytest.raises(ValueError, match="BCEWithLogitsLoss"):
        train(partial(nn.Linear, 1, 1), linear.Dataset([1, 2], [0, 1]), loss=loss)


def test_a_likelihood_sees_only_the_networks_own_outputs():
    def loss(outputs, targets):
        return -torch.distributions.Normal(*outputs.split(3, 1)).log_prob(targets).mean()

    run = train(lambda: nn.Sequential(nn.Linear(3, 6), nn.Softplus()), loss=loss)
    assert run.loss[0, -1] < run.loss[0, 0]


def test_no_record_takes_more_than_a_minibatch():
    sizes, network = [], PLAIN()
    network.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    run = train(lambda: network, minibatch=4, test=DATA)
    assert max(sizes) <= 4
    assert_allclose(run.outputs[:, -1], run.outputs_for(DATA), atol=1e-6)


def test_a_last_step_of_one_example_gets_the_way_out():
    with pytest.raises(ValueError, match="choose a minibatch that leaves at least two"):
        train(lambda: nn.Sequential(PLAIN(), nn.BatchNorm1d(3)), minibatch=4)


def test_an_optimizer_may_need_a_closure_or_take_none():
    class Needy(torch.optim.SGD):
        def step(self, closure=None):
            assert closure is not None
            return super().step(closure)

    class Bare(torch.optim.SGD):
        def step(self):
            return super().step()

    for kind in Needy, Bare:
        assert_array_equal(train(optimizer=partial(kind, lr=0.1)).loss, train().loss)


def test_a_scheduler_is_stepped_after_each_epoch():
    [loss] = train(scheduler=partial(StepLR, step_size=2, gamma=0)).loss
    assert loss[3] == loss[2] == train().loss[0, 2]
    [loss] = train(scheduler=partial(ReduceLROnPlateau, mode="max", factor=0, patience=0)).loss
    assert loss[3] == loss[2] < loss[1]
    with pytest.raises(ValueError, match="would never be stepped"):
        train(optimizer=lambda weights: StepLR(SGD(weights), 2).optimizer)


def test_the_rate_and_the_decay_are_coordinates():
    adam = partial(torch.optim.AdamW, lr=0.02, weight_decay=0.5)
    tables = [train(optimizer=optimizer).to_xarray() for optimizer in (SGD, adam)]
    table = xarray.concat(tables, "learning_rate", coords="different", compat="equals")
    assert table.weight_decay.sel(learning_rate=[0.1, 0.02]).values.tolist() == [0, 0.5]
