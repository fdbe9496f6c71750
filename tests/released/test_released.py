"""Each release's calls give the same results today, and what it stored opens whole."""

import json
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
RECORDS = {
    (version, name): entry
    for version in ("0.2.0", "0.3.0")
    for name, entry in pickle.loads(
        lzma.decompress((HERE / f"{version}-results.xz").read_bytes())
    ).items()
}
CARS, SEEN, UNSEEN, SPLIT = (record[name] for name in ("CARS", "SEEN", "UNSEEN", "SPLIT"))


def opened(version, name):
    return pickle.loads(RECORDS[version, name][0])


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


@pytest.mark.parametrize(("version", "name"), RECORDS)
def test_a_pickle_opens_whole(version, name):
    result = opened(version, name)
    assert_holds(result, RECORDS[version, name][1], 1e-12)
    assert repr(result)
    if hasattr(result, "to_xarray"):
        assert result.to_xarray().data_vars


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("version", "name"), RECORDS)
def test_a_call_gives_the_same_result(version, name):
    _, expected, writable = RECORDS[version, name]
    in_float32 = name.startswith(("tensor", "scan", "cmnist", "torchnet"))
    found = assert_holds(record["CALLS"][name](), expected, 1e-4 if in_float32 else 1e-8)
    assert all(found[path].flags.writeable for path in writable)


@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
def test_what_was_pickled_can_be_put_to_work(version):
    how = {"learning_rate": 0.02, "epochs": 0}
    for package, run in [(linear, opened(version, "train")), (relu, opened(version, "relu.train"))]:
        more = package.train(run.settings.net, SEEN, init=run.final_weights, **how)
        assert_allclose(more.loss[:, 0], run.loss[:, -1])
    chain = opened(version, "iterate")
    assert_allclose(chain.outputs_for(opened(version, "cars")), chain.languages[:, -1])
    with pytest.raises(ValueError, match="not whitened alike"):
        linear.train(SPLIT, SEEN, init=linear.Gaussian(), **how, test=opened(version, "whitened"))
    assert (
        len(
            tensor.experiment(
                "tensor", [opened(version, "tensor task")], protocol=tensor.Protocol(max_epochs=1)
            ).epochs
        )
        == 1
    )
    run, task = opened(version, "cmnist run"), opened(version, "cmnist task")
    assert_allclose(cmnist.evaluate(run.network, task.test).error, run.test.error[-1], 1e-5)


def test_a_pickled_torch_run_answers_todays_questions():
    run = opened("0.3.0", "torchnet.train")
    assert_allclose(run.outputs_for(UNSEEN), run.test_outputs[:, -1], atol=1e-6)


def test_a_file_of_scores_opens_whole():
    """``python -m systematicity.cmnist.store`` wrote it, from two runs of two epochs."""
    file = HERE / "0.3.0-scores.json"
    stored, rows = cmnist.load_stored(file), json.loads(file.read_text("utf-8"))["runs"]
    for run, row in zip((*stored.runs, stored.replay), rows, strict=True):
        assert (run.architecture, run.seed, run.preset.epochs) == (row["architecture"], 0, 2)
        for part, measure in (name.split("/") for name in row if "/" in name):
            assert_array_equal(getattr(getattr(run, part), measure), row[f"{part}/{measure}"])
