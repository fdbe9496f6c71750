"""A sweep with cache= runs a job again when, and only when, something about it has changed."""

import os
import subprocess
import sys
import threading
import time
import warnings
from collections import OrderedDict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest
import torch
from dask.distributed import Client

import systematicity
from systematicity import linear, sweep


def stamp(setting, *ignored):
    """A result that differs each time that the job really runs."""
    return os.urandom(8)


def fragile(path):
    """Fail as the file says, or succeed if there is none."""
    if path.exists():
        raise {"crash": OSError, "interrupt": KeyboardInterrupt}[path.read_text()]("as told")
    with path.with_name("log").open("a") as log:
        log.write(path.name)
    return path.name


@pytest.mark.parametrize(("fault", "error"), [("crash", OSError), ("interrupt", KeyboardInterrupt)])
def test_after_a_crash_or_ctrl_c_only_the_rest_runs(tmp_path, fault, error):
    settings = [tmp_path / name for name in "abcd"]
    settings[2].write_text(fault)
    with pytest.raises(error, match="as told"):
        sweep(fragile, settings, cache=tmp_path / "new" / "folder")
    settings[2].unlink()
    assert sweep(fragile, settings, cache=tmp_path / "new" / "folder") == list("abcd")
    assert (tmp_path / "log").read_text() == "abcd"


def test_a_job_that_outlives_a_failed_one_is_kept(tmp_path):
    def job(seconds):
        time.sleep(seconds)
        return 1 / (seconds - 0.1), os.urandom(8)

    with ThreadPoolExecutor(2) as pool, pytest.raises(ZeroDivisionError):
        sweep(job, [0.5, 0.1], executor=pool, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_executors_share_the_cache_and_return_errors(tmp_path, kind):
    if kind == "dask":
        pool = Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    else:
        pool = ProcessPoolExecutor(1, get_context("spawn"))
    with pool:
        executor = pool.get_executor() if kind == "dask" else pool
        first = sweep(os.urandom, [8, -1, 9], executor=executor, cache=tmp_path, errors="return")
    assert isinstance(first[1], ValueError)
    assert "job 1" in first[1].__notes__[0]
    assert sweep(os.urandom, [9, 8], cache=tmp_path) == [first[2], first[0]]
    assert len(list(tmp_path.iterdir())) == 2


NOTEBOOK = """
import abc, dataclasses, enum, functools, os, typing
import numpy as np

RATE, TABLE, UNUSED, real = 0.1, np.arange(3000.0), 1, 1
ORDER = {"a": 1, "b": 2}

class Colour(enum.Enum):
    RED = "red"

class Pair(typing.NamedTuple):
    left: int | None = 11

@dataclasses.dataclass(frozen=True)
class Model(abc.ABC):
    width: int = 12
    tags: frozenset = dataclasses.field(default_factory=lambda: frozenset("xyz"))
    @functools.cached_property
    def size(self):
        return self.width * 13
    @staticmethod
    def depth():
        return 14

@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 15

def helper(x):
    return [x * RATE for _ in TABLE if x not in {"p", "q", "r"}]

def make(offset):
    def job(bound, setting, scale=16, *, shift=17):
        helper(setting).count(RATE.real), Model().size, factorial(2), Colour.RED, Pair(), ORDER
        return os.urandom(8).hex(), Model(offset + 18)
    return job

job = functools.partial(make(19), 20)
"""


def run_notebook(text, folder):
    names = {"__name__": "__main__"}
    exec(compile(text, f"cell-{os.urandom(4).hex()}.py", "exec"), names)
    return sweep(names["job"], [1], cache=folder)[0][0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "99") for number in range(11, 21)),
        ("0.1", "0.2"),
        ("x * RATE", "x + RATE"),
        ("ORDER =", "TABLE[1500] = 0; ORDER ="),
        ('"a": 1, "b": 2', '"b": 2, "a": 1'),
        ('"red"', '"blue"'),
        ('"q"', '"s"'),
    ],
)
def test_an_edit_to_anything_that_the_job_uses_runs_it_again(tmp_path, old, new):
    first = run_notebook(NOTEBOOK, tmp_path)
    assert run_notebook(NOTEBOOK.replace(old, new), tmp_path) != first
    assert run_notebook(NOTEBOOK, tmp_path) == first


def test_other_edits_do_not(tmp_path):
    edited = "# A comment\n\n" + NOTEBOOK.replace("0), 1, 1", "0), 2, 2")
    assert run_notebook(edited, tmp_path) == run_notebook(NOTEBOOK, tmp_path)


