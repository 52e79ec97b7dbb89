"""Signal detection: how well someone tells two kinds of trial apart, whatever their leaning."""

from statistics import NormalDist


def d_prime(hits: float, signals: float, false_alarms: float, others: float) -> float:
    """The z of the hit rate less that of the false-alarm rate, from counts of trials.

    Each rate is (count + 0.5) / (trials + 1), the log-linear rule, so that 0% and 100% stay finite.
    """
    z = NormalDist().inv_cdf
    return z((hits + 0.5) / (signals + 1)) - z((false_alarms + 0.5) / (others + 1))
