"""Short clips of the training calls. Nobody has labelled those, so the default model's labels stand in."""

from pathlib import Path

import soundfile

from annotate import Annotation, Detector, Span
from annotate.labels.spans import SPEECH
from annotate.labels.tiers import without


def write_call_clips(calls: Path, folder: Path, seconds: int) -> None:
    """Label each call whole, and write its clips beside TextGrids that pass for checked."""
    detector = Detector.load()
    for call in sorted(calls.iterdir()):
        samples, rate = soundfile.read(call, dtype="float32")
        labels = detector.annotate(call)
        outside = [Span(-labels.duration, 0, SPEECH), Span(seconds, labels.duration, SPEECH)]
        for start in range(0, len(samples) // rate - seconds + 1, seconds):
            tiers = {
                who: without((Span(s.start - start, s.end - start, s.label) for s in spans), outside)
                for who, spans in labels.tiers.items()
            }
            path = folder / f"{call.stem}_{start}.wav"
            soundfile.write(path, samples[start * rate :][: seconds * rate], rate)
            Annotation(tiers, seconds).save(path.with_suffix(".TextGrid"))
