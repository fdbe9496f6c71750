"""Version 0.2.0's names are still here, its calls give the same results, and its pickles open."""

import lzma
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from systematicity import cmnist, linear, relu, tensor

HERE = Path(__file__).parent
record = runpy.run_path(str(HERE / "record.py"))
RECORDS = pickle.loads(lzma.decompress((HERE / "0.2.0-results.xz").read_bytes()))
CARS, SEEN, UNSEEN, SPLIT = (record[name] for name in ("CARS", "SEEN", "UNSEEN", "SPLIT"))


def opened(name):
    return pickle.loads(RECORDS[name][0])


def assert_holds(result, expected, tolerance):
    """Every public attribute must be readable, new ones included, and the old ones unchanged."""
    found = dict(record["contents"](result))
    assert expected
    for path, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            assert_allclose(found[path], value, tolerance, tolerance, err_msg=path)
        else:
            assert_array_equal(found[path], value, err_msg=path)
    return found


def test_every_name_and_argument_is_still_here():
    now, faults = dict(record["interface"]()), []
    for line in (HERE / "0.2.0-names.txt").read_text("utf-8").splitlines():
        path, *old = line.split()
        if path not in now:
            faults.append(f"{path} is gone")
            continue
        new = [name.strip("/=") for name in now[path]]
        optional = {name.strip("/=") for name in now[path] if name.endswith("=")}
        required = {name.strip("/=") for name in old if not name.endswith("=")}
        faults += [f"{path} now needs {name}" for name in set(new) - optional - required]
        for place, name in enumerate(old):
            if name.strip("/=") not in new:
                faults.append(f"{path} has lost {name}")
            elif name.startswith("/") and now[path][place].rstrip("=") != name.rstrip("="):
                faults.append(f"{path} has moved {name}")
    assert not faults


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_opens_whole(name):
    result = opened(name)
    assert_holds(result, RECORDS[name][1], 1e-12)
    assert repr(result)
    if hasattr(result, "to_xarray"):
        assert result.to_xarray().data_vars


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RECORDS)
def test_a_call_gives_the_same_result(name):
    _, expected, writable = RECORDS[name]
    in_float32 = name.startswith(("tensor", "scan", "cmnist"))
    found = assert_holds(record["CALLS"][name](), expected, 1e-4 if in_float32 else 1e-8)
    assert all(found[path].flags.writeable for path in writable)


def test_what_was_pickled_can_be_put_to_work():
    how = {"learning_rate": 0.02, "epochs": 0}
    for package, run in [(linear, opened("train")), (relu, opened("relu.train"))]:
        more = package.train(run.settings.net, SEEN, init=run.final_weights, **how)
        assert_allclose(more.loss[:, 0], run.loss[:, -1])
    chain = opened("iterate")
    assert_allclose(chain.outputs_for(opened("cars")), chain.languages[:, -1])
    with pytest.raises(ValueError, match="not whitened alike"):
        linear.train(SPLIT, SEEN, init=linear.Gaussian(), **how, test=opened("whitened"))
    assert (
        len(
            tensor.experiment(
                "tensor", [opened("tensor task")], protocol=tensor.Protocol(max_epochs=1)
            ).epochs
        )
        == 1
    )
    run, task = opened("cmnist run"), opened("cmnist task")
    assert_allclose(cmnist.evaluate(run.network, task.test).error, run.test.error[-1], 1e-5)
