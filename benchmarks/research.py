"""The calls that a study of one's own makes most, in CPU time on one thread."""

import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scan_runs import MODELS
from speed import best_time
from threadpoolctl import threadpool_limits
from torch import nn

from systematicity import linear, scan, sweep, tensor, torchnet

DATA = linear.CompositionalDataset(7, 2, 1, 0, 2)
ADAM = partial(torch.optim.Adam, lr=1e-3)


def model() -> nn.Module:
    inputs, outputs = DATA.widths
    return nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, outputs))


def plain_loop(epochs: int, minibatch: int) -> float:
    """Train as seed 0 of the library does, recording nothing, and return the final loss."""
    torch.manual_seed(0)
    network, shuffler = model(), np.random.default_rng(0)
    optimizer = ADAM(network.parameters())
    inputs, targets = torch.tensor(DATA.inputs).float(), torch.tensor(DATA.targets).float()

    def loss(rows: torch.Tensor | slice) -> torch.Tensor:
        right = targets[rows]
        error = nn.functional.mse_loss(network(inputs[rows]), right, reduction="sum")
        return error / (2 * len(right))

    for _ in range(epochs):
        batches = [slice(None)]
        if minibatch < len(inputs):
            batches = torch.from_numpy(shuffler.permutation(len(inputs))).split(minibatch)
        for rows in batches:
            optimizer.zero_grad()
            loss(rows).backward()
            optimizer.step()
    return loss(slice(None)).item()


def against_loop(epochs: int, minibatch: int) -> str:
    """The cost of ``torchnet.train``, with 21 records, as a multiple of the loop's."""
    recorded = range(0, epochs + 1, epochs // 20)
    train = partial(torchnet.train, model, DATA, optimizer=ADAM, minibatch=minibatch)
    loop = ours = np.inf
    for _ in range(6):  # in turns, so that a slow spell of the machine falls on both
        theirs, expected = best_time(lambda: plain_loop(epochs, minibatch), repeats=1)
        seconds, run = best_time(lambda: train(epochs=recorded), repeats=1)
        loop, ours = min(loop, theirs), min(ours, seconds)
    np.testing.assert_allclose(run.loss[0, -1], expected, atol=1e-6)  # single precision
    return f"{ours / loop:5.2f}× the time of a torch loop, in {ours:.2f} s"


def uneven_flow() -> str:
    """The flow of a 50 × 50 map, for as long as its faintest input takes to be learned."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(200, 50)) * np.geomspace(0.01, 1, 50)
    data = linear.Dataset(inputs, inputs @ random.normal(size=(50, 50)) / 50**0.5)
    epochs = np.geomspace(100, 2e7, 100).astype(int)
    how = {"init": linear.Orthogonal(0.01), "learning_rate": 0.01, "epochs": epochs, "flow": True}
    seconds, law = best_time(lambda: linear.predict(linear.Network(2, 100), data, **how), repeats=1)
    return f"{seconds:5.1f} s, to {law.loss[0, -1] / law.loss[0, 0]:.0e} of the first loss"


def add_jump() -> str:
    """A trained network, and the worst case: one that never says that it has finished."""
    model, steps = MODELS["what and where"]
    (network,) = scan.experiment(model, "add_jump", [0], steps=steps).networks
    commands = [command for command, _ in scan.split("add_jump").test]
    trained, _ = best_time(lambda: scan.answers(network, commands), repeats=1)
    network.register_forward_hook(
        lambda _, __, logits: logits.index_fill(-1, torch.tensor(0), -torch.inf)
    )
    endless, _ = best_time(lambda: scan.answers(network, commands), repeats=1)
    return f"{trained:5.1f} s for {len(commands):,} answers, or {endless:.1f} s if none ends"


def cached_jobs() -> str:
    """Jobs that cost nothing themselves, by the clock, so that the disk counts."""
    seconds = []
    with TemporaryDirectory() as folder:
        for _ in range(2):
            start = time.perf_counter()
            sweep(lambda n: n * n, range(10_000), cache=folder)
            seconds.append(time.perf_counter() - start)
    return "{:5.1f} s, and {:.1f} s to find them again".format(*seconds)


class Alone(tensor.TensorRecurrent):
    """The library's network, as a class that does not say that it can be stacked."""


def own_model() -> str:
    stacked, alone = (
        best_time(partial(tensor.overlap_experiment, kind, trials=30), repeats=1)[0]
        for kind in (tensor.TensorRecurrent, Alone)
    )
    return f"{alone / stacked:5.1f}× the time of a stackable one, in {alone:.0f} s"


def main() -> None:
    torch.set_num_threads(1)
    rows = [  # the work, its goal, and how to measure it
        ("torchnet.train, full batch", "1.2×", against_loop, 2000, DATA.examples),
        ("torchnet.train, minibatches", "1.2×", against_loop, 200, 16),
        ("10,000 small cached jobs", "5 s", cached_jobs),
        ("30 trials of a model of your own", "none", own_model),
        ("The flow of a 50 × 50 map", "5 s", uneven_flow),
        ("Add-jump's test commands", "5 s", add_jump),
    ]
    with threadpool_limits(1):
        for name, goal, measure, *arguments in rows:
            print(f"{name:32} goal {goal:6} {measure(*arguments)}", flush=True)


if __name__ == "__main__":
    main()
