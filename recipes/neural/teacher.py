"""A large recogniser's words for real English talk. It was trained on telephone calls, so it knows "mm-hmm"."""

import json
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch

from annotate.detection.network_inputs import listen
from annotate.labels.spans import FRAME_RATE, Span
from annotate.speakers.recording import Recording
from annotate.support.writing import replacing
from cqt_f0.clock import HOP
from recipes.simulator import RATE

RECOGNISER = "nvidia/parakeet-ctc-0.6b"
_FRAMES_PER_STEP = 8
_LEAST_FRAMES, _MOST_FRAMES = 1000, 2000  # that it hears at once
_NEW_WORD = "▁"


@cache
def _recogniser() -> tuple[Any, Any]:
    from transformers import AutoProcessor, ParakeetForCTC

    return AutoProcessor.from_pretrained(RECOGNISER), ParakeetForCTC.from_pretrained(RECOGNISER, dtype=torch.float32)


def _recognise(samples: np.ndarray, frames: np.ndarray) -> list[Span]:
    """The words in these frames of the samples. A word's span is that of its spikes, which lie somewhere within it."""
    processor, model = _recogniser()
    with torch.inference_mode():
        best = model(**processor(samples.reshape(-1, HOP)[frames].ravel(), sampling_rate=RATE)).logits[0].argmax(-1)
    words: list[Span] = []
    for number, group in groupby(enumerate(best.tolist()), key=lambda pair: pair[1]):
        if number != model.config.pad_token_id:
            middles = [step * _FRAMES_PER_STEP + _FRAMES_PER_STEP // 2 for step, _ in group]
            start, end = (float(frames.take(middles[edge], mode="clip")) / FRAME_RATE for edge in (0, -1))
            text = processor.tokenizer.convert_ids_to_tokens(number)
            if words and not text.startswith(_NEW_WORD):
                start, text = words[-1].start, words.pop().label + text
            words.append(Span(start, end, text.removeprefix(_NEW_WORD)))
    return words


def transcribe(samples: np.ndarray, kept: Path) -> list[Span]:
    """The words of one speaker's track, from the file `kept` if it exists. Long pauses are left out as it listens."""
    if not kept.exists():
        samples = samples[: len(samples) // HOP * HOP]
        recording = Recording.of_tracks([samples], len(samples) / RATE)
        heard, power, words = listen(recording)[0].heard, recording.speakers[0].activity.power, []
        while len(heard):
            count = len(heard)
            if count > _MOST_FRAMES:
                loudness = np.convolve(power[heard[_LEAST_FRAMES:_MOST_FRAMES]], np.ones(21), "valid")
                count = _LEAST_FRAMES + 10 + int(loudness.argmin())
            words += _recognise(samples, heard[:count])
            heard = heard[count:]
        with replacing(kept) as temporary:
            temporary.write_text(json.dumps([word[:3] for word in words]))
    return [Span(*word) for word in json.loads(kept.read_text())]
