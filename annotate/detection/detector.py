"""A trained model: a scorer that judges each frame, and the decoder that all scorers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from annotate.detection import candidates as proposals
from annotate.detection.decoder import Decoder
from annotate.detection.mixture_scorer import MixtureScorer
from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.spans import SPEAKERS, SPEECH, Annotation, Provenance, Span
from annotate.speakers.recording import Recording
from annotate.support import model_file
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from chmm.topology import runs

SHIPPED = ("default", "classic")
LEAST_CONFIDENCE = 0.001  # fainter candidates are not even kept as near misses

# Each gives one table of log-likelihoods (frames, states) for each channel.
Scorer = MixtureScorer | NetworkScorer
_SCORERS: dict[str, type[Scorer]] = {MixtureScorer.kind: MixtureScorer, NetworkScorer.kind: NetworkScorer}


def require_threshold(threshold: float | None) -> None:
    if threshold is not None and not LEAST_CONFIDENCE <= threshold <= 1:
        raise InputError(f"the threshold must be from {LEAST_CONFIDENCE} to 1, not {threshold}")


@dataclass(frozen=True, eq=False)
class Detector:
    scorer: Scorer
    decoder: Decoder
    confidence_weights: np.ndarray
    threshold: float | None  # the least confidence of a token; None takes the tokens on the best path
    training: Mapping[str, Any]  # the settings, and what it was trained on
    origin: Mapping[str, str] = field(default_factory=dict)  # the file that it was loaded from

    def __post_init__(self) -> None:
        if self.scorer.states != self.decoder.single.states or self.confidence_weights.shape != (proposals.CUES,):
            raise ValueError("the parts of the model do not fit each other")

    @classmethod
    def load(cls, model: PathLike = "default") -> "Detector":
        """A shipped model by name, or a model file."""
        path = Path(__file__).parents[1] / "models" / f"{model}.chmm" if model in SHIPPED else Path(model)
        if not path.is_file():
            raise InputError(f"{model}: no such model; give {', '.join(SHIPPED)} or the path of a model file")
        with model_file.opened(path) as (header, arrays, checksum):
            if header["kind"] == "turns":
                raise InputError(f"{path}: is a turn-taking model, for `chmm turns`")
            return cls._restore(header, arrays, {"name": path.stem, "sha256": checksum})

    @classmethod
    def _restore(cls, header: dict[str, Any], arrays: dict[str, Any], origin: Mapping[str, str]) -> "Detector":
        return cls(
            _SCORERS[header["kind"]].restore(header["scorer"], arrays),
            Decoder.restore(header["decoder"], arrays),
            arrays["confidence_weights"].astype(float),
            None if header["threshold"] is None else float(header["threshold"]),
            dict(header["training"]),
            origin,
        )

    def _stored(self) -> model_file.Contents:
        (scorer, scorer_arrays), (decoder, decoder_arrays) = self.scorer.stored(), self.decoder.stored()
        header = {"kind": self.scorer.kind, "scorer": scorer, "decoder": decoder, "threshold": self.threshold}
        arrays = scorer_arrays | decoder_arrays | {"confidence_weights": self.confidence_weights}
        return model_file.Contents(header | {"training": self.training}, arrays)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        model_file.write(Path(path), self._stored(), overwrite=overwrite)

    def __reduce__(self) -> tuple[Any, ...]:
        """For a cluster's workers. Neither a running network nor the alignment of a table survives pickling."""
        return Detector._restore, (*self._stored()[:2], self.origin)

    def annotate(
        self,
        audio: PathLike,
        *,
        partner: PathLike | None = None,
        channels: Sequence[int] = (),
        threshold: float | None = None,
    ) -> Annotation:
        """Label a mono or stereo file, two chosen `channels` (counted from 1), or one file for each speaker.

        A `threshold` on the confidence below the model's own finds more tokens, and more wrong ones.
        """
        require_threshold(threshold)
        recording = Recording.load(audio, partner=partner, channels=channels)
        try:
            annotation = self.label(self.scorer.score_recording(recording), recording.duration, threshold=threshold)
        except ValueError as error:  # the audio has been checked, and no model that we trained rules any sound out
            raise InputError(f"the model {self.origin.get('name', '')} is damaged ({error})") from error
        return replace(annotation, media=[Path(file) for file in (audio, partner) if file])

    def label(self, tables: list[np.ndarray], duration: float, *, threshold: float | None = None) -> Annotation:
        """Decode the scorer's tables, which are used up."""
        threshold = self.threshold if threshold is None else threshold
        tiers, tokens, near_misses = {}, {}, {}
        for speaker, decoded in zip(SPEAKERS, proposals.decode(self.decoder, tables), strict=False):
            tokens[speaker], near_misses[speaker] = self._select(decoded, duration, threshold)
            tiers[speaker] = sorted(self._speech(decoded, tokens[speaker], duration) + tokens[speaker])
        model = {"kind": self.scorer.kind, **self.origin}
        return Annotation(tiers, duration, Provenance(model, tokens, near_misses, {speaker: [] for speaker in tiers}))

    def _select(
        self, decoded: proposals.Decoded, duration: float, threshold: float | None
    ) -> tuple[list[Span], list[Span]]:
        tokens, near_misses = [], []
        confidences = proposals.confidences(decoded.candidates, self.confidence_weights).round(4).tolist()
        for (start, stop, label, on_path, *_), confidence in zip(decoded.candidates, confidences, strict=True):
            span = proposals.frame_span(start, stop, self.decoder.labels[label], duration, confidence)
            if span.end <= span.start:
                continue
            if on_path if threshold is None else confidence >= threshold:
                tokens.append(span)
            elif confidence >= LEAST_CONFIDENCE:
                near_misses.append(span)
        return tokens, near_misses

    def _speech(self, decoded: proposals.Decoded, tokens: list[Span], duration: float) -> list[Span]:
        """What is left around the tokens. A rejected one becomes speech or silence, whichever fits."""
        track = decoded.track.copy()
        on_path = np.isin(track, self.decoder.tokens)
        track[on_path] = self.decoder.speech_or_silence(decoded.evidence[on_path])
        speaking = track == self.decoder.labels.index(SPEECH)
        for token in tokens:
            speaking[token.frames.start : token.frames.stop + (token.end == duration)] = False
        starts, stops, values = runs(speaking)
        spans = (
            proposals.frame_span(a, b, SPEECH, duration)
            for a, b in zip(starts[values].tolist(), stops[values].tolist(), strict=True)
        )
        return [span for span in spans if span.start < span.end]
