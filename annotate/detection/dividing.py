"""Divides what a scorer heard in a mix among the voices in it. The mix is scored once, however many they are."""

from collections.abc import Sequence
from statistics import mode

import numpy as np

from annotate.labels.spans import FEEDBACK, SPEECH
from annotate.speakers.voices.talk import NOBODY, Talk
from chmm.topology import STATES_PER_LABEL, runs

_RULED_OUT = np.float32(50)  # below the best state of the frame
# The scorer hardly hears an "mm-hm" under other talk. But most short interjections are feedback, whatever it hears.
_RESPONSE_BONUS = np.float32(1)


def divide(table: np.ndarray, talk: Talk, labels: Sequence[str], tokens: Sequence[int]) -> list[np.ndarray]:
    """Each voice's table (frames, states), from that of the mix. `labels` and `tokens` are the decoder's."""
    if talk.voices == 1 and not talk.has_background:
        return [table]
    by_label = table.reshape(len(table), len(labels), STATES_PER_LABEL)
    talk = _keeping_tokens_whole(talk, table, tokens)
    overlap = np.flatnonzero(talk.second != NOBODY)
    holding, interjecting = _in_overlap(by_label[overlap], talk.is_response[overlap], labels)

    # While others talk, a person is silent just as surely as the scorer hears anything at all.
    listening = np.repeat(table.max(axis=1), table.shape[1]).reshape(by_label.shape)
    listening[:, 1:] -= _RULED_OUT
    tables = []
    for voice in range(talk.voices):
        own = np.where((talk.lead == voice)[:, None, None], by_label, listening)
        for voices, scores in ((talk.lead, holding), (talk.second, interjecting)):
            is_theirs = voices[overlap] == voice
            own[overlap[is_theirs]] = scores[is_theirs]
        tables.append(own.reshape(table.shape))
    return tables


def _keeping_tokens_whole(talk: Talk, table: np.ndarray, tokens: Sequence[int]) -> Talk:
    """A change of speaker within a token would make two of it, so it all goes to whoever has most of it.

    Where two talk at once, there may really be two.
    """
    lead = talk.lead.copy()
    starts, stops, heard = runs(table.argmax(axis=1) // STATES_PER_LABEL)
    is_token = np.isin(heard, tokens)
    for start, stop in zip(starts[is_token].tolist(), stops[is_token].tolist(), strict=True):
        if (talk.second[start:stop] == NOBODY).all():
            lead[start:stop] = mode(lead[start:stop].tolist())
    return talk._replace(lead=lead)


def _in_overlap(scores: np.ndarray, is_response: np.ndarray, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Scores (frames, labels, states) for whoever holds the floor, and for whoever talks at the same time.

    Feedback is the latter's, and any other token the former's. What is not a person's token is speech to them.
    """
    speech = labels.index(SPEECH)
    is_feedback = np.array([label == FEEDBACK for label in labels])
    is_other_token = ~is_feedback & (np.arange(len(labels)) > speech)

    def without(tokens: np.ndarray) -> np.ndarray:
        own = scores.copy()
        own[:, speech] = np.maximum(own[:, speech], own[:, tokens].max(axis=1, initial=-np.inf))
        own[:, tokens] -= _RULED_OUT
        return own

    holding, interjecting = without(is_feedback), without(is_other_token)
    responses = interjecting[is_response]
    responses[:, is_feedback] = np.maximum(responses[:, is_feedback], responses[:, speech, None]) + _RESPONSE_BONUS
    interjecting[is_response] = responses
    return holding, interjecting
