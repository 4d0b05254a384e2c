"""How widely some frames vary, in a way that a few wild values cannot change."""

import numpy as np

_MOST_FRAMES = 8192  # evenly spaced ones stand for the rest
_CONSTANT_FEATURE_FLOOR = 1e-6  # of the square of a feature that never varies
_FURTHEST = 30  # usual distances from the median


def tamed(x: np.ndarray) -> np.ndarray:
    """Frames (frames, D) with each wild value brought in to the edge of the rest. NaN stays as it is."""
    if np.isinf(x).any():
        raise ValueError("frames must be finite, or NaN where they are missing")
    limits = []
    for number, feature in enumerate(x.T):
        known = feature[~np.isnan(feature)].astype(float)
        if not len(known):
            raise ValueError(f"feature {number} is missing in every frame")
        known = known[:: 1 + len(known) // _MOST_FRAMES]
        median = np.median(known)
        # Most values of a feature may be the same, and then it is the others that show its scale.
        distances = np.abs(known - median)[known != median]
        reach = _FURTHEST * np.quantile(distances, 0.9, method="lower") if len(distances) else np.inf
        limits.append((median - reach, median + reach))
    return np.clip(x, *np.transpose(limits))


def variance_floor(x: np.ndarray, *, share: float = 1e-3) -> np.ndarray:
    """The least variance (D,) to allow in a model of these frames: a `share` of their own, and never zero."""
    sample = x[:: 1 + len(x) // _MOST_FRAMES]
    sample = tamed(x if np.isnan(sample).all(axis=0).any() else sample)
    centre = np.nanmedian(sample, axis=0)
    spread = np.nanvar(sample - centre, axis=0)  # the subtraction makes it exactly 0 for a constant feature
    return np.where(spread > 0, share * spread, _CONSTANT_FEATURE_FLOOR * np.maximum(centre**2, 1))
