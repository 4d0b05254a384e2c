"""All that there is of one dialogue to make features from. Each part is read only if some feature asks for it."""

from dataclasses import dataclass
from functools import cached_property

from annotate.audio.source import Source
from annotate.labels.labelling import Labelling
from annotate.labels.names import are_letters
from annotate.speakers.matching import match_speakers
from annotate.speakers.recording import Recording
from annotate.support.errors import InputError
from annotate.turns import label_features
from annotate.turns.listening import listen_to
from annotate.turns.transcripts import PAIR, Transcript
from chmm.dyad import Dyad
from chmm.turns import Conversation
from chmm.turns.bottleneck import Bottleneck


@dataclass(frozen=True, eq=False)
class Material:
    labels: Transcript | None
    source: Source | None
    bottleneck: Bottleneck | None = None
    listen: bool = False  # take the activity from the causal voice detector, and not from the labels
    uses_audio: bool = False

    @property
    def name(self) -> str:
        return self.labels.name if self.labels else str(self.source and self.source.audio)

    @cached_property
    def transcript(self) -> Transcript:
        """The labels, with the speakers in the order of the channels if the audio is used too."""
        assert self.labels
        if are_letters(self.labels.speakers) or not (self.listen or self.uses_audio):
            return self.labels
        tiers = dict(zip(self.labels.speakers, self.labels.layers["activity"], strict=True))
        first_channel = match_speakers(Labelling(tiers, 0), self.recording)[self.labels.speakers[0]]
        return self.labels if first_channel == 0 else self.labels.swapped()

    @cached_property
    def heard(self) -> Conversation:
        """The audio as the causal listener hears it."""
        assert self.source
        return listen_to(self.source)

    @cached_property
    def recording(self) -> Recording:
        assert self.source
        recording = Recording.read(self.source._replace(started_together=True))  # as the causal listener must
        if len(recording.speakers) != len(PAIR):
            raise InputError(f"{self.source.audio}: turn-taking needs two channels, one for each speaker")
        return recording

    @cached_property
    def activity(self) -> Dyad:
        return self.heard.activity if self.listen else label_features.activity(self.transcript, self.transcript.frames)

    @property
    def frames(self) -> int:
        return len(self.activity)
