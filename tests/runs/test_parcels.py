"""A job is sealed: it runs on its own copies and its own random numbers, wherever it runs."""

# ruff: noqa: NPY002
import importlib
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from random import random as uniform

import numpy as np
import pytest
import scipy.stats
import torch
from dask.distributed import Client
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from systematicity import sweep
from systematicity._runs.parcels import pack

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module", params=["fork", "spawn", "threads", "dask"])
def executor(request):
    if request.param == "dask":
        options = {"host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=2, threads_per_worker=2, **options) as client:
            yield client.get_executor()
    elif request.param == "threads":
        with ThreadPoolExecutor(3) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, get_context(request.param)) as pool:
            yield pool


def seed_all(seed):
    for function in random.seed, np.random.seed, torch.manual_seed:
        function(seed)


def draws(setting):
    return random.random(), np.random.rand(), torch.rand(()).item()


@settings(max_examples=3, phases=[Phase.generate])
@given(st.integers(0, 2**32 - 1), st.lists(st.sampled_from([1.0, "a"]), min_size=2, max_size=6))
def test_jobs_draw_independently_and_the_same_everywhere(executor, seed, jobs):
    results = []
    for where in None, executor:
        seed_all(seed)
        results.append([sweep(draws, jobs, executor=where) for _ in range(2)])
    # Dask's own threads may draw from Python's generator at any moment.
    first = type(executor).__module__.startswith("distributed")
    np.testing.assert_array_equal(*np.array(results)[..., int(first) :])
    assert len(np.unique(results[0])) == 2 * 3 * len(jobs)


def test_a_bound_method_of_a_global_generator_is_no_copy(executor):
    normal, coin = np.random.normal, scipy.stats.uniform()
    results = sweep(lambda _: (uniform(), normal(), coin.rvs()), range(3), executor=executor)
    assert len(np.unique(results)) == 9


def test_jobs_that_draw_nothing_leave_the_generators_alone():
    seed_all(0)
    expected = draws(0)
    seed_all(0)
    sweep(abs, [1, 2])
    assert draws(0) == expected


@pytest.mark.parametrize(
    "make", [np.random.default_rng, np.random.RandomState, random.Random, torch.Generator]
)
def test_a_shared_generator_is_refused_before_any_job(tmp_path, make):
    generator = make()
    for job, jobs in (lambda _: pytest.fail(generator), [1]), (pytest.fail, [generator] * 2):
        with pytest.raises(ValueError, match=r"share one random generator.*rng\.spawn"):
            sweep(job, jobs, cache=tmp_path)


def test_the_ways_out_of_sharing_a_generator(executor):
    expected = [child.normal() for child in np.random.default_rng(0).spawn(3)]
    children = np.random.default_rng(0).spawn(3)
    assert sweep(lambda rng: rng.normal(), children, executor=executor) == expected
    rng = np.random.default_rng(0)  # with no copies, they simply take turns
    assert sweep(lambda _: rng.normal(), range(3)) == list(np.random.default_rng(0).normal(size=3))


NOTEBOOK = """
import dataclasses, enum, functools

RATE, LOG = 1, []
Colour = enum.Enum("Colour", "RED BLUE")

class TooBlue(Exception):
    def __init__(self, colour, count):
        super().__init__(f"{count} of {colour.name}")

@dataclasses.dataclass
class Car:
    colour: Colour
    def speed(self):
        return RATE

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1

def job(car):
    LOG.append(car)
    if car.colour is Colour.BLUE:
        raise TooBlue(car.colour, 2)
    car.seen = isinstance(car, Car)
    return car, car.speed() * factorial(3), len(LOG)
"""


def test_a_notebooks_job_runs_on_copies_of_the_notebook_as_it_stands(executor):
    names = {"__name__": "__main__"}
    exec(NOTEBOOK, names)
    red, blue = (names["Car"](colour) for colour in names["Colour"])
    for rate in 1, 10:
        names["RATE"] = rate
        assert red.speed() == rate  # the class still reads the notebook's globals
        *results, error = sweep(names["job"], [red, red, blue], executor=executor, errors="return")
        assert results == [(red, 6 * rate, 1)] * 2
        assert results[0][0].seen
        assert (type(error), str(error)) == (names["TooBlue"], "2 of BLUE")
        assert "in job" in str(error.__cause__)
    assert names["LOG"] == []
    assert not hasattr(red, "seen")


@pytest.fixture
def config(tmp_path, monkeypatch):
    lines = [
        "import typing",
        "RATE, T = 1, typing.TypeVar('T')",
        "def scaled(x: T): return RATE * x",
    ]
    (tmp_path / "own_config.py").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("own_config")
    del sys.modules["own_config"]


