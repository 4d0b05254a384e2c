"""From a speaker's decoded frames to their spans: the tokens that pass the threshold, and the speech around them."""

from dataclasses import replace

import numpy as np

from annotate.detection.candidates import Decoded, confidences, frame_span
from annotate.detection.decoder import Decoder
from annotate.detection.thresholds import LEAST_CONFIDENCE
from annotate.labels.history import History, SpeakerLabels
from annotate.labels.spans import SPEECH, Span
from chmm.topology import runs

_CONFIDENCE_DIGITS = 4


def select(
    decoded: Decoded, decoder: Decoder, weights: np.ndarray, duration: float, threshold: float | None
) -> SpeakerLabels:
    """`weights` give the confidences. With no `threshold`, the tokens are those on the best path."""
    tokens, near_misses = list[Span](), list[Span]()
    chances = confidences(decoded.candidates, weights).round(_CONFIDENCE_DIGITS).tolist()
    for candidate, confidence in zip(decoded.candidates, chances, strict=True):
        is_chosen = candidate.on_path if threshold is None else confidence >= threshold
        if is_chosen or confidence >= LEAST_CONFIDENCE:
            start, stop, label = candidate.start, candidate.stop, candidate.label
            span = replace(
                frame_span(start, stop, label, duration, confidence), form=decoded.details.form(label, start, stop)
            )
            if span.start < span.end:
                (tokens if is_chosen else near_misses).append(span)
    spans = sorted(_speech(decoded, decoder, tokens, duration) + tokens)
    return SpeakerLabels(spans, History(by_model=True, proposals=tokens, near_misses=near_misses))


def _speech(decoded: Decoded, decoder: Decoder, tokens: list[Span], duration: float) -> list[Span]:
    """What is left around the tokens. One that was not chosen becomes speech or silence, whichever fits."""
    track = decoded.track.copy()
    on_path = np.isin(track, decoder.tokens)
    track[on_path] = decoder.speech_or_silence(decoded.evidence[on_path])
    speaking = track == decoder.labels.index(SPEECH)
    for token in tokens:
        # The last frame may be a part of one, which rounding would leave out of a token that runs to the end.
        stop = None if token.end == duration else token.frames.stop
        speaking[token.frames.start : stop] = False
    starts, stops, values = runs(speaking)
    edges = zip(starts[values].tolist(), stops[values].tolist(), strict=True)
    spans = (frame_span(start, stop, SPEECH, duration) for start, stop in edges)
    return [span for span in spans if span.start < span.end]
