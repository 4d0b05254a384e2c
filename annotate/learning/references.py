"""Reads the labels of a corpus that can be learned from, and compares them with their audio."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from annotate.audio.source import Source
from annotate.corpus.label_sets import labels_in, tell_unknown
from annotate.corpus.pairing import Corpus, labelled_recordings
from annotate.labels.history import History
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.labels.spans import SPEECH, UNSURE, Span, is_token
from annotate.labels.tiers import merged, overlay, shared_time, under, without
from annotate.learning.alignment import Evidence, weigh
from annotate.speakers.matching import match_speakers
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError
from annotate.support.progress import with_progress

UNCHECKED = "holds only a model's unchecked proposals; pass --all-checked if they are right"
_LABELS_PAST_AUDIO = 1.0  # seconds

logger = logging.getLogger(__name__)


def read_references(corpus: Corpus, scheme: Scheme | None, *, all_checked: bool) -> list[tuple[Source, Annotation]]:
    """Each recording whose labels hold any work of a person's, and those labels."""
    entries, usable = labelled_recordings(corpus, scheme), []
    for entry in with_progress(entries, "Reading the labels", len(entries)):
        annotation = entry.load(scheme)
        source = as_labelled(entry.source, annotation.provenance, annotation.origins)
        if all_checked:
            usable.append((source, annotation.trusted(all_checked=True)))
        elif annotation.holds_human_work:
            usable.append((source, annotation))
        else:
            logger.warning("%s: left out, as it %s", entry.labels, UNCHECKED)
    if not usable:
        raise InputError(f"this corpus {UNCHECKED}")
    tell_unknown(labels_in(reference for _, reference in usable), scheme or Scheme())
    return usable


def on_one_tier[Labels: Labelling](reference: Labels) -> Labels:
    """The labels of a mix as a scorer is to hear them, on the first speaker's tier.

    A token that someone else's talk mostly covers cannot be heard, and becomes ?. So does time that nobody has
    checked, unless it is known from another tier.
    """
    name, tiers = reference.speakers[0], reference.tiers
    known = {who: [span for span in spans if span.label != UNSURE] for who, spans in tiers.items()}
    spans = [span for own in tiers.values() for span in own if span.label == UNSURE]
    if reference.by_model:
        spans = without(spans, (span for own in known.values() for span in own))
    for speaker, own in known.items():
        other_talk = merged((span for who, theirs in known.items() if who != speaker for span in theirs), SPEECH)
        for span in own:
            covered = sum(shared_time(span, talk) for talk in under(other_talk, span))
            is_drowned = is_token(span.label) and 2 * covered > span.duration
            spans.append(Span(span.start, span.end, UNSURE if is_drowned else span.label))
    provenance = replace(reference.provenance, histories={name: History(by_model=reference.by_model)})
    return replace(reference, tiers={name: overlay(spans)}, provenance=provenance, written_forms={})


def tiers_by_channel(reference: Labelling, recording: Recording) -> list[str | None]:
    """The name of each channel's tier, or None if it has none. Labels that cannot be of this audio are refused."""
    last = max((spans[-1].end for spans in reference.tiers.values() if spans), default=0)
    if last > recording.duration + _LABELS_PAST_AUDIO:
        raise InputError(f"has labels up to {last:g} s, but its audio ends at {recording.duration:g} s")
    names: list[str | None] = [None] * len(recording.speakers)
    for name, channel in match_speakers(reference, recording).items():
        earlier = names[channel]
        if earlier is None or (reference.tiers[name] and not reference.tiers[earlier]):
            names[channel] = name
        elif reference.tiers[name]:
            raise InputError(
                f"has labels for {earlier} and {name}, but only one channel was chosen; "
                "choose one for each, or leave --channels out if they share it"
            )
    return names


def weigh_labels(reference: Labelling, names: Sequence[str | None], recording: Recording) -> Evidence | None:
    """How well the labels fit the audio. `names` are those from `tiers_by_channel`."""
    unlabelled = [Span(0, recording.duration, UNSURE)]
    tiers = {name or f"channel {n}": reference.tiers[name] if name else unlabelled for n, name in enumerate(names, 1)}
    speaking, powers = [s.speaking for s in recording.speakers], [s.activity.power for s in recording.speakers]
    return weigh(tiers, speaking, powers)
