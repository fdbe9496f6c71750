"""Paths that a caller gives, and errors that name the file."""

import gzip
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from systematicity._guards.memory import TooLargeError

PathLike = str | os.PathLike[str]


def as_path(name: str, value: object) -> Path:
    """A path from a string or a path, with ``~`` expanded."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name}={value!r} must be a path")
    return Path(value).expanduser()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn any complaint about a file's contents into one that names the file."""
    try:
        yield
    except TooLargeError:
        raise
    except KeyError as error:
        raise ValueError(f"Cannot read {path}: it has no entry {error}") from error
    except (EOFError, struct.error, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot read {path}: it is cut short or damaged ({error})") from error
    except (MemoryError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {path}: {error}") from error
