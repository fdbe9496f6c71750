"""Record what a release computes and pickles, so that ``test_released.py`` can hold us to it.

Run it against a checkout of that release, and keep the file that it writes:

    PYTHONPATH=checkout/lib python tests/released/record.py 0.3.0
"""

import dataclasses
import inspect
import lzma
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch

from systematicity import cmnist, linear, relu, scan, sweep, tensor, torchnet
from systematicity.linear import Aligned, Gaussian, Module, Network, Orthogonal

CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
SEEN, UNSEEN = CARS.split(6, seed=1)
_X, _Y = np.random.default_rng(0).normal(size=(2, 1200, 3))
OWN = linear.Dataset(_X[:9] * [1, 3, 9], _Y[:9], 2, 1)
RACE, SPLIT = Network(2, 8, "input_partitioned"), Network(2, 8, "output_partitioned")
SHARED = Network(2, 8, [Module([0, 1], [0, 1]), Module([1, 2], [1, 2])])
HOW = {"init": Gaussian(1e-4, [3, 1]), "learning_rate": 0.02, "epochs": [0, 300]}
train, predict = partial(linear.train, **HOW), partial(linear.predict, **HOW)
iterate = partial(linear.iterate, **HOW | {"epochs": [300, 200]}, generations=2)

PRESET = dataclasses.replace(
    cmnist.PRESETS["book"], train_triples=4, test_triples=2, filters=2, epochs=1
)
_IMAGES = np.random.default_rng(0).integers(0, 256, (20, 28, 28), dtype=np.uint8)
DIGITS = cmnist.Digits(_IMAGES, np.arange(20) % 10, _IMAGES[:10] // 2, np.arange(10))
COMMANDS = scan.Split([("run", "I_RUN")], test=[("run twice", "I_RUN I_RUN")])


def first_token():
    return FirstToken(len(scan.TOKENS), len(scan.ACTIONS))


class FirstToken(torch.nn.Embedding):
    """A model for SCAN. It is pickled as torch's own class, so that it opens anywhere."""

    def forward(self, commands, previous):
        return super().forward(commands[:, :1] * (previous == 0))

    def __reduce__(self):
        return torch.nn.Embedding, self.weight.shape, vars(self)


CALLS = {
    "cars": lambda: CARS,
    "whitened": lambda: UNSEEN.whitened(like=SEEN),
    "spectrum": lambda: linear.spectrum(CARS),
    "numerical spectrum": lambda: linear.spectrum(SEEN.whitened()).singular_values,
    "train": lambda: train(SPLIT, SEEN, test=UNSEEN, record_maps=True, record_weights=True),
    "train on many": lambda: train(Network(2, 4), linear.Dataset(_X, _Y + _X)),
    "iterate": lambda: iterate(SPLIT, CARS, bottleneck=6, record_maps=True),
    "predict aligned": lambda: predict(SPLIT, CARS, init=Aligned(), test=UNSEEN),
    "predict aligned flow": lambda: predict(Network(), OWN.whitened(), init=Aligned(), flow=True),
    "predict deep race": lambda: predict(Network(3, 8, RACE.architecture), CARS, init=Aligned(0.1)),
    "predict shallow": lambda: predict(Network(1), OWN, learning_rate=0.002),
    "predict random": lambda: predict(SPLIT, CARS),
    "predict random race": lambda: predict(RACE, CARS),
    "predict orthogonal": lambda: predict(RACE, CARS, init=Orthogonal()),
    "predict orthogonal flow": lambda: predict(SPLIT, CARS, init=Orthogonal(), flow=True),
    "predict map flow": lambda: predict(SHARED, OWN, init=Orthogonal(), flow=True),
    "relu.train": lambda: relu.train(SPLIT, SEEN, **HOW, test=UNSEEN),
    "relu.predict": lambda: relu.predict(Network(2, 1000), SEEN, **HOW | {"init": Gaussian(0.1)}),
    "tensor task": lambda: tensor.pair_task(3, 2),
    "tensor trials": lambda: tensor.overlap_experiment(
        trials=2, protocol=tensor.Protocol(max_epochs=1)
    ),
    "tensor trials of a class": lambda: tensor.overlap_experiment(
        partial(tensor.Elman, hidden=2), trials=2, protocol=tensor.Protocol(max_epochs=1)
    ),
    "torchnet.train": lambda: torchnet.train(
        partial(torch.nn.Linear, *SEEN.widths),
        SEEN,
        optimizer=partial(torch.optim.Adam, lr=0.1),
        epochs=2,
        seeds=[0, 1],
        minibatch=4,
        test=UNSEEN,
    ),
    "failed jobs": lambda: sweep(
        lambda how: train(SPLIT, CARS, **how),
        [{"learning_rate": 9}, {"epochs": 10**12}],
        errors="return",
    ),
    "scan split": lambda: COMMANDS,
    "scan results": lambda: scan.experiment(first_token, COMMANDS, [0], steps=3),
    "cmnist digits": lambda: DIGITS,
    "cmnist task": lambda: cmnist.compose(PRESET, digits=DIGITS),
    "cmnist run": lambda: cmnist.train("systematic_only", PRESET, digits=DIGITS),
    "cmnist score": lambda: cmnist.evaluate(
        cmnist.Network("dense", PRESET), cmnist.compose(PRESET, digits=DIGITS).test
    ),
    "cmnist stored": lambda: cmnist.StoredRuns("a command", "a machine", (), CALLS["cmnist run"]()),
}


def contents(value, path="result"):
    """Every array and number that a reader can reach from a result, with the path to it."""
    if isinstance(value, torch.nn.Module):
        value = dict(value.state_dict())
    if isinstance(value, Exception):
        value = type(value).__name__
    if isinstance(value, torch.Tensor):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray | str | int | float | range | None):
        yield path, value
    elif isinstance(value, dict | tuple | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from contents(part, f"{path}[{key}]")
    elif type(value).__module__.startswith("systematicity"):
        for name in dir(value):
            if not name.startswith("_") and not inspect.ismethod(getattr(value, name)):
                yield from contents(getattr(value, name), f"{path}.{name}")


if __name__ == "__main__":
    records = {}
    for name, call in CALLS.items():
        result = call()
        pickled, held = pickle.dumps(result), dict(contents(result))
        writable = [
            path for path, x in held.items() if isinstance(x, np.ndarray) and x.flags.writeable
        ]
        records[name] = pickled, held, writable
    Path(__file__).with_name(f"{sys.argv[1]}-results.xz").write_bytes(
        lzma.compress(pickle.dumps(records))
    )
