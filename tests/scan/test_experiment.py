import copy
import pickle
import resource
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import torch
import xarray
from torch import nn

from systematicity import scan

SHORT = [pair for pair in scan.commands()[:102] if len(pair[1].split()) <= 4]
DATA = scan.Split(SHORT[::2], SHORT[1::2])


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.token, self.action = nn.Embedding(14, 16), nn.Embedding(7, 16)
        self.decoder, self.output = nn.LSTM(16, 16, batch_first=True), nn.Linear(16, 7)

    def forward(self, commands, previous):
        drive = (self.token(commands) * (commands != 0)[..., None]).sum(1, keepdim=True)
        return self.output(self.decoder(self.action(previous) + drive)[0])


def test_the_score_is_that_of_decoding_one_action_at_a_time():
    results = scan.experiment(Small, DATA, [0], steps=100, learning_rate=0.05)
    for pairs, accuracy in [
        (DATA.train, results.train_accuracy),
        (DATA.test, results.test_accuracy),
    ]:
        right = [scan.answer(results.networks[0], command) == actions for command, actions in pairs]
        assert accuracy[0] == np.mean(right)
    assert 0 < results.test_accuracy[0] < results.train_accuracy[0]


class Stubborn(nn.Module):
    def forward(self, commands, previous):
        return torch.eye(7)[torch.ones_like(previous)]


def test_a_network_that_never_stops_is_never_right():
    assert scan.score(Stubborn(), [("walk", "I_WALK"), ("walk twice", "I_WALK I_WALK")]) == 0
    assert scan.answer(Stubborn(), "walk").split() == ["I_WALK"] * 49


def test_a_repeated_pair_counts_once_and_scoring_leaves_the_mode_alone():
    class Once(nn.Module):
        def forward(self, commands, previous):
            return torch.eye(7)[(previous == 0).long()]

    network = Once()
    assert scan.score(network, [("walk", "I_WALK")] * 9 + [("run", "I_RUN")]) == 0.5
    assert network.training


def test_answers_in_batches_are_those_of_one_command_at_a_time():
    [network] = scan.experiment(Small, DATA, [0], steps=100, learning_rate=0.05).networks
    commands = [command for command, _ in DATA.train + DATA.test]
    alone = [scan.answer(network, command) for command in commands]
    assert len({len(answer.split()) for answer in alone}) > 2  # they leave the batch in turn
    assert scan.answers(network, commands * 7) == alone * 7  # more than one batch
    assert scan.answers(network, []) == []
    with pytest.raises(TypeError, match="one string"):
        scan.answers(network, "jump")


def test_each_seed_trains_its_own_copy():
    network = Small()
    before = copy.deepcopy(network.state_dict())
    both, alone = (scan.experiment(lambda: network, DATA, s, steps=3) for s in ([0, 1], [1]))
    assert np.array_equal(both.loss[1], alone.loss[0])
    torch.testing.assert_close(network.state_dict(), before)


def test_the_memory_guard_counts_the_model_and_its_history(monkeypatch):
    class Heavy(Small):
        def __init__(self):
            super().__init__()
            self.register_buffer("ballast", torch.zeros(250_000))  # a megabyte

    monkeypatch.setenv("SYSTEMATICITY_MEMORY_GB", "0.01")
    assert scan.experiment(Heavy, DATA, [0], steps=20).seeds == (0,)
    for options in [{"seeds": [0], "history": True}, {"seeds": range(20)}]:
        with pytest.raises(MemoryError, match="no history"):
            scan.experiment(Heavy, DATA, steps=20, **options)


