"""Many independent jobs, run here or on an executor, with a progress bar."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future, as_completed
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from systematicity._guards.arguments import choice, instance
from systematicity._guards.warnings import warn
from systematicity._runs.progress import progress

Setting = TypeVar("Setting")
Result = TypeVar("Result")

_WORKER_DIED = (
    "a worker of the process pool died. Most often it could not import the function, or a class "
    "that a setting uses, because a notebook or an interactive session defined it: move it to a "
    ".py file and import it, use functools.partial of a library function, or use a Dask client's "
    'get_executor(). A script must start its pool under if __name__ == "__main__". '
    "If neither is the cause, the worker may have run out of memory: use fewer workers"
)


def sweep(
    function: Callable[[Setting], Any],
    settings: Iterable[Setting],
    *,
    executor: Executor | None = None,
    cache: str | Path | None = None,
    errors: str = "raise",
) -> list[Any]:
    """Compute ``[function(s) for s in settings]``, here or elsewhere, with a progress bar.

    An error or an interrupt cancels the jobs that have not started.

    Parameters
    ----------
    function
        One job. A process pool must be able to import it, so a function that a notebook defines
        will not do. A ``functools.partial`` of one of the library's functions will.
    settings
        The argument of each job.
    executor
        Any ``concurrent.futures.Executor``: a process pool, say, or a Dask client's
        ``get_executor()``. Without one, the jobs run in this process.
    cache
        A folder in which each result is kept as soon as its job ends, so that the same call after
        a crash or Ctrl-C runs only the rest. A job runs again if it failed, or after a change to
        its setting, code, defaults, closure or bound arguments, or to a global that it names. That
        includes the functions and classes of its own notebook or file. **An edit to imported code,
        or to a file that the job reads, needs a new folder.** Results are pickles, so use only a
        folder that you trust.
    errors
        With ``"raise"``, a failed job raises its own exception, with a note that names the job.
        With ``"return"``, that exception is the job's result, and the others go on.

    Returns
    -------
    list
        The results, in the order of ``settings``.

    Examples
    --------
    >>> from systematicity import linear
    >>> datasets = [linear.CompositionalDataset(n_x, 1, 1, 1, 1) for n_x in (2, 3)]
    >>> [modes.multiplicities.tolist() for modes in sweep(linear.spectrum, datasets)]
    [[1, 1, 2], [1, 2, 5]]
    >>> sweep(lambda x: 1 / x, [2, 0], errors="return")
    [0.5, ZeroDivisionError('division by zero')]
    """
    if not callable(function):
        raise TypeError(f"function must be callable, not {type(function).__name__}")
    jobs = list(instance("settings", settings, Iterable))
    if isinstance(settings, Mapping | str) or hasattr(settings, "columns"):
        warn(
            f"settings is a {type(settings).__name__}, so the jobs get {jobs!r:.80}. Give a list "
            'with one entry for each job, such as [{"lr": 1}, {"lr": 2}]',
            UserWarning,
        )
    choice("errors", errors, ("raise", "return"))
    if executor is not None:
        instance("executor", executor, Executor)
    results: dict[int, Any] = {}
    kept = None
    if cache is not None:
        from systematicity._runs.cache import JobCache  # joblib is slow to import

        kept = JobCache(instance("cache", cache, str, Path), function, jobs)
        results = kept.finished()
    left = [job for job in range(len(jobs)) if job not in results]

    def collect(job: int, result_of: Callable[[], Any]) -> None:
        try:
            results[job] = result_of()
        except Exception as error:
            error.add_note(f"This was job {job} of the sweep, with the setting {jobs[job]!r:.300}")
            if errors == "raise":
                raise
            results[job] = error
        else:
            if kept:
                kept.keep(job, results[job])

    def collect_late(job: int, future: Future[Any]) -> None:
        if not future.cancelled() and future.exception() is None:
            collect(job, future.result)

    if executor is None:
        for job in progress(left, "sweep") if len(left) > 1 else left:
            collect(job, partial(function, jobs[job]))
    else:
        futures = {}
        try:
            for job in left:
                futures[executor.submit(function, jobs[job])] = job
            for future in progress(as_completed(futures), "sweep", len(futures)):
                collect(futures.pop(future), partial(_result, future))
        finally:
            for future, job in futures.items():
                future.cancel()
                future.add_done_callback(partial(collect_late, job))  # it may be running already
    return [results[job] for job in range(len(jobs))]


def _result(future: Future[Result]) -> Result:
    try:
        return future.result()
    except BrokenProcessPool as error:
        raise BrokenProcessPool(_WORKER_DIED) from error
