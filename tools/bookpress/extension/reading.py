"""Runs the chapters side by side, one to a core.

Sphinx's own parallel reading deals out fixed bundles of pages, which suits pages that take equal
times. Ours take from seconds to minutes, so each core takes the next page when it is free.
"""

import gc
import multiprocessing
import os
import pickle
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from logging import WARNING, LogRecord
from pathlib import Path

from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.errors import SphinxError
from sphinx.util import logging

from bookpress.extension import freshness
from bookpress.extension.one_page import is_sketched
from bookpress.extension.outline import contents
from eqcheck.source import CHAPTER_VARIABLE

logger = logging.getLogger(__name__)

_app: Sphinx  # for the workers, which inherit it when they fork


class ChapterError(SphinxError):
    """A chapter's code raised, or one of its checks failed."""

    category = "A chapter failed"


@dataclass(frozen=True)
class _Reading:
    """What a worker reports of one page."""

    name: str
    seconds: float
    messages: list[LogRecord]
    failure: str | None
    env: bytes


def connect(app: Sphinx) -> None:
    """Register this module's handlers."""
    for name in ("myst_parser.sphinx_ext.main", "myst_nb.sphinx_ext"):
        logging.getLogger(name).logger.setLevel(WARNING)  # each prints all of its settings
    app.connect("builder-inited", _take_over)
    app.connect("build-finished", _keep_what_is_done)


def _take_over(app: Sphinx) -> None:
    global _app
    _app = app
    app.builder._read_serial = _read_all  # type: ignore[method-assign,assignment]
    if "prf" in app.env.domains:  # sphinx-proof's domain holds no data, but does not say so
        app.env.domains["prf"].merge_domaindata = lambda *arguments: None  # type: ignore[method-assign]
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")  # kernels inherit these
    gc.set_threshold(100_000)  # a page is many small objects, which are slow to sweep so often


def _keep_what_is_done(app: Sphinx, error: Exception | None) -> None:
    """After an error Sphinx forgets every page. The next build need not run them all again."""
    if isinstance(error, ChapterError):
        Path(app.doctreedir, ENV_PICKLE_FILENAME).write_bytes(pickle.dumps(app.env))


def _read_all(names: list[str]) -> None:
    env = _app.env
    for name in names:
        _app.events.emit("env-purge-doc", env, name)
        env.clear_doc(name)
        if is_sketched(_app, name):
            _app.builder.read_doc(name)
    names = [name for name in names if not is_sketched(_app, name)]
    logger.info("reading %d pages", len(names))
    with closing(_readings(names)) as readings:  # type: ignore[type-var]
        for count, reading in enumerate(readings, start=1):
            name = reading.name
            if reading.failure:
                raise ChapterError(f"{env.doc2path(name, base=False)}\n{reading.failure}")
            if reading.env:
                env.merge_info_from([name], pickle.loads(reading.env), _app)
            warnings = [record for record in reading.messages if record.levelno >= WARNING]
            for record in warnings:
                logger.handle(record)
            if not warnings:  # Sphinx warns only while it reads, so the others are read again
                freshness.vouch(env, name)
            logger.info("[%d/%d] %s, %.0f s", count, len(names), name, reading.seconds)


def _readings(names: list[str]) -> Iterator[_Reading]:
    """Each page's reading, as it ends."""
    if "fork" not in multiprocessing.get_all_start_methods():  # Windows
        yield from (_read(name, forked=False) for name in _in_order(names, cores=1))
        return
    cores = _cores()
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        try:
            futures = [pool.submit(_read, name) for name in _in_order(names, cores)]
            yield from (future.result() for future in as_completed(futures))
        except BaseException:  # a failure or an interruption stops the other chapters too
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _cores() -> int:
    """``PACKAGE_JOBS`` if it is set. A chapter can need gigabytes, so by default at most 4."""
    variable = f"{contents(_app).settings.package.upper()}_JOBS"
    return int(os.environ.get(variable) or min(os.cpu_count() or 1, 4))


def _in_order(names: list[str], cores: int) -> list[str]:
    """The slowest pages start at once. One core begins with the quick ones, to fail soon."""
    slow = [name for name in contents(_app).settings.slow if name in names]
    quick = [name for name in names if name not in slow]
    return [*slow[: cores - 1], *quick, *slow[cores - 1 :]]


def _read(name: str, forked: bool = True) -> _Reading:
    env, started, failure = _app.env, time.monotonic(), None
    os.environ[CHAPTER_VARIABLE] = str(env.doc2path(name))
    freshness.watch(env, name)
    collector = logging.LogCollector()
    with collector.collect():
        try:
            _app.builder.read_doc(name, _cache=False)
        except Exception as error:  # a kernel's error holds the cell and its traceback
            failure = str(error.__cause__) if error.__cause__ else traceback.format_exc()
    logging.convert_serializable(collector.logs)
    state = pickle.dumps(env) if forked and not failure else b""
    return _Reading(name, time.monotonic() - started, collector.logs, failure, state)
