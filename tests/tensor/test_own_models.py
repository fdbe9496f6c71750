"""Models that keep state, draw random numbers or share weights, in batches of any size."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
import xarray
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from systematicity import tensor
from systematicity.tensor.stack import stackable

BRIEF = tensor.Protocol(max_epochs=2, minibatch=5)
SMALL = partial(tensor.Feedforward, hidden=6)


class Forgetful(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.drop = tensor.TensorRecurrent(), nn.Dropout(0.9)

    def forward(self, words, question):
        return self.drop(self.inner(words, question))


class Centred(nn.Module):
    """Takes a running mean from its outputs. The mean is a buffer, assigned or changed in place."""

    stackable = True

    def __init__(self, in_place=False):
        super().__init__()
        self.inner, self.in_place = SMALL(), in_place
        self.register_buffer("mean", torch.zeros(8))
        self.register_buffer("calls", torch.tensor(0))

    def forward(self, words, question):
        outputs = self.inner(words, question)
        if self.training:
            change = 0.1 * (outputs.detach().mean((0, 1)) - self.mean)
            if self.in_place:
                self.mean.add_(change)
            else:
                self.mean = self.mean + change
            self.calls = self.calls + 1
        return outputs - self.mean


class Scaled(nn.Module):
    """Has a gain of its own, which is a plain attribute."""

    def __init__(self, wrap=float):
        super().__init__()
        self.inner, self.gain = SMALL(), wrap(torch.rand((), dtype=torch.float64))

    def forward(self, words, question):
        return self.inner(words, question) * (self.gain() if callable(self.gain) else self.gain)


def assert_same(first, second):
    assert_array_equal(first.epochs, second.epochs)
    assert_array_equal(first.max_accuracy, second.max_accuracy)
    for trial in range(len(first.epochs)):
        states = (result.network(trial).state_dict() for result in (first, second))
        torch.testing.assert_close(*states, rtol=0, atol=1e-10)  # round-off in a few dozen steps


@pytest.mark.parametrize("seed", range(8))
def test_results_do_not_depend_on_how_trials_are_batched(seed):
    random = np.random.default_rng(seed)
    protocol = tensor.Protocol(
        learning_rate=random.uniform(0.01, 0.1),
        tolerance=random.uniform(0.85, 1.1),  # loose, so that some trials leave the batch early
        max_epochs=4,
        auto_associate=bool(random.integers(2)),
        optimizer=str(random.choice(["sgd", "adam"])),
        loss=str(random.choice(["squared", "cross_entropy"])),
        minibatch=random.integers(4, 21),
    )
    model = ["tensor", "elman", "feedforward", Centred][seed % 4]
    run = partial(tensor.overlap_experiment, model, random.integers(6), 5, seed, protocol=protocol)
    alone = run(batch_size=1)
    assert_same(alone, run(batch_size=random.integers(2, 5)))
    assert_same(alone, run())


def test_score_turns_dropout_off_and_leaves_the_mode_as_it_was():
    trained = tensor.overlap_experiment(overlap=5, trials=1)
    network = Forgetful()
    network.inner = trained.network(0)
    assert tensor.score(network, trained.task(0).train) == (1, 1)
    assert (network.drop.training, network.inner.training) == (True, False)


@pytest.mark.parametrize("batch_size", [1, 3])
def test_a_buffer_that_forward_assigns_is_kept(batch_size):
    run = partial(tensor.overlap_experiment, trials=3, protocol=BRIEF, batch_size=batch_size)
    assigned = run(Centred)
    assert assigned.network(2).calls == 8  # two epochs of four minibatches
    assert_same(assigned, run(partial(Centred, in_place=True)))


def hooked(part, register):
    """The library's own class, changed after it was made."""
    network, mask = SMALL(), torch.rand(6, dtype=torch.float64)
    register(network.get_submodule(part), mask)
    return network


