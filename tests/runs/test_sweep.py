from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas
import pytest
from dask.distributed import Client
from numpy.testing import assert_allclose

from systematicity import linear, sweep

DATASETS = [linear.CompositionalDataset(3, 2, 1, 1, r) for r in (0.5, 1, 2)]
SCHEDULE = {"init": linear.Gaussian(1e-3, range(3)), "learning_rate": 0.1, "epochs": 80}
JOBS = [
    partial(linear.train, linear.Network(), **SCHEDULE),
    partial(linear.predict, linear.Network(), **SCHEDULE),
    partial(linear.iterate, linear.Network(), **SCHEDULE, generations=2, bottleneck=6),
]


def assert_same_as_serial(executor):
    for job in JOBS:
        results = sweep(job, DATASETS, executor=executor)
        for result, data in zip(results, DATASETS, strict=True):
            assert_allclose(result.block_norms, job(data).block_norms, atol=1e-12)


def test_serial():
    assert_same_as_serial(None)


def test_process_pool():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same_as_serial(pool)
        with pytest.raises(TypeError, match="data must be of type Dataset"):
            sweep(JOBS[0], ["not data"], executor=pool)


def test_dask_cluster():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert_same_as_serial(client.get_executor())


def test_executor_must_be_one():
    with pytest.raises(TypeError, match="executor must be of type Executor"):
        sweep(abs, [1], executor=4)


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_a_failed_job_raises_its_own_error_or_returns_it(executor):
    with pytest.raises(ValueError, match="invalid literal") as caught:
        sweep(int, ["1", "two", "3"], executor=executor)
    assert caught.value.__notes__ == ["This was job 1 of the sweep, with the setting 'two'"]
    one, error, three = sweep(int, ["1", "two", "3"], executor=executor, errors="return")
    assert (one, type(error), three) == (1, ValueError, 3)
    with pytest.raises(ValueError, match="errors='ignore' is unknown"):
        sweep(int, ["1"], errors="ignore")


@pytest.mark.parametrize("settings", [{"a": [1, 2]}, pandas.DataFrame({"a": [1, 2]}), "a"])
def test_settings_that_would_yield_names_are_refused(settings):
    with pytest.raises(TypeError, match=r"the jobs would get \['a'\]"):
        sweep(str, settings)