def test_the_users_own_module_is_copied_too(executor, config, tmp_path):
    def setting_the_rate(rate):
        config.RATE = rate
        return config.scaled(2)

    how = {"executor": executor, "cache": tmp_path / "jobs"}
    for rate in 1, 10:
        config.RATE = rate
        assert sweep(lambda x: config.RATE * x, [1, 2], **how) == [rate, 2 * rate]
        assert sweep(config.scaled, [1, 2], **how) == [rate, 2 * rate]
    assert sweep(setting_the_rate, [3, 4], **how) == [6, 8]
    assert config.RATE == 10


def test_a_module_that_the_job_imports_as_it_runs_is_copied_too(executor, config, tmp_path):
    def job(given):
        from own_config import scaled

        return scaled(2), scaled is given

    for config.RATE in 1, 10:
        found = sweep(job, [config.scaled], executor=executor, cache=tmp_path / "jobs")
        assert found == [(2 * config.RATE, True)]
    assert sys.modules["own_config"] is config


def test_what_a_job_does_not_use_of_a_module_plays_no_part(config, tmp_path):
    names = {"config": config, "os": os, "__name__": "__main__"}
    exec("def job(x): return config.scaled(x), os.urandom(8)", names)
    first = sweep(names["job"], [1], cache=tmp_path / "jobs")
    config.lock, config.rng = threading.Lock(), np.random.default_rng()
    assert sweep(names["job"], [1], cache=tmp_path / "jobs") == first


def test_a_new_trial_never_repeats_a_kept_one(tmp_path):
    for jobs in "AABB", "BBBB":
        random.seed(0)
        results = sweep(draws, list(jobs), cache=tmp_path)
    assert len(np.unique(results)) == 12


def test_a_job_may_run_a_sweep_of_its_own(executor):
    def job(n):
        with ThreadPoolExecutor(2) as pool:
            return sweep(lambda k: n * k, [1, 2], executor=pool)

    assert sweep(job, [1, 5], executor=executor) == [[1, 2], [5, 10]]


def python(tmp_path, script, *arguments, **variables):
    (tmp_path / "study.py").write_text(script)
    command = [sys.executable, "study.py", *arguments]
    how = {"cwd": tmp_path, "env": os.environ | variables, "timeout": 300}  # in case it hangs
    return subprocess.run(command, capture_output=True, text=True, **how)


KILLED = """
import os, pathlib, sys
import numpy as np
from systematicity import sweep

def job(n):
    if n == 2 and "KILL" in os.environ:
        os.kill(os.getpid(), 9)
    print(n, file=sys.stderr)
    return np.random.normal()

if sys.argv[2] == "seeded":
    np.random.seed(0)
print(*sweep(job, range(4), cache=sys.argv[1] or None))
"""


@pytest.mark.parametrize("kind", ["seeded", "unseeded"])
def test_a_sweep_that_is_killed_goes_on_with_new_draws(tmp_path, kind):
    quiet = {"TQDM_DISABLE": "1"}
    assert python(tmp_path, KILLED, "jobs", kind, KILL="1", **quiet).returncode == -9
    resumed, unbroken = (python(tmp_path, KILLED, f, kind, **quiet) for f in ("jobs", ""))
    assert resumed.stderr.split() == ["2", "3"]
    assert len(set(resumed.stdout.split())) == 4
    assert (resumed.stdout == unbroken.stdout) == (kind == "seeded")


FORKED = """
import concurrent.futures, multiprocessing, torch
from systematicity import sweep

def job(n):
    return int((torch.ones(10**6) * n).sum())

torch.set_num_threads(2)
job(1)
with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
    print(sweep(job, [2], executor=pool))
"""


def test_a_forked_pool_does_not_wait_for_torchs_threads(tmp_path):
    assert python(tmp_path, FORKED).stdout == "[2000000]\n"


@pytest.mark.parametrize("make", [np.ones, torch.ones, lambda size: np.ones((size, 2)).T])
def test_data_that_many_settings_hold_are_packed_once(make):
    data = make(100_000)
    parcels = [parcel for parcel, _ in pack(len, [(data, rate) for rate in range(20)])]
    chunks = {id(chunk): len(chunk) for parcel in parcels for chunk in parcel.chunks}
    assert sum(chunks.values()) < 1.1 * data.nbytes
    _, (copy, rate), _ = parcels[7].open()
    copy += rate
    assert (copy == 8).all()
    assert (data == 1).all()