def test_a_fresh_process_finds_the_results_of_one_that_was_killed(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(
        NOTEBOOK + "from systematicity import sweep\n"
        "[(stamp, model)] = sweep(job, [1], cache='kept')\n"
        "print(stamp, model == Model(37), flush=True)\n"
        "os._exit(1)"
    )
    outputs = []
    for seed in "12":  # sets of strings then have different orders
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONHASHSEED": seed}}
        outputs.append(subprocess.run([sys.executable, script], stdout=-1, **options).stdout)
    assert outputs[0] == outputs[1]
    assert outputs[0].split()[1] == b"True"


WIDTH = 1


def uses_width(setting):
    return WIDTH


def test_the_globals_of_an_imported_jobs_own_file_count(tmp_path, monkeypatch):
    assert sweep(uses_width, [0], cache=tmp_path) == [1]
    monkeypatch.setitem(globals(), "WIDTH", 2)
    assert sweep(uses_width, [0], cache=tmp_path) == [2]


def test_tensors_and_networks_count_by_their_numbers(tmp_path):
    def settings(seed):
        torch.manual_seed(seed)
        return [torch.rand(3).bfloat16(), torch.rand(()), torch.nn.LSTM(2, 2), torch.rand(9)[::2]]

    first, same, other = (sweep(stamp, settings(seed), cache=tmp_path) for seed in (0, 0, 1))
    assert first == same
    assert not set(first) & set(other)


def test_a_dataset_is_the_same_after_it_has_been_used(tmp_path):
    data, init = linear.CompositionalDataset(3, 2, 1, 1, 2), linear.Gaussian(0.01)
    job = partial(linear.train, linear.Network(), init=init, learning_rate=0.1, epochs=3)
    first, again = (sweep(job, [data], cache=tmp_path)[0] for _ in range(2))
    assert len(list(tmp_path.iterdir())) == 1
    assert np.array_equal(first.loss, again.loss)


def test_equal_looking_settings_are_separate_jobs(tmp_path):
    settings = [1, 1, 1.0, True, "1", (1,), [1], {1}, frozenset({1}), np.ones(1), np.ones((1, 1))]
    first = sweep(stamp, settings, cache=tmp_path)
    assert sweep(stamp, settings[:2] + settings[:1:-1], cache=tmp_path) == first[:2] + first[:1:-1]
    assert len(set(first)) == len(settings)


def test_trouble_with_a_file_loses_no_result(tmp_path):
    sweep(abs, [-1], cache=tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"")
    with pytest.warns(UserWarning, match="job 0 runs again"):
        assert sweep(abs, [-1], cache=tmp_path) == [1]
    with pytest.warns(UserWarning, match="job 0 could not be kept"):
        assert not sweep(lambda _: threading.Lock(), [0], cache=tmp_path)[0].locked()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_job_that_cannot_be_hashed_is_refused_before_it_runs(tmp_path):
    with pytest.raises(TypeError, match=r"a copy of its setting.*lock"):
        sweep(partial(pytest.fail, threading.Lock()), [1], cache=tmp_path)


@pytest.mark.parametrize(
    "pair",
    [
        (OrderedDict(add=2, times=5), OrderedDict(times=5, add=2)),
        (OrderedDict({1: 2, "a": 3}), OrderedDict({1: 4, "a": 3})),
        (np.ma.array([1, 2, 3], mask=[1, 0, 0]), np.ma.array([1, 2, 3], mask=[0, 0, 1])),
        (np.zeros(2, np.int64), np.zeros(2, np.float64)),
        (np.sin, np.cos),
        (np.random.default_rng(0), np.random.default_rng(1)),
    ],
)
def test_settings_that_differ_never_share_an_entry(tmp_path, pair):
    first, second = ([sweep(stamp, [setting], cache=tmp_path) for setting in pair] for _ in "12")
    assert first == second
    assert first[0] != first[1]


def test_a_setting_that_came_from_the_cache_is_the_same_setting(tmp_path):
    def study():
        data = sweep(lambda n: [np.ones(n), np.ones(n), {"a", "b"}], [2], cache=tmp_path)
        return sweep(stamp, data, cache=tmp_path)

    assert study() == study()


@pytest.mark.parametrize("package", [systematicity, np])
def test_a_new_version_of_a_package_runs_the_job_again(tmp_path, monkeypatch, package):
    def job(setting):
        return stamp(linear.Network(), np.ones(1))

    first = sweep(job, [1], cache=tmp_path)
    assert sweep(job, [1], cache=tmp_path) == first
    monkeypatch.setattr(package, "__version__", "99")
    assert sweep(job, [1], cache=tmp_path) != first


def test_a_warning_is_given_again_from_the_cache(tmp_path):
    def job(setting):
        warnings.warn("out of range", RuntimeWarning, stacklevel=1)
        return stamp(setting)

    results = []
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="out of range") as caught:
            results.append(sweep(job, [1], cache=tmp_path))
        assert caught[0].filename == __file__
    assert results[0] == results[1]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    sweep(abs, [1], cache="~/jobs")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_resuming_clears_its_own_drafts_and_leaves_other_files(tmp_path):
    sweep(abs, [1], cache=tmp_path)
    [entry] = tmp_path.iterdir()
    entry.rename(entry.with_suffix(".0123.part"))
    others = {tmp_path / "film.part", tmp_path / f"{'0' * 40}-0.pickle"}
    for path in others:
        path.touch()
    assert sweep(abs, [1], cache=tmp_path) == [1]
    assert set(tmp_path.iterdir()) == {entry, *others}


@pytest.mark.parametrize(
    ("seed", "draw"), [(np.random.seed, np.random.rand), (torch.manual_seed, torch.rand)]
)
def test_another_global_seed_is_another_sweep(tmp_path, seed, draw):
    def study(first=None, job=lambda n: (float(draw(n)[0]), stamp(n))):
        if first is not None:
            seed(first)
        return sweep(job, [1], cache=tmp_path)[0]

    one = study(1)
    assert study() == study(1) == one  # as when a cell is run again
    assert study(2)[0] != one[0] == study(1)[0]
    assert study(1, stamp) == study(2, stamp)  # it draws nothing


def test_settings_that_refer_to_each_other(tmp_path):
    one, other = {"size": 1}, {"size": 2}
    one["partner"], other["partner"] = other, one
    for one["size"] in 1, 10:
        found = sweep(lambda s: s["size"] + s["partner"]["size"], [one, other], cache=tmp_path)
        assert found == [one["size"] + 2] * 2