def test_a_seed_depends_on_nothing_else():
    state = torch.get_rng_state()
    alone = scan.experiment(Small, DATA, [5], steps=3)
    with ThreadPoolExecutor(2) as pool:
        other_test = scan.Split(DATA.train, DATA.test[:1])
        both = scan.experiment(Small, other_test, [1, 5], steps=3, history=True, executor=pool)
    assert np.array_equal(alone.loss[0], both.loss[1])
    assert not np.array_equal(*both.loss)
    assert torch.equal(state, torch.get_rng_state())
    assert list(both.history[1]) == [0, 1, 2, 3]
    torch.testing.assert_close(both.history[1][3].state_dict(), alone.networks[0].state_dict())


def test_the_penalty_is_minimized_and_told_the_progress():
    class Penalized(Small):
        def __init__(self):
            super().__init__()
            self.spare, self.told = nn.Parameter(torch.ones(())), []

        def penalty(self, progress):
            self.told.append(progress)
            return self.spare**2

    [network] = scan.experiment(Penalized, DATA, [0], steps=4).networks
    assert network.told == [0, 0.25, 0.5, 0.75]
    assert network.spare < 1


class Transposed(Small):
    def forward(self, commands, previous):
        return super().forward(commands, previous).mT


class Tuple(Small):
    def forward(self, commands, previous):
        return super().forward(commands, previous), None


class Peeker(Small):
    def forward(self, commands, previous):
        return super().forward(commands, previous.roll(-1, dims=1))


class LengthReader(Small):
    def forward(self, commands, previous):
        scores = super().forward(commands, previous)
        scores[:, -1, 0] += 100
        return scores


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Transposed, {}, r"Transposed returned shape \(3, 7, 5\): it must be \(3, 5, 7\)"),
        (Tuple, {}, "the output of Tuple must be of type Tensor"),
        (Peeker, {}, "Peeker looks ahead"),
        (LengthReader, {}, "LengthReader looks ahead"),
        (Stubborn, {}, "Stubborn has no trainable parameters"),
        (Stubborn(), {}, "not an instance of Stubborn"),
        (list, {}, r"model\(\) must be of type Module"),
        (Small, {"split": "jump"}, "split='jump' is unknown"),
        (Small, {"seeds": 3}, r"such as range\(3\)"),
        (Small, {"seeds": [2**70]}, "each seed"),
        (Small, {"steps": 0}, "steps=0"),
        (Small, {"learning_rate": -1}, "learning_rate=-1"),
    ],
)
def test_a_bad_request_is_refused_by_name(model, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scan.experiment(model, **{"split": DATA} | options)


@pytest.mark.parametrize("rate", [1e4, 1e38])
def test_divergence_is_reported(rate):
    with pytest.warns(RuntimeWarning, match=r"seeds \[0\] diverged"):
        results = scan.experiment(Small, DATA, [0], steps=20, learning_rate=rate)
    assert np.isnan(results.loss[0, -1])
    assert np.isnan([results.train_accuracy, results.test_accuracy]).all()


def test_divergence_in_the_last_step_is_reported():
    class Poisoned(Small):
        def penalty(self, progress):
            return self.output.bias.sum() * torch.nan

    with pytest.warns(RuntimeWarning, match=r"seeds \[0\] diverged"):
        scan.experiment(Poisoned, DATA, [0], steps=1)


def test_a_history_crosses_processes_without_a_file_for_each_tensor():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))  # it holds 350 tensors
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results = scan.experiment(Small, DATA, [0, 1], steps=20, history=True, executor=pool)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert type(results.history[1][20]) is Small


def test_results_make_a_table_and_stored_runs_a_pickle(tmp_path):
    results = scan.experiment(Small, DATA, [3, 5], steps=2, learning_rate=0.5)
    results.to_xarray().to_netcdf(tmp_path / "scan.nc")
    table = xarray.load_dataset(tmp_path / "scan.nc")
    assert table.loss.sel(seed=5, step=1) == results.loss[1, 1]
    assert (table.model, table.learning_rate) == ("Small", 0.5)
    stored = scan.stored_runs()
    np.testing.assert_equal(pickle.loads(pickle.dumps(stored)).runs, stored.runs)
