"""What happens when a check fails: it raises, except for a student who is playing."""

from collections.abc import Iterator
from contextlib import contextmanager

from eqcheck import badges, kernel
from eqcheck.source import built_file


class CheckError(AssertionError):
    """A printed statement is wrong, cannot be read, or is tested too weakly."""


class WeakCheckError(CheckError):
    """The statement holds, but the check would have passed a wrong one too."""


def allow_play() -> None:
    """Let the person who runs this notebook change it, and see which results still hold.

    From now on a failed check shows a warning, and the notebook runs on. This holds only for
    cells that are run by hand. In a script, in the build and under nbval, a check still raises.

    Examples
    --------
    >>> allow_play()
    """
    if shell := kernel.shell():
        shell.meta["eqcheck_play"] = True


def playing() -> bool:
    """Whether play is allowed, and a person sent the present cell.

    A front end with a person at it offers the kernel a keyboard. nbval and nbclient do not.
    """
    by_hand = kernel.request().get("allow_stdin") and not built_file()
    return bool(by_hand and kernel.shell().meta.get("eqcheck_play"))


@contextmanager
def reported(kind: str, label: str) -> Iterator[None]:
    """Turn a failure into a badge, for a student who is playing."""
    try:
        yield
    except CheckError as error:
        if not playing():
            raise
        weak = isinstance(error, WeakCheckError)
        verdict = "holds, but its test is weaker" if weak else "no longer holds"
        badges.show(badges.unpassed(label, kind, str(error)), verdict)
