"""The 95% intervals that both the checks and the figures report."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

Range = tuple[float, float]
ANYWHERE = (-np.inf, np.inf)


def half_width(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """Half of Student's interval for the mean over the first axis. One run bounds nothing."""
    runs = len(samples)
    if runs == 1:
        return np.full(samples.shape[1:], np.inf)
    return np.asarray(stdtrit(runs - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(runs))


def binomial(successes: int, trials: int) -> Range:
    """Clopper and Pearson's exact interval for the chance of success."""
    failures = trials - successes
    low = betaincinv(successes, failures + 1, 0.025) if successes else 0
    high = betaincinv(successes + 1, failures, 0.975) if failures else 1
    return float(low), float(high)
