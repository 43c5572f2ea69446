"""Estimates in sentences."""

from bot.features.insights.measures.statistics import MIN_SESSIONS
from bot.features.insights.report import Estimate

TOO_LITTLE = "Too little data"


def spoken(estimate: Estimate) -> str:
    """An estimate in words, such as "+5.9 points (95% interval +2.0 to +9.8)"."""
    if estimate.value is None:
        return "unknown"
    form, unit = ("{:+.1f}", " points") if estimate.is_difference else ("{:.1f}%", "")
    value = form.format(100 * estimate.value) + unit
    if estimate.low is None or estimate.high is None:
        return value
    return f"{value} (95% interval {form.format(100 * estimate.low)} to {form.format(100 * estimate.high)})"


def too_little(subject: str, needed: str) -> str:
    return f"{TOO_LITTLE} on {subject}: it takes {MIN_SESSIONS} sessions {needed}."
