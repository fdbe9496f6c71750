"""The conventions that the reference states once, held across all the packages."""

import copy
import dataclasses
import pickle
from functools import cache, partial

import numpy as np
import pytest
import torch
import xarray
from numpy.testing import assert_array_equal

from systematicity import Diverged, cmnist, linear, relu, scan, tensor, torchnet

CARS, NET = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Network(2, 8)
MODEL = partial(torch.nn.Linear, *CARS.widths)


def numpy_call(method, data=CARS, **fixed):
    def call(seeds, rate):
        how = {"init": linear.Gaussian(1e-4, seeds), "epochs": [0, 40]} | fixed
        return method(NET, data, learning_rate=rate, **how)

    return call


def torch_call(seeds, rate):
    descent = partial(torch.optim.SGD, lr=rate)
    return torchnet.train(MODEL, CARS, optimizer=descent, epochs=[0, 40], seeds=seeds)


CALLS = {
    "linear.train": numpy_call(linear.train),
    "linear.predict": numpy_call(linear.predict),
    "linear.iterate": numpy_call(linear.iterate, epochs=40, generations=2),
    "relu.train": numpy_call(relu.train),
    "relu.predict": numpy_call(relu.predict, extrapolate=True),
    "torchnet.train": torch_call,
}
each_call = pytest.mark.parametrize("name", CALLS)
pytestmark = pytest.mark.filterwarnings("ignore:.*rough")


@cache
def result(name, seeds=(7, 3), rate=0.05):
    return CALLS[name](seeds, rate)


def arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or dataclasses.is_dataclass(value):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from arrays(part)


def test_diverged_is_both_of_the_errors_that_a_caller_may_catch():
    assert issubclass(Diverged, ValueError)
    assert issubclass(Diverged, FloatingPointError)


@each_call
def test_training_that_blows_up_raises_diverged(name):
    with pytest.raises(Diverged, match="diverge"):
        CALLS[name]([0], 1e9)


def test_so_do_one_mode_and_a_convolutional_network():
    with pytest.raises(Diverged):
        linear.mode_strength(1, 1, 0.1, depth=2, learning_rate=9, epochs=40)
    images, labels = (
        np.random.default_rng(0).integers(0, 256, (10, 28, 28), np.uint8),
        np.arange(10),
    )
    sizes = {"train_triples": 3, "test_triples": 2, "filters": 2, "epochs": 5}
    preset = dataclasses.replace(cmnist.PRESETS["book"], **sizes, learning_rate=1e30)
    with pytest.raises(Diverged):
        cmnist.train("dense", preset, digits=cmnist.Digits(images, labels, images // 2, labels))


class Overflowing(torch.nn.Embedding):
    def forward(self, commands, previous):
        return super().forward(previous) * torch.inf


class Unbounded(torch.nn.Linear):
    def forward(self, words, question):
        return super().forward(torch.nn.functional.pad(words, (0, 0, 0, 1)))


def test_batches_of_trials_flag_their_failures_and_go_on():
    protocol = tensor.Protocol(learning_rate=1e30, max_epochs=3)
    with pytest.warns(Warning, match="diverged"):
        trials = tensor.overlap_experiment(partial(Unbounded, 8, 8), trials=2, protocol=protocol)
    assert trials.diverged.all()
    split = scan.Split([("run", "I_RUN")], test=[("walk", "I_WALK")])
    with pytest.warns(RuntimeWarning, match="lower learning_rate"):
        results = scan.experiment(partial(Overflowing, 7, 7), split, [0], steps=2)
    assert np.isnan(results.loss[0, -1])


@each_call
@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_result_is_read_only_and_so_is_its_copy(name, copied):
    for value in (result(name), copied(result(name))):
        assert {array.flags.writeable for array in arrays(value)} == {False}
        with pytest.raises(dataclasses.FrozenInstanceError):
            value.epochs = None


@each_call
def test_a_table_has_the_results_arrays_with_the_seeds_first(name):
    table = result(name).to_xarray()
    assert table.seed.values.tolist() == [7, 3]
    assert {array.dims[0] for array in table.data_vars.values()} == {"seed"}
    main = "languages" if name == "linear.iterate" else "loss"
    assert_array_equal(table[main], getattr(result(name), main))


@pytest.mark.parametrize(
    ("name", "seeds"), [*((name, (1, 2**31)) for name in CALLS), ("linear.train", (1, 2**62 + 1))]
)
def test_a_table_is_saved_and_loaded_with_its_seeds(name, seeds, tmp_path):
    table = result(name, seeds).to_xarray()
    table.to_netcdf(tmp_path / "run.nc", engine="scipy")
    loaded = xarray.load_dataset(tmp_path / "run.nc")
    xarray.testing.assert_identical(loaded, table)
    assert tuple(map(int, loaded.seed.values)) == seeds


def test_a_table_with_an_empty_axis_is_saved_too(tmp_path):
    no_modes = numpy_call(linear.train, linear.Dataset([1, 2], [0, 0]))([0], 0.1)
    no_modes.to_xarray().to_netcdf(tmp_path / "run.nc", engine="scipy")
    assert_array_equal(xarray.load_dataset(tmp_path / "run.nc").loss, no_modes.loss)


@each_call
def test_joined_tables_keep_their_own_settings(name):
    tables = [result(name, rate=rate).to_xarray() for rate in (0.05, 0.02)]
    how = {"coords": "different", "compat": "equals", "combine_attrs": "drop_conflicts"}
    joined = xarray.concat(tables, "setting", **how)
    rate = "optimizer" if name == "torchnet.train" else "learning_rate"
    assert ["0.05" in str(value) for value in joined[rate].values] == [True, False]
    assert rate not in joined.attrs


@each_call
def test_no_call_touches_a_global_generator(name):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = states()
    CALLS[name]([0], 0.05)
    assert states() == before
