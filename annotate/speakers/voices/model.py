"""The shipped model that tells voices apart: three networks, and the judge of whether two groups are one voice."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.speakers.voices.comparing import Judge
from annotate.support import model_file
from annotate.support.networks import open_network

PATH = Path(__file__).parents[2] / "models" / "voices.chmm"


class Networks(NamedTuple):
    segmentation: Any  # a session from samples (1, 1, samples) to the log probabilities (1, steps, 7) of who talks
    voiceprints: Any  # a session from log-mels (1, frames, bands) to (1, moments, width)
    signatures: Any  # a session from mel powers (frames, pieces, bands) to (pieces, width)
    signature_bands: np.ndarray  # (bins, bands)

    @classmethod
    def open(cls, arrays: Mapping[str, Any]) -> Networks:
        """From the contents of a model file."""
        segmentation, voiceprints, signatures = (open_network(arrays[name]) for name in cls._fields[:3])
        return cls(segmentation, voiceprints, signatures, arrays["signature_bands"])


@cache
def shipped_model() -> tuple[Networks, Judge]:
    with model_file.opened(PATH) as (_, arrays, _):
        return Networks.open(arrays), Judge(arrays["hidden"], arrays["output"])
