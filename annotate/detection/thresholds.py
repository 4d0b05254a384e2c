"""Thresholds on a token's confidence."""

from annotate.support.errors import InputError

LEAST_CONFIDENCE = 0.001  # fainter candidates are not even kept as near misses
REVIEW_THRESHOLD = 0.02  # rejecting a wrong token is quicker than finding a missed one


def require_threshold(threshold: float | None) -> None:
    if threshold is not None and not LEAST_CONFIDENCE <= threshold <= 1:
        raise InputError(f"the threshold must be from {LEAST_CONFIDENCE} to 1, not {threshold}")
