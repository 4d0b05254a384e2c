"""Annotating with a transcript: it says who speaks, and gets back the tokens that it omits."""

from annotate.audio.source import Source
from annotate.labels.names import words_tier
from annotate.labels.scheme import Scheme
from annotate.labels.spans import Span, Tiers
from annotate.labels.verbatim import verbatim
from annotate.labels.words import WordList
from annotate.speakers.concluding import Conclusion, conclude, conclude_from_transcript
from annotate.speakers.recording import Recording
from annotate.storage.transcripts import read_transcript
from annotate.support.errors import InputError, naming

_PAST_THE_END = 30  # seconds; Whisper pads the audio to a multiple of this, and may go on writing in the silence


class Transcribed:
    def __init__(self, source: Source, scheme: Scheme) -> None:
        assert source.transcript
        self._given, self._transcript = source, read_transcript(source.transcript, scheme)
        self._known = scheme.word_list or WordList.of_all_languages()
        self._talk = {} if source.voices == 1 else self._transcript.talk  # one voice keeps everyone on one tier

    @property
    def source(self) -> Source:
        """With the number of people, who may be more than the microphones."""
        source = self._given
        is_settled = source.voices or source.names or source.channels or source.partners or len(self._talk) < 2
        return source if is_settled else source._replace(voices=len(self._talk))

    def conclude(self, recording: Recording) -> Conclusion:
        with naming(self._given.transcript):
            starts = [own[-1].start for part in self._transcript for own in part.values()]
            if starts and max(starts) > recording.duration + _PAST_THE_END:
                raise InputError(
                    f"goes on until {max(starts):g} s, but {self._given.audio} ends at {recording.duration:g} s"
                )
            if self._talk:
                return conclude_from_transcript(recording, self._given, self._talk)
        return conclude(recording, self._given)

    def word_tiers(self, tiers: Tiers, found: Conclusion) -> dict[str, list[Span]]:
        """There are none if the transcript only says who speaks."""
        if not self._transcript.words:
            return {}
        words = self._transcript.words_of(tiers, found.transcribed)
        return {words_tier(name): verbatim(words[name], spans, self._known) for name, spans in tiers.items()}
