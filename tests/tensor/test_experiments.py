import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest
import torch
from torch import nn

from systematicity import tensor

BRIEF = tensor.Protocol(max_epochs=1)


def assert_same(first, second, trials):
    for name in ("max_accuracy", "half_accuracy", "seen_accuracy", "converged", "epochs"):
        assert np.array_equal(getattr(first, name)[:trials], getattr(second, name)[:trials])
    for trial in range(trials):
        weights = (result.network(trial).state_dict() for result in (first, second))
        torch.testing.assert_close(*weights, atol=1e-9, rtol=0)


def test_only_the_tensor_generalizes_across_position():
    result = tensor.overlap_sweep("tensor", overlaps=[0, 3], trials=60)
    assert result[0].max_accuracy.mean() >= 0.85
    assert result[3].max_accuracy.mean() >= 0.95
    assert np.mean([trials.converged for trials in result.values()]) >= 0.9
    for model in ("elman", "feedforward"):
        baseline = tensor.overlap_experiment(model, overlap=0, trials=10)
        assert baseline.converged.mean() >= 0.9
        assert baseline.max_accuracy.mean() < 0.3


def test_a_trial_does_not_depend_on_its_batch():
    protocol = tensor.Protocol(max_epochs=12)
    alone = tensor.overlap_experiment(overlap=2, trials=2, protocol=protocol, batch_size=1)
    crowd = tensor.overlap_sweep(overlaps=[4, 2], trials=5, protocol=protocol)[2]
    assert len(set(crowd.epochs)) > 1  # so trials did leave the batch at different times
    assert_same(alone, crowd, trials=2)


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, partial(ProcessPoolExecutor, 1, get_context("spawn"))]
)
def test_an_executor_changes_nothing(pool):
    run = partial(tensor.overlap_experiment, trials=5, protocol=BRIEF)
    with pool() as executor:
        assert_same(run(), run(batch_size=2, executor=executor), trials=5)


def test_a_dask_cluster_changes_nothing():
    distributed = pytest.importorskip("distributed")
    run = partial(tensor.overlap_experiment, trials=4, protocol=BRIEF)
    settings = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with distributed.Client(dashboard_address="127.0.0.1:0", **settings) as client:
        assert_same(run(), run(batch_size=2, executor=client.get_executor()), trials=4)


def test_seeds_differ_and_the_global_generator_is_left_alone():
    before = torch.get_rng_state()
    with torch.no_grad():
        results = [
            tensor.overlap_experiment("elman", np.int64(1), np.int32(2), seed, protocol=BRIEF)
            for seed in np.arange(2)
        ]
    assert torch.equal(torch.get_rng_state(), before)
    weights = {r.network(i, 0).to_output.bias[0].item() for r in results for i in range(2)}
    assert len(weights) == 4


class Recurrent(nn.Module):
    """Single precision, a layer that vmap lacks, and dropout."""

    def __init__(self):
        super().__init__()
        self.cell, self.drop, self.read = (
            nn.GRU(8, 6, batch_first=True),
            nn.Dropout(),
            nn.Linear(6, 8),
        )

    def forward(self, words, question):
        steps = torch.cat([words, nn.functional.pad(question, (0, 5)).unsqueeze(1)], 1)
        return self.read(self.drop(self.cell(steps)[0]))


def test_a_model_that_cannot_be_batched_still_trains_repeatably():
    first = tensor.overlap_experiment(Recurrent, trials=2, protocol=BRIEF)
    second = tensor.overlap_experiment(Recurrent, trials=2, protocol=BRIEF, batch_size=1)
    assert_same(first, second, trials=2)
    assert not torch.equal(first.network(0).read.weight, first.network(0, 0).read.weight)


class Tied(tensor.TensorRecurrent):
    def __init__(self):
        super().__init__()
        self.to_output.weight = self.to_hidden.weight
        self.to_cue.requires_grad_(False)
        self.unused = nn.Parameter(torch.ones(2))
        self.register_buffer("gain", torch.rand(8))

    def fillers(self, words):
        return self.gain * super().fillers(words)


