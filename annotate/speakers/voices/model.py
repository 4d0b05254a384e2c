"""The shipped model that tells voices apart: two networks, and the judge of whether two groups are one voice."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from annotate.speakers.voices.comparing import Judge
from annotate.support import model_file
from annotate.support.networks import open_network

PATH = Path(__file__).parents[2] / "models" / "voices.chmm"


class VoiceModel(NamedTuple):
    segmentation: Any  # a session from samples (1, 1, samples) to the log probabilities (1, steps, 7) of who talks
    voiceprints: Any  # a session from log-mels (1, frames, bands) to (1, moments, width)
    judge: Judge


@cache
def shipped_model() -> VoiceModel:
    with model_file.opened(PATH) as (_, arrays, _):
        judge = Judge(*(arrays[name] for name in Judge._fields))
        return VoiceModel(open_network(arrays["segmentation"]), open_network(arrays["voiceprints"]), judge)
