"""The one policy for a theory near its limits: a rough prediction warns, a worse one is refused."""

from collections.abc import Iterable

from systematicity._guards.warnings import warn

Doubt = tuple[float, str]  # an estimate of the relative error, and its cause

REFUSED = 0.2


def weigh(doubts: Iterable[Doubt], small: float) -> None:
    """Act on the gravest doubt, unless its error is ``small``."""
    error, cause = max(doubts, default=(0, ""))
    estimate = f"about {error:.0%}" if error < 1 else "more than its own size"
    if error > REFUSED:
        raise ValueError(
            f"the theory does not cover this, and may be off by {estimate}, because {cause}. "
            "Simulate with train, or give extrapolate=True to watch the theory fail"
        )
    if error > small:
        warn(f"the prediction is rough, and may be off by {estimate}, because {cause}")