def test_tied_frozen_and_unused_weights_and_buffers_are_respected():
    result = tensor.overlap_experiment(Tied, trials=2, protocol=BRIEF)
    network = result.network(1, epoch=0)
    words, questions, targets = result.task(1).train.encode()
    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    for i in next(result.orders(1)):
        optimizer.zero_grad()
        ((network(words[[i]], questions[[i]]) - targets[i]).square().sum() / 2).backward()
        optimizer.step()
    torch.testing.assert_close(network.state_dict(), result.network(1).state_dict())


def test_a_diverged_trial_has_no_score():
    protocol = tensor.Protocol(learning_rate=1e200, max_epochs=1)
    with pytest.warns(RuntimeWarning, match="1 of 1 trials diverged"):
        result = tensor.overlap_experiment(Recurrent, trials=1, protocol=protocol)
    assert (result.converged[0], result.diverged[0], result.epochs[0]) == (False, True, 1)
    assert np.isnan(result.max_accuracy[0])


@pytest.mark.parametrize("model", ["tensor", "elman", "feedforward"])
def test_named_models_take_their_sizes_from_the_task(model):
    task = tensor.pair_task(objects=3, overlap=2)
    result = tensor.experiment(model, [task] * 2, protocol=BRIEF)
    assert result.network(1)(*task.test.encode()[:2]).shape == (3, 3, 3)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (tensor.overlap_experiment, {"model": "gru"}, "model='gru' is unknown: choose 'tensor'"),
        (tensor.overlap_experiment, {"model": tensor.Elman()}, "model must be .* a class"),
        (tensor.overlap_experiment, {"model": dict}, r"model\(\) must be of type Module"),
        (tensor.overlap_experiment, {"model": nn.Tanh}, "Tanh has no trainable parameters"),
        (tensor.overlap_experiment, {"model": partial(tensor.Elman, 8, 5)}, r"be \(2, 4, 8\)"),
        (tensor.overlap_experiment, {"overlap": 1.0}, "overlap=1.0 must be an integer"),
        (tensor.overlap_experiment, {"trials": 0}, "trials=0"),
        (tensor.overlap_experiment, {"seed": -1}, "seed=-1"),
        (tensor.overlap_experiment, {"batch_size": 0}, "batch_size=0"),
        (tensor.overlap_experiment, {"history": "yes"}, "history='yes'"),
        (tensor.overlap_experiment, {"protocol": 0.1}, "protocol must be of type Protocol"),
        (tensor.overlap_experiment, {"executor": 2}, "executor must be of type Executor"),
        (tensor.overlap_experiment, {"trials": 10**12}, "GB.*fewer trials"),
        (tensor.overlap_experiment, {"trials": 10**4, "history": True}, "GB.*no history"),
        (tensor.overlap_experiment, {"sequences": 10**7}, "GB.*sequences"),
        (tensor.overlap_sweep, {"overlaps": []}, "overlaps is empty"),
        (tensor.overlap_sweep, {"overlaps": [0, 6]}, "overlaps=6"),
        (tensor.experiment, {"model": "elman", "tasks": []}, "tasks has 0 sizes"),
        (tensor.experiment, {"model": "elman", "tasks": [3]}, "tasks must be of type Task"),
        (tensor.Protocol, {"learning_rate": np.nan}, "learning_rate=nan"),
        (tensor.Protocol, {"max_epochs": 0}, "max_epochs=0"),
        (tensor.TensorRecurrent, {"bottleneck": 0}, "bottleneck=0"),
        (tensor.Elman, {"hidden": 10**6}, "GB.*fewer units"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(**arguments)


def test_importing_without_torch_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; import systematicity.tensor"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Install the extra systematicity[torch]" in result.stderr
