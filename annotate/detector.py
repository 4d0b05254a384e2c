"""A trained model: a scorer that judges each frame, and the decoder that all scorers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from annotate import model_file
from annotate.classic.scorer import MixtureScorer
from annotate.decoder import Decoder
from annotate.errors import InputError
from annotate.files import PathLike
from annotate.labels import FRAME_RATE, SILENCE, SPEAKERS, Annotation, Provenance, Span
from annotate.proposals import find_candidates
from annotate.recording import Recording
from chmm.topology import runs

SHIPPED = {"default": "classic.chmm", "classic": "classic.chmm"}


class Scorer(Protocol):
    """Gives one table of log-likelihoods (frames, states) for each channel."""

    kind: ClassVar[str]

    @property
    def states(self) -> int: ...

    def score_recording(self, recording: Recording) -> list[np.ndarray]: ...

    def score_features(self, channels: Sequence[Any]) -> list[np.ndarray]: ...

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]: ...


_SCORERS = {MixtureScorer.kind: MixtureScorer}


@dataclass(frozen=True, eq=False)
class Detector:
    scorer: Scorer
    decoder: Decoder
    training: Mapping[str, Any]  # the settings, and what it was trained on
    origin: Mapping[str, str] = field(default_factory=dict)  # the file that it was loaded from

    def __post_init__(self) -> None:
        if self.scorer.states != self.decoder.single.states:
            raise ValueError("the scorer and the decoder have different states")

    @classmethod
    def load(cls, model: PathLike = "default") -> "Detector":
        """A shipped model by name, or a model file."""
        path = Path(__file__).with_name("models") / SHIPPED[model] if isinstance(model, str) and model in SHIPPED else Path(model)
        if not path.is_file():
            raise InputError(f"{model}: no such model; give {', '.join(SHIPPED)} or the path of a model file")
        with model_file.opened(path) as (header, arrays, checksum):
            scorer = _SCORERS[header["kind"]].restore(header["scorer"], arrays)
            origin = {"name": path.stem, "sha256": checksum}
            return cls(scorer, Decoder.restore(header["decoder"], arrays), header["training"], origin)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        (scorer, scorer_arrays), (decoder, decoder_arrays) = self.scorer.stored(), self.decoder.stored()
        header = {"kind": self.scorer.kind, "scorer": scorer, "decoder": decoder, "training": self.training}
        model_file.write(Path(path), model_file.Contents(header, scorer_arrays | decoder_arrays), overwrite=overwrite)

    def annotate(self, audio: PathLike, *, partner: PathLike | None = None, channels: Sequence[int] = ()) -> Annotation:
        """Label a mono or stereo file, two chosen `channels` (counted from 1), or one file for each speaker."""
        recording = Recording.load(audio, partner=partner, channels=channels)
        return self.label(self.scorer.score_recording(recording), recording.duration)

    def label(self, tables: list[np.ndarray], duration: float) -> Annotation:
        """Decode the scorer's tables, which are used up."""
        decoder = self.decoder
        evidence = [decoder.weigh(table) for table in tables]
        tiers, proposals, near_misses = {}, {}, {}
        for speaker, track, posteriors in zip(SPEAKERS, decoder.decode(evidence), decoder.token_posteriors(evidence), strict=False):
            candidates = find_candidates(track, posteriors, decoder.tokens, max(decoder.shortest_token, 1))
            spans = [c.span(decoder.labels[c.label], duration, c.posterior) for c in candidates]
            proposals[speaker] = [span for span, c in zip(spans, candidates, strict=True) if c.on_path]
            near_misses[speaker] = [span for span, c in zip(spans, candidates, strict=True) if not c.on_path]
            speech = [
                Span(start / FRAME_RATE, min(stop / FRAME_RATE, duration), decoder.labels[label])
                for start, stop, label in zip(*(values.tolist() for values in runs(track)), strict=True)
                if decoder.labels[label] != SILENCE and label not in decoder.tokens and start / FRAME_RATE < duration
            ]
            tiers[speaker] = sorted(speech + proposals[speaker])
        model = {"kind": self.scorer.kind, **self.origin}
        return Annotation(tiers, duration, Provenance(model, proposals, near_misses, {speaker: [] for speaker in tiers}))
