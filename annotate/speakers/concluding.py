"""Works out who the speakers of a recording are, and says so in one line."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from annotate.audio.source import Source
from annotate.labels.history import CONCLUSION, VOICES_FOUND
from annotate.labels.labelling import Labelling
from annotate.labels.names import LETTERS, checked_names
from annotate.labels.spans import Tiers
from annotate.speakers.matching import by_sound
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import record_of
from annotate.speakers.voices.finding import find_voices
from annotate.speakers.voices.following import follow_transcript
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.support.errors import InputError, counted

_NUMBERS = "no one two three four five six seven eight nine ten".split()


class Conclusion(NamedTuple):
    recording: Recording  # what a scorer is to hear
    names: Sequence[str]  # of the speakers
    talk: Talk | None  # who talks when, if they share the recording's one track
    text: str  # as in "one microphone, two voices"
    transcribed: Mapping[str, str] = {}  # for each of a transcript's speakers, their name here

    def record(self) -> dict[str, Any]:
        """What a label file stores of it."""
        found = {VOICES_FOUND: self.talk.voices} if self.talk else {}
        return {CONCLUSION: self.text} | found | record_of(self.recording.clocks)


def conclude(recording: Recording, source: Source) -> Conclusion:
    """Find the voices, if the recording of this source is a mix."""
    microphones, mix = len(recording.speakers), recording.mix
    if not mix:
        return Conclusion(recording, recording.names, None, _of_personal_microphones(recording))

    names = checked_names(source.names)
    # Where names stand for channels, one of those people may have said nothing.
    name_channels = len(names) == microphones > 1
    count = source.voices or (None if name_channels else len(names) or None)
    talk = find_voices(recording, count)
    if name_channels and talk.voices not in (1, microphones):
        talk = find_voices(recording, microphones)

    text = f"{_equipment(recording)}, {_in_words(talk.voices, 'voice')}"
    if talk.has_background:
        text += " and a background that is left out"
    if talk.voices == 1 and microphones > 1:
        return Conclusion(recording, recording.names, None, text)
    if talk.voices == microphones > 1:
        talk = _with_owner_in_place(talk, recording)
    return Conclusion(recording.only_mix(), (names or LETTERS)[: talk.voices], talk, text)


def conclude_from_transcript(recording: Recording, source: Source, said: Tiers) -> Conclusion:
    """The speakers are those of `said`, which holds when each talks. They keep its names by default."""
    names = checked_names(source.names)
    if not recording.mix:
        channels = by_sound(Labelling(said, recording.duration), recording)
        speakers = {channel: speaker for speaker, channel in channels.items()}
        spare = (letter for letter in LETTERS if letter not in said)
        names = names or [speakers.get(channel) or next(spare) for channel in range(len(recording.speakers))]
        transcribed = {speaker: names[channel] for speaker, channel in channels.items()}
        return Conclusion(recording, names, None, _of_personal_microphones(recording), transcribed)
    if (count := source.voices or len(names)) not in (0, len(said)):
        raise InputError(f"names {counted(len(said), 'speaker')}, but the options say that there are {count}")
    names, talk = names or list(said), follow_transcript(recording, said)
    text = f"{_equipment(recording)}, {_in_words(talk.voices, 'voice')} as in the transcript"
    return Conclusion(recording.only_mix(), names, talk, text, dict(zip(said, names, strict=True)))


def _with_owner_in_place(talk: Talk, recording: Recording) -> Talk:
    """The loudest voice is that of the working microphone's owner, and gets that channel's number."""
    assert recording.mix
    speaker = recording.speakers[recording.mix.position]
    talking = speaker.speaking & (talk.lead != NOBODY)
    voices, power = talk.lead[talking], speaker.activity.power[talking]
    mean_powers = np.bincount(voices, power, talk.voices) / (np.bincount(voices, minlength=talk.voices) + 1)
    owner = mean_powers.argmax()
    return talk.of(np.insert(np.delete(np.arange(talk.voices), owner), recording.mix.position, owner))


def _of_personal_microphones(recording: Recording) -> str:
    count, idle = len(recording.speakers), [speaker.name for speaker in recording.speakers if speaker.is_idle]
    text = f"{_in_words(count, 'microphone')}, {'one for each speaker' if count > 1 else 'one speaker'}"
    return f"{text}; nobody talks into that of {' or '.join(idle)}" if idle else text


def _equipment(recording: Recording) -> str:
    assert recording.mix
    if recording.mix.channels > 1:
        return _in_words(recording.mix.channels, "shared microphone")
    if len(recording.speakers) > 1:
        return f"only channel {recording.mix.position + 1} has a sound of its own"
    return "one microphone"


def _in_words(count: int, noun: str) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {noun}{'' if count == 1 else 's'}"
