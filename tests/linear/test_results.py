import copy
import dataclasses
import pickle
import sys

import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose, assert_array_equal

import systematicity
from systematicity import linear

CARS = linear.CompositionalDataset(3, 2, 1, 1, 2)
NET = linear.Network(2, 8, "output_partitioned")
HOW = {"init": linear.Gaussian(1e-4, [7, 3]), "learning_rate": 0.05, "epochs": [0, 40, 160]}
RUN = linear.train(NET, CARS, **HOW, test=CARS.subset([0]), record_maps=True, record_weights=True)
LAW = linear.predict(NET, CARS, **HOW, flow=True)
CHAIN = linear.iterate(NET, CARS, **HOW | {"epochs": [160, 40]}, generations=3, record_maps=True)


def arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or hasattr(value, "__dict__"):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from arrays(part)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize(
    "value", [RUN, LAW, CHAIN, CARS, CARS.whitened(), linear.spectrum(CARS.whitened())]
)
def test_a_copy_is_read_only_too(copied, value):
    found = list(arrays(copied(value)))
    assert found
    assert not any(array.flags.writeable for array in found)


@pytest.mark.parametrize("result", [RUN, LAW])
def test_time_and_strength(result):
    assert_allclose(result.time, [0, 2, 8])
    assert_array_equal(result.strength(1, module=1), result.mode_strengths[1][:, :, 1])
    assert_array_equal(result.strength(0), result.mode_strengths[0][:, :, 0])
    assert (result.seeds, result.settings.net) == ((7, 3), NET)
    with pytest.raises(ValueError, match="mode=1"):
        result.strength(1)
    with pytest.raises(ValueError, match="module=2"):
        result.strength(0, module=2)


def test_time_and_strength_of_a_chain():
    assert_allclose(CHAIN.time, [8, 2])
    assert CHAIN.strength(0).shape == (2, 3)
    assert_allclose(CHAIN.strength(0, 1)[:, 0], RUN.strength(0, 1)[[0, 1], [2, 1]], atol=1e-12)


def test_labels_pick_the_right_numbers():
    table = RUN.to_xarray().sel(seed=3, epoch=160)
    assert (table.time, table.loss, table.test_loss) == (8, RUN.loss[1, 2], RUN.test_loss[1, 2])
    leak = table.block_norms.sel(output_block="systematic", input_block="non_systematic")
    assert leak == RUN.block_norms[1, 2, 0, 1]
    words, names = (module[1, 2] for module in RUN.mode_strengths)
    assert_array_equal(table.mode_strengths, [[*words, np.nan], names])
    assert_array_equal(table.weights_1_0, RUN.weights[1][0][1, 2])
    assert_array_equal(CHAIN.to_xarray().languages.sel(seed=3, generation=2), CHAIN.languages[1, 2])
    settings = {"scale": 1e-4, "hidden": 8, "flow": 1, "version": systematicity.__version__}
    assert LAW.to_xarray().attrs.items() >= settings.items()


@pytest.mark.parametrize(
    "result",
    [
        RUN,
        CHAIN,
        linear.predict(NET, CARS, **HOW | {"init": linear.Aligned()}),
        linear.train(NET, CARS, **HOW | {"init": RUN.final_weights}),
    ],
)
def test_a_file_keeps_everything(result, tmp_path):
    result.to_xarray().to_netcdf(tmp_path / "result.nc", engine="scipy")
    xarray.testing.assert_identical(xarray.load_dataset(tmp_path / "result.nc"), result.to_xarray())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("coming", [False, True])
@pytest.mark.parametrize("axis", ["run", "learning_rate"])
def test_tables_that_are_joined_as_advised_keep_their_own_settings(coming, axis):
    other = HOW | {"init": linear.Gaussian(1e-3, [7, 3]), "learning_rate": 0.02}
    tables = [linear.train(NET, CARS, **how).to_xarray() for how in (HOW, other)]
    advice = {"coords": "different", "compat": "equals", "combine_attrs": "drop_conflicts"}
    with xarray.set_options(use_new_combine_kwarg_defaults=coming):
        joined = xarray.concat(tables, axis, **advice)
    for index, table in enumerate(tables):
        xarray.testing.assert_equal(joined.isel({axis: index}), table)
    assert not {"learning_rate", "scale"} & joined.attrs.keys()


def test_missing_xarray_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(ModuleNotFoundError, match=r"systematicity\[xarray\]"):
        RUN.to_xarray()


def test_results_can_be_built_from_their_first_fields_alone():
    def build(result, names):
        values = [getattr(result, name) for name in names.split()]
        built = type(result)(*values)
        assert all(getattr(built, n) is v for n, v in zip(names.split(), values, strict=True))
        assert_array_equal(built.to_xarray().block_norms, result.block_norms)

    build(LAW, "epochs loss block_norms mode_strengths")
    build(RUN, "epochs loss block_norms mode_strengths final_map test_loss maps weights")
    build(CHAIN, "block_norms languages lessons maps")
    assert dataclasses.replace(RUN, maps=None).seeds == (7, 3)
