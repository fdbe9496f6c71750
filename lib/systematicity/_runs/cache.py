"""The folder in which ``sweep`` keeps the report of each finished job, as one file."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from systematicity._guards.warnings import warn
from systematicity._runs.fingerprint import Fingerprints
from systematicity._runs.jobs import Report
from systematicity._runs.packer import Code, unpack


class JobCache:
    """The files of one sweep. A job is known by its place in ``settings``."""

    def __init__(self, folder: Path, function: object, settings: Sequence[object]) -> None:
        hashes, repeats, names = Fingerprints(), Counter[str](), []
        code = hashes.of(function)
        for setting in settings:
            hashes.of(type(setting))  # so that a class with circles in it is read only once
            key = hashlib.sha256(code + hashes.of(setting)).hexdigest()
            names.append(f"{key}-{repeats[key]}")
            repeats[key] += 1  # a setting that is listed twice is two random trials
        folder = folder.resolve()  # a job may change the working folder
        folder.mkdir(parents=True, exist_ok=True)
        self.files = [folder / f"{name}.pickle" for name in names]
        for draft in folder.glob("*.part"):
            if draft.name.partition("-")[0] in repeats:  # a kill cut it short
                draft.unlink(missing_ok=True)

    def find(self, job: int, originals: Code) -> Report | None:
        """The report that is kept already, if there is one."""
        try:
            report: Report = unpack(self.files[job].read_bytes(), originals)
            return report
        except FileNotFoundError:
            pass
        except Exception as error:
            warn(f"job {job} runs again, as {self.files[job]} is unreadable: {error}", UserWarning)
        return None

    def keep(self, job: int, packed: bytes) -> None:
        """Write one report, whole or not at all."""
        draft = self.files[job].with_suffix(f".{uuid.uuid4().hex}.part")
        try:
            draft.write_bytes(packed)
            draft.replace(self.files[job])
        except OSError as error:  # the result itself is sound, so do not lose it
            warn(f"the result of job {job} could not be kept: {error}", UserWarning)
            draft.unlink(missing_ok=True)
