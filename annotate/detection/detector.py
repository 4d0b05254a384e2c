"""A trained model: a scorer that judges each frame, and the decoder that all scorers share."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from annotate.audio.source import AudioLike, Partners, Source, checksum
from annotate.detection import candidates
from annotate.detection.decoder import Decoder
from annotate.detection.details import Scored
from annotate.detection.dividing import divide
from annotate.detection.scorers import SCORERS, Scorer
from annotate.detection.selection import select
from annotate.detection.thresholds import require_threshold
from annotate.detection.transcribed import Transcribed
from annotate.labels.history import TRANSCRIPT, Provenance
from annotate.labels.names import LETTERS, checked_names
from annotate.labels.scheme import Scheme
from annotate.speakers.concluding import conclude
from annotate.speakers.recording import Recording
from annotate.speakers.voices.talk import Talk
from annotate.storage.annotation import Annotation
from annotate.support import model_file
from annotate.support.errors import InputError
from annotate.support.files import PathLike

SHIPPED = ("default", "classic")
_SHIPPED_FOLDER = Path(__file__).parents[1] / "models"
_CUES_BEFORE_FORMAT_4 = 4
_LARGEST_SCORE = 1e18  # no model that has been trained is so sure, and the kernels' sums would overflow


@dataclass(frozen=True, eq=False)
class Detector:
    """A model that finds speech, fillers and feedback. Get one from `Detector.load` or from `annotate.train`.

    Attributes
    ----------
    scorer : Scorer
        Judges each 10 ms frame.
    decoder : Decoder
        Turns those judgements into labels that last, with the speakers' chains coupled.
    confidence_weights : numpy.ndarray, shape (9,)
        Of the regression that gives each token its confidence.
    threshold : float or None
        The least confidence of a token. With None, the tokens are those on the decoder's best path.
    training : mapping
        The settings that it was trained with, and how much data it saw.
    origin : mapping
        The name and the SHA-256 of the file that it was loaded from.

    Examples
    --------
    >>> from annotate import Detector
    >>> Detector.load("classic").origin["name"]
    'classic'
    """

    scorer: Scorer
    decoder: Decoder
    confidence_weights: np.ndarray
    threshold: float | None
    training: Mapping[str, Any]
    origin: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.scorer.states != self.decoder.single.states or self.confidence_weights.shape != (candidates.CUES,):
            raise ValueError("the parts of the model do not fit each other")

    @classmethod
    def load(cls, model: PathLike = "default") -> Detector:
        """Load a shipped model or a model file.

        Parameters
        ----------
        model : str or path, optional
            "default", "classic", or the path of a file that `save` wrote.

        Returns
        -------
        Detector

        Examples
        --------
        >>> from annotate import Detector
        >>> Detector.load().scorer.kind
        'neural'
        """
        path = _SHIPPED_FOLDER / f"{model}.chmm" if model in SHIPPED else Path(model)
        if not path.is_file():
            raise InputError(f"{model}: no such model; give {', '.join(SHIPPED)} or the path of a model file")
        with model_file.opened(path) as (header, arrays, checksum):
            if header["kind"] == "turns":
                raise InputError(f"{path}: is a turn-taking model, for `chmm turns`")
            if header["kind"] == "voices":
                raise InputError(f"{path}: only tells voices apart, and is used without being named")
            return cls._restore(header, arrays, {"name": path.stem, "sha256": checksum})

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as one file.

        Parameters
        ----------
        path : str or path
            By custom it ends in .chmm.
        overwrite : bool, optional
            Whether to replace a file that exists.

        Examples
        --------
        >>> from annotate import Detector
        >>> Detector.load("classic").save("copy.chmm")
        >>> Detector.load("copy.chmm").origin["name"]
        'copy'
        """
        model_file.write(Path(path), self._stored(), overwrite=overwrite)

    def annotate(
        self,
        audio: AudioLike,
        *,
        rate: float | None = None,
        partner: Partners = None,
        channels: Sequence[int] = (),
        names: Sequence[str] = (),
        voices: int | None = None,
        threshold: float | None = None,
        transcript: PathLike | None = None,
        scheme: Scheme | None = None,
    ) -> Annotation:
        """Label each speaker's speech, fillers and feedback.

        Parameters
        ----------
        audio : str, path or array of shape (samples,) or (samples, channels)
            A file, or samples as floats or integers. The longer axis is time, so (channels, samples) works too.
            People may have a channel each, or share them.
        rate : int, optional
            The sample rate in hertz. Arrays need it.
        partner : str, path or array, or a list of these, optional
            The other speakers' audio, if each has their own and `audio` is the first speaker's.
        channels : sequence of int, optional
            Each speaker's channel, counted from 1. With `partner`, it is one channel of each file.
        names : sequence of str, optional
            The speakers' names, in the same order, or in a mix as they first speak. By default they are A, B and so on.
        voices : int, optional
            How many people speak, if they share a microphone. By default they are counted. 1 keeps a mix on one tier.
        threshold : float, optional
            The least confidence of a token, from 0.001 to 1. A lower one finds more tokens, and more wrong ones.
        transcript : str or path, optional
            A transcript or a diarisation, which says who speaks. Its words are put in `other_tiers`, as "A words" and
            so on, with the tokens that it omits.
        scheme : Scheme, optional
            How to read the transcript: its `tiers`, its `encoding`, and the language of its `words`.

        Returns
        -------
        Annotation
            A tier for each speaker, with times in seconds. Every span is marked as an unchecked proposal.

        Examples
        --------
        >>> import soundfile
        >>> from annotate import Detector
        >>> samples, rate = soundfile.read("session.wav")
        >>> labels = Detector.load().annotate(samples, rate=rate, names=["Anna", "Bo"])
        >>> token = labels.tokens("Anna")[0]
        >>> token.label, round(token.start), token.checked
        ('filler', 1, False)
        """
        source = Source.given(audio, rate=rate, partner=partner, channels=channels, names=names, voices=voices)
        return self.annotate_source(
            source._replace(transcript=Path(transcript) if transcript else None), threshold, scheme
        )

    def annotate_source(self, source: Source, threshold: float | None, scheme: Scheme | None = None) -> Annotation:
        require_threshold(threshold)
        transcribed = Transcribed(source, scheme or Scheme()) if source.transcript else None
        recording = Recording.read(transcribed.source if transcribed else source)
        with ThreadPoolExecutor(1) as meanwhile:
            run = meanwhile.submit(describe_run, source, threshold)
            found = transcribed.conclude(recording) if transcribed else conclude(recording, source)
            scored = self.scorer.score_recording(found.recording)
            annotation = self.label(scored, recording.duration, found.names, talk=found.talk, threshold=threshold)
        return replace(
            annotation,
            media=source.files,
            provenance=replace(annotation.provenance, run=run.result() | found.record()),
            other_tiers=transcribed.word_tiers(annotation.tiers, found) if transcribed else {},
            recording=source.name.rpartition("/")[2] if source.files else "",
        )

    def label(
        self,
        scored: Sequence[Scored],
        duration: float,
        names: Sequence[str] = LETTERS,
        *,
        talk: Talk | None = None,
        threshold: float | None = None,
    ) -> Annotation:
        """Decode what the scorer said into the labels of a recording of `duration` seconds.

        `scored` has an item for each speaker, in the order of `names`, or one for a mix with its `talk`. This
        overwrites their tables.
        """
        extremes = (extreme for table, _ in scored for extreme in (table.min(initial=0), table.max(initial=0)))
        if not all(abs(extreme) < _LARGEST_SCORE for extreme in extremes):
            raise InputError(f"the model {self.origin.get('name', '')} is damaged: its scores are out of all range")
        if talk:
            mix, details = scored[0]
            scored = [Scored(table, details) for table in divide(mix, talk, self.decoder.labels, self.decoder.tokens)]
        threshold = self.threshold if threshold is None else threshold
        speakers = {
            name: select(decoded, self.decoder, self.confidence_weights, duration, threshold)
            for name, decoded in zip(names, candidates.decode(self.decoder, scored), strict=False)
        }
        provenance = Provenance(self.identity, histories={name: own.history for name, own in speakers.items()})
        return Annotation({name: own.spans for name, own in speakers.items()}, duration, provenance)

    @cached_property
    def identity(self) -> dict[str, str]:
        """What a label file says of the model that made it. One that was never saved is known by its weights."""
        if self.origin:
            return {"kind": self.scorer.kind, **self.origin}
        arrays = (array for array in self._stored().arrays.values() if isinstance(array, np.ndarray))
        return {"kind": self.scorer.kind, "sha256": hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest()}

    def _stored(self) -> model_file.Contents:
        (scorer, scorer_arrays), (decoder, decoder_arrays) = self.scorer.stored(), self.decoder.stored()
        header = {"kind": self.scorer.kind, "scorer": scorer, "decoder": decoder, "threshold": self.threshold}
        arrays = scorer_arrays | decoder_arrays | {"confidence_weights": self.confidence_weights}
        return model_file.Contents(header | {"training": self.training}, arrays)

    @classmethod
    def _restore(cls, header: dict[str, Any], arrays: dict[str, Any], origin: Mapping[str, str]) -> Detector:
        weights = arrays["confidence_weights"].astype(float)
        if len(weights) == _CUES_BEFORE_FORMAT_4:
            weights = np.pad(weights, (0, candidates.CUES - len(weights)))
        return cls(
            SCORERS[header["kind"]].restore(header["scorer"], arrays),
            Decoder.restore(header["decoder"], arrays),
            weights,
            None if header["threshold"] is None else float(header["threshold"]),
            dict(header["training"]),
            origin,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """For a cluster's workers. Neither a running network nor the alignment of a table survives pickling."""
        contents = self._stored()
        return Detector._restore, (contents.header, contents.arrays, self.origin)


def describe_run(source: Source, threshold: float | None) -> dict[str, Any]:
    """All that decides the labels besides the model: the audio's checksums, and the options that were given."""
    run = {
        "audio": source.checksums(),
        "channels": [int(channel) for channel in source.channels],
        "names": checked_names(source.names),
        "voices": source.voices and int(source.voices),
        "threshold": threshold and float(threshold),
        TRANSCRIPT: source.transcript and checksum(source.transcript),
    }
    return {name: value for name, value in run.items() if value}
