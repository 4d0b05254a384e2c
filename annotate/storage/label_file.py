"""A label file as the labels of its speakers."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce

from annotate.formats.document import labelled
from annotate.labels.history import TRANSCRIPT, History, SpeakerLabels, classified, joined
from annotate.labels.labelling import Labelling
from annotate.labels.names import ADDED_PREFIX, WORDS, words_tier
from annotate.labels.spans import Span
from annotate.labels.tiers import one_after_another
from annotate.labels.words import require_single_words
from annotate.storage.notices import ENCODING_ADVICE, tell_unread
from annotate.storage.recorded_file import RecordedFile, reading
from annotate.storage.tier_choice import Choice, candidate_positions, choose_tiers, holds_classes
from annotate.support.errors import InputError, counted, naming

logger = logging.getLogger(__name__)


class LabelFile(RecordedFile):
    """`document` has the tiers as they were written, and `labelling` the speakers' labels as the scheme reads them."""

    @cached_property
    def choice(self) -> Choice:
        """For each speaker, the positions of their tiers."""
        listed: Sequence[str] = []
        if self.about:
            listed = self.about.speakers
        elif self.sidecar:
            listed = [name for name, notes in self.sidecar.tiers.items() if notes.history.by_model]
        with naming(self.path):
            return choose_tiers(self.document, self.scheme, listed, list(filter(self.is_renamed, self.ledgers)))

    @property
    def chosen_positions(self) -> list[int]:
        return [position for positions in self.choice.values() for position in positions]

    @cached_property
    def labelling(self) -> Labelling:
        speakers = self._from_words() if self._holds_words else self._from_classes()
        histories = {speaker: own.history for speaker, own in speakers.items() if not own.history.is_blank}
        self._tell_left_out()
        tell_unread(self.path, self.document, [self.document.tiers[position] for position in self.chosen_positions])
        self._tell_lost(sum(len(history.lost) for history in histories.values()))
        provenance = replace(self.provenance, histories=histories)
        if not any(history.by_model for history in histories.values()):  # the model made other tiers of the file
            provenance = replace(provenance, model={}, run={})
        tiers = {speaker: own.spans for speaker, own in speakers.items()}
        words = {speaker: own for speaker in tiers if (own := self._words(speaker))}
        return Labelling(
            tiers,
            max([self.stated_duration or 0.0, *(spans[-1].end for spans in tiers.values() if spans)]),
            provenance,
            self.document.media,
            open_ended=not self.stated_duration,
            written_forms={speaker: self._written_forms(speaker) for speaker in tiers},
            other_tiers={words_tier(name): own for name, own in words.items()} if self._has_our_words else {},
            start=self.document.start,
            words=words,
            origins=self.document.origins,
            recording=self.document.recording,
        )

    @property
    def unused_tiers(self) -> list[str]:
        """The names of the tiers that hold any label which `labelling` does not."""
        used = {self.about_position, *self.chosen_positions, *(ledger.position for ledger in self._all_ledgers)}
        if not self._holds_words:
            used.update(layer for position in self.chosen_positions for layer in self.absorbed_layers(position))
        if self._has_our_words:
            used.update(self.layer_position(position, WORDS) for position in self.chosen_positions)
        unused = (tier for position, tier in enumerate(self.document.tiers) if position not in used)
        return [tier.name for tier in unused if any(span.label.strip() for span in tier.spans)]

    @cached_property
    def _holds_words(self) -> bool:
        """A file with nothing but chmm's own classes does not, and may be the other side of a comparison."""
        if not self.scheme.words:
            return False
        tiers = (self.document.tiers[position] for position in self.chosen_positions)
        labels = {span.label.strip() for tier in tiers for span in tier.spans} - {""}
        return not all(map(self.scheme.knows, labels))

    def _from_words(self) -> dict[str, SpeakerLabels]:
        word_list = self.scheme.word_list
        assert word_list
        with reading(self.path):
            listed = "".join(word_list.fillers)
            if self.document.is_encoding_guessed and len(listed.encode("cp1252", "ignore")) < len(listed):
                raise InputError(f"is not in Unicode, so these words cannot be found in it; {ENCODING_ADVICE}")
            words = {speaker: self._words(speaker) for speaker in self.choice}
            require_single_words(words)
        if hidden := word_list.hidden_fillers(words):
            logger.warning("%s: %s with other words in one span cannot be timed", self.path, counted(hidden, "filler"))
        return {speaker: SpeakerLabels(spans, History()) for speaker, spans in word_list.derive(words).items()}

    @property
    def _has_our_words(self) -> bool:
        """Whether chmm wrote the tiers of words, so that they belong with the labels wherever those go."""
        return TRANSCRIPT in self.provenance.run and not self._holds_words and not self.scheme.tiers

    def _words(self, speaker: str) -> list[Span]:
        places = self.choice[speaker]
        if not self._holds_words:
            places = [p for position in places if (p := self.layer_position(position, WORDS)) is not None]
        with reading(self.path):
            words = sorted(span for place in places for span in labelled(self.document.tiers[place]))
        return one_after_another(words)

    def _from_classes(self) -> dict[str, SpeakerLabels]:
        speakers = {}
        for speaker, positions in self.choice.items():
            parts = [self.tier_labels(position) for position in positions] or [self.silent_speaker(speaker)]
            with naming(self.path):
                speakers[speaker] = reduce(joined, map(classified, parts))
        return speakers

    def _written_forms(self, speaker: str) -> list[Span]:
        return sorted(
            form for position in self.choice[speaker] for form in self._detail_entries(position).get("form", ())
        )

    def _tell_lost(self, decisions: int) -> None:
        if decisions:
            logger.warning(
                "%s: an older copy has been saved over it, which undid %s; they count as unchecked, "
                "and `chmm review` offers them again",
                self.path,
                counted(decisions, "decision"),
            )

    def _tell_left_out(self) -> None:
        """Nobody who looks like a speaker is dropped without a word, unless the user chose the tiers."""
        if self.scheme.tiers:
            return
        for position in candidate_positions(self.document):
            tier = self.document.tiers[position]
            if position in self.chosen_positions or tier.name.startswith(ADDED_PREFIX):
                continue
            if self.document.by_speaker or holds_classes(tier, self.scheme):
                logger.warning("%s: %r is not read as a speaker; --tier maps tiers to speakers", self.path, tier.name)
