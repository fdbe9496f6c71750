"""Arrays on disk: reading that names a bad file, and writing that is all or nothing."""

import gzip
import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from systematicity._guards.files import naming
from systematicity._guards.memory import require_memory

Arrays = dict[str, NDArray[Any]]


def read_idx(path: Path, dimensions: int) -> NDArray[np.uint8]:
    """The bytes of an IDX file, plain or gzipped."""
    with path.open("rb") as file, naming(path):
        zipped = file.peek(2)[:2] == b"\x1f\x8b"  # browsers unzip downloads and keep the name
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        if stream.read(4) != bytes([0, 0, 8, dimensions]):
            raise ValueError(f"it does not begin as an idx{dimensions}-ubyte file does")
        shape = struct.unpack(f">{dimensions}I", stream.read(4 * dimensions))
        size = math.prod(shape)
        require_memory(size, f"Reading {path}, if its header is right,", "use a smaller file")
        data = stream.read(size + 1)
        if len(data) != size:
            fault = "is cut short of" if len(data) < size else "holds more than"
            raise ValueError(f"it {fault} the {size:,} bytes that its header claims")
        return np.frombuffer(data, np.uint8).reshape(shape)


def read_npz(path: Path) -> Arrays:
    """The arrays of a NumPy archive, with no pickles. ``np.load`` calls any damaged file one."""
    with path.open("rb") as file, naming(path), NpzFile(file) as archive:
        assert archive.zip is not None  # only a closed archive has none
        size = sum(entry.file_size for entry in archive.zip.infolist())
        require_memory(size, f"Reading {path}", "use a smaller file")
        return dict(archive)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Keep other runs away from a checkpoint. The system frees the lock of a killed process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock_file = path.with_name(path.name + ".lock")
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"checkpoint {path} is in use by another run: wait for it to end, "
            "or save this run elsewhere"
        ) from None
    try:
        yield
    finally:
        # Unlinked while it is held, or the next run could lock a file that is about to vanish.
        with suppress(OSError):  # Windows keeps an open file
            lock_file.unlink()
        lock.release()


def write_npz(path: Path, arrays: dict[str, Any]) -> None:
    """Replace ``path`` in one step, so that it holds either the old archive or the new.

    The caller holds it with :func:`exclusive`, so nobody else writes the partial file.
    """
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
