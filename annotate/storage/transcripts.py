"""Reads a transcript or a diarisation from any kind of file that holds tiers."""

import logging
from pathlib import Path

from annotate.formats.document import Document, labelled
from annotate.labels.about import MAX_LABEL_HOURS
from annotate.labels.names import PHONES, WORDS, checked_names, fold, speaker_name
from annotate.labels.scheme import Scheme
from annotate.labels.spans import SPEECH, Span
from annotate.labels.tiers import merged
from annotate.labels.transcript import NOBODY_NAMED, Transcript
from annotate.labels.words import is_pause
from annotate.storage.editing import own_words
from annotate.storage.label_file import LabelFile
from annotate.storage.notices import tell_unread
from annotate.storage.recorded_file import reading
from annotate.storage.tier_choice import Choice, as_mapped, candidate_positions, holds_classes, word_tiers
from annotate.support.errors import InputError

logger = logging.getLogger(__name__)


def read_transcript(path: Path, scheme: Scheme) -> Transcript:
    document = _without_added_tiers(LabelFile(path, scheme))
    talk: dict[str, list[Span]] = {}
    words: dict[str, list[Span]] = {}
    with reading(path):
        choice = _choose(document, scheme)
        _tell_left_out(path, document, choice, scheme)
        tiers = {speaker: [document.tiers[position] for position in own] for speaker, own in choice.items()}
        for speaker, own in tiers.items():
            talk[speaker] = merged(
                (span for tier in own for span in labelled(tier) if not is_pause(span.label)), SPEECH
            )
            texts = (span for tier in own if not holds_classes(tier, scheme) for span in tier.spans)
            said = (Span(span.start, span.end, " ".join(span.label.split())) for span in texts)
            words[speaker] = sorted((span for span in said if not is_pause(span.label)), key=lambda span: span.start)
        if not all(span.end <= MAX_LABEL_HOURS * 3600 for own in words.values() for span in own):
            raise InputError(f"has words after the limit of {MAX_LABEL_HOURS} hours")
        named = sorted((own[0].start, speaker) for speaker, own in talk.items() if own and speaker != NOBODY_NAMED)
        speakers = checked_names([speaker for _, speaker in named])
    # A word without a length is kept, so only the other notices apply.
    tell_unread(path, document, [t._replace(spans=labelled(t)) for own in tiers.values() for t in own])
    return Transcript({speaker: talk[speaker] for speaker in speakers}, {who: own for who, own in words.items() if own})


def _without_added_tiers(file: LabelFile) -> Document:
    """What an earlier run added to the transcript is no part of it, unless there is nothing else."""
    document = file.document
    ours = {place for position in file.made_by_model for place in (position, *own_words(file, position))}
    theirs = {*candidate_positions(document), *(p for own in word_tiers(document).values() for p in own)} - ours
    if file.scheme.tiers or not theirs:
        return document
    return document._replace(tiers=[tier for position, tier in enumerate(document.tiers) if position not in ours])


def _tell_left_out(path: Path, document: Document, choice: Choice, scheme: Scheme) -> None:
    chosen = {position for positions in choice.values() for position in positions}
    others = (document.tiers[position] for position in candidate_positions(document) if position not in chosen)
    if not scheme.tiers and (
        names := [repr(tier.name) for tier in others if fold(tier.name) != PHONES and labelled(tier)]
    ):
        logger.warning("%s: not read as speakers: %s; --tier maps tiers to speakers", path, ", ".join(names))


def _choose(document: Document, scheme: Scheme) -> Choice:
    """The tiers that the user names, or else those named as words and those of speech, or else all that have labels."""
    if choice := as_mapped(document, scheme.tiers):
        return choice
    choice = word_tiers(document)
    has_word_tiers = bool(choice)
    others = [p for p in candidate_positions(document) if fold(document.tiers[p].name) not in (WORDS, PHONES)]
    of_speech = [position for position in others if holds_classes(document.tiers[position], scheme)]
    is_picked = has_word_tiers or (of_speech and not document.by_speaker)
    for position in of_speech if is_picked else others:
        name = speaker_name(document.tiers[position].name) if document.names_speakers else NOBODY_NAMED
        choice.setdefault(name, []).append(position)
    return choice
