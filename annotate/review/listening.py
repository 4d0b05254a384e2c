"""Reads the audio for a label file, and refuses audio that the labels cannot be of."""

from collections.abc import Sequence
from pathlib import Path

from annotate.audio.source import Source
from annotate.labels.labelling import Labelling
from annotate.labels.spans import SPEECH, Span
from annotate.learning.misalignment import FITS_NOTHING, misalignments
from annotate.learning.references import on_one_tier, tiers_by_channel, weigh_labels
from annotate.review.excerpts import excerpt
from annotate.review.session import Session
from annotate.speakers.matching import is_mix_of_several, match_speakers
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.support.errors import InputError, naming

_SAME_LENGTH = 1.0  # seconds


def read_audio(source: Source, session: Session) -> Recording:
    recording = Recording.read(as_labelled(source, session.provenance, session.origins))
    with naming(session.path):
        _require_its_audio(source, recording, session)
    excerpt(recording, 0, 0, 1)  # so that the first token does not wait for the kernels
    return recording


def channels_of(session: Session, recording: Recording) -> dict[str, int]:
    """The position in the recording of each speaker's track."""
    with naming(session.path):
        channels = match_speakers(_labelling(session), recording)
    return {speaker: channels.get(speaker, recording.mix.position if recording.mix else 0) for speaker in session.lanes}


def require_fit(speakers: Sequence[str], recording: Recording) -> None:
    """Refuse these speakers if the file could not be opened with its audio once they all have labels."""
    match_speakers(Labelling({speaker: [Span(0, 1, SPEECH)] for speaker in speakers}, 0), recording)


def _labelling(session: Session) -> Labelling:
    def classified(span: Span) -> Span:
        return Span(span.start, span.end, session.classes.get(span.label, span.label))

    return Labelling({speaker: list(map(classified, lane.labels.spans)) for speaker, lane in session.lanes.items()}, 0)


def _require_its_audio(source: Source, recording: Recording, session: Session) -> None:
    """A person's labels that are merely late or swapped may be just what they have come to look at."""
    provenance, labelling = session.provenance, _labelling(session)
    if provenance.run.get("audio") == source.checksums():
        return
    if provenance.model and session.duration and abs(session.duration - recording.duration) > _SAME_LENGTH:
        raise InputError(
            f"was made from {session.duration:g} s of audio, but {source.audio} lasts {recording.duration:g} s"
        )
    if is_mix_of_several(labelling, recording) or len(recording.speakers) == 1:
        labelling, recording = on_one_tier(labelling), recording.only_mix() if recording.mix else recording
    evidence = weigh_labels(labelling, tiers_by_channel(labelling, recording), recording)
    cause = misalignments({Path(): evidence}).get(Path())
    if cause and (provenance.model or cause == FITS_NOTHING):
        raise InputError(cause)
