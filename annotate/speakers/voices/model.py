"""The shipped model that tells voices apart: two networks, and the judge of whether two groups are one voice."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from annotate.speakers.voices.comparing import Judge
from annotate.support import model_file
from annotate.support.networks import open_network

PATH = Path(__file__).parents[2] / "models" / "voices.chmm"


class Networks(NamedTuple):
    segmentation: Any  # a session from samples (1, 1, samples) to the log probabilities (1, steps, 7) of who talks
    voiceprints: Any  # a session from log-mels (1, frames, bands) to (1, moments, width)

    @classmethod
    def open(cls, segmentation: bytes, voiceprints: bytes) -> Networks:
        return cls(open_network(segmentation), open_network(voiceprints))


@cache
def shipped_model() -> tuple[Networks, Judge]:
    with model_file.opened(PATH) as (_, arrays, _):
        return Networks.open(arrays["segmentation"], arrays["voiceprints"]), Judge(arrays["hidden"], arrays["output"])
