"""whisper-base's transcripts of the development sets, in the JSON layout of Whisper's own command."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import soundfile
import soxr

from cqt_f0 import SAMPLE_RATE

_MODEL = "openai/whisper-base"


@cache
def _recogniser() -> Any:
    from transformers import pipeline

    return pipeline("automatic-speech-recognition", _MODEL, device="cpu")


def transcript_of(audio: Path, language: str, folder: Path) -> Path:
    """Made now, unless the folder has it. The channels are mixed, as Whisper mixes them."""
    path = folder / f"{audio.stem}.json"
    if not path.exists():
        samples, rate = soundfile.read(audio, dtype="float32", always_2d=True)
        mixed = soxr.resample(samples.mean(axis=1), rate, SAMPLE_RATE)
        options = {"language": language, "task": "transcribe", "num_beams": 1, "no_repeat_ngram_size": 8}
        chunks = _recogniser()(mixed, return_timestamps="word", generate_kwargs=options)["chunks"]
        words = [{"word": c["text"], "start": c["timestamp"][0], "end": c["timestamp"][1]} for c in chunks]
        segment = {"start": 0, "end": len(samples) / rate, "text": "".join(c["text"] for c in chunks), "words": words}
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"segments": [segment], "language": language}), "utf-8")
    return path
