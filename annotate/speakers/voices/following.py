"""Who talks when in a mix, as a transcript says.

Its times are rough, and it omits the short responses that matter most here. So it stands in for the grouping of the
pieces, and the second pass still listens: it goes against the transcript only where the voice is plainly another's.
"""

import numpy as np

from annotate.labels.spans import Tiers, frame_mask
from annotate.speakers.recording import Recording
from annotate.speakers.voices.decoding import decode, nearest_voice
from annotate.speakers.voices.finding import Heard, listen, loudness_of
from annotate.speakers.voices.grouping import extended
from annotate.speakers.voices.model import shipped_model
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT, MOMENTS_A_SECOND

_AGAINST_THE_TRANSCRIPT = 1.5  # the cost in each moment, which is half of what the clearest moment can say
_SURE_SHARE = 0.5  # of a piece's moments, in which only its speaker talks


def follow_transcript(recording: Recording, said: Tiers) -> Talk:
    """The voices are the speakers of `said`, which holds the stretches in which each talks."""
    assert recording.mix
    claimed = np.column_stack([frame_mask(spans, recording.frames) for spans in said.values()])
    is_alone = claimed.sum(axis=1) == 1
    # Where two talk at once, or nobody, the nearest of those who talk alone.
    lead = nearest_voice(claimed.argmax(axis=1), ~is_alone).astype(np.int8)
    as_written = Talk.monologue(recording.frames, len(said))._replace(lead=lead)
    can_listen = recording.frames >= MOMENTS_A_SECOND * FRAMES_PER_MOMENT and len(said) > 1
    can_listen = can_listen and bool(recording.speakers[recording.mix.position].speaking.any())
    heard = listen(recording, shipped_model()[0]) if can_listen else None
    talk = _second_pass(heard, claimed[::FRAMES_PER_MOMENT]) if heard else None
    if not talk:
        return as_written
    return Talk(len(said), *(np.repeat(own, FRAMES_PER_MOMENT)[: recording.frames] for own in talk[1:]))


def _second_pass(heard: Heard, claimed: np.ndarray) -> Talk | None:
    """`claimed` is (moments, speakers). None if fewer than two of them can be heard alone."""
    pieces, is_alone = heard.pieces, claimed.sum(axis=1) == 1
    moments = np.flatnonzero((pieces.owners != NOBODY) & is_alone)
    shares = np.zeros((len(pieces.seconds), claimed.shape[1]))
    np.add.at(shares, pieces.owners[moments], claimed[moments])
    sure = np.flatnonzero(shares.max(axis=1) > _SURE_SHARE * pieces.seconds * MOMENTS_A_SECOND)
    present, voices = np.unique(shares[sure].argmax(axis=1), return_inverse=True)
    if len(present) < 2:
        return None
    prior = -_AGAINST_THE_TRANSCRIPT * (claimed.any(axis=1, keepdims=True) & ~claimed[:, present])
    talk = decode(heard.windows, heard.traits, loudness_of(heard.power), pieces, extended(pieces, sure, voices), prior)
    numbers = np.r_[present, NOBODY].astype(np.int8)
    lead, second, is_response = numbers[talk.lead], numbers[talk.second], talk.is_response.copy()
    # Someone who is never heard alone has no voice to be known by, so the transcript has the last word on them.
    for speaker in np.setdiff1d(np.arange(claimed.shape[1]), present):
        alone, under_talk = claimed[:, speaker] & is_alone, claimed[:, speaker] & ~is_alone
        lead[alone], second[alone], second[under_talk], is_response[alone] = speaker, NOBODY, speaker, False
    return Talk(claimed.shape[1], lead, second, is_response)
