"""Model-made labels for real English speech, kept only where two unrelated models agree."""

from dataclasses import replace

import numpy as np
from transformers import pipeline

from annotate import Detector
from annotate.labels.spans import FILLER, SPEECH, UNSURE, Span
from annotate.speakers.recording import Recording
from recipes.simulator import RATE

RECOGNISER = "facebook/wav2vec2-base-960h"
# Trained on read books, the recogniser spells a filler as the nearest word, or as nothing.
_SURE_FILLERS = {"UM", "UH", "AH", "ER", "UMM", "AM", "OM", "EM", "M", "AHM"}
_MAYBE_FILLERS = _SURE_FILLERS | {"A", "AN", "AND", "ON", "I", "I'M", "O", "OH", "E", "OF", "ARE", "OR", "HUM", "N"}
_MAYBE_FEEDBACK = {"YES", "YEAH", "YA", "YE", "YEA", "OKAY", "OK", "K", "KAY", "ALRIGHT"}
_CONFIDENT = 0.7


def transcribe(samples: np.ndarray) -> list[Span]:
    recognise = pipeline("automatic-speech-recognition", RECOGNISER, chunk_length_s=12, stride_length_s=1)
    words = recognise(samples, return_timestamps="word")["chunks"]  # type: ignore[call-overload]
    return [Span(float(word["timestamp"][0]), float(word["timestamp"][1]), word["text"]) for word in words]


def label(samples: np.ndarray, teacher: Detector) -> list[Span]:
    """Fillers, and ? where the two disagree. A proposal that the recogniser heard as a plain word is speech."""
    words = transcribe(samples)
    tables = teacher.scorer.score_recording(Recording.of_tracks([samples], len(samples) / RATE))
    doubtful = _SURE_FILLERS | _MAYBE_FEEDBACK
    spans = [Span(word.start - 0.15, word.end + 0.25, UNSURE) for word in words if word.label in doubtful]
    for token in teacher.label(tables, len(samples) / RATE, threshold=0.05).tokens("A"):
        heard = {word.label for word in words if token.start - 0.03 < (word.start + word.end) / 2 < token.end}
        confident = token.label == FILLER and (token.confidence or 0) > _CONFIDENT
        if confident and heard <= _SURE_FILLERS | {"A"}:
            spans.append(token)
        elif heard and not heard & (_MAYBE_FILLERS | _MAYBE_FEEDBACK) and not confident:
            spans.append(replace(token, label=SPEECH))
        else:
            spans.append(replace(token, label=UNSURE))
    return spans