class Noisy(tensor.Feedforward):
    def forward(self, words, question):
        return super().forward(words, question) + np.random.normal(0, 0.1)  # noqa: NPY002


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        *(partial(Scaled, wrap) for wrap in (float, torch.clone, lambda gain: lambda: gain)),
        partial(hooked, "from_words", lambda x, m: x.register_forward_hook(lambda *a: a[2] * m)),
        partial(hooked, "from_words", lambda x, m: x.bias.register_hook(lambda slope: slope * m)),
        partial(hooked, "to_output", lambda x, m: x.bias.requires_grad_(bool(m[0] < 0.5))),
        Forgetful,
        Noisy,
    ],
)
def test_a_model_that_a_stack_would_get_wrong_trains_alone(model):
    run = partial(tensor.overlap_experiment, model, trials=4, protocol=BRIEF)
    assert_same(run(), run(batch_size=1))


@pytest.mark.parametrize(
    ("model", "stacked"),
    [(lambda: SMALL(), True), (Centred, True), (Noisy, False), (Scaled, False)],
)
def test_only_a_class_that_says_so_is_stacked(model, stacked):
    assert stackable([model(), model()]) == stacked


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)])
def test_a_hook_on_a_weight_is_obeyed(executor):
    model = partial(
        hooked, "to_output", lambda part, _: part.weight.register_hook(torch.zeros_like)
    )
    trials = tensor.overlap_experiment(model, trials=2, protocol=BRIEF, executor=executor)
    first, last = (trials.network(1, epoch).to_output for epoch in (0, None))
    assert torch.equal(first.weight, last.weight)
    assert not torch.equal(first.bias, last.bias)


def test_one_network_for_every_trial_is_copied_and_left_alone():
    network = SMALL().float()
    before = copy.deepcopy(network)
    run = partial(tensor.overlap_experiment, trials=2, protocol=BRIEF)
    shared = run(lambda: network)
    first, second = shared.network(0), shared.network(1)
    assert not torch.equal(first.to_output.weight, second.to_output.weight)
    assert_same(shared, run(lambda: copy.deepcopy(before)))
    torch.testing.assert_close(network.state_dict(), before.state_dict(), rtol=0, atol=0)
    nn.init.zeros_(network.to_output.weight)  # nor does the result depend on it any longer
    assert torch.equal(shared.network(1, epoch=0).to_output.weight, before.to_output.weight)


def test_trials_that_would_all_be_one_are_refused():
    network, tasks = SMALL(), [tensor.sentence_task(0)] * 3
    with pytest.raises(ValueError, match="all 3 seeds would be one run"):
        tensor.experiment(lambda: network, tasks, protocol=tensor.Protocol(minibatch=20))


def test_a_model_of_the_wrong_size_is_sized_or_refused():
    run = partial(tensor.overlap_experiment, trials=2, nouns=12, protocol=BRIEF)
    assert_same(run(tensor.Elman), run("elman"))
    with pytest.raises(ValueError, match="give it 15 inputs and outputs and 3 positions"):
        run(SMALL)


def test_trials_are_read_only_and_make_a_table_that_can_be_saved(tmp_path):
    results = pickle.loads(pickle.dumps(tensor.overlap_sweep("elman", [1, 4], 3, protocol=BRIEF)))
    assert not results[1].max_accuracy.flags.writeable
    assert not results[1].task(0).train.words.flags.writeable
    tables = [trials.to_xarray() for trials in results.values()]
    xarray.concat(tables, "overlap").to_netcdf(tmp_path / "trials.nc")
    table = xarray.load_dataset(tmp_path / "trials.nc")
    assert_allclose(table.max_accuracy.sel(overlap=4), results[4].max_accuracy)
    assert (table.model, table.minibatch) == ("Elman", 5)


@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
def test_diverged_trials_score_nan_with_a_warning_at_the_callers_own_line(loss):
    with pytest.warns(RuntimeWarning, match="2 of 2 trials diverged") as caught:
        trials = tensor.overlap_experiment(
            Unbounded, trials=2, protocol=tensor.Protocol(10, loss=loss)
        )
    assert caught[0].filename == __file__
    assert np.isnan([trials.max_accuracy, trials.half_accuracy, trials.seen_accuracy]).all()


class Unbounded(tensor.Feedforward):
    def forward(self, words, question):
        return self.to_output(self.from_words(words.flatten(1))).unflatten(1, (4, 8))
