"""Many independent jobs, run here or on an executor, with a progress bar."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor, Future, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from systematicity._guards.arguments import choice, instance
from systematicity._guards.files import PathLike, as_path
from systematicity._guards.warnings import warn
from systematicity._runs import generators, jobs
from systematicity._runs.cache import JobCache
from systematicity._runs.jobs import Report
from systematicity._runs.packer import Packer, unpack
from systematicity._runs.parcels import pack
from systematicity._runs.progress import progress

Setting = TypeVar("Setting")
Reports = Generator[tuple[int, Report], None, None]  # each with its job's place in the settings


def sweep(
    function: Callable[[Setting], Any],
    settings: Iterable[Setting],
    *,
    executor: Executor | None = None,
    cache: PathLike | None = None,
    errors: str = "raise",
) -> list[Any]:
    """Compute ``[function(s) for s in settings]``, here or elsewhere, with a progress bar.

    Each job has the global generators of Python, NumPy and torch to itself, seeded from the
    caller's. So jobs draw independently, and the same wherever they run. An error or an interrupt
    cancels the jobs that have not started.

    With an executor or a cache, each job runs on its own copy of the function, of all that it
    names, and of its setting, as they stood at the call. Your own notebook and modules are copied
    too, so a job hands back only what it returns. Its warnings are given when the sweep ends.

    Parameters
    ----------
    function
        One job. A notebook's function or a lambda will do.
    settings
        The argument of each job.
    executor
        Any ``concurrent.futures.Executor``: a process pool, say, or a Dask client's
        ``get_executor()``. Jobs in one process take turns, so give each worker one thread.
    cache
        A folder in which each result is kept as soon as its job ends, so that the same call after
        a crash or Ctrl-C runs only the rest. A job runs again if it failed, or after a change to
        anything that is copied for it, or to the version of a package that it names, or to the
        ``np.random.seed`` or ``torch.manual_seed`` that comes just before the call. **A change to
        a file that the job reads needs a new folder.** Results are pickles, so use only a folder
        that you trust.
    errors
        With ``"raise"``, a failed job raises its own exception, with a note that names the job.
        With ``"return"``, that exception is the job's result, and the others go on.

    Returns
    -------
    list
        The results, in the order of ``settings``.

    Raises
    ------
    ValueError
        If jobs would draw from copies of one generator object, such as a global ``default_rng()``.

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
    if isinstance(settings, Mapping | str) or hasattr(settings, "columns"):
        raise TypeError(
            f"settings is a {type(settings).__name__}, so the jobs would get {[*settings]!r:.80}. "
            'Give a list with one entry for each job, such as [{"lr": 1}, {"lr": 2}]'
        )
    settings = list(instance("settings", settings, Iterable))
    choice("errors", errors, ("raise", "return"))
    if executor is not None:
        instance("executor", executor, Executor)
    folder = None if cache is None else as_path("cache", cache)

    with generators.borrowed():
        seeds = generators.draw(*generators.states())
    if executor is None and folder is None:
        arriving = ((job, jobs.run(function, s, seeds, job)) for job, s in enumerate(settings))
    else:
        arriving = _Sealed(function, settings, seeds, folder).reports(executor)

    reports = {}
    with closing(arriving), generators.borrowed():  # jobs that run here seed them
        for job, report in progress(arriving, "sweep", len(settings)):
            reports[job] = report
            if report.trace:
                note = f"This was job {job} of the sweep, with the setting {settings[job]!r:.300}"
                report.result.add_note(note)
                if report.result.__traceback__ is None:  # it does not survive packing
                    report.result.__cause__ = RuntimeError(f"in the job,\n{report.trace}")
                if errors == "raise":
                    raise report.result
    # The next sweep needs other seeds, but a generator that no job used stays as it was.
    generators.draw(*{name for report in reports.values() for name in report.drew})
    given: dict[Any, Any] = {}
    for message, file, line in (one for job in sorted(reports) for one in reports[job].warned):
        warnings.warn_explicit(message, type(message), file, line, registry=given)
    return [reports[job].result for job in range(len(settings))]


class _Sealed:
    """A sweep whose jobs are packed before any of them runs."""

    def __init__(
        self, function: object, settings: list[Any], seeds: generators.Seeds, folder: Path | None
    ) -> None:
        try:
            packed = pack(function, settings)
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                "cache= and executor= give each job a copy of its setting, and of all that it "
                f"names ({error}): make that object inside the job"
            ) from error
        self.parcels, self.originals = [one for one, _ in packed], [code for _, code in packed]
        self.seeds, self.cache = seeds, folder and JobCache(folder, function, settings)

    def reports(self, executor: Executor | None) -> Reports:
        """Those in the cache, and then the others as they end."""
        left, taken, seeded = [], set(), generators.just_seeded()
        for job, originals in enumerate(self.originals):
            kept = self.cache.find(job, originals) if self.cache else None
            if kept and all(kept.drew[n] == self.seeds[n] for n in seeded & kept.drew.keys()):
                taken.add(kept.stream)
                yield job, kept
            else:
                left.append(job)
        # A job's stream is its place, unless a kept result had that place in an earlier list.
        spare = (stream for stream in count(len(self.parcels)) if stream not in taken)
        streams = {job: next(spare) if job in taken else job for job in left}
        yield from self._here(streams) if executor is None else self._on(executor, streams)

    def _here(self, streams: dict[int, int]) -> Reports:
        for job, stream in streams.items():
            report, copies = jobs.run_copy(self.parcels[job], self.seeds, stream)
            try:
                report = self._received(job, Packer(copies).dumps(report))
            except Exception as error:  # the result itself is sound, so do not lose it
                warn(f"the result of job {job} could not be kept: {error}", UserWarning)
            yield job, report

    def _on(self, executor: Executor, streams: dict[int, int]) -> Reports:
        futures, name = {}, uuid.uuid4().hex  # Dask would merge calls that look the same
        try:
            for job, stream in streams.items():
                task = partial(jobs.work, self.parcels[job], self.seeds, stream, name)
                futures[executor.submit(task)] = job
            for future in as_completed(futures):
                job = futures.pop(future)
                yield job, self._awaited(job, future)
        finally:
            for future, job in futures.items():
                if not future.cancel():  # it is running already, so keep what it finds
                    future.add_done_callback(partial(self._awaited, job))

    def _awaited(self, job: int, future: Future[bytes]) -> Report:
        try:
            return self._received(job, future.result())
        except Exception as error:
            if isinstance(error, BrokenProcessPool):
                error.add_note(
                    'A script must start its pool under if __name__ == "__main__". If it does, '
                    "a worker may have run out of memory: use fewer"
                )
            return Report(error, repr(error))

    def _received(self, job: int, packed: bytes) -> Report:
        report: Report = unpack(packed, self.originals[job])
        if self.cache and not report.trace:
            self.cache.keep(job, packed)
        return report
