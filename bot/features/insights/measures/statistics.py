"""95% intervals that treat the session, not the message, as the independent unit.

Every argument holds one value for each session. Variances are sandwich estimates, with t quantiles. Experiments use
the same one, through `linearised`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from bot.features.insights.report import Estimate

MIN_SESSIONS = 10  # with fewer there is no interval, and so no claim
Numbers = Sequence[float] | NDArray[Any]
Floats = NDArray[np.float64]
# What two more events would add to a sum of squared residuals, so that a difference of no events is not certain.
_UNSEEN = 0.5


def quantile(sessions: float) -> float:
    return float(stdtrit(max(sessions - 1, 1), 0.975))


def wilson(value: float, size: float, t: float) -> Estimate:
    """The score interval for a share, as if it came from `size` independent trials."""
    pull = t * t / size
    middle = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * (value * (1 - value) + pull / 4)) / (1 + pull)
    return Estimate(value, max(0.0, min(value, middle - reach)), min(1.0, max(value, middle + reach)))


def linearised(amounts: Floats, units: Floats) -> Floats:
    """A value for each session, whose mean is the ratio of the sums and whose standard error is the sandwich one."""
    value = amounts.sum() / units.sum()
    return np.asarray(value + (amounts - value * units) / units.mean())


def share(events: Numbers, trials: Numbers) -> Estimate:
    """All events over all trials. The interval is Wilson's, at the number of trials that the clustering leaves."""
    hits, sizes = _present(events, trials)
    if not len(sizes):
        return Estimate(None)
    value = float(hits.sum() / sizes.sum())
    if len(sizes) < MIN_SESSIONS:
        return Estimate(value)
    size = float(sizes.sum())
    if value in (0, 1):  # nothing shows how events cluster, so take it that they do so wholly
        size = _effective(sizes)
    elif variance := _variance(linearised(hits, sizes)):
        size = min(size, value * (1 - value) / variance)
    return wilson(value, size, quantile(_effective(sizes)))


def ratio(amounts: Numbers, units: Numbers, low: float = 0.0, high: float = math.inf) -> Estimate:
    """One sum over another, for what is not a count of events, such as tokens a turn."""
    tops, sizes = _present(amounts, units)
    if not len(sizes):
        return Estimate(None)
    value = float(tops.sum() / sizes.sum())
    if len(sizes) < MIN_SESSIONS:
        return Estimate(value)
    reach = quantile(_effective(sizes)) * math.sqrt(_variance(linearised(tops, sizes)))
    return Estimate(value, max(low, value - reach), min(high, value + reach))


def difference(one: Estimate, other: Estimate) -> Estimate:
    """`other` less `one`, for shares from separate sessions (Newcombe's interval)."""
    if one.value is None or other.value is None:
        return Estimate(None, is_difference=True)
    value = other.value - one.value
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return Estimate(value, is_difference=True)
    below = math.hypot(other.value - other.low, one.high - one.value)
    above = math.hypot(other.high - other.value, one.value - one.low)
    return Estimate(value, value - below, value + above, is_difference=True)


def paired(counts: NDArray[Any]) -> Estimate:
    """The mean change within a session, with Mantel-Haenszel weights. Sessions that lack either half are left out.

    A row is one session's events and trials in the first half, then in the second.
    """
    events, trials, later_events, later_trials = counts[in_both(counts)].T.astype(float)
    if not len(trials):
        return Estimate(None, is_difference=True)
    weights = trials * later_trials / (trials + later_trials)
    changes = later_events / later_trials - events / trials
    total = float(weights.sum())
    value = float(weights @ changes / total)
    if len(weights) < MIN_SESSIONS:
        return Estimate(value, is_difference=True)
    variance = _variance(linearised(weights * changes, weights)) + _UNSEEN / total**2
    return _around(value, variance, _effective(weights))


def stratified(sessions: NDArray[Any], strata: NDArray[Any], counts: NDArray[Any]) -> Estimate:
    """The change between halves within each stratum, averaged with Mantel-Haenszel weights.

    A row of `counts` is as for `paired`, for one session and one stratum. Strata that lack either half are left out.
    """
    _, stratum = np.unique(strata, return_inverse=True)
    sums = np.stack([np.bincount(stratum, column) for column in counts.T], axis=1)
    usable = in_both(sums)
    if not usable.any():
        return Estimate(None, is_difference=True)
    first = np.maximum(sums[:, 1], 1)
    second = np.maximum(sums[:, 3], 1)
    before = sums[:, 0] / first
    after = sums[:, 2] / second
    weights = usable * first * second / (first + second)
    total = float(weights.sum())
    value = float(weights @ (after - before) / total)
    kept = usable[stratum]
    rows = counts[kept]
    stratum = stratum[kept]
    _, session = np.unique(sessions[kept], return_inverse=True)
    fewer = min(np.count_nonzero(np.bincount(session, rows[:, half])) for half in (1, 3))
    if fewer < MIN_SESSIONS:
        return Estimate(value, is_difference=True)
    early = (rows[:, 0] - before[stratum] * rows[:, 1]) / first[stratum]
    late = (rows[:, 2] - after[stratum] * rows[:, 3]) / second[stratum]
    pulls = np.bincount(session, weights[stratum] * (late - early) / total)
    clustered = _variance(pulls * len(pulls))
    # A stratum with a call or two in one half has next to no residuals, which would pass for certainty.
    pooled = (sums[:, 0] + sums[:, 2]) / (first + second)
    independent = float(weights @ (pooled * (1 - pooled))) / total**2
    return _around(value, max(clustered, independent) + _UNSEEN / total**2, int(fewer))


def in_both(counts: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows have trials in both halves."""
    return np.asarray((counts[:, 1] > 0) & (counts[:, 3] > 0))


def direction(change: Estimate) -> int:
    """1 for a clear rise, -1 for a clear fall, and otherwise 0."""
    if change.low is None or change.high is None:
        return 0
    if change.low > 0:
        return 1
    return -1 if change.high < 0 else 0


def _present(amounts: Numbers, units: Numbers) -> tuple[Floats, Floats]:
    tops = np.asarray(amounts, float)
    sizes = np.asarray(units, float)
    return tops[sizes > 0], sizes[sizes > 0]


def _effective(sizes: Floats) -> float:
    """How many sessions of equal size these are worth: a few large ones outweigh many small ones."""
    return float(sizes.sum() ** 2 / np.square(sizes).sum())


def _variance(values: NDArray[Any]) -> float:
    """The variance of their mean."""
    return float(values.var(ddof=1)) / len(values)


def _around(value: float, variance: float, sessions: float) -> Estimate:
    reach = quantile(sessions) * math.sqrt(variance)
    return Estimate(value, max(-1.0, value - reach), min(1.0, value + reach), is_difference=True)
