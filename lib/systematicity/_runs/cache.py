"""The folder in which ``sweep`` keeps the result of each finished job, as one pickle."""

import pickle
import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle

from systematicity._guards.warnings import warn
from systematicity._runs.fingerprint import fingerprint


class JobCache:
    """The files of one sweep. A job is known by its place in ``settings``."""

    def __init__(self, folder: str | Path, function: object, settings: Sequence[object]) -> None:
        try:
            code = fingerprint(function, function)
            keys = [fingerprint((code, setting), function) for setting in settings]
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                "cache= needs to pickle the settings, and all that the job names, to notice any "
                f"change in them ({error.args[0]}): make that object inside the job"
            ) from error
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.files, repeats = [], Counter[str]()
        for key in keys:  # a setting that is listed twice may be meant as two random draws
            self.files.append(Path(folder).resolve() / f"{key}-{repeats[key]}.pickle")
            repeats[key] += 1

    def finished(self) -> dict[int, Any]:
        """The results that are kept already."""
        results = {}
        for job, file in enumerate(self.files):
            try:
                results[job] = pickle.loads(file.read_bytes())
            except FileNotFoundError:
                pass
            except Exception as error:
                warn(f"job {job} runs again, as {file} is unreadable: {error}", UserWarning)
        return results

    def keep(self, job: int, result: object) -> None:
        """Write one result, whole or not at all."""
        draft = self.files[job].with_suffix(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("wb") as stream:
                _Pickler(stream).dump(result)
            draft.replace(self.files[job])
        except Exception as error:  # the result itself is sound, so do not lose it
            warn(f"the result of job {job} could not be kept: {error}", UserWarning)
        finally:
            draft.unlink(missing_ok=True)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """Keep a notebook's class by name, so that a loaded result is an instance of that class."""
        if isinstance(value, type) and vars(sys.modules["__main__"]).get(value.__name__) is value:
            return NotImplemented
        if isinstance(value, cached_property):  # before Python 3.12 it holds a lock
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)
